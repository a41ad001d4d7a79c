"""Rows of one length that form a tight frame, or nearly: W Wᵀ = I or Wᵀ W = I, whichever fits."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ufldl_core import kernels
from ufldl_core.solvers.geometry import LinearMap, Spheres, Stiefel, row_lengths

_UNEVEN, _MOST_ALTERNATIONS = 0.015, 8  # the RMS error that the rows' lengths may keep


@dataclass(frozen=True)
class TightFrames(Spheres):
    """More rows than columns, and Wᵀ W = I. Both constraints are met only roughly."""

    def tangent(self, weights: np.ndarray, direction: np.ndarray) -> np.ndarray:
        return Stiefel().tangent(weights, super().tangent(weights, direction))

    def project(self, matrix: np.ndarray, roughly: bool = False) -> np.ndarray:
        """By alternation. One turn is not enough: descent would shorten some rows faster."""
        lengths = row_lengths(matrix)
        for _ in range(_MOST_ALTERNATIONS):
            matrix = Stiefel().project(matrix * (self.radius / lengths)[:, None], roughly=True)
            lengths = row_lengths(matrix)
            if lengths.std() < _UNEVEN * self.radius:
                break
        return matrix * (self.radius / lengths)[:, None]


@dataclass(frozen=True)
class NearlyTightFrames(Spheres):
    """For a cost that is `stiffness` times as curved across the tight frames as along them."""

    stiffness: float = 1.0

    def preconditioner(self, weights: np.ndarray, curvature: np.ndarray) -> LinearMap:
        from scipy.linalg import lu_factor, lu_solve

        product, share = kernels.products.product, 1 - 1 / self.stiffness
        frame = Stiefel().project(weights)
        damped = partial(Stiefel().tangent, frame, share=share)
        if len(weights) <= weights.shape[1]:
            return damped
        # To drop each row's radial part would loosen the frame, so multipliers take it out.
        coupling = product(frame, frame.T) * product(weights, weights.T)
        crossed = product(weights, frame.T)
        coupling = -share / 2 * (coupling + crossed * crossed.T)
        coupling.flat[:: len(weights) + 1] += self.radius**2
        factors = lu_factor(coupling, check_finite=False)

        def divide(direction: np.ndarray) -> np.ndarray:
            move = damped(direction)
            radial = np.einsum("ij,ij->i", move, weights)
            return move - damped(lu_solve(factors, radial, check_finite=False)[:, None] * weights)

        return divide
