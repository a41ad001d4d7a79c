"""Sparse coding with unit-norm atoms:  minimise mean_i ‖s_i A - x_i‖² + λ P(s_i)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.coding import code
from ufldl_core.solvers.base import Solver, State, Step
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.directions import momentum_step
from ufldl_core.solvers.geometry import Spheres

_STEPS = 4  # mini-batches in an iteration
_WINDOW = 20  # iterations over which convergence is judged
_SILENT = 0.005  # of the patches' energy, for that of their codes


class _Schedule(NamedTuple):
    hot: int  # iterations before cooling starts
    rate: float
    decay: float  # the power of the step count by which the rate falls while batches grow
    momentum: float
    patches_per_feature: int  # in the first batches


# A map needs a long hot spell to order itself; lone atoms settle at once.
_PLAIN, _GROUPED = _Schedule(8, 0.5, 0.5, 0.5, 4), _Schedule(100, 0.12, 2.0, 0.95, 2)


@dataclass(frozen=True, eq=False)
class CodingState(State):
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))
    energy: np.ndarray = field(default_factory=lambda: np.zeros(0))  # recent mean s² of each atom
    costs: Sequence[float] = ()


class SparseCoding(Solver):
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
        settings = self.settings
        schedule = _PLAIN if settings.pool == 1 else _GROUPED
        cooling = max(1, state.n_steps / schedule.hot)
        growth = min(cooling, 6)
        wanted = settings.features * schedule.patches_per_feature * growth
        size = 256 * min(max(1, round(wanted / 256)), 24)
        rate = schedule.rate * cooling**-schedule.decay * growth / cooling
        atoms, velocity, energy = state.weights, state.velocity, state.energy
        residual = penalty = 0.0
        for number in range(state.n_steps * _STEPS, (state.n_steps + 1) * _STEPS):
            coded = code(
                atoms,
                self._batches.draw(number, size),
                self.penalty,
                settings.sparsity,
                precision=max(0.4 / cooling, 0.08),
                steps=round(10 * min(cooling, 2)),
            )
            energy = 0.8 * energy + 0.2 * coded.energy if len(energy) else coded.energy
            gradient = coded.neg_gradient / -(energy + 0.02 * energy.mean() + 1e-20)[:, None]
            atoms, velocity = momentum_step(
                self.geometry, atoms, velocity, gradient, rate, schedule.momentum
            )
            residual += coded.residual / _STEPS
            penalty += settings.sparsity * coded.penalty / _STEPS
        costs = (*state.costs, residual + penalty)[-2 * _WINDOW :]
        new = CodingState(atoms, state.n_steps + 1, velocity, energy, costs)
        terms = {"residual": residual, "sparsity": penalty}
        cold = cooling > 2.5 and len(costs) == 2 * _WINDOW
        return Step(new, terms, coded.step_size, self._verdict(new) if cold else "")

    def _verdict(self, state: CodingState) -> str:
        """Batch costs are noisy, so two stretches of them are compared."""
        tolerance = self.settings.tolerance
        earlier, later = np.mean(state.costs[:_WINDOW]), np.mean(state.costs[_WINDOW:])
        if not (tolerance and earlier - later < tolerance * later):
            return ""
        if state.energy.sum() < _SILENT * self.whitening.variances.sum():
            return "Stalled: nearly every code is zero, so little is learned. Lower the sparsity."
        return (
            f"Converged: the cost fell by less than {100 * tolerance:g}% in {_WINDOW} iterations."
        )
