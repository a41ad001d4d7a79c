"""Rows of one length that form a tight frame, or nearly: W Wᵀ = I or Wᵀ W = I, whichever fits."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ufldl_core import kernels
from ufldl_core.solvers.geometry import LinearMap, Spheres, Stiefel

_UNEVEN, _MOST_ALTERNATIONS = 0.015, 8  # the RMS error that the rows' lengths may keep


@dataclass(frozen=True)
class TightFrames(Spheres):
    """More rows than columns, and Wᵀ W = I. Both constraints are met only roughly."""

    def tangent(self, weights: np.ndarray, direction: np.ndarray) -> np.ndarray:
        return Stiefel().tangent(weights.T, super().tangent(weights, direction).T).T

    def project(self, matrix: np.ndarray, roughly: bool = False) -> np.ndarray:
        """By alternation. One turn is not enough: descent would shorten some rows faster."""
        for _ in range(_MOST_ALTERNATIONS):
            tight = Stiefel().project(super().project(matrix).T, roughly=True)
            matrix = np.ascontiguousarray(tight.T)
            if np.linalg.norm(matrix, axis=1).std() < _UNEVEN * self.radius:
                break
        return super().project(matrix)


@dataclass(frozen=True)
class NearlyTightFrames(Spheres):
    """For a cost that is `stiffness` times as curved across the tight frames as along them."""

    stiffness: float = 1.0

    def preconditioner(self, weights: np.ndarray, curvature: np.ndarray) -> LinearMap:
        from scipy.linalg import lu_factor, lu_solve

        product, damping = kernels.products.product, (1 - 1 / self.stiffness) / 2

        def damped(move: np.ndarray, frame: np.ndarray) -> np.ndarray:
            overlap = product(move, frame.T)
            return move - product((overlap + overlap.T) * damping, frame)

        if len(weights) <= weights.shape[1]:
            return partial(damped, frame=Stiefel().project(weights))
        frame = Stiefel().project(np.ascontiguousarray(weights.T))
        # To drop each row's radial part would loosen the frame, so multipliers take it out.
        coupling = product(frame.T, frame) * product(weights, weights.T)
        crossed = product(weights, frame)
        coupling = -damping * (coupling + crossed * crossed.T)
        coupling.flat[:: len(weights) + 1] += self.radius**2
        factors = lu_factor(coupling, check_finite=False)

        def divide(direction: np.ndarray) -> np.ndarray:
            move = damped(direction.T, frame).T
            radial = np.einsum("ij,ij->i", move, weights)
            return move - damped(lu_solve(factors, radial, check_finite=False) * weights.T, frame).T

        return divide
