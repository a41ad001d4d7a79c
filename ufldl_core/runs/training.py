"""The training loop's one step. The window, the command line and sweeps all drive it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ufldl_core import kernels
from ufldl_core.data import Source, require_memory
from ufldl_core.errors import SettingError
from ufldl_core.immutable import writable
from ufldl_core.models import resolve_settings
from ufldl_core.runs.history import Recorder, with_snapshot
from ufldl_core.runs.pieces import overlay_start
from ufldl_core.runs.preparation import Prepared, prepare_again
from ufldl_core.runs.record import DIVERGED
from ufldl_core.runs.run import Run
from ufldl_core.runs.steering import settle, steer
from ufldl_core.settings import CHANGEABLE, Settings, flag
from ufldl_core.solvers.base import Problem, Solver

SolverMaker = Callable[[Problem], Solver]  # in place of the model's own


def _solver(prepared: Prepared, run: Run, make_solver: SolverMaker | None) -> Solver:
    return (make_solver or run.model.make_solver)(run.make_problem(prepared.patches))


class Training:
    """A run with its data. `run` is replaced as a whole by each step that completes.

    Examples
    --------
    >>> import ufldl_core
    >>> training = ufldl_core.start(patches=1000, features=16)
    >>> training.step().iteration
    1
    """

    def __init__(
        self, run: Run, prepared: Prepared, make_solver: SolverMaker | None = None
    ) -> None:
        self.run, self.prepared, self._make_solver = run, prepared, make_solver
        self._solver, self._recorder = _solver(prepared, run, make_solver), Recorder(run.history)

    @classmethod
    def start(
        cls, prepared: Prepared, settings: Settings, make_solver: SolverMaker | None = None
    ) -> Self:
        """A new run, at its random start or at the one that the settings name."""
        notes: list[str] = []
        settings = prepared.resolve(settings, notes)
        size = settings.features * (settings.features + prepared.whitening.size)
        require_memory(100 * size, f"{settings.features:,} features")
        run = prepared.make_run(settings, {}, notes)
        solver = _solver(prepared, run, make_solver)
        with kernels.threads.cores(settings.threads):
            weights = solver.first_weights()
            if settings.start:
                rows = prepared.pieces.start_rows(run.shape, run.whitening)
                weights = solver.adopt_weights(overlay_start(rows, weights))
            known: dict[str, Any] = prepared.pieces.start_parameters(run)
            state = solver.state_type(weights, **known) if known else solver.first_state(weights)
        run = replace(run, state=vars(state))
        snapshots = with_snapshot((), 0, state.weights, **run.parameters)
        return cls(replace(run, snapshots=snapshots), prepared, make_solver)

    @classmethod
    def resume(cls, run: Run, source: Source | None = None) -> Self:
        """Continue a saved run, on its own data or on `source` if that has moved."""
        prepared = prepare_again(run, source)
        return cls(replace(run, origin=prepared.origin), prepared)

    def step(self) -> Run:
        """Take one iteration, unless the run has stopped. A cancelled step changes nothing."""
        run = self.run
        if run.stop_reason:
            return run
        started = kernels.compiler.working_clock()
        with kernels.threads.cores(run.settings.threads), np.errstate(all="ignore"):
            run = steer(run)
            if run.settings.sparsity != self._solver.settings.sparsity:
                self._solver = _solver(self.prepared, run, self._make_solver)
            step = self._solver.step(self._solver.state_type(**writable(run.next_state)))
            before, after = run.state["weights"], step.state.weights
            change = float(np.linalg.norm(after - before) / (np.linalg.norm(before) or 1))
        cost = sum(step.terms.values())
        if not np.isfinite([cost, change]).all():
            self.run = replace(run, finished=DIVERGED)
            return self.run
        others = {name: getattr(step.state, name) for name in run.model.parameters}
        snapshots = with_snapshot(run.snapshots, run.iteration + 1, after, **others)
        seconds = run.seconds + kernels.compiler.working_clock() - started
        row = {"cost": cost, "step_size": step.step_size, "seconds": seconds, "change": change}
        run = replace(
            run,
            state=vars(step.state),
            history=self._recorder.append(row | step.terms),
            snapshots=snapshots,
            finished=step.finished,
        )
        try:
            self.run = settle(run)
        except BaseException:  # The recorder is a row ahead of the run.
            self._recorder = Recorder(self.run.history)
            raise
        return self.run

    def change(self, **values: Any) -> None:
        """Set new limits, or a new sparsity, which restarts the schedule from the present basis."""
        run = self.run
        if fixed := set(values) - set(CHANGEABLE):
            name, others = min(fixed), ", ".join(map(flag, CHANGEABLE))
            raise SettingError(
                f"{flag(name)} is fixed once a run has started; {others} are not.", name
            )
        settings = resolve_settings(run.settings.with_user_values(**values), run.whitening.size, [])
        solver = _solver(self.prepared, replace(run, settings=settings), self._make_solver)
        if settings.sparsity != run.settings.sparsity:
            if not run.uses("sparsity"):
                raise SettingError(f"Sparsity has no effect on {run.model.title}.", "sparsity")
            if limit := run.stop_reason_after(**values):
                raise SettingError(f"{limit} Raise it to go on with another sparsity.", "sparsity")
            run = replace(run.with_sparsity(settings.sparsity, steered=False), finished="")
        self.run, self._solver = replace(run, settings=settings), solver
