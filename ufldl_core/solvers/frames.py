"""Rows of one length that form a tight frame, or nearly: W Wᵀ = I or Wᵀ W = I, whichever fits."""

from dataclasses import dataclass

import numpy as np

from ufldl_core import kernels
from ufldl_core.solvers.geometry import Spheres, Stiefel

_UNEVEN, _MOST_ALTERNATIONS = 0.015, 8  # the RMS error that the rows' lengths may keep


@dataclass(frozen=True)
class TightFrames(Spheres):
    """More rows than columns, and Wᵀ W = I. Both constraints are met only roughly."""

    def tangent(self, weights: np.ndarray, direction: np.ndarray) -> np.ndarray:
        direction = super().tangent(weights, direction)
        overlap = kernels.products.product(direction.T, weights)
        return direction - kernels.products.product(weights, (overlap + overlap.T) * 0.5)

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

    def precondition(
        self, weights: np.ndarray, direction: np.ndarray, curvature: np.ndarray
    ) -> np.ndarray:
        product, damping = kernels.products.product, (1 - 1 / self.stiffness) / 2

        def damped(move: np.ndarray, frame: np.ndarray) -> np.ndarray:
            overlap = product(move, frame.T)
            return move - product((overlap + overlap.T) * damping, frame)

        if len(weights) <= weights.shape[1]:
            return damped(direction, Stiefel().project(weights))
        frame = Stiefel().project(np.ascontiguousarray(weights.T))
        move = damped(direction.T, frame).T
        # To drop each row's radial part would loosen the frame, so multipliers take it out.
        coupling = product(frame.T, frame) * product(weights, weights.T)
        crossed = product(weights, frame)
        coupling = -damping * (coupling + crossed * crossed.T)
        coupling.flat[:: len(weights) + 1] += self.radius**2
        multipliers = np.linalg.solve(coupling, np.einsum("ij,ij->i", move, weights))
        return move - damped(multipliers * weights.T, frame).T
