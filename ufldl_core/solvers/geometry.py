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


def row_lengths(matrix: np.ndarray) -> np.ndarray:
    """In one pass, where `np.linalg.norm` takes three."""
    return np.sqrt(np.vecdot(matrix, matrix))


def _overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The inner products of their rows, or of their columns if those are fewer."""
    if len(first) <= first.shape[1]:
        return kernels.products.product(first, second.T)
    return kernels.products.product(second.T, first)


def _mix(mixing: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Sums of those same rows or columns."""
    if len(matrix) <= matrix.shape[1]:
        return kernels.products.product(mixing, matrix)
    return kernels.products.product(matrix, mixing)


class Geometry(Protocol):
    """A set of matrices, and how to move within it."""

    def tangent(self, weights: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """The part of `direction` that stays on the set, to first order."""

    def project(self, matrix: np.ndarray, roughly: bool = False) -> np.ndarray:
        """The nearest point of the set; `roughly` will do where the next step mends the rest."""

    def preconditioner(self, weights: np.ndarray, curvature: np.ndarray) -> LinearMap:
        """What divides a tangent direction by an estimate of the Hessian."""


class Stiefel:
    """W Wᵀ = I; or Wᵀ W = I, where there are more rows than columns."""

    def tangent(
        self, weights: np.ndarray, direction: np.ndarray, outward: float = 1, share: float = 1
    ) -> np.ndarray:
        """What leaves the span is multiplied by `outward`. A `share` of the normal part goes."""
        combine, overlap = kernels.sums.combine, _overlap(direction, weights)
        mixing, _ = combine(1 - outward - share / 2, overlap, -share / 2, overlap.T)
        return combine(1, _mix(mixing, weights), outward, direction)[0]

    def project(self, matrix: np.ndarray, roughly: bool = False) -> np.ndarray:
        """(M Mᵀ)^(-1/2) M by Newton-Schulz steps: only matrix products, and one or two will do."""
        # Each step squares the error, so the last may start at the root of the rounding error.
        enough = np.sqrt(np.finfo(matrix.dtype).eps)
        if roughly:
            enough = _ROUGH_ON_AVERAGE * np.sqrt(min(matrix.shape))
        for step in range(100):
            gram = _overlap(matrix, matrix)
            diagonal = gram.reshape(-1)[:: len(gram) + 1]
            diagonal -= 1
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
            diagonal += 1
            matrix = _mix(gram, matrix)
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
        along = np.vecdot(direction, weights) / self.radius**2
        return direction - along[:, None] * weights

    def project(self, matrix: np.ndarray, roughly: bool = False) -> np.ndarray:
        return matrix * (self.radius / row_lengths(matrix))[:, None]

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
