"""L-BFGS on all patches, with which every solver of a smooth cost finishes."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.batch import Batch
from ufldl_core.solvers import stopping, tracing
from ufldl_core.solvers.base import Solver, State, Step
from ufldl_core.solvers.checking import gradient_error
from ufldl_core.solvers.directions import Pairs, backtracking_steps, lbfgs_update, quasi_newton
from ufldl_core.solvers.geometry import Geometry

_LEAST_CURVATURE = 0.01
_DEMAND = 1e-4  # Armijo's constant


class Evaluation(NamedTuple):
    """A cost's terms, its gradient (k, n), and each row's curvature (k,)."""

    terms: dict[str, float]
    gradient: np.ndarray
    curvature: np.ndarray

    @property
    def cost(self) -> float:
        return sum(self.terms.values())


@dataclass(frozen=True, eq=False)
class DescentState(State):
    """The momentum, and then the memory of L-BFGS."""

    velocity: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))
    # The rest is L-BFGS's: the latest costs, and the gradient and curvature at `weights`.
    costs: Sequence[float] = ()
    gradient: np.ndarray = field(default_factory=lambda: np.zeros(0))
    curvature: np.ndarray = field(default_factory=lambda: np.zeros(0))
    pairs: Pairs = ()
    held_out_costs: Sequence[float] = ()


class Refinement(Solver):
    """A subclass supplies `geometry` and `evaluate`, and a `step` that comes to call `refine`."""

    state_type = DescentState
    geometry: Geometry

    @abstractmethod
    def evaluate(self, weights: np.ndarray, batch: Batch) -> Evaluation:
        """The cost's terms and their gradient, as means over `batch`."""

    def held_out_cost(self, weights: np.ndarray, held_out: np.ndarray) -> float:
        """The cost on patches that are not trained on."""
        return self.evaluate(weights, Batch.evenly(held_out)).cost

    def refine(self, state: DescentState) -> Step:
        """One step of L-BFGS. With no tolerance, the held-out cost says when to stop."""
        tracing.note("L-BFGS picks a direction, and shortens its step until the cost falls.")
        if not len(state.costs):
            weights = self.geometry.project(state.weights)
            state = self._arrived(replace(state, weights=weights), self._on_all(weights))
        return self._search(state)

    def check_gradient(self) -> float:
        """The relative error of `evaluate`'s gradient, at random weights. It needs float64."""
        return self._gradient_error(self.shape)

    def _gradient_error(self, shape: tuple[int, int]) -> float:
        def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
            here = self._on_all(weights)
            return here.cost, here.gradient

        return gradient_error(cost, self.random().standard_normal(shape) / 5)

    def _on_all(self, weights: np.ndarray) -> Evaluation:
        return self.evaluate(weights, Batch.evenly(self.patches))

    def _cost_of(self, weights: np.ndarray) -> float:
        return self._on_all(weights).cost

    def _arrived(self, state: DescentState, here: Evaluation) -> DescentState:
        held_out, seen = self.problem.held_out, state.held_out_costs
        if held_out is not None:
            seen = (*seen, self.held_out_cost(state.weights, held_out))[-stopping.PATIENCE - 1 :]
        return replace(
            state,
            held_out_costs=seen,
            costs=(*state.costs, here.cost)[-stopping.WINDOW - 1 :],
            gradient=self.geometry.tangent(state.weights, here.gradient),
            curvature=np.maximum(here.curvature, _LEAST_CURVATURE).astype(state.weights.dtype),
        )

    def _search(self, state: DescentState) -> Step:
        geometry, weights = self.geometry, state.weights
        direction = quasi_newton(
            state.gradient, state.pairs, geometry.preconditioner(weights, state.curvature)
        )
        direction = geometry.tangent(weights, direction)
        slope = float(np.vdot(direction, state.gradient))
        cost = state.costs[-1]
        visible = slope > np.finfo(weights.dtype).eps * abs(cost) / 8
        tracing.note(
            tracing.Line(weights, direction, geometry, self._cost_of, cost, slope, _DEMAND)
        )
        for size in backtracking_steps(1.0, 0.3, 8 if visible else 0):
            trial = geometry.project(weights - size * direction)
            there = self._on_all(trial)
            tracing.note(tracing.Trial(size, there.cost))
            if there.cost < cost - _DEMAND * size * slope:
                new = self._arrived(replace(state, weights=trial, n_steps=state.n_steps + 1), there)
                if stopping.has_risen(new.held_out_costs):
                    tracing.note("That step would raise the held-out cost, so it is not taken.")
                    return self._stay(state, stopping.OVERFITTED)
                pairs = lbfgs_update(state.pairs, trial - weights, new.gradient - state.gradient)
                finished = stopping.overfitted(new.held_out_costs)
                finished = finished or stopping.settled(new.costs, self.tolerance)
                return Step(replace(new, pairs=pairs), there.terms, size, finished)
        if len(state.pairs) and (visible or slope <= 0):  # The memory may be what misleads.
            return self._search(replace(state, pairs=()))
        return self._stay(state, stopping.STALLED)

    def _stay(self, state: DescentState, reason: str) -> Step:
        terms = self._on_all(state.weights).terms
        return Step(replace(state, n_steps=state.n_steps + 1), terms, 0.0, reason)
