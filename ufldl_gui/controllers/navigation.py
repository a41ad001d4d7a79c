"""Getting to a panel: making it, bringing it into sight, giving it the keyboard or the window."""

from importlib import import_module
from itertools import pairwise

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QWidget

from ufldl_gui.controllers.layout import Layout
from ufldl_gui.controllers.workspaces import PLACES, Place
from ufldl_gui.panels.panel import Context, Panel
from ufldl_gui.widgets.builders import column
from ufldl_gui.widgets.canvas import Canvas
from ufldl_gui.widgets.focus import is_tab_stop

_HINT = 8000  # ms
_RESIZING = 40  # pixels for each key press


class Navigation(QObject):
    """Owns the panels. Each is imported and made when it is first asked for."""

    made = Signal(object)  # a new panel

    def __init__(self, window: QMainWindow, context: Context) -> None:
        super().__init__(window)
        self._window, self._context = window, context
        self.panels: dict[str, Panel] = {}  # those made so far, by name
        self._stand_ins: dict[str, Panel] = {}  # for those that have a window of their own
        self.layout = Layout(
            lambda name: self._stand_ins.get(name) or self.panel(name), context.view_state.reword
        )
        context.view_state.data_changed.connect(self.layout.retitle)
        self.layout.changed.connect(self._order_tab_stops)
        self.layout.title_clicked.connect(self._title_clicked)
        self.layout.title_double_clicked.connect(self.enlarge)

    def panel(self, name: str) -> Panel:
        """The panel of this module, such as "curves"."""
        if name not in self.panels:
            path = {place.name: place.panel for place in PLACES}[name]
            kind = getattr(import_module(f"ufldl_gui.panels.{name}"), path.rpartition(".")[2])
            self.panels[name] = panel = kind(self._context)
            panel.setObjectName(name)
            panel.setParent(self._window)  # unseen, until a cell takes it
            panel.hide()
            self.made.emit(panel)
        return self.panels[name]

    def place_here(self, name: str) -> Place | None:
        """Where a panel lies in the current workspace, if it does."""
        return next((place for place in self.layout.places() if place.name == name), None)

    @property
    def foremost(self) -> Panel:
        """The panel that Export and a dropped file are offered to."""
        panel = self.layout.cells[self.layout.enlarged or "middle"].content
        assert isinstance(panel, Panel)
        return panel

    def reveal(self, name: str) -> Panel:
        """Bring a panel into sight: in this workspace or, failing that, in its first."""
        first = next(place for place in PLACES if place.name == name)
        self.layout.choose(self.place_here(name) or first)
        return self.panel(name)

    def go_to(self, name: str) -> None:
        """Reveal a panel, and give it the keyboard."""
        panel = self.reveal(name)
        self._window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)  # or it goes unmarked
        (panel.first_stop() or panel).setFocus(Qt.FocusReason.TabFocusReason)

    def enlarge(self, name: str | None = None) -> None:
        """Fill the window with a panel, by default the keyboard's; or bring the others back."""
        if self.layout.enlarged:
            self.back_to_normal()
            return
        self.layout.enlarge(self._cell_of(self.panel(name) if name else self._window.focusWidget()))
        self._window.statusBar().showMessage("Esc brings the other panels back.", _HINT)

    def resize(self, way: Qt.Orientation, steps: int) -> None:
        """Make the keyboard's panel larger or smaller."""
        self.layout.grow(self._cell_of(self._window.focusWidget()), way, steps * _RESIZING)

    def zoom(self, factor: float | None) -> None:
        """Zoom the keyboard's view; or the first in its panel, or else in the foremost."""
        focus = QApplication.focusWidget()
        around = [each for each in self.panels.values() if focus and each.isAncestorOf(focus)]
        views = [view for each in (*around, self.foremost) for view in each.findChildren(Canvas)]
        for view in (focus, *views):
            if isinstance(view, Canvas) and view.zoomable and view.isVisible():
                view.zoom(factor)
                return

    def detach(self) -> None:
        """Move the keyboard's panel to a window of its own, as for a second screen."""
        panel = self.layout.cells[self._cell_of(self._window.focusWidget())].content
        if panel is None or (name := panel.objectName()) not in self.panels:
            return
        self._stand_ins[name] = stand_in = Panel(self._context)
        stand_in.set_content(column(), hint="This panel comes back when its window is closed.")
        self.layout.refresh()
        frame = QDialog(self._window, Qt.WindowType.Window)
        frame.setWindowTitle(next(place.title for place in PLACES if place.name == name))
        frame.addActions(self._window.menuBar().actions())  # for their shortcuts
        frame.resize(panel.size())
        frame.setLayout(column(panel))

        def bring_back() -> None:
            panel.setParent(self._window)
            self._stand_ins.pop(name).deleteLater()
            self.layout.refresh()
            frame.deleteLater()

        frame.finished.connect(bring_back)
        panel.show()
        frame.show()

    def toggle_full_screen(self) -> None:
        """Fill the screen, or stop doing so."""
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def back_to_normal(self) -> None:
        """Undo enlarging or, with nothing enlarged, full screen."""
        if self.layout.enlarged:
            self.layout.switch(self.layout.workspace)
            self._window.statusBar().clearMessage()
        elif self._window.isFullScreen():
            self.toggle_full_screen()

    def _cell_of(self, widget: QWidget | None) -> str:
        cells = self.layout.cells
        around = (name for name in cells if widget and cells[name].isAncestorOf(widget))
        return next(around, self.layout.enlarged or "middle")

    def _title_clicked(self, name: str) -> None:
        """A title's panel takes the keyboard, like one that is clicked within."""
        self.reveal(name).setFocus(Qt.FocusReason.MouseFocusReason)

    def _order_tab_stops(self) -> None:
        """Tab goes from cell to cell. Left alone, it would follow the order of their making."""
        chain, widget = [], self._window.nextInFocusChain()
        while widget is not None and widget is not self._window:
            if is_tab_stop(widget):
                chain.append(widget)
            widget = widget.nextInFocusChain()
        stops: list[QWidget] = []
        for cell in self.layout.cells.values():
            if content := cell.content:
                stops += [cell.titles, *filter(content.isAncestorOf, chain)]
        for first, second in pairwise(filter(is_tab_stop, stops)):
            QWidget.setTabOrder(first, second)
