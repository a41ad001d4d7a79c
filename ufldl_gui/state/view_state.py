"""How the user is looking at the shown run: which moment, which view, which feature."""

from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from ufldl_core.analysis.arrangement import Arrangement
from ufldl_core.runs.preparation import Prepared
from ufldl_core.runs.run import Run
from ufldl_gui.state.exploration import Exploration
from ufldl_gui.state.library import Entry
from ufldl_gui.state.session import Session, State


class ViewState(QObject):
    """What links the panels: each reads it, and signals tell of a change."""

    moved = Signal()  # `run` or `view` is new
    switched = Signal()  # it is another run altogether
    data_changed = Signal()  # `data` is new
    marked = Signal()  # `feature` is new
    relit = Signal()  # `lit` is new
    selected = Signal()  # `selection` is new
    restyled = Signal()  # `contrast` or `arrangement` is new
    figure_wanted = Signal(list)  # the user asks to export a figure of these panels

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.run: Run | None = None  # the shown run, as it was at the cursor
        self.cursor: int | None = None  # an iteration; None follows the latest
        self.data: Prepared | Run | None = None  # whose patches and whitening are shown
        self.data_title = ""
        self.view, self.contrast = "weights", "tile"
        self.feature: int | None = None
        self.selection: list[Entry] = []  # the runs that are selected in the list
        self.arrangement = Arrangement()  # of the grid
        self.colour_by = self.sort_by = "none"  # what that shows
        self.lit: np.ndarray | None = None  # (k,): how brightly each tile is lit, from 0 to 1
        self.exploration = Exploration(self, session.workers.files)
        self._session, self._entry, self._state = session, session.entry, session.state
        self._had_patches = False
        session.run_changed.connect(self._follow)
        session.patch_loader.delivered.connect(self._follow_loader)
        session.state_changed.connect(self._catch_up)

    def seek(self, iteration: int | None) -> None:
        latest = self._session.run
        run = latest and latest.at(iteration)
        self.cursor = run.iteration if run and run is not latest else None
        self.run = run
        self.moved.emit()

    def set_view(self, view: str) -> None:
        self.view = view
        self.moved.emit()

    def select(self, feature: int | None) -> None:
        """Mark a feature of the shown run. A tile of the last one may still be drawn."""
        if feature is None or (self.run and feature < self.run.settings.features):
            self.feature = feature
            self.marked.emit()

    def light(self, strengths: np.ndarray | None) -> None:
        """Dim the tiles that are not in use; None shows them all alike."""
        self.lit = strengths
        self.relit.emit()

    def select_runs(self, entries: list[Entry]) -> None:
        """Note which runs Compare and Remove act on."""
        self.selection = entries
        self.selected.emit()

    def reword(self, text: str) -> str:
        """A text on patches, in the words for the data that is shown."""
        return self.data.shape.reword(text) if self.data else text

    def restyle(self, **values: Any) -> None:
        vars(self).update(values)
        self.restyled.emit()

    def _follow(self) -> None:
        if self._entry is not self._session.entry:
            self._entry, self.cursor = self._session.entry, None
            self.feature = self.exploration.sparsity = None
            self.arrangement, self.colour_by, self.sort_by = Arrangement(), "none", "none"
            self.light(None)
            self.switched.emit()
            self.seek(None)
            self.marked.emit()
            self._show_data(self.run if self.run and len(self.run.evaluation) else None)
        else:  # A moment picked during training stays on screen; a single step is always shown.
            self.seek(self.cursor if self._session.state is State.RUNNING else None)

    def _follow_loader(self) -> None:
        """Patches that the user has just asked for come into view; those of the launch do not."""
        if self._had_patches or self.data is None:
            self._show_data(None)
        self._had_patches = True

    def _show_data(self, run: Run | None) -> None:
        self.data, entry = run or self._session.patch_loader.prepared, self._session.entry
        owner = f"Run {entry.number}" if run and entry else "For the next run"
        self.data_title = f"{owner}: {self.data.origin.name}" if self.data else ""
        self.data_changed.emit()

    def _catch_up(self) -> None:
        before, self._state = self._state, self._session.state
        if self._state is State.RUNNING and before is not State.RUNNING:
            self.seek(None)
