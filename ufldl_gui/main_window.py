"""The main window: it makes the parts, places them, and wires them together."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QTabWidget, QWidget

from ufldl_core.errors import UfldlError
from ufldl_gui import theme
from ufldl_gui.commands import Commands
from ufldl_gui.dialogs.pickers import Pickers
from ufldl_gui.docks import Docks
from ufldl_gui.opening import Opening
from ufldl_gui.panels.banner import Banner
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
from ufldl_gui.recovery import Recovery
from ufldl_gui.saving import Saving, confirmed
from ufldl_gui.session import Session, State
from ufldl_gui.viewpoint import Viewpoint
from ufldl_gui.widgets import column, holding, named


class MainWindow(QMainWindow):
    def __init__(self, recovery_root: Path) -> None:
        super().__init__()
        self.session = session = Session(self, Recovery(recovery_root))
        self.viewpoint = viewpoint = Viewpoint(self, session)
        self.problems, self.offers, pickers = (
            Banner(theme.BAD),
            Banner(theme.SERIES[0]),
            Pickers(self),
        )
        self.opening = Opening(self, session, pickers, self.problems)
        self.saving = Saving(self, session, viewpoint, pickers)

        self.settings, self.runs = (
            SettingsPanel(session, self.opening.review_data),
            RunsPanel(session),
        )
        self.basis, self.denoise = BasisPanel(session, viewpoint), DenoisePanel(session, pickers)
        self.compare = ComparePanel(session, viewpoint, self.runs)
        self.curves, self.inspector = (
            CurvesPanel(session, viewpoint),
            InspectorPanel(session, viewpoint),
        )
        self.population, self.summary = (
            PopulationPanel(session, viewpoint),
            SummaryPanel(session, viewpoint),
        )
        self.patches, self.whitening = PatchesPanel(session), WhiteningPanel(session)
        self.rebuild = RebuildPanel(session, viewpoint)
        self.panels: dict[str, QWidget] = {}
        self._place_panels()
        self.setStatusBar(StatusBar(session))
        self.commands = Commands(self)

        viewpoint.marked.connect(self._feature_selected)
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

    def reveal(self, panel: QWidget) -> None:
        if dock := self.docks.of.get(panel):
            dock.show()
            dock.raise_()
        else:
            self.tabs.setCurrentWidget(panel)

    def zoom(self, factor: float | None) -> None:
        """Zoom what is in the middle of the window; None fits it."""
        if self.denoise.isVisible():
            self.denoise.zoom(factor)
            return
        for grid in self.compare.grids if self.compare.isVisible() else [self.basis.grid]:
            grid.zoom(factor) if factor else grid.fit()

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
        for title, panel in (
            ("Basis", self.basis),
            ("Compare", self.compare),
            ("Denoise", self.denoise),
        ):
            self.tabs.addTab(panel, title)
            self.panels[title] = panel
        self.setCentralWidget(
            holding(column(self.offers, self.problems, self.tabs, grow=self.tabs))
        )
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
            self, {"Settings": self.settings}, {"Runs": self.runs}, about_run, about_data
        )
        self.panels |= {dock.windowTitle(): panel for panel, dock in self.docks.of.items()}

    def _feature_selected(self) -> None:
        if self.viewpoint.feature is not None and not self.population.on_screen:
            self.reveal(self.inspector)

    def _runs_selected(self) -> None:
        if len(self.runs.selected) > 1:
            self.reveal(self.compare)
        elif self.compare.isVisible():
            self.reveal(self.basis)

    def _state_changed(self) -> None:
        entry = self.session.entry
        self.setWindowTitle(f"{entry.title} – UFLDL Studio" if entry else "UFLDL Studio")
        state, before = self.session.state, self._state
        self._state = state
        if state is State.STARTING and before is not state:
            self.problems.hide()
            self.reveal(self.basis)
            self.tabs.setFocus()  # out of a text field, so that Space pauses
