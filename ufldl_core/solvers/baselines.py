"""Orthonormal bases that are not learned for sparseness, scored by ICA's cost in one step."""

import numpy as np
from scipy import fft

from ufldl_core.kernels.chunks import Batch
from ufldl_core.kernels.responses import response_cost
from ufldl_core.solvers.base import Solver, State, Step
from ufldl_core.whitening import Whitening


def pca_basis(whitening: Whitening, count: int) -> np.ndarray:
    """The leading principal components, in the model's space."""
    return (whitening.axes if whitening.in_pixels else np.eye(whitening.size))[:count]


def random_basis(whitening: Whitening, count: int, random: np.random.Generator) -> np.ndarray:
    return np.linalg.qr(random.standard_normal((whitening.size, count)))[0].T


def dct_basis(whitening: Whitening, count: int) -> np.ndarray:
    """The lowest cosines, brightness before colour, as far as they lie in the model's space."""
    rows, columns, colours = np.indices(whitening.shape).reshape(3, -1)
    order = np.lexsort((rows, rows**2 + columns**2, colours))
    impulses = np.eye(len(order))[order].reshape(-1, *whitening.shape)
    cosines = fft.idctn(impulses, axes=(1, 2, 3), norm="ortho").reshape(len(order), -1)
    seen = cosines @ whitening.rotation.T
    best = np.sort(np.argsort(-np.linalg.norm(seen, axis=1).round(2), kind="stable")[:count])
    left, _, right = np.linalg.svd(seen[best], full_matrices=False)
    return left @ right


class Baseline(Solver):
    def step(self, state: State) -> Step:
        cost = response_cost(state.weights, Batch.evenly(self.patches), self.penalty).cost
        return Step(state, {"sparsity": cost}, 0.0, "Finished: a baseline has nothing to learn.")


class Pca(Baseline):
    def first_weights(self) -> np.ndarray:
        return pca_basis(self.whitening, self.settings.features)


class Dct(Baseline):
    def first_weights(self) -> np.ndarray:
        return dct_basis(self.whitening, self.settings.features)


class Random(Baseline):
    def first_weights(self) -> np.ndarray:
        return random_basis(self.whitening, self.settings.features, self.random())
