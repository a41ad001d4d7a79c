"""Orthonormal ICA:  minimise mean_i P(W x_i)  subject to  W Wᵀ = I.

Groups on a torus make it topographic ICA, and disjoint groups independent subspace analysis.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ufldl_core import kernels
from ufldl_core.kernels.batch import Batch
from ufldl_core.models.base import PENALTY_SETTINGS, Fit, Model
from ufldl_core.models.formula import ORTHONORMAL
from ufldl_core.models.ica_extended import ExtendedICA, shift_milestones
from ufldl_core.models.preprocessing import Preprocessing
from ufldl_core.models.standards import Responses, Standards
from ufldl_core.settings import Settings
from ufldl_core.solvers import tracing
from ufldl_core.solvers.base import Milestone, Problem, Solver, State, Step
from ufldl_core.solvers.checking import Check
from ufldl_core.solvers.descent import Descent, descent_milestones
from ufldl_core.solvers.directions import backtracking_steps
from ufldl_core.solvers.geometry import (
    ORTHONORMALITY_LIMIT,
    Geometry,
    Stiefel,
    nearest_orthonormal,
    orthonormality_error,
)
from ufldl_core.solvers.refinement import Evaluation
from ufldl_core.solvers.stopping import STALLED, WINDOW, settled

_OUTWARD = 0.18  # the rate out of the filters' span, as a share of that within it
_DIMENSIONS = (192, 384)  # the exercise's, and from where the next two apply in full
_MORE_EFFORT, _EVENNESS = 0.2, 0.5
_GROWTH, _SHRINKAGE, _DEMAND = 1.1, 0.9, 0.5  # of the exercise's line search


class OrthonormalICA(Descent):
    """Momentum and then L-BFGS, on the matrices with orthonormal rows."""

    geometry: Geometry = Stiefel()
    rate_scale = 2.5

    def balance(self, weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The cost is flatter where filters turn into each other than out of their span."""
        if isinstance(self.geometry, Stiefel):
            return self.geometry.tangent(weights, gradient, _OUTWARD)
        return super().balance(weights, gradient)

    def evaluate(self, weights: np.ndarray, batch: Batch) -> Evaluation:
        cost, gradient, curvature, _ = kernels.responses.response_cost(weights, batch, self.penalty)
        if self.problem.groups.grouped:  # The estimate holds only for features that stand alone.
            curvature = np.ones_like(curvature)
        return Evaluation({"sparsity": cost}, gradient, curvature)


class EarlyStoppingICA(OrthonormalICA):
    """Aims at the cost on fresh patches, and so leaves L-BFGS little to do.

    In more dimensions than the exercise's, annealing then needs more batches, and gains as much
    again if the few strongest patches have less of a say.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        largeness = float(np.interp(self.shape[1], _DIMENSIONS, (0, 1)))
        self.effort, self.evenness = 1 + _MORE_EFFORT * largeness, _EVENNESS * largeness


def _make_descent(problem: Problem) -> Descent:
    if problem.settings.sources == "any":
        return ExtendedICA(problem)
    return (EarlyStoppingICA if problem.settings.tolerance is None else OrthonormalICA)(problem)


@dataclass(frozen=True, eq=False)
class TextbookState(State):
    """The next step to try, the latest costs, and the gradient at `weights`."""

    step_size: float = 0.02
    costs: Sequence[float] = ()
    gradient: np.ndarray = field(default_factory=lambda: np.zeros(0))


class TextbookICA(Solver):
    """Projected gradient descent with a backtracking line search."""

    state_type = TextbookState
    geometry = Stiefel()

    def first_weights(self) -> np.ndarray:
        return self.geometry.project(self.random().random(self.shape, self.patches.dtype))

    def adopt_weights(self, weights: np.ndarray) -> np.ndarray:
        return nearest_orthonormal(weights).astype(self.patches.dtype)

    def rebuild_state(self, weights: np.ndarray, n_steps: int, step_size: float) -> State:
        state = TextbookState(self.geometry.project(weights), n_steps)
        return replace(state, step_size=_GROWTH * step_size) if step_size else state

    def evaluate(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The exercise's orthonormalICACost."""
        found = kernels.responses.response_cost(weights, Batch.evenly(self.patches), self.penalty)
        return found.cost, found.gradient

    def step(self, state: TextbookState) -> Step:
        def cost_of(weights: np.ndarray) -> float:
            return self.evaluate(weights)[0]

        costs, gradient = state.costs, state.gradient
        if len(costs) == 0:
            cost, gradient = self.evaluate(state.weights)
            costs = (cost,)
        # Only the tangent part of the gradient can be turned into descent.
        tangent = self.geometry.tangent(state.weights, gradient)
        slope = float(np.vdot(tangent, tangent))
        tracing.note("It steps down the gradient, and projects back to orthonormal rows.")
        tracing.note(
            tracing.Line(state.weights, gradient, self.geometry, cost_of, costs[-1], slope, _DEMAND)
        )
        for size in backtracking_steps(state.step_size, _SHRINKAGE, 100):
            trial = self.geometry.project(state.weights - size * gradient)
            cost, trial_gradient = self.evaluate(trial)
            tracing.note(tracing.Trial(size, cost))
            if cost <= costs[-1] - _DEMAND * size * slope:
                costs = (*costs, cost)[-WINDOW - 1 :]
                new = TextbookState(trial, state.n_steps + 1, _GROWTH * size, costs, trial_gradient)
                return Step(new, {"sparsity": cost}, size, settled(costs, self.tolerance))
        cost = cost_of(state.weights)  # NaN, if that is why
        return Step(state, {"sparsity": cost}, 0.0, STALLED)


