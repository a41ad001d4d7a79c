"""Sparse coding with unit-norm atoms:  minimise mean_i ‖s_i A - x_i‖² + λ P(s_i)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ufldl_core import kernels
from ufldl_core.features import is_dead, living_rows, norms
from ufldl_core.kernels.batch import Batch
from ufldl_core.models.base import PENALTY_SETTINGS, Fit, Model
from ufldl_core.models.preprocessing import CodingPreprocessing
from ufldl_core.models.standards import Standards
from ufldl_core.settings import Settings
from ufldl_core.solvers import tracing
from ufldl_core.solvers.base import Milestone, Problem, Solver, State, Step, make_penalty
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.directions import momentum_step
from ufldl_core.solvers.geometry import Spheres
from ufldl_core.solvers.groups import Groups, Torus
from ufldl_core.solvers.regrouping import regrouped

_STEPS = 4  # mini-batches in an iteration
_WINDOW = 20  # iterations over which convergence is judged
_SILENT = 0.005  # of the patches' energy, for that of their codes
# These bring an encoding's cost within 0.1% of its minimum at the presets' values.
_PRECISION = 0.03
_GROUPED_STEPS, _UNGROUPED_STEPS = 30, 150  # a lone code's corner is sharper than a group's


class _Schedule(NamedTuple):
    hot: int  # iterations before cooling starts
    rate: float
    decay: float  # the power of the step count by which the rate falls while batches grow
    momentum: float
    patches_per_feature: int  # in the first batches

    def after(self, n_steps: int) -> tuple[float, float, float]:
        """How far it has cooled, how many times the batches have grown, and the rate."""
        cooling = max(1, n_steps / self.hot)
        growth = min(cooling, 6)
        return cooling, growth, self.rate * cooling**-self.decay * growth / cooling


# A map needs a long hot spell to order itself; lone atoms settle at once.
_PLAIN, _GROUPED = _Schedule(8, 0.5, 0.5, 0.5, 4), _Schedule(100, 0.12, 2.0, 0.95, 2)


def _regroupings(groups: Groups) -> tuple[int, ...]:
    """A map sorts itself out, but separate groups can hold on to a stray atom for good."""
    return (40, 80) if groups.grouped and not isinstance(groups, Torus) else ()


def _schedule_for(groups: Groups) -> _Schedule:
    return _GROUPED if groups.grouped else _PLAIN


@dataclass(frozen=True, eq=False)
class CodingState(State):
    """The momentum, and what scales and stops the steps."""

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
    variance = CodingPreprocessing.variance

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self.patches, self.random(0))

    def first_weights(self) -> np.ndarray:
        return self.geometry.project(self.random().standard_normal(self.shape, np.float32))

    def step(self, state: CodingState) -> Step:
        settings = self.settings
        if state.n_steps in _regroupings(self.problem.groups):
            state = self._regroup(state)
        schedule = _schedule_for(self.problem.groups)
        cooling, growth, rate = schedule.after(state.n_steps)
        wanted = settings.features * schedule.patches_per_feature * growth
        size = 256 * min(max(1, round(wanted / 256)), 24)
        precision, steps = max(0.4 / cooling, 0.08), round(10 * min(cooling, 2))
        if tracing.is_recording():
            self._note_inference(state, size, precision, steps)
        atoms, velocity, energy = state.weights, state.velocity, state.energy
        residual = penalty = 0.0
        for number in range(state.n_steps * _STEPS, (state.n_steps + 1) * _STEPS):
            coded = kernels.coding.code(
                atoms,
                self._batches.draw(number, size),
                self.penalty,
                settings.sparsity,
                precision=precision,
                steps=steps,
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
        return Step(new, terms, rate, self._verdict(new) if cold else "")

    def _note_inference(self, state: CodingState, size: int, precision: float, steps: int) -> None:
        """The kernel keeps no stages, so it is run again on a few of the first batch's patches."""
        batch = self._batches.draw(state.n_steps * _STEPS, size)
        patches = batch.patches[batch.rows]
        shown, sparsity = patches[tracing.choose_shown(patches)], self.settings.sparsity
        for codes in kernels.coding.code_in_stages(
            state.weights, shown, self.penalty, sparsity, precision=precision, steps=steps
        ):
            tracing.note_codes(shown, codes)
        tracing.note(
            f"With the codes of {len(patches):,} patches fixed, each atom moves towards its least "
            f"squares fit, and keeps unit length. An iteration does this {_STEPS} times."
        )

    def _regroup(self, state: CodingState) -> CodingState:
        """Plain coding parts the atoms that a group has blended, and they are then dealt anew."""
        plain = SparseCoding(replace(self.problem, groups=Groups(len(state.weights))))
        parted: Any = CodingState(state.weights)
        for _ in range(2 * _PLAIN.hot):
            parted = plain.step(parted).state
        atoms = regrouped(parted.weights, self.patches, self.problem.groups)
        batch, sparsity = self._batches.draw(0, 4096), self.settings.sparsity

        def cost(atoms: np.ndarray) -> float:
            coded = kernels.coding.code(atoms, batch, self.penalty, sparsity, precision=0, steps=20)
            return coded.residual + sparsity * coded.penalty

        return CodingState(atoms, state.n_steps) if cost(atoms) < cost(state.weights) else state

    def _verdict(self, state: CodingState) -> str:
        """Batch costs are noisy, so two stretches of them are compared."""
        tolerance = self.settings.tolerance
        earlier, later = np.mean(state.costs[:_WINDOW]), np.mean(state.costs[_WINDOW:])
        if not (tolerance and earlier - later < tolerance * later):
            return ""
        if state.energy.sum() < _SILENT * self.problem.whitening.variances.sum():
            return "Stalled: nearly every code is zero, so little is learned. Lower the sparsity."
        return (
            f"Converged: the cost fell by less than {100 * tolerance:g}% in {_WINDOW} iterations."
        )


