"""Getting to a panel: bringing it into sight, giving it the keyboard, or the whole window."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QApplication, QMainWindow, QTabWidget, QWidget

from ufldl_gui.controllers.docks import Docks

_HINT = 8000  # ms


class Navigation(QObject):
    def __init__(
        self, window: QMainWindow, tabs: QTabWidget, docks: Docks, homes: Sequence[QWidget]
    ) -> None:
        """`homes` take the keyboard ahead of the other controls in their panels."""
        super().__init__(window)
        self._window, self._tabs, self._docks, self._homes = window, tabs, docks, homes
        pages = {tabs.tabText(place): tabs.widget(place) for place in range(tabs.count())}
        self.panels = {title: page for title, page in pages.items() if page}
        self.panels |= {dock.windowTitle(): panel for panel, dock in docks.of.items()}
        for panel in self.panels.values():  # so that a click says which panel to enlarge
            panel.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        docks.tab_clicked.connect(self._tab_clicked)
        docks.tab_double_clicked.connect(lambda title: self.enlarge(self.panels[title]))

    def reveal(self, panel: QWidget) -> None:
        dock = self._docks.of.get(panel)
        if not (dock or self._tabs).isVisible():
            self._docks.shrink()
        if dock:
            dock.show()
            dock.raise_()
        else:
            self._tabs.setCurrentWidget(panel)

    def go_to(self, panel: QWidget) -> None:
        """Reveal a panel, and give it the keyboard."""
        self.reveal(panel)
        reachable = (
            each
            for each in (*filter(panel.isAncestorOf, self._homes), *panel.findChildren(QWidget))
            if each.focusPolicy() & Qt.FocusPolicy.TabFocus and each.isVisibleTo(panel)
        )
        self._window.setAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)  # or it goes unmarked
        next(reachable, panel).setFocus(Qt.FocusReason.TabFocusReason)

    def enlarge(self, panel: QWidget | None = None) -> None:
        """Fill the window with a panel, by default the keyboard's; or bring the others back."""
        if self._docks.enlarged:
            self.back_to_normal()
            return
        focus = QApplication.focusWidget()
        focused = (each for each in self._docks.of if focus and each.isAncestorOf(focus))
        self._docks.enlarge(panel or next(focused, self._tabs))
        self._window.statusBar().showMessage("Esc brings the other panels back.", _HINT)

    def toggle_full_screen(self) -> None:
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)

    def back_to_normal(self) -> None:
        if self._docks.enlarged:
            self._docks.shrink()
            self._window.statusBar().clearMessage()
        elif self._window.isFullScreen():
            self.toggle_full_screen()

    def _tab_clicked(self, title: str) -> None:
        """A tab's panel takes the keyboard, like one that is clicked within."""
        self.reveal(self.panels[title])
        self.panels[title].setFocus(Qt.FocusReason.MouseFocusReason)
