"""The fast optimiser for smooth costs of W x: momentum on mini-batches, then L-BFGS on all."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from ufldl_core.kernels.batch import Batch
from ufldl_core.solvers import tracing
from ufldl_core.solvers.base import Milestone, Solver, State, Step
from ufldl_core.solvers.batches import Batches, EvenBatches
from ufldl_core.solvers.checking import gradient_error
from ufldl_core.solvers.directions import (
    Pairs,
    backtracking_steps,
    lbfgs_update,
    momentum_step,
    quasi_newton,
)
from ufldl_core.solvers.geometry import Geometry, Stiefel, nearest_orthonormal
from ufldl_core.solvers.groups import Groups, Torus
from ufldl_core.solvers.regrouping import regrouped

STALLED = "Converged: no step lowers the cost any further."
OVERFITTED = "Converged: further steps would gain little but a closer fit to these very patches."
WINDOW = 10  # iterations over which convergence is judged

_RATE, _MOMENTUM = 1.1, 0.8
_BATCHES = 6  # in an iteration
_ROUNDS = ((30, 1536), (40, 2560))  # iterations at 121 features, and the first batch's size
_LEAST_BATCH = 4  # patches for each feature, or the noise alone turns the rows too far
# The held-out cost is too noisy to judge one step by, unless it clearly rises.
_PATIENCE, _LEAST_GAIN, _CLEAR_RISE = 4, 4e-4, 1e-3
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


def settled(costs: Sequence[float], tolerance: float) -> str:
    """Why to stop, if the cost has all but stopped falling."""
    if len(costs) > WINDOW and costs[-WINDOW - 1] - costs[-1] < tolerance * abs(costs[-1]):
        return f"Converged: the cost fell by less than {100 * tolerance:g}% in {WINDOW} iterations."
    return ""


class Round(NamedTuple):
    """One spell of annealing, in iterations."""

    start: int
    length: int
    batch_size: int

    @property
    def end(self) -> int:
        return self.start + self.length

    @property
    def regroupings(self) -> set[int]:
        return {self.start, self.end - self.length // 4} - {0}


_UNMIXING = Round(0, 12, _ROUNDS[0][1])


def _rounds(groups: Groups) -> Iterator[Round]:
    # More features take longer to sort themselves out, and a map of them longer still.
    stretch = min(max(groups.features / 121, 0.25), 4) ** 0.5
    stretch *= 3 if groups.grouped else 1
    start = 0
    for usual, batch_size in _ROUNDS:
        yield (this := Round(start, round(usual * stretch), batch_size))
        start = this.end


def descent_milestones(groups: Groups) -> list[Milestone]:
    """Where `Descent` changes its ways, in order."""
    found = []
    for number, this in enumerate(_rounds(groups), 1):
        if this.start:
            found.append(Milestone(this.start, f"round {number}"))
        found.append(Milestone(this.start + this.length // 2, "cooling"))
        if groups.grouped:
            found += [Milestone(n_steps, "regrouping") for n_steps in this.regroupings]
    return sorted([*found, Milestone(this.end, "L-BFGS")], key=lambda each: each.n_steps)


class Descent(Solver):
    """A model supplies `geometry` and `evaluate`.

    The noise of large mini-batch steps carries the weights past the saddles that stall a
    full-batch method, and is then annealed away: once quickly, for a good basis at once, and
    again more gently, for a better one. L-BFGS finishes on the exact cost.
    """

    state_type = DescentState
    geometry: Geometry
    rate_scale = 1.0
    effort = 1.0  # the share of the usual batches, and of their size

    @abstractmethod
    def evaluate(self, weights: np.ndarray, batch: Batch) -> Evaluation:
        """The cost's terms and their gradient, as means over `batch`."""

    def balance(self, weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The gradient's tangent part, with stiff directions scaled so that one rate suits all."""
        return self.geometry.tangent(weights, gradient)

    def held_out_cost(self, weights: np.ndarray, held_out: np.ndarray) -> float:
        """The cost on patches that are not trained on."""
        return self.evaluate(weights, Batch.evenly(held_out)).cost

    @cached_property
    def _batches(self) -> Batches | EvenBatches:
        return Batches(self.patches, self.random(0))

    def first_weights(self) -> np.ndarray:
        noise = self.random().standard_normal(self.shape, self.patches.dtype)
        return self.geometry.project(noise / sum(self.shape) ** 0.5)

    def adopt_weights(self, weights: np.ndarray) -> np.ndarray:
        if isinstance(self.geometry, Stiefel):  # whose projection needs independent rows
            weights = nearest_orthonormal(weights)
        return self.geometry.project(super().adopt_weights(weights))

    def step(self, state: DescentState) -> Step:
        for this in _rounds(self.problem.groups):
            if state.n_steps < this.end:
                if state.n_steps in this.regroupings:
                    state = self._regroup(state)
                step = self._anneal(state, this)
                if tracing.is_recording():
                    self._note_move(state.weights, step.state.weights)
                return step
        tracing.note("L-BFGS picks a direction, and shortens its step until the cost falls.")
        return self._refine(state if len(state.costs) else self._exact_start(state))

    def check_gradient(self) -> float:
        """The relative error of `evaluate`'s gradient, at a random point. It needs float64."""

        def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
            here = self._on_all(weights)
            return here.cost, here.gradient

        return gradient_error(cost, self.random().standard_normal(self.shape) / 5)

    def _anneal(self, state: DescentState, this: Round) -> Step:
        """Over a round the batches double; the rate holds for half of it, then falls to zero."""
        weights, velocity, seen = state.weights, state.velocity, []
        # The second round shakes up the first one's result, so that is the place to save.
        count = ceil(_BATCHES * self.effort ** (1.4 if this.start else 2))
        first_size = max(this.batch_size * self.effort, _LEAST_BATCH * min(weights.shape))
        tracing.note(f"Momentum takes {count} steps on mini-batches, and tests none of them.")
        for step in range(count):
            remaining = (this.end - state.n_steps - step / count) / this.length
            rate = self.rate_scale * _RATE * min(1, 2 * remaining) ** 1.5
            size = 128 * round(first_size * 2 ** (1 - remaining) / 128)
            batch = self._batches.draw(state.n_steps * count + step, size)
            here = self.evaluate(weights, batch)
            gradient = self.balance(weights, here.gradient)
            weights, velocity = momentum_step(
                self.geometry, weights, velocity, gradient, rate, _MOMENTUM
            )
            seen.append(here.terms)
        terms = {name: sum(each[name] for each in seen) / len(seen) for name in seen[0]}
        return Step(DescentState(weights, state.n_steps + 1, velocity), terms, rate)

    def _note_move(self, before: np.ndarray, after: np.ndarray) -> None:
        cost = self._cost_of(self.geometry.project(before))
        tracing.note(tracing.Line(before, before - after, self.geometry, self._cost_of, cost, 0, 0))
        tracing.note(tracing.Trial(1.0, self._cost_of(self.geometry.project(after))))

    def _regroup(self, state: DescentState) -> DescentState:
        """Descent finds the features, but can leave some in the wrong group for good."""
        groups = self.problem.groups
        if not groups.grouped:
            return state
        weights = state.weights if isinstance(groups, Torus) else self._unmixed(state.weights)
        weights = regrouped(weights, self.patches, groups)
        better = self._cost_of(weights) < self._cost_of(state.weights)
        return DescentState(weights, state.n_steps) if better else state

    def _unmixed(self, weights: np.ndarray) -> np.ndarray:
        """A subspace may turn freely, which blends a stray with its hosts. Plain ICA parts them."""
        plain = type(self)(replace(self.problem, groups=Groups(len(weights))))
        state: Any = DescentState(weights)
        for _ in range(_UNMIXING.length):
            state = plain._anneal(state, _UNMIXING).state
        return self.geometry.project(state.weights)

    def _exact_start(self, state: DescentState) -> DescentState:
        weights = self.geometry.project(state.weights)
        return self._arrived(replace(state, weights=weights), self._on_all(weights))

    def _on_all(self, weights: np.ndarray) -> Evaluation:
        return self.evaluate(weights, Batch.evenly(self.patches))

    def _cost_of(self, weights: np.ndarray) -> float:
        return self._on_all(weights).cost

    def _arrived(self, state: DescentState, here: Evaluation) -> DescentState:
        held_out, seen = self.problem.held_out, state.held_out_costs
        if self.settings.tolerance is None and held_out is not None:
            seen = (*seen, self.held_out_cost(state.weights, held_out))[-_PATIENCE - 1 :]
        return replace(
            state,
            held_out_costs=seen,
            costs=(*state.costs, here.cost)[-WINDOW - 1 :],
            gradient=self.geometry.tangent(state.weights, here.gradient),
            curvature=np.maximum(here.curvature, _LEAST_CURVATURE).astype(state.weights.dtype),
        )

    def _refine(self, state: DescentState) -> Step:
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
                pairs = lbfgs_update(state.pairs, trial - weights, new.gradient - state.gradient)
                seen = new.held_out_costs
                if len(seen) and seen[-1] > min(seen) + _CLEAR_RISE * abs(seen[-1]):
                    return self._stay(state, OVERFITTED)
                finished = settled(new.costs, self.tolerance)
                if len(seen) > _PATIENCE and seen[0] - seen[-1] < _LEAST_GAIN * abs(seen[-1]):
                    finished = OVERFITTED
                return Step(replace(new, pairs=pairs), there.terms, size, finished)
        if len(state.pairs) and (visible or slope <= 0):  # The memory may be what misleads.
            return self._refine(replace(state, pairs=()))
        return self._stay(state, STALLED)

    def _stay(self, state: DescentState, reason: str) -> Step:
        terms = self._on_all(state.weights).terms
        return Step(replace(state, n_steps=state.n_steps + 1), terms, 0.0, reason)
