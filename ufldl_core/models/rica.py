"""Reconstruction ICA:  minimise mean_i ‖WᵀW x_i - x_i‖² + λ P(W x_i).  W may be overcomplete."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from ufldl_core import kernels
from ufldl_core.kernels.batch import Batch
from ufldl_core.models.base import PENALTY_SETTINGS, Fit
from ufldl_core.models.ica import LinearModel, OrthonormalICA
from ufldl_core.models.standards import Standards
from ufldl_core.settings import Settings
from ufldl_core.solvers.base import Problem, Solver, Step, make_penalty
from ufldl_core.solvers.checking import Check
from ufldl_core.solvers.descent import Descent, Round
from ufldl_core.solvers.frames import NearlyTightFrames, TightFrames
from ufldl_core.solvers.geometry import Stiefel
from ufldl_core.solvers.refinement import DescentState, Evaluation

_STIFFNESS = 10.0  # the first term's curvature across the tight frames, on white data
_OVERCOMPLETE_RATE, _LEAST_EFFORT = 0.56, 0.3


def reconstruction_cost(weights: np.ndarray, covariance: np.ndarray) -> tuple[float, np.ndarray]:
    """mean ‖WᵀW x - x‖² = tr(E C E), with E = WᵀW - I, and its gradient. It needs no patches."""
    excess = kernels.products.product(weights.T, weights)
    excess.flat[:: len(excess) + 1] -= 1
    weighted = kernels.products.product(excess, covariance)
    cost = float(np.einsum("ij,ij->", weighted, excess, dtype=np.float64))
    return cost, kernels.products.product(
        weights, kernels.sums.combine(2, weighted, 2, weighted.T)[0]
    )


class _TightFrameICA(OrthonormalICA):
    """The same cost on tight frames alone, where the first term is the variance that W misses."""

    def __init__(self, problem: Problem, radius: float, curvature: float) -> None:
        super().__init__(problem)
        if radius < 1:
            self.geometry, self.rate_scale = TightFrames(radius), _OVERCOMPLETE_RATE
            # With rows to spare there are fewer saddles to cross.
            if not problem.groups.grouped:
                self.effort = max(radius**2, _LEAST_EFFORT)
        self.rate_scale /= curvature
        variances = problem.whitening.variances
        self._mean_variance, self._uneven = float(variances.mean()), None
        if radius == 1 and np.ptp(variances) > 1e-3:
            even = self._mean_variance * np.eye(len(variances))
            self._uneven = (problem.whitening.covariance() - even).astype(self.patches.dtype)

    def evaluate(self, weights: np.ndarray, batch: Batch) -> Evaluation:
        here, sparsity = super().evaluate(weights, batch), self.settings.sparsity
        missed = self._mean_variance * max(0, weights.shape[1] - weights.shape[0])
        gradient = here.gradient
        gradient *= sparsity
        if self._uneven is not None:
            pull = kernels.products.product(weights, self._uneven)
            missed, gradient = missed - float(np.vdot(pull, weights)), gradient - 2 * pull
        terms = {"residual": missed, "sparsity": sparsity * here.cost}
        return Evaluation(terms, gradient, here.curvature)


class ReconstructionICA(Descent):
    """Momentum on tight frames, and then L-BFGS on all rows of one length.

    The first term is far stiffer than the second, and all but holds W to a tight frame.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        whitening, settings = problem.whitening, problem.settings
        # Left free, the surplus rows would die. This is the norm they have when WᵀW = I.
        radius = min(1.0, whitening.size / settings.features) ** 0.5
        variances = whitening.variances
        soft = float(settings.sparsity * problem.groups.strength + 2 * np.ptp(variances))
        self.geometry = NearlyTightFrames(radius, 1 + _STIFFNESS * float(variances.max()) / soft)
        self._tight = _TightFrameICA(problem, radius, soft)

    def first_weights(self) -> np.ndarray:
        return self._tight.first_weights()

    def anneal(self, state: DescentState, this: Round) -> Step:
        return self._tight.anneal(state, this)

    @cached_property
    def _covariance(self) -> np.ndarray:
        return self.problem.whitening.covariance().astype(self.patches.dtype)

    def evaluate(self, weights: np.ndarray, batch: Batch) -> Evaluation:
        error, error_gradient = reconstruction_cost(weights, self._covariance)
        cost, gradient, curvature, _ = kernels.responses.response_cost(weights, batch, self.penalty)
        sparsity = self.settings.sparsity
        terms = {"residual": error, "sparsity": sparsity * cost}
        return Evaluation(terms, error_gradient + sparsity * gradient, curvature)

    def held_out_cost(self, weights: np.ndarray, held_out: np.ndarray) -> float:
        return sum(_cost_terms(weights, held_out, self.penalty, self.settings.sparsity).values())


def _cost_terms(
    weights: np.ndarray, white: np.ndarray, penalty: "kernels.penalty.Penalty", sparsity: float
) -> dict[str, float]:
    """On any patches, whose covariance need not be the whitening's."""
    product = kernels.products.product
    errors = product(product(white, weights.T), weights) - white
    residual = float(np.einsum("ij,ij->", errors, errors, dtype=np.float64)) / len(white)
    cost = kernels.responses.response_cost(weights, Batch.evenly(white), penalty).cost
    return {"residual": residual, "sparsity": sparsity * cost}


class ReconstructionICAModel(LinearModel):
    """ICA with a soft constraint."""

    name, title, objective = "rica", "reconstruction ICA", "rica"
    paper = (
        "Le, Karpenko, Ngiam and Ng, ICA with Reconstruction Cost for Efficient Overcomplete "
        "Feature Learning, 2011"
    )
    uses = ("features", "sparsity", *PENALTY_SETTINGS, "solver", "tolerance")
    formulas: Mapping[str, str] = {
        "residual": r"\Vert W^{\mathsf{T}}Wx - x\Vert^2",
        "sparsity": r"\lambda\, P(Wx)",
    }
    subject_to = r"\Vert W_1\Vert = \dots = \Vert W_k\Vert"

    def make_solver(self, problem: Problem) -> Solver:
        return ReconstructionICA(problem)

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        penalty = make_penalty(fit.groups, fit.settings, white.dtype)
        return _cost_terms(fit.weights, white, penalty, fit.settings.sparsity)

    def stops_early(self, settings: Settings) -> bool:
        return not settings.grouped

    def standards(self, settings: Settings) -> Standards:
        # Linear codes are not shrunk, so a sound run explains nearly all that it can. A few
        # filters may miss a tenth by chance, but under a strong λ the loss is its doing.
        usual = round(0.5 / settings.pool, 2)
        least = 0.95 if settings.sparsity > 10 * usual else 0.8
        return replace(super().standards(settings), least_explained=least, usual_sparsity=usual)

    def checks(self, problem: Problem) -> Iterator[Check]:
        if problem.groups.grouped:
            return
        solver, white = ReconstructionICA(problem), problem.patches
        yield Check("Reconstruction ICA gradient", solver.check_gradient(), 1e-7)
        weights = Stiefel().project(solver.first_weights())
        term = reconstruction_cost(weights, white.T @ white / len(white))[0]
        k, n = weights.shape
        yield Check("ICA's reconstruction term against n - k", abs(term - (n - k)), 1e-10)
