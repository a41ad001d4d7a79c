"""The main window: it makes the parts, places them, and wires them together."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMainWindow

from ufldl_core.errors import UfldlError
from ufldl_core.runs.record import Origin
from ufldl_gui.controllers.commands import Commands
from ufldl_gui.controllers.navigation import Navigation
from ufldl_gui.controllers.opening import Opening
from ufldl_gui.controllers.saving import Saving
from ufldl_gui.controllers.workspaces import PLACES
from ufldl_gui.dialogs.pickers import Pickers, confirmed
from ufldl_gui.panels.panel import Context
from ufldl_gui.panels.status import StatusBar
from ufldl_gui.panels.timeline import Timeline
from ufldl_gui.state.recovery import Recovery
from ufldl_gui.state.session import Session, State
from ufldl_gui.state.view_state import ViewState
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.banner import Banner
from ufldl_gui.widgets.builders import column, holding
from ufldl_gui.widgets.focus import FocusRing


class MainWindow(QMainWindow):
    """`recovery_root` is the folder where unsaved runs are kept."""

    def __init__(self, recovery_root: Path) -> None:
        super().__init__()
        self.session = session = Session(self, Recovery(recovery_root))
        self.view_state = view_state = ViewState(self, session)
        self.problems, self.offers = Banner(theme.BAD), Banner(theme.SERIES[0])
        pickers = Pickers(self, session)
        self.opening = Opening(self, session, pickers, self.problems)
        self.saving = Saving(self, session, view_state, pickers)
        self.navigation = Navigation(self, Context(session, view_state, pickers))
        self.timeline = Timeline(session, view_state)
        self._origin: Origin | None = None  # of the data that is shown
        self._before_comparing = ""  # the workspace that selecting several runs led away from

        panels = self.navigation.layout
        middle = column(self.offers, self.problems, panels, self.timeline, grow=panels, margin=2)
        middle.setSpacing(2)
        self.setCentralWidget(holding(middle))
        self.setStatusBar(StatusBar(session, view_state))
        self.commands = Commands(self, self.opening, self.saving, self.navigation, self.timeline)
        self.runs.list.addAction(self.commands.remove)
        self.runs.menu.addActions(self.commands.for_a_run)
        panels.changed.connect(lambda: self.timeline.setVisible(not panels.alone))
        panels.switch(panels.workspace)
        FocusRing(self)

        self.settings.review_requested.connect(self.opening.review_data)
        self.settings.reuse_requested.connect(self.opening.reuse_data)
        session.failed.connect(self.opening.explain)
        session.noticed.connect(self.problems.hide)
        view_state.figure_wanted.connect(self.saving.export)
        view_state.marked.connect(self._feature_selected)
        view_state.switched.connect(self._run_switched)
        view_state.data_changed.connect(self._data_changed)
        view_state.selected.connect(self._runs_selected)
        session.state_changed.connect(self._state_changed)
        session.library.changed.connect(self._state_changed)
        self.setAcceptDrops(True)
        self._state = session.state
        self._state_changed()
        self.resize(QSize(1280, 800).boundedTo(self.screen().availableSize() - QSize(0, 28)))
        self.restoreGeometry(QSettings().value("geometry", QByteArray(), QByteArray))  # type: ignore[arg-type]

    def begin(self, paths: list[Path]) -> None:
        """Show the window, and open `paths` or the sample photographs."""
        self.show()
        self.navigation.foremost.setFocus()
        self.opening.offer_left_over(self.offers)
        self.opening.open_samples()
        if paths:
            self.opening.open(paths, ask=False)

    def __getattr__(self, name: str) -> Any:
        """A panel by its module's name: `window.curves`."""
        if any(name == place.name for place in PLACES):
            return self.navigation.panel(name)
        raise AttributeError(name)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.opening.open(paths, offer=self.navigation.foremost.take_files)

    def closeEvent(self, event: QCloseEvent) -> None:
        waiting = len(self.session.sweep.waiting) if self.session.sweep else 0
        question = f"The sweep has {waiting:,} more to train. Quitting keeps only those begun."
        if waiting and not confirmed(self, question, "Quit"):
            event.ignore()
            return
        try:
            self.session.store()
        except UfldlError as error:
            if not confirmed(self, f"Unsaved runs cannot be kept for next time. {error}"):
                event.ignore()
                return
        QSettings().setValue("geometry", self.saveGeometry())
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.hide()  # A kernel that is compiling cannot be interrupted, and has to be waited for.
        self.session.close()

    def _feature_selected(self) -> None:
        navigation = self.navigation
        has_room = navigation.place_here("inspector") and not navigation.layout.enlarged
        if self.view_state.feature is not None and has_room:
            navigation.reveal("inspector")

    def _run_switched(self) -> None:
        if self.session.run and self.navigation.foremost.objectName() == "data":
            self.navigation.reveal("basis")
        right = self.navigation.layout.cells["right"].content
        if right and right.objectName() == "inspector" and self.view_state.feature is None:
            self.navigation.reveal("curves")  # Its tile has gone, and it would stand empty.

    def _data_changed(self) -> None:
        """Data that has just been opened is shown, unless there is training to watch."""
        data, run = self.view_state.data, self.session.run
        before, self._origin = self._origin, data.origin if data else None
        is_known = self._origin in (before, run and run.origin) or (run and run.imported)
        opened = before and not is_known
        idle, navigation = self.session.state is State.IDLE, self.navigation
        if opened and idle and navigation.place_here("data") and not navigation.layout.enlarged:
            navigation.reveal("data")

    def _runs_selected(self) -> None:
        layout, comparing = self.navigation.layout, self.navigation.place_here("compare")
        if len(self.view_state.selection) > 1:
            if not comparing:
                self._before_comparing = layout.workspace
                self.navigation.reveal("compare")
            return
        if comparing and self._before_comparing:
            layout.switch(self._before_comparing)
        self._before_comparing = ""

    def _state_changed(self) -> None:
        entry = self.session.entry
        self.setWindowTitle(
            f"{entry.given_name or entry.title} – UFLDL Studio" if entry else "UFLDL Studio"
        )
        state, before = self.session.state, self._state
        self._state = state
        sweep = self.session.sweep
        started = (
            state is State.STARTING and before is not state and not (sweep and sweep.place > 1)
        )
        resumed = state is State.RUNNING and before in (State.PAUSED, State.IDLE)
        if started:
            self.problems.hide()
            if self.navigation.layout.enlarged in (None, "middle"):
                self.navigation.reveal("basis")
        if (started or resumed) and isinstance(QApplication.focusWidget(), QLineEdit):
            self.navigation.foremost.setFocus()  # so that Space pauses
