"""The main window: it makes the parts, places them, and wires them together."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMainWindow, QTabWidget, QWidget

from ufldl_core.errors import UfldlError
from ufldl_gui.controllers.commands import Commands
from ufldl_gui.controllers.docks import Docks
from ufldl_gui.controllers.navigation import Navigation
from ufldl_gui.controllers.opening import Opening
from ufldl_gui.controllers.saving import Saving
from ufldl_gui.dialogs.pickers import Pickers, confirmed
from ufldl_gui.panels.basis import BasisPanel
from ufldl_gui.panels.compare import ComparePanel
from ufldl_gui.panels.curves import CurvesPanel
from ufldl_gui.panels.denoise import DenoisePanel
from ufldl_gui.panels.inspector import InspectorPanel
from ufldl_gui.panels.patches import PatchesPanel
from ufldl_gui.panels.population import PopulationPanel
from ufldl_gui.panels.rebuild import RebuildPanel
from ufldl_gui.panels.runs import RunsPanel
from ufldl_gui.panels.settings import SettingsPanel
from ufldl_gui.panels.status import StatusBar
from ufldl_gui.panels.summary import SummaryPanel
from ufldl_gui.panels.whitening import WhiteningPanel
from ufldl_gui.state.recovery import Recovery
from ufldl_gui.state.session import Session, State
from ufldl_gui.state.view_state import ViewState
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.banner import Banner
from ufldl_gui.widgets.builders import column, holding, named, on_screen
from ufldl_gui.widgets.focus import FocusRing

_MOST_HIDDEN_STOPS = 100


class MainWindow(QMainWindow):
    def __init__(self, recovery_root: Path) -> None:
        super().__init__()
        self.session = session = Session(self, Recovery(recovery_root))
        self.view_state = view_state = ViewState(self, session)
        self.problems, self.offers = Banner(theme.BAD), Banner(theme.SERIES[0])
        pickers = Pickers(self, session)
        self.opening = Opening(self, session, pickers, self.problems)
        self.saving = Saving(self, session, view_state, pickers)

        self.settings = SettingsPanel(session)
        self.runs = RunsPanel(session)
        self.basis = BasisPanel(session, view_state)
        self.compare = ComparePanel(session, view_state, self.runs, pickers)
        self.denoise = DenoisePanel(session, pickers)
        self.curves = CurvesPanel(session, view_state)
        self.inspector = InspectorPanel(session, view_state)
        self.population = PopulationPanel(session, view_state, pickers)
        self.summary = SummaryPanel(session, view_state)
        self.patches = PatchesPanel(session, view_state)
        self.whitening = WhiteningPanel(session, view_state)
        self.rebuild = RebuildPanel(session, view_state)
        self._place_panels()
        self.setStatusBar(StatusBar(session, view_state))
        self.commands = Commands(
            self,
            opening=self.opening,
            saving=self.saving,
            navigation=self.navigation,
            docks=self.docks,
            runs=self.runs,
            timeline=self.basis.timeline,
            export=self.export,
            zoom=self.zoom,
        )
        FocusRing(self)

        self.settings.review_requested.connect(self.opening.review_data)
        self.settings.reuse_requested.connect(self.opening.reuse_data)
        session.failed.connect(self._explain)
        session.noticed.connect(self.problems.hide)
        view_state.marked.connect(self._feature_selected)
        self.runs.selection_changed.connect(self._runs_selected)
        session.state_changed.connect(self._state_changed)
        self.setAcceptDrops(True)
        self._state = session.state
        self._state_changed()
        self.resize(QSize(1280, 800).boundedTo(self.screen().availableSize() - QSize(0, 28)))
        self.restoreGeometry(QSettings().value("geometry", QByteArray(), QByteArray))  # type: ignore[arg-type]

    def begin(self, paths: list[Path]) -> None:
        """Show the window, and open `paths` or the sample photographs."""
        self.show()
        self.docks.restore()
        self.tabs.setFocus()
        self.opening.offer_left_over(self.offers)
        self.opening.open_samples()
        if paths:
            self.opening.open(paths, ask=False)

    def export(self) -> None:
        """Export what is in the middle of the window."""
        if self.compare.isVisible() and len(self.runs.selected) > 1:
            self.compare.export.click()
        else:
            self.saving.export()

    def zoom(self, factor: float | None) -> None:
        """Zoom what is in the middle of the window; None fits it."""
        if self.denoise.isVisible():
            self.denoise.zoom(factor)
            return
        for grid in self.compare.grids if self.compare.isVisible() else [self.basis.grid]:
            grid.zoom(factor) if factor else grid.fit()

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab passes over the panels that lie behind others."""
        for _ in range(_MOST_HIDDEN_STOPS):
            if not super().focusNextPrevChild(forward):
                return False
            if (focus := self.focusWidget()) is None or on_screen(focus):
                break
        return True

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if self.denoise.isVisible():
            self.denoise.open(paths[0])
        else:
            self.opening.open(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        try:
            self.session.store()
        except UfldlError as error:
            if not confirmed(self, f"Unsaved runs cannot be kept for next time. {error}"):
                event.ignore()
                return
        QSettings().setValue("geometry", self.saveGeometry())
        self.docks.remember()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.hide()  # A kernel that is compiling cannot be interrupted, and has to be waited for.
        self.session.close()

    def _place_panels(self) -> None:
        self.tabs = named(QTabWidget(documentMode=True), "Main views")
        self.tabs.addTab(self.basis, "Basis")
        self.tabs.addTab(self.compare, "Compare")
        self.tabs.addTab(self.denoise, "Denoise")
        middle = holding(column(self.offers, self.problems, self.tabs, grow=self.tabs))
        about_run: dict[str, QWidget] = {
            "Curves": self.curves,
            "Feature": self.inspector,
            "Population": self.population,
            "Is it right?": self.summary,
        }
        about_data: dict[str, QWidget] = {
            "Patches": self.patches,
            "Whitening": self.whitening,
            "Rebuild": self.rebuild,
        }
        self.docks = Docks(
            self, middle, {"Settings": self.settings}, {"Runs": self.runs}, about_run, about_data
        )
        homes: list[QWidget] = [self.basis.grid, self.settings.preset, self.inspector.number]
        self.navigation = Navigation(self, self.tabs, self.docks, homes)

    def _explain(self, error: UfldlError) -> None:
        if not self.tabs.isVisible():  # The banner is above them.
            self.docks.shrink()
        self.opening.explain(error)

    def _feature_selected(self) -> None:
        engaged = on_screen(self.population) or self.docks.enlarged
        if self.view_state.feature is not None and not engaged:
            self.navigation.reveal(self.inspector)

    def _runs_selected(self) -> None:
        if len(self.runs.selected) > 1:
            self.navigation.reveal(self.compare)
        elif self.compare.isVisible():
            self.navigation.reveal(self.basis)

    def _state_changed(self) -> None:
        entry = self.session.entry
        self.setWindowTitle(f"{entry.title} – UFLDL Studio" if entry else "UFLDL Studio")
        state, before = self.session.state, self._state
        self._state = state
        if state is State.STARTING and before is not state:
            self.problems.hide()
            if self.tabs.isVisible():
                self.navigation.reveal(self.basis)
            if isinstance(QApplication.focusWidget(), QLineEdit):
                self.tabs.setFocus()  # so that Space pauses
