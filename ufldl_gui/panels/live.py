"""A panel whose content is computed in the background, and only while it can be seen."""

import time
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout

from ufldl_core.errors import UfldlError
from ufldl_gui.panels.panel import Context, Panel
from ufldl_gui.state.session import State
from ufldl_gui.worker import LatestJob, Priority, Work, Worker


class LivePanel(Panel):
    """Subclasses give `request` and `present`, and call `outdate` when an input changes."""

    least_rest = 0.3  # seconds between updates while a run trains
    share = 0.1  # of the worker's time that it may take from training

    def __init__(self, context: Context, worker: Worker) -> None:
        super().__init__(context)
        self._job = LatestJob(worker, Priority.URGENT)
        self._asked = False  # whether the user is waiting for the next update
        self._outdated, self._entry = True, self.session.entry
        self._moment: tuple[int | None, str] = (None, "")
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._update)
        self.session.run_changed.connect(self._drop_other_runs)

    def set_content(
        self, content: QLayout, *, scrolls: bool = False, hint: str = "Working…"
    ) -> None:
        """As for any panel, with a hint until the first result arrives."""
        super().set_content(content, scrolls=scrolls, hint=hint)

    def request(self) -> Work | str:
        """The background work, which must not touch Qt; or, with nothing to show, what to do."""
        raise NotImplementedError

    def present(self, result: Any) -> None:
        raise NotImplementedError

    @property
    def wanted(self) -> bool:
        return self.isVisible()

    @property
    def settled(self) -> bool:
        return not self._job.busy and not (self._outdated and self.wanted)

    def outdate(self) -> None:
        self._outdated = True
        if self.session.state is not State.RUNNING or not self._rest.isActive():
            self._update()

    def answer(self) -> None:
        """Update at once, even during training: the user has asked for something."""
        self._asked = True
        self._rest.stop()
        self.outdate()

    def follow_run(self) -> None:
        """For `ViewState.moved`: follow training at leisure, and the timeline at once."""
        at = self.view_state
        moment, self._moment = self._moment, (at.cursor, at.view)
        if moment == self._moment:
            self.outdate()
        else:
            self.answer()

    def go_on(self, *, at_once: bool) -> None:
        """For `present`: there is more to compute. Others get their turn first."""
        self._outdated, self._asked = True, self._asked or at_once

    def wake(self) -> None:
        """Catch up: the panel may have just come into sight."""
        self._rest.start(0)

    def showEvent(self, event: QShowEvent) -> None:
        self.wake()

    def _drop_other_runs(self) -> None:
        if self._entry is not self.session.entry:
            self._entry = self.session.entry
            self._job.cancel()
            self.answer()

    def _update(self) -> None:
        if not self._outdated or self._job.busy or not self.wanted:
            return
        self._outdated = self._asked = False
        work = self.request()
        if isinstance(work, str):
            self.placeholder.say(work)
            return

        def timed() -> tuple[Any, float]:
            began = time.monotonic()
            return work(), time.monotonic() - began

        self._job.submit(timed, self._done, self._failed)

    def _done(self, outcome: tuple[Any, float]) -> None:
        result, seconds = outcome
        self.placeholder.say("")
        self.present(result)
        resting = self.session.state is State.RUNNING and not self._asked
        rest = min(max(self.least_rest, seconds / self.share), 3) if resting else 0
        self._rest.start(int(1000 * rest))

    def _failed(self, error: UfldlError) -> None:
        self.placeholder.say(str(error))
        self._rest.start(0)
