"""Sparse coding with unit-norm atoms:  minimise mean_i ‖s_i A - x_i‖² + λ P(s_i)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ufldl_core import kernels
from ufldl_core.features import living_norms, living_rows
from ufldl_core.kernels.batch import Batch
from ufldl_core.models.base import PENALTY_SETTINGS, Fit, Model
from ufldl_core.models.preprocessing import CodingPreprocessing
from ufldl_core.models.standards import Standards
from ufldl_core.settings import Settings
from ufldl_core.solvers import tracing
from ufldl_core.solvers.base import Milestone, Problem, Solver, State, Step, make_penalty
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.cooling import (
    Stage,
    first_release_rates,
    measure_shrinkage,
    regroupings,
    schedule_for,
)
from ufldl_core.solvers.geometry import Spheres
from ufldl_core.solvers.groups import Groups, Torus
from ufldl_core.solvers.regrouping import regrouped
from ufldl_core.solvers.stopping import settled_on_average, unless_silent

_PARTING = 16  # iterations of plain coding before a regrouping
_WINDOW = 5  # iterations over which convergence is judged
# These bring an encoding's cost within 0.1% of its minimum at the presets' values.
_PRECISION = 0.03
_GROUPED_STEPS, _UNGROUPED_STEPS = 24, 150  # a lone code's corner is sharper than a group's


@dataclass(frozen=True, eq=False)
class CodingState(State):
    """The momentum, and what scales and stops the steps."""

    velocity: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))
    energy: np.ndarray = field(default_factory=lambda: np.zeros(0))  # recent mean s² of each atom
    costs: Sequence[float] = ()


class SparseCoding(Solver):
    """Momentum steps on the atoms, from rough codes of small batches.

    Each atom moves towards its own least squares fit, and all turn into each other: see
    `kernels.atom_update`. After a hot start, steps shrink and codes get more exact.
    """

    state_type = CodingState
    geometry = Spheres()
    variance = CodingPreprocessing.variance

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self.patches, self.random(0))

    @cached_property
    def _shrinkage(self) -> float:
        return measure_shrinkage(self.problem.groups, self.settings.sparsity)

    @cached_property
    def _wide_penalty(self) -> "kernels.penalty.Penalty | None":
        """Wider windows of the same weight, under which a hot map orders itself as a whole."""
        groups = self.problem.groups
        if not isinstance(groups, Torus) or groups.columns < 2 * (groups.pool + 2):
            return None
        wide = Torus(groups.features, groups.pool + 2)
        penalty = make_penalty(wide, self.settings, self.patches.dtype, self.variance)
        return penalty._replace(weights=penalty.weights * (groups.pool / wide.pool))

    def first_weights(self) -> np.ndarray:
        return self.geometry.project(self.random().standard_normal(self.shape, np.float32))

    def step(self, state: CodingState) -> Step:
        groups, sparsity = self.problem.groups, self.settings.sparsity
        if state.n_steps in regroupings(groups):
            state = self._regroup(state)
        schedule = schedule_for(groups, groups.features / self.patches.shape[1])
        stage = schedule.stage(state.n_steps, groups.features, self._shrinkage)
        guide = self._wide_penalty if state.n_steps < schedule.hot else None
        if tracing.is_recording():
            self._note_inference(state, stage, guide)
        velocity = state.velocity if len(state.energy) else np.zeros_like(state.weights)
        motion = kernels.atom_update.Motion(state.weights, velocity, state.energy)
        stride = kernels.atom_update.Stride(stage.rate, stage.turn, schedule.momentum)
        residual = penalty = 0.0
        for number in stage.numbers:
            batch = self._batches.draw(number, stage.size)
            coded = kernels.coding.code(
                motion.atoms,
                batch,
                self.penalty,
                sparsity,
                precision=stage.precision,
                steps=stage.steps,
                keep="residuals",
                guide=guide,
            )
            motion = kernels.atom_update.move_atoms(
                motion, coded.codes, coded.residuals, batch.sample_weight, stride
            )
            residual += coded.residual / schedule.batches
            penalty += sparsity * coded.penalty / schedule.batches
        costs = (*state.costs, residual + penalty)[-2 * _WINDOW :]
        new = CodingState(motion.atoms, state.n_steps + 1, motion.velocity, motion.energy, costs)
        terms = {"residual": residual, "sparsity": penalty}
        cold = new.n_steps >= schedule.cold
        return Step(new, terms, stage.rate, self._verdict(new) if cold else "")

    def _note_inference(
        self, state: CodingState, stage: Stage, guide: "kernels.penalty.Penalty | None"
    ) -> None:
        """The kernel keeps no stages, so it is run again on a few of the first batch's patches."""
        batch = self._batches.draw(stage.numbers[0], stage.size)
        patches = batch.patches[batch.rows]
        shown = patches[tracing.choose_shown(patches)]
        for codes in kernels.coding.code_in_stages(
            state.weights,
            shown,
            guide or self.penalty,
            self.settings.sparsity,
            precision=stage.precision,
            steps=stage.steps,
        ):
            tracing.note_codes(shown, codes)
        if guide:
            tracing.note("Until cooling, codes are found under wider groups, to order the map.")
        tracing.note(
            f"With the codes of {len(patches):,} patches fixed, each atom moves towards its least "
            "squares fit, turns towards or away from the others, and keeps unit length. An "
            f"iteration does this {len(stage.numbers)} times."
        )

    def _regroup(self, state: CodingState) -> CodingState:
        """Plain coding parts the atoms that a group has blended, and they are then dealt anew."""
        plain = SparseCoding(replace(self.problem, groups=Groups(len(state.weights))))
        parted: Any = CodingState(state.weights)
        for _ in range(_PARTING):
            parted = plain.step(parted).state
        atoms = regrouped(parted.weights, self.patches, self.problem.groups)
        batch, sparsity = self._batches.draw(0, 4096), self.settings.sparsity

        def cost(atoms: np.ndarray) -> float:
            coded = kernels.coding.code(atoms, batch, self.penalty, sparsity, precision=0, steps=20)
            return coded.residual + sparsity * coded.penalty

        return CodingState(atoms, state.n_steps) if cost(atoms) < cost(state.weights) else state

    def _verdict(self, state: CodingState) -> str:
        reason = settled_on_average(state.costs, self.tolerance, _WINDOW)
        return unless_silent(reason, state.energy, self.problem.whitening.variances)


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
        swaps = [Milestone(each, "regrouping") for each in regroupings(fit.groups)]
        return [*swaps, Milestone(schedule_for(fit.groups).hot, "cooling")]

    def step_sizes(self, fit: Fit, n_steps: np.ndarray, recorded: np.ndarray) -> np.ndarray:
        """Release 0.1.0 recorded the inference's step, which hardly moves."""
        schedule = schedule_for(fit.groups)
        rates = [schedule.stage(each, fit.groups.features).rate for each in n_steps.tolist()]
        is_rate = np.isclose(recorded, rates)
        return np.where(is_rate, recorded, first_release_rates(fit.groups, n_steps))

    def allows_true_zeros(self, settings: Settings) -> bool:
        return not settings.grouped

    def encode(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        lengths = living_norms(fit.weights)
        return self._code(fit, white, keep="codes").codes / lengths.astype(np.float32)

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        coded = self._code(fit, white, keep="terms")
        return {"residual": coded.residual, "sparsity": fit.settings.sparsity * coded.penalty}

    def _code(
        self, fit: Fit, white: np.ndarray, keep: "kernels.coding.Kept"
    ) -> "kernels.coding.Coded":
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
        return Standards(least_explained=0.5, usual_sparsity=0.08 if settings.grouped else 0.3)
