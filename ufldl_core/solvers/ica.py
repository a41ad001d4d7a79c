"""Orthonormal ICA:  minimise mean_i P(W x_i)  subject to  W Wᵀ = I.

Groups on a torus make it topographic ICA, and disjoint groups independent subspace analysis.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ufldl_core.kernels.chunks import Batch
from ufldl_core.kernels.responses import response_cost
from ufldl_core.solvers.base import Solver, State, Step
from ufldl_core.solvers.descent import STALLED, WINDOW, Descent, Evaluation, settled
from ufldl_core.solvers.directions import backtracking_steps
from ufldl_core.solvers.geometry import Stiefel


class OrthonormalICA(Descent):
    geometry = Stiefel()

    def evaluate(self, weights: np.ndarray, batch: Batch) -> Evaluation:
        cost, gradient, curvature = response_cost(weights, batch, self.penalty)
        if self.settings.pool > 1:  # The estimate holds only for features that stand alone.
            curvature = np.ones_like(curvature)
        return Evaluation({"sparsity": cost}, gradient, curvature)


@dataclass(frozen=True, eq=False)
class TextbookState(State):
    step_size: float = 0.02
    costs: Sequence[float] = ()
    gradient: np.ndarray = field(default_factory=lambda: np.zeros(0))


class TextbookICA(Solver):
    """Projected gradient descent with a backtracking line search."""

    state_type = TextbookState
    geometry = Stiefel()

    def first_weights(self) -> np.ndarray:
        return self.geometry.project(self.random().random(self.shape, self.patches.dtype))

    def step(self, state: TextbookState) -> Step:
        everything = Batch.evenly(self.patches)
        costs, gradient = state.costs, state.gradient
        if len(costs) == 0:
            cost, gradient, _ = response_cost(state.weights, everything, self.penalty)
            costs = (cost,)
        # Only the tangent part of the gradient can be turned into descent.
        tangent = self.geometry.tangent(state.weights, gradient)
        slope = float(np.vdot(tangent, tangent))
        for size in backtracking_steps(state.step_size, 0.9, 100):
            trial = self.geometry.project(state.weights - size * gradient)
            cost, trial_gradient, _ = response_cost(trial, everything, self.penalty)
            if cost <= costs[-1] - 0.5 * size * slope:
                costs = (*costs, cost)[-WINDOW - 1 :]
                new = TextbookState(trial, state.n_steps + 1, 1.1 * size, costs, trial_gradient)
                return Step(new, {"sparsity": cost}, size, settled(costs, self.settings.tolerance))
        cost = response_cost(state.weights, everything, self.penalty).cost  # NaN, if that is why
        return Step(state, {"sparsity": cost}, 0.0, STALLED)
