"""The state machine between the workers and the views."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from ufldl_core.analysis.summary import advised
from ufldl_core.data import Source
from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.runs.driver import CHECKPOINT_SECONDS
from ufldl_core.runs.preparation import Prepared, prepare
from ufldl_core.runs.run import Run
from ufldl_core.runs.training import Training
from ufldl_core.settings import CHANGEABLE, Settings
from ufldl_core.sweep.jobs import combinations
from ufldl_gui.state.library import Entry, Library
from ufldl_gui.state.patch_loader import PatchLoader
from ufldl_gui.state.recovery import Recovery
from ufldl_gui.state.settings_model import SettingsModel
from ufldl_gui.state.sweep import Sweep
from ufldl_gui.worker import Again, LatestJob, Priority, Workers

_FRAME_INTERVAL = 33  # ms


class State(Enum):
    """What the shown run is doing, in the status bar's words."""

    IDLE = "Ready"
    STARTING = "Starting"
    RUNNING = "Training"
    PAUSED = "Paused"


class Session(QObject):
    """One run is shown at a time, and only the shown run trains."""

    state_changed = Signal()
    run_changed = Signal()  # `run` is another run, or a later moment of the same
    failed = Signal(object)
    noticed = Signal(str)  # something went well, or happened by the way

    def __init__(self, parent: QObject, recovery: Recovery) -> None:
        super().__init__(parent)
        self.workers, self.settings_model = Workers(self), SettingsModel(self)
        self.patch_loader = PatchLoader(self, self.workers.kernels, self.settings_model)
        self.library = Library(self, self.workers.files, recovery)
        self.state = State.IDLE
        self.entry: Entry | None = None
        self.sweep: Sweep | None = None  # it waits while another run is shown
        self.pace: float | None = None  # iterations per second; None is full speed
        self._taken_up: dict[str, Any] = {}  # `changes` on their way to the next step
        self._training: Training | None = None
        self._starting = LatestJob(self.workers.kernels)
        self._stepping = LatestJob(self.workers.kernels)
        self._showing = LatestJob(self.workers.files, Priority.URGENT)

        self._frames = QTimer(self, interval=_FRAME_INTERVAL)
        self._frames.timeout.connect(self._publish)
        self._checkpoints = QTimer(self, interval=int(1000 * CHECKPOINT_SECONDS))
        self._checkpoints.timeout.connect(self.library.checkpoint)
        self._checkpoints.start()
        self.settings_model.edited.connect(self._note_edit)
        self.settings_model.changed.connect(self._drop_undone_edits)
        self.patch_loader.failed.connect(self._loading_failed)
        for worker in self.workers.all:
            worker.failed.connect(self.failed)

    @property
    def run(self) -> Run | None:
        return self.entry.run if self.entry else None

    @property
    def prepared(self) -> Prepared | None:
        """The shown run's patches, for as long as it is the one in training."""
        return self._training.prepared if self._training else None

    @property
    def changes(self) -> dict[str, Any]:
        """Edits that the shown run takes up when it goes on."""
        return self.entry.changes if self.entry else {}

    @property
    def can_resume(self) -> bool:
        run, at_rest = self.run, self.state in (State.IDLE, State.PAUSED)
        if run is None or run.imported or not at_rest:
            return False
        if self._is_sweeping:
            return True
        return not (run.stop_reason_after(**self.changes) if self.changes else run.stop_reason)

    @property
    def _is_sweeping(self) -> bool:
        """Whether the sweep goes on from the shown run."""
        return bool(self.sweep and self.entry and self.sweep.entry is self.entry)

    @property
    def inputs(self) -> list[str | Path]:
        """The data of every listed run and of the next one, which nothing may be written over."""
        prepared = self.patch_loader.prepared
        listed = [path for entry in self.library.entries for path in entry.inputs]
        return [*listed, *(prepared.origin.paths if prepared else ())]

    @property
    def can_vary(self) -> bool:
        """Whether the shown run's data can be read again, for `vary`."""
        return bool(self.run and self.run.origin.is_on_disk)

    def train(
        self,
        *,
        paused: bool = False,
        begin: Callable[[Prepared, Settings], Training] | None = None,
    ) -> None:
        """Start a new run or, with lists in the form, a sweep.

        The shown run stays in the list, and on screen until the new one exists.
        `begin` takes the place of `Training.start`.
        """
        model, self.sweep = self.settings_model, None
        if model.mistakes:
            return
        if model.lists and not begin:
            wanted = combinations(model.settings, model.lists)
            self.sweep = Sweep(wanted, self.patch_loader.source, model.given)
            self._sweep_on(paused=paused)
            return
        self._let_go()
        self._enter(State.STARTING)

        def start(prepared: Prepared, settings: Settings) -> None:
            self._start(lambda: (begin or Training.start)(prepared, settings), paused=paused)

        self.patch_loader.when_ready(start)

    def vary(self, changes: Mapping[str, Any]) -> None:
        """Start a run like the shown one, on its data, whatever the form says."""
        run = self.run
        if run is None or not self.can_vary:
            return
        self.sweep = None
        settings = advised(run.first_settings if run.is_steered else run.settings, changes)
        given = {"group_matrix": run.groups.matrix} if settings.group_matrix else {}

        def start() -> Training:
            return Training.start(prepare(run.origin.paths, settings, given), settings)

        self._let_go()
        self._start(start, paused=False)

    def pause(self) -> None:
        if self.state is State.RUNNING:
            self._stepping.cancel()
            self._enter(State.PAUSED)
            # A step may be past its last chance to cancel. This job runs right after it.
            self._stepping.submit(lambda: None, self._rest)

    def resume(self, source: Source | None = None, *, once: bool = False) -> None:
        """Go on with the shown run; `source` is where its data is, if that has moved."""
        run = self.run
        if run is None or not self.can_resume:
            return
        if run.stop_reason and self._is_sweeping:
            self._sweep_on(paused=once)
            return
        if self._training:
            self._drive(once=once)
            return

        def resumed(training: Training) -> None:
            self._training = training
            self._drive(once=once)

        self._showing.cancel()
        self._enter(State.STARTING)
        self._starting.submit(lambda: Training.resume(run, source), resumed, self._fail)

    def step(self) -> None:
        """One iteration of the shown run or, if it cannot go on, a new run at its start."""
        if self.state is State.RUNNING:
            self.pause()
        elif self.can_resume:
            self.resume(once=True)
        elif self.state is not State.STARTING:
            self.train(paused=True)

    def stop(self) -> None:
        self.sweep = None
        if self.state in (State.IDLE, State.STARTING):
            self.patch_loader.cancel()
        self._let_go()

    def show(self, entry: Entry | None) -> None:
        """Put another run on screen. One that is training stops, and can be resumed later."""
        self._showing.cancel()
        if entry is self.entry:
            return

        def loaded(run: Run | None) -> None:
            if entry and self.entry and self.state is State.RUNNING:
                rest = " and the sweep" if self.sweep else ""
                number = self.entry.number
                self.noticed.emit(f"Run {number} has stopped. Select it to resume it{rest}.")
            if self.sweep and not self.sweep.entry:  # between two runs
                self.sweep.put_back(self.entry)
                self.sweep = self.sweep if self.entry else None
            self._let_go()
            if entry and run and entry in self.library.entries:
                self.library.hold(entry, run)
            self._switch(entry if entry in self.library.entries else None)

        if entry is None or entry.run:
            loaded(entry.run if entry else None)
        else:
            self._showing.submit(self.library.loader(entry), loaded)

    def remove(self, entries: list[Entry]) -> None:
        if self.sweep and (self.sweep.entry or self.entry) in entries:
            self.sweep = None
        if self.entry in entries:
            self.show(None)
        self.library.remove(entries)

    def store(self) -> None:
        """Pause, and put every unsaved run where the next launch finds it."""
        self.pause()
        self._publish()
        self.workers.files.drain()  # or an older checkpoint could land on top
        self.library.store_all()

    def close(self) -> None:
        self._frames.stop()
        self._checkpoints.stop()
        self.patch_loader.cancel()
        self.workers.close()
        self.library.recovery.release()

    def _start(self, start: Callable[[], Training], *, paused: bool) -> None:
        def started(training: Training) -> None:
            self._training = training
            self.changes.clear()  # They were meant for this run, not for the last.
            entry = self.library.add(training.run)
            if self.sweep:
                self.sweep.entry = entry
            self._switch(entry)
            if paused:
                self._enter(State.PAUSED)
            else:
                self._drive(once=False)

        self._starting.submit(start, started, self._fail)
        self._enter(State.STARTING)

    def _sweep_on(self, *, paused: bool = False) -> None:
        """Start the sweep's next run, or say how it has ended."""
        sweep = self.sweep
        assert sweep
        self._let_go()
        if sweep.waiting:
            self._start(sweep.take(), paused=paused)
            return
        self.sweep = None
        self.state_changed.emit()
        if sweep.failures:
            count = f"{len(sweep.failures)} of the sweep's {sweep.count} runs failed."
            self.failed.emit(UfldlError(f"{count} The first: {sweep.failures[0]}"))
        else:
            self.noticed.emit(f"The sweep's {sweep.count} runs are done.")

    def _drive(self, *, once: bool) -> None:
        training, changes = self._training, self._taken_up
        assert training
        changes |= self.changes
        self.changes.clear()

        def turn() -> Again | None:
            began = time.monotonic()
            if changes:
                values = dict(changes)
                changes.clear()
                training.change(**values)
            if training.step().stop_reason or once:
                return None
            return Again(began + 1 / self.pace - time.monotonic() if self.pace else 0)

        if once:  # Steps queue up, so that none is lost to a quick second press.
            self._enter(State.PAUSED)
            self._stepping.append(turn, self._rest, self._fail)
        else:
            self._enter(State.RUNNING)
            self._stepping.submit(turn, self._rest, self._fail)

    def _rest(self, _: None = None) -> None:
        self._publish()
        if self.run and self.run.stop_reason:
            if self._is_sweeping:
                self._sweep_on(paused=self.state is State.PAUSED)
                return
            self.library.checkpoint()
            self._enter(State.IDLE)
        self.library.changed.emit()
        self.state_changed.emit()

    def _let_go(self) -> None:
        self._starting.cancel()
        self._stepping.cancel()
        self.patch_loader.when_ready(None)
        self._publish()
        self._training, self._taken_up = None, {}
        self.library.checkpoint()
        self._enter(State.IDLE)
        self.library.changed.emit()

    def _switch(self, entry: Entry | None) -> None:
        self.entry = entry
        self.run_changed.emit()
        self.state_changed.emit()

    def _enter(self, state: State) -> None:
        self.state = state
        if state is State.RUNNING:
            self._frames.start()
        else:
            self._frames.stop()
        self.state_changed.emit()

    def _publish(self) -> None:
        if self._training and self.entry and (run := self._training.run) is not self.entry.run:
            self.library.update(self.entry, run)
            self.run_changed.emit()

    def _note_edit(self, name: str) -> None:
        run, value = self.run, getattr(self.settings_model.settings, name)
        if run and name in CHANGEABLE and run.uses(name) and value != getattr(run.settings, name):
            with suppress(SettingError):  # such as the 0 on the way to 0.1
                run.stop_reason_after(**{name: value})
                self.changes[name] = value
            self.state_changed.emit()

    def _drop_undone_edits(self) -> None:
        """Reset, or another preset, takes an edit out of the form, and so out of the run."""
        form = dict(self.settings_model.settings) | self.settings_model.lists
        for entry in self.library.entries:
            entry.changes = {name: new for name, new in entry.changes.items() if form[name] == new}
        self.state_changed.emit()

    def _loading_failed(self, error: UfldlError) -> None:
        if self.state is State.STARTING and not self._starting.busy:
            self._enter(State.IDLE)
        self.failed.emit(error)

    def _fail(self, error: UfldlError) -> None:
        if self.sweep and (self._is_sweeping or not self.sweep.entry):
            self.sweep.failures.append(str(error))
            self._sweep_on()
            return
        self._let_go()
        self.failed.emit(error)
