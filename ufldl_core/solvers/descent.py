"""The fast optimiser for smooth costs of W x: momentum on mini-batches, then L-BFGS on all."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from ufldl_core.solvers import tracing
from ufldl_core.solvers.base import Milestone, Step
from ufldl_core.solvers.batches import Batches, EvenBatches
from ufldl_core.solvers.directions import momentum_step
from ufldl_core.solvers.geometry import Stiefel, nearest_orthonormal
from ufldl_core.solvers.groups import Groups, Torus
from ufldl_core.solvers.refinement import DescentState, Refinement
from ufldl_core.solvers.regrouping import regrouped

_RATE, _MOMENTUM = 1.1, 0.8
# Iterations at 121 features, the batches in each, and the first batch's size.
_ROUNDS = ((30, 8, 1536), (40, 6, 2560))
_LEAST_BATCH = 4  # patches for each feature, or the noise alone turns the rows too far


class Round(NamedTuple):
    """One spell of annealing, in iterations."""

    start: int
    length: int
    batches: int
    batch_size: int

    @property
    def end(self) -> int:
        return self.start + self.length

    @property
    def regroupings(self) -> set[int]:
        return {self.start, self.end - self.length // 4} - {0}


_UNMIXING = Round(0, 12, 6, 1536)


def _rounds(groups: Groups) -> Iterator[Round]:
    # More features take longer to sort themselves out, and a map of them longer still.
    stretch = min(max(groups.features / 121, 0.25), 4) ** 0.5
    stretch *= 3 if groups.grouped else 1
    start = 0
    for usual, *batches in _ROUNDS:
        yield (this := Round(start, round(usual * stretch), *batches))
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


class Descent(Refinement):
    """A model supplies `geometry` and `evaluate`.

    The noise of large mini-batch steps carries the weights past the saddles that stall a
    full-batch method, and is then annealed away: once quickly, for a good basis at once, and
    again more gently, for a better one. L-BFGS finishes on the exact cost.
    """

    rate_scale = 1.0
    effort = 1.0  # multiplies the batches of an iteration, and their size
    evenness = 0.0  # of the patches' pull: see `Batches`

    def balance(self, weights: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The gradient's tangent part, with stiff directions scaled so that one rate suits all."""
        return self.geometry.tangent(weights, gradient)

    @cached_property
    def _batches(self) -> Batches | EvenBatches:
        return Batches(self.patches, self.random(0), self.evenness)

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
                step = self.anneal(state, this)
                if tracing.is_recording():
                    self._note_move(state.weights, step.state.weights)
                return step
        return self.refine(state)

    def anneal(self, state: DescentState, this: Round) -> Step:
        """Over a round the batches double; the rate holds for half of it, then falls to zero."""
        weights, velocity, seen = state.weights, state.velocity, []
        # The second round shakes up the first one's result, so that is the place to save.
        effort = self.effort if this.start else min(self.effort, 1)
        count = ceil(this.batches * effort ** (1.4 if this.start else 2))
        first_size = max(this.batch_size * effort, _LEAST_BATCH * min(weights.shape))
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
            state = plain.anneal(state, _UNMIXING).state
        return self.geometry.project(state.weights)