class SparseModel(Model):
    """Sparse coding, plain or with groups. A code is the minimum of the cost."""

    name, title, objective = "sparse", "sparse coding", "sparse"
    paper = (
        "Olshausen and Field, Emergence of simple-cell receptive field properties by learning a "
        "sparse code for natural images, 1996"
    )
    uses: tuple[str, ...] = (
        "features",
        "sparsity",
        "active",
        *PENALTY_SETTINGS,
        "solver",
        "tolerance",
    )
    preprocessing = CodingPreprocessing()
    usual_smoothing, step_label, mat_layout = 1e-5, "learning rate", "columns"
    formulas: Mapping[str, str] = {
        "residual": r"\Vert sA - x\Vert^2",
        "sparsity": r"\lambda\, P(s)",
    }
    subject_to = r"\Vert A_j\Vert = 1"

    def make_solver(self, problem: Problem) -> Solver:
        return SparseCoding(problem)

    def milestones(self, fit: Fit) -> list[Milestone]:
        regroupings = [Milestone(each, "regrouping") for each in _regroupings(fit.groups)]
        return [*regroupings, Milestone(_schedule_for(fit.groups).hot, "cooling")]

    def scheduled_steps(self, fit: Fit, n_steps: np.ndarray) -> np.ndarray | None:
        """Release 0.1.0 recorded the inference's step, which hardly moves."""
        schedule = _schedule_for(fit.groups)
        return np.array([schedule.after(each)[2] for each in n_steps.tolist()])

    def allows_true_zeros(self, settings: Settings) -> bool:
        return settings.pool == 1 and not settings.group_matrix

    def encode(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        lengths = np.where(is_dead(fit.weights), np.inf, norms(fit.weights))
        return self._code(fit, white, keep=True).codes / lengths.astype(np.float32)

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        coded = self._code(fit, white, keep=False)
        return {"residual": coded.residual, "sparsity": fit.settings.sparsity * coded.penalty}

    def _code(self, fit: Fit, white: np.ndarray, keep: bool) -> "kernels.coding.Coded":
        """Under the atoms at unit norm, on which descent is quickest. A dead one is left out."""
        groups, steps = self._unit_groups(fit)
        return kernels.coding.code(
            living_rows(fit.weights),
            Batch.evenly(white),
            make_penalty(groups, fit.settings, white.dtype, self.preprocessing.variance),
            fit.settings.sparsity,
            precision=_PRECISION,
            steps=steps,
            keep=keep,
        )

    def _unit_groups(self, fit: Fit) -> tuple[Groups, int]:
        """V for the codes of the atoms at unit norm, and the steps that those codes need."""
        return fit.groups, _GROUPED_STEPS if isinstance(fit.groups, Torus) else _UNGROUPED_STEPS

    def standards(self, settings: Settings) -> Standards:
        grouped = settings.pool > 1 or settings.group_matrix
        return Standards(least_explained=0.5, usual_sparsity=0.08 if grouped else 0.3)
