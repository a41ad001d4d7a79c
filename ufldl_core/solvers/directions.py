"""Ways to choose a step, shared by the solvers: momentum, L-BFGS and backtracking."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ufldl_core import kernels
from ufldl_core.progress import report
from ufldl_core.solvers.geometry import Geometry

_LONGEST_TURN = 0.5  # radians, for the average row

Pairs = Sequence[Any]  # of (move, change of gradient), oldest first


def momentum_step(
    geometry: Geometry,
    weights: np.ndarray,
    velocity: np.ndarray,
    gradient: np.ndarray,
    rate: float,
    momentum: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Nesterov's step down a tangent `gradient`: the new weights and velocity.

    The velocity is not carried over to the new tangent space. Under long, noisy steps, projecting
    it again and again would wear away the drift that it has gathered.
    """
    combine = kernels.sums.combine
    if velocity.shape != gradient.shape:  # It starts as a mere zero.
        velocity = np.zeros_like(gradient)
    velocity, _ = combine(momentum, velocity, 1, gradient)
    direction, length = combine(momentum, velocity, 1, gradient)
    # Data that is not white, or an extreme setting, must not throw the rows about.
    turn = rate * length / float(np.sqrt(np.vdot(weights, weights)))
    moved, _ = combine(1, weights, -rate * min(1, _LONGEST_TURN / (turn or 1)), direction)
    return geometry.project(moved, roughly=True), velocity


def quasi_newton(
    gradient: np.ndarray, pairs: Pairs, precondition: Callable[[np.ndarray], np.ndarray] = np.copy
) -> np.ndarray:
    """The gradient times L-BFGS's inverse Hessian, by the two-loop recursion."""
    direction, factors = gradient.copy(), []
    for move, change in reversed(pairs):
        report()
        overlap = np.vdot(move, change)
        factors.append((np.vdot(move, direction) / overlap, overlap))
        direction = _add_scaled(direction, -factors[-1][0], change)
    direction = precondition(direction)
    if len(pairs):
        change = pairs[-1][1]
        direction *= factors[0][1] / np.vdot(change, precondition(change))
    for (move, change), (factor, overlap) in zip(pairs, reversed(factors), strict=True):
        report()
        direction = _add_scaled(direction, factor - np.vdot(change, direction) / overlap, move)
    return direction


def _add_scaled(total: np.ndarray, factor: float, values: np.ndarray) -> np.ndarray:
    """total + factor · values, over `total`. NumPy would make a temporary, and take two passes."""
    from scipy.linalg.blas import get_blas_funcs

    axpy = get_blas_funcs("axpy", (total,))
    return axpy(values.ravel(), total.ravel(), a=factor).reshape(total.shape)


def lbfgs_update(pairs: Pairs, move: np.ndarray, change: np.ndarray) -> Pairs:
    """`pairs` with a new one, if it shows positive curvature, within a bounded memory."""
    if not np.vdot(move, change) > 1e-30:
        return pairs
    depth = min(8, max(2, (32 << 20) // move.nbytes))
    return (*pairs, (move, change))[-depth:]


def backtracking_steps(first: float, factor: float, tries: int) -> Iterator[float]:
    """The step sizes that a backtracking search tries. They end: at convergence none passes."""
    return (first * factor**attempt for attempt in range(tries))
