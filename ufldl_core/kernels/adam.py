"""One step of Adam with Nesterov's momentum, in a single pass on all cores."""

from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.chunks import lane_edges
from ufldl_core.kernels.compiler import parallel
from ufldl_core.kernels.lanes import prange

_SHARE = 1 << 16  # values in a lane, at most


class Moved(NamedTuple):
    """Columns (count, 1): the move to subtract, and fading means of the gradient and its square."""

    move: np.ndarray
    velocity: np.ndarray
    squares: np.ndarray


@parallel
def _step(
    gradient: np.ndarray,
    velocity: np.ndarray,
    squares: np.ndarray,
    factors: np.ndarray,
    edges: np.ndarray,
    out: np.ndarray,
) -> None:
    for lane in prange(len(edges) - 1):
        rate, momentum, memory, tiny = factors[0], factors[1], factors[2], factors[3]
        one, own = out.dtype.type(1), slice(edges[lane], edges[lane + 1])
        slopes, before, energies = gradient[own], velocity[own], squares[own]
        moves, means, mean_squares = out[0, own], out[1, own], out[2, own]
        for i in range(len(slopes)):
            fresh = (one - momentum) * slopes[i]
            means[i] = mean = momentum * before[i] + fresh
            mean_squares[i] = energy = memory * energies[i] + (one - memory) * slopes[i] * slopes[i]
            moves[i] = rate * (momentum * mean + fresh) / (np.sqrt(energy) + tiny)


def step(
    gradient: np.ndarray,
    velocity: np.ndarray,
    squares: np.ndarray,
    *,
    rate: float,
    momentum: float,
    memory: float,
) -> Moved:
    """`velocity` and `squares` may start as mere zeros. `rate` holds any correction of bias."""
    if velocity.shape != gradient.shape:
        velocity = squares = np.zeros_like(gradient)
    out = np.empty((3, len(gradient)), gradient.dtype)
    factors = np.array((rate, momentum, memory, 1e-12), gradient.dtype)
    edges = lane_edges(0, len(gradient), _SHARE, 16)
    _step(gradient.ravel(), velocity.ravel(), squares.ravel(), factors, edges, out)
    return Moved(*out[..., None])
