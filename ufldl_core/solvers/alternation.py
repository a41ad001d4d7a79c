"""Atoms of unit norm, learned by turns: code a batch, then refit the atoms to those codes."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ufldl_core import kernels
from ufldl_core.features import unit_rows
from ufldl_core.kernels.batch import Batch
from ufldl_core.solvers.base import Milestone, Solver, State, Step
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.stopping import WINDOW, settled, unless_silent

_TURNS = 4  # in an iteration, or one if it passes over all of more than a few patches
_FEW_PATCHES = 2048
_LARGEST_BATCH = 1 << 15  # short of all patches
_UNUSED = 0.02  # of the median atom's code energy
_TWINS = 0.99  # |cos|


class Schedule(NamedTuple):
    """Noisy batches first carry the atoms past poor minima, and then grow to all patches."""

    patches_per_feature: int  # in the first batches
    hot: int  # iterations before they start to grow
    renewing: int  # iterations in which wasted atoms are replaced
    growth: float  # in each iteration after the hot ones
    momentum: float

    @property
    def milestones(self) -> list[Milestone]:
        """For the curves to mark."""
        return [Milestone(self.hot, "batches grow")]


class Refit(NamedTuple):
    """What one turn gives."""

    atoms: np.ndarray
    energy: np.ndarray  # (k,): the mean s² of each atom
    terms: dict[str, float]  # of the atoms that the turn began with


@dataclass(frozen=True, eq=False)
class AlternationState(State):
    """The atoms' last move, their recent use, and the latest costs."""

    move: np.ndarray = field(default_factory=lambda: np.zeros((1, 1), np.float32))
    energy: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    cost: float = np.inf  # of the last turn
    costs: Sequence[float] = ()  # of the iterations on all patches


class Alternation(Solver):
    """A model supplies `schedule`, `refit` and `spare_atoms`.

    Each turn starts ahead of the last, by momentum. Early on, atoms that are unused or have a
    twin are replaced.
    """

    state_type = AlternationState
    schedule: Schedule

    @abstractmethod
    def refit(self, atoms: np.ndarray, batch: Batch, state: AlternationState) -> Refit:
        """Code `batch` under `atoms` and fit them to the codes, in the iteration after `state`."""

    @abstractmethod
    def spare_atoms(self, atoms: np.ndarray, patches: np.ndarray) -> np.ndarray:
        """Rows that might serve as further atoms, made of these patches, the best first."""

    def project(self, atoms: np.ndarray) -> np.ndarray:
        """The nearest atoms that the model allows."""
        return atoms / np.sqrt(np.einsum("ij,ij->i", atoms, atoms))[:, None]

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self.patches, self.random(0))

    def step(self, state: AlternationState) -> Step:
        atoms, move, energy, cost = state.weights, state.move, state.energy, state.cost
        if len(energy) and state.n_steps <= self.schedule.renewing:
            atoms, move, energy = self._renewed(state)
        batches, seen = self._draw(state.n_steps), []
        for batch in batches:
            fit = self.refit(self.project(atoms + self.schedule.momentum * move), batch, state)
            move, atoms = fit.atoms - atoms, fit.atoms
            energy = 0.7 * energy + 0.3 * fit.energy if len(energy) else fit.energy
            before, cost = cost, sum(fit.terms.values())
            if len(state.costs) and cost > before:  # The momentum overshot.
                move[:] = 0
            seen.append(fit.terms)
        terms = {name: sum(each[name] for each in seen) / len(seen) for name in seen[0]}
        on_all = len(batch.rows) == len(self.patches)
        costs = (*state.costs, sum(terms.values()))[-WINDOW - 1 :] if on_all else ()
        new = AlternationState(atoms, state.n_steps + 1, move, energy, cost, costs)
        return Step(new, terms, len(batch.rows), self._verdict(new))

    def _draw(self, n_steps: int) -> list[Batch]:
        schedule, count = self.schedule, len(self.patches)
        first = max(256, schedule.patches_per_feature * self.settings.features)
        size = 128 * round(first * schedule.growth ** min(max(0, n_steps - schedule.hot), 99) / 128)
        if size > min(_LARGEST_BATCH, count / 2):
            return [Batch.evenly(self.patches)] * (_TURNS if count <= _FEW_PATCHES else 1)
        return [self._batches.draw(n_steps * _TURNS + turn, size) for turn in range(_TURNS)]

    def _renewed(self, state: AlternationState) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        atoms, move, energy = state.weights.copy(), state.move.copy(), state.energy.copy()
        alike = np.abs(kernels.products.product(atoms, atoms.T)) > _TWINS
        typical = np.median(energy)
        lost = np.flatnonzero(np.tril(alike, -1).any(axis=1) | (energy <= _UNUSED * typical))
        if len(lost):
            rows = self.random(1, state.n_steps).integers(
                len(self.patches), size=4 * len(lost) + 252
            )
            spares = unit_rows(
                self.spare_atoms(atoms, self.patches[rows])[: len(lost)].astype(float)
            )
            atoms[lost] = self.project(spares + 1e-3 * atoms[lost])  # A spare may be all zeros.
            move[lost], energy[lost] = 0, typical
        return atoms, move, energy

    def _verdict(self, state: AlternationState) -> str:
        if not self.tolerance:
            return ""
        variances = self.problem.whitening.variances
        # A cost that falls towards zero never stops falling by a share of itself.
        floor = 1e-3 * float(variances.sum()) + 1e-30
        reason = settled([cost + floor for cost in state.costs], self.tolerance)
        return unless_silent(reason, state.energy, variances)
