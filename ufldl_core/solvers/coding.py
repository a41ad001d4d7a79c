"""Sparse coding with unit-norm atoms:  minimise mean_i ‖s_i A - x_i‖² + λ P(s_i)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ufldl_core.kernels.coding import code
from ufldl_core.solvers.base import Solver, State, Step
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.directions import momentum_step
from ufldl_core.solvers.geometry import Spheres

import os, json
TUNE = dict(per=4, rate=1., mom=.6, hold=30, ghold=150, prec=.3, gmom=.7, steps=10, grow=1., b=4, gb=2) | json.loads(os.environ.get("TUNE", "{}"))
_WINDOW = 20
_UNUSED = 0.01  # of the mean energy


@dataclass(frozen=True, eq=False)
class CodingState(State):
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))
    energy: np.ndarray = field(default_factory=lambda: np.zeros(0))  # recent mean s² of each atom
    costs: Sequence[float] = ()


class FastCoding(Solver):
    """Momentum steps on the atoms, from rough codes of small batches.

    Each atom's gradient is divided by its codes' energy, so a step of 1 is the atom's own least
    squares fit. After a hot start, batches grow, steps shrink and codes get more exact.
    """

    state_type = CodingState
    geometry = Spheres()

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self.patches, self.random(0))

    def first_weights(self) -> np.ndarray:
        return self.geometry.project(self.random().standard_normal(self.shape, np.float32))

    def step(self, state: CodingState) -> Step:
        settings, grouped = self.settings, self.settings.pool > 1
        _STEPS = TUNE["per"]
        cooling = max(1, state.age / TUNE["ghold" if grouped else "hold"])
        size = settings.features * TUNE["gb" if grouped else "b"] * min(cooling ** TUNE["grow"], 8)
        size = 256 * min(max(1, round(size / 256)), 64)
        rate = TUNE["rate"] / cooling ** (3 if grouped else 1)
        atoms, velocity, energy = state.weights, state.velocity, state.energy
        residual = penalty = 0.0
        for number in range(state.age * _STEPS, (state.age + 1) * _STEPS):
            coded = code(
                atoms, self._batches.draw(number, size), self.penalty, settings.sparsity,
                precision=max(TUNE["prec"] / cooling, 0.05), steps=round(TUNE["steps"] * min(cooling, 2)),
            )  # fmt: skip
            energy = 0.8 * energy + 0.2 * coded.energy if len(energy) else coded.energy
            gradient = coded.pull / -(energy + 0.02 * energy.mean() + 1e-20)[:, None]
            atoms, velocity = momentum_step(
                self.geometry, atoms, velocity, gradient, rate, TUNE["gmom" if grouped else "mom"]
            )
            residual += coded.residual / _STEPS
            penalty += settings.sparsity * coded.penalty / _STEPS
        costs = (*state.costs, residual + penalty)[-2 * _WINDOW :]
        new = CodingState(atoms, state.age + 1, velocity, energy, costs)
        terms = {"residual": residual, "sparsity": penalty}
        return Step(new, terms, coded.step_size, self._verdict(costs) if cooling > 2.5 else "")

    def _verdict(self, costs: Sequence[float]) -> str:
        """Batch costs are noisy, so two stretches of them are compared."""
        earlier, later = np.mean(costs[:_WINDOW]), np.mean(costs[_WINDOW:])
        if 0 < self.settings.tolerance and earlier - later < self.settings.tolerance * later:
            share = 100 * self.settings.tolerance
            return f"Converged: the cost fell by less than {share:g}% in {_WINDOW} iterations."
        return ""