class LinearModel(Model):
    """A model whose codes are the responses W x."""

    preprocessing = Preprocessing(patches_per_dimension=100)  # Half as many give mostly static.

    def encode(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        return kernels.products.product(white, fit.weights.T)

    def milestones(self, fit: Fit) -> list[Milestone]:
        return descent_milestones(fit.groups) if self.variant == "fast" else []

    def standards(self, settings: Settings) -> Standards:
        aim: Responses = "sparse" if settings.sources == "sparse" else "non-Gaussian"
        return Standards(whiteness="exact", responses=aim, weights_are_filters=True)


class ICAModel(LinearModel):
    """Orthonormal ICA, topographic ICA and independent subspace analysis."""

    name, title, objective = "ica", "ICA", "ica"
    paper = "Hyvärinen, Hurri and Hoyer, Natural Image Statistics, 2009"
    uses: tuple[str, ...] = ("features", *PENALTY_SETTINGS, "sources", "solver", "tolerance")
    orthonormal = True
    formulas, subject_to = {"sparsity": "P(Wx)"}, ORTHONORMAL

    def make_solver(self, problem: Problem) -> Solver:
        return _make_descent(problem)

    def milestones(self, fit: Fit) -> list[Milestone]:
        usual = super().milestones(fit)
        return shift_milestones(usual, fit.state) if fit.settings.sources == "any" else usual

    def stops_early(self, settings: Settings) -> bool:
        return self.variant == "fast" and settings.sources == "sparse" and not settings.grouped

    def unused_settings(self, settings: Settings) -> set[str]:
        unused = super().unused_settings(settings)
        return unused | {"sources"} if settings.grouped else unused

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        problem = Problem(white, fit.whitening, fit.shape, fit.settings, fit.groups)
        return _make_descent(problem).evaluate(fit.weights, Batch.evenly(white)).terms

    def finish_weights(self, weights: np.ndarray) -> np.ndarray:
        """Training leaves them orthonormal to float32 at best."""
        for _ in range(2):
            values, vectors = np.linalg.eigh(weights @ weights.T)
            weights = (vectors / np.sqrt(values)) @ vectors.T @ weights
            if values[0] > 0.5:
                break
        return weights

    def checks(self, problem: Problem) -> Iterator[Check]:
        solver = OrthonormalICA(problem)
        yield Check("ICA gradient", solver.check_gradient(), 1e-7)


class TextbookICAModel(ICAModel):
    """The same cost, minimised by the UFLDL exercise's own steps."""

    variant = "textbook"
    uses = ("features", *PENALTY_SETTINGS, "solver", "tolerance")

    def make_solver(self, problem: Problem) -> Solver:
        return TextbookICA(problem)

    def checks(self, problem: Problem) -> Iterator[Check]:
        if not problem.groups.grouped:
            start = np.random.default_rng(0).random((121, 192))  # the exercise's own
            error = orthonormality_error(TextbookICA.geometry.project(start))
            yield Check("Projection, ‖WWᵀ - I‖²", error, ORTHONORMALITY_LIMIT)
