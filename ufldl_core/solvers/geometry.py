"""The sets that weights are kept on: orthonormal rows, rows of one length, or any."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ufldl_core import kernels
from ufldl_core.features import unit_rows

# How far M Mᵀ may be from I before a rough projection's last step. A direction that is left much
# too short would be shrunk to nothing by the descent, which then has one filter less to pay for.
_ROUGH_ON_AVERAGE, _ROUGH_AT_WORST = 0.15, 0.5
ORTHONORMALITY_LIMIT = 1e-23  # the exercise's, for 121 rows

LinearMap = Callable[[np.ndarray], np.ndarray]


def orthonormality_error(weights: np.ndarray) -> float:
    """‖W Wᵀ - I‖²."""
    return float(np.sum((weights @ weights.T - np.eye(len(weights))) ** 2))


def nearest_orthonormal(rows: np.ndarray) -> np.ndarray:
    """The orthonormal rows nearest in direction to these, even where they are dependent."""
    left, _, right = np.linalg.svd(unit_rows(rows), full_matrices=False)
    return left @ right


class Geometry(Protocol):
    """A set of matrices, and how to move within it."""

    def tangent(self, weights: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """The part of `direction` that stays on the set, to first order."""

    def project(self, matrix: np.ndarray, roughly: bool = False) -> np.ndarray:
        """The nearest point of the set; `roughly` will do where the next step mends the rest."""

    def preconditioner(self, weights: np.ndarray, curvature: np.ndarray) -> LinearMap:
        """What divides a tangent direction by an estimate of the Hessian."""


class Stiefel:
    """W Wᵀ = I."""

    def tangent(self, weights: np.ndarray, direction: np.ndarray, outward: float = 1) -> np.ndarray:
        """What leaves the span of the rows is multiplied by `outward`."""
        overlap = kernels.products.product(direction, weights.T)
        turn = kernels.products.product((0.5 - outward) * overlap - 0.5 * overlap.T, weights)
        return turn + outward * direction

    def project(self, matrix: np.ndarray, roughly: bool = False) -> np.ndarray:
        """(M Mᵀ)^(-1/2) M by Newton-Schulz steps: only matrix products, and one or two will do."""
        # Each step squares the error, so the last may start at the root of the rounding error.
        enough = np.sqrt(np.finfo(matrix.dtype).eps)
        if roughly:
            enough = _ROUGH_ON_AVERAGE * np.sqrt(len(matrix))
        for step in range(100):
            gram = kernels.products.product(matrix, matrix.T)
            gram.flat[:: len(gram) + 1] -= 1
            error = np.sqrt(np.vdot(gram, gram))
            if step == 0 and error > 1.9:  # The steps converge while M Mᵀ stays below 3.
                bound = 1 + float(min(error, np.abs(gram).sum(axis=1).max()))
                if bound > 2.9:
                    matrix = matrix * (2.5 / bound) ** 0.5
                    continue
            last = not error > enough
            if last and error > _ROUGH_AT_WORST:
                last = kernels.products.spectral_norm(gram, 2) < _ROUGH_AT_WORST
            gram *= -0.5
            gram.flat[:: len(gram) + 1] += 1
            matrix = kernels.products.product(gram, matrix)
            if last:
                break
        return matrix

    def preconditioner(self, weights: np.ndarray, curvature: np.ndarray) -> LinearMap:
        """As in Picard-O: rows i and j turn at 2/(κ_i + κ_j); row i leaves the span at 1/κ_i."""
        column, product = curvature[:, None], kernels.products.product
        within = 2 / (column + curvature) - 1 / column
        return lambda move: move / column + product(product(move, weights.T) * within, weights)


@dataclass(frozen=True)
class Spheres:
    """Every row has the norm `radius`."""

    radius: float = 1.0

    def tangent(self, weights: np.ndarray, direction: np.ndarray) -> np.ndarray:
        along = np.einsum("ij,ij->i", direction, weights) / self.radius**2
        return direction - along[:, None] * weights

    def project(self, matrix: np.ndarray, roughly: bool = False) -> np.ndarray:
        return matrix * (self.radius / np.sqrt(np.einsum("ij,ij->i", matrix, matrix)))[:, None]

    def preconditioner(self, weights: np.ndarray, curvature: np.ndarray) -> LinearMap:
        return np.copy


class Free:
    """No constraint."""

    def tangent(self, weights: np.ndarray, direction: np.ndarray) -> np.ndarray:
        return direction

    def project(self, matrix: np.ndarray, roughly: bool = False) -> np.ndarray:
        return matrix

    def preconditioner(self, weights: np.ndarray, curvature: np.ndarray) -> LinearMap:
        return lambda move: move / curvature[:, None]
