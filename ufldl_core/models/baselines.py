"""Orthonormal bases that are not learned for sparseness, scored by ICA's cost in one step."""

from collections.abc import Callable, Iterator

import numpy as np

from ufldl_core import kernels
from ufldl_core.data import SampleShape
from ufldl_core.kernels.batch import Batch
from ufldl_core.models.ica import ICAModel
from ufldl_core.settings import Settings
from ufldl_core.solvers.base import Problem, Solver, State, Step
from ufldl_core.solvers.checking import Check
from ufldl_core.whitening import Whitening


def pca_basis(whitening: Whitening, count: int) -> np.ndarray:
    """The leading principal components, in the model's space."""
    return (whitening.axes if whitening.in_pixels else np.eye(whitening.size))[:count]


def random_basis(whitening: Whitening, count: int, random: np.random.Generator) -> np.ndarray:
    """Orthonormal rows in no particular direction."""
    return np.linalg.qr(random.standard_normal((whitening.size, count)))[0].T


def dct_basis(whitening: Whitening, shape: SampleShape, count: int) -> np.ndarray:
    """The lowest cosines, brightness before colour, as far as they lie in the model's space."""
    from scipy import fft

    *places, colours = np.indices((*shape, 1) if shape.is_vector else shape).reshape(-1, shape.size)
    order = np.lexsort((places[0], np.square(places).sum(axis=0), colours))
    impulses = np.eye(shape.size)[order].reshape(-1, *shape)
    cosines = fft.idctn(impulses, axes=range(1, impulses.ndim), norm="ortho").reshape(
        shape.size, -1
    )
    seen = cosines @ whitening.rotation.T
    best = np.sort(np.argsort(-np.linalg.norm(seen, axis=1).round(2), kind="stable")[:count])
    left, _, right = np.linalg.svd(seen[best], full_matrices=False)
    return left @ right


class _Scoring(Solver):
    def __init__(self, problem: Problem, basis: Callable[[Solver], np.ndarray]) -> None:
        super().__init__(problem)
        self._basis = basis

    def first_weights(self) -> np.ndarray:
        return self._basis(self)

    def step(self, state: State) -> Step:
        everything = Batch.evenly(self.patches)
        cost = kernels.responses.response_cost(state.weights, everything, self.penalty).cost
        return Step(state, {"sparsity": cost}, 0.0, "Finished: a baseline has nothing to learn.")


class Baseline(ICAModel):
    """A fixed orthonormal `basis`, with ICA's preprocessing, codes and cost."""

    uses = ("features", "penalty", "smoothing")

    def __init__(
        self, name: str, title: str, paper: str, basis: Callable[[Solver], np.ndarray]
    ) -> None:
        self.name, self.title, self.paper, self._basis = name, title, paper, basis

    def make_solver(self, problem: Problem) -> Solver:
        return _Scoring(problem, self._basis)

    def stops_early(self, settings: Settings) -> bool:
        return False

    def checks(self, problem: Problem) -> Iterator[Check]:
        return iter(())


BASELINES = [
    Baseline(
        "pca",
        "PCA",
        "Pearson, On lines and planes of closest fit to systems of points in space, 1901",
        lambda solver: pca_basis(solver.problem.whitening, solver.shape[0]),
    ),
    Baseline(
        "dct",
        "DCT",
        "Ahmed, Natarajan and Rao, Discrete Cosine Transform, 1974",
        lambda solver: dct_basis(solver.problem.whitening, solver.problem.shape, solver.shape[0]),
    ),
    Baseline(
        "random",
        "random basis",
        "",
        lambda solver: random_basis(solver.problem.whitening, solver.shape[0], solver.random()),
    ),
]
