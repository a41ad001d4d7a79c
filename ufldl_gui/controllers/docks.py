"""The docks around the basis, and their remembered layout."""

from collections.abc import Mapping

from PySide6.QtCore import QByteArray, QObject, QSettings, Qt, Signal, SignalInstance
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabBar, QTabWidget, QWidget

from ufldl_gui.panels.live import LivePanel
from ufldl_gui.widgets.builders import holding, label, named, row

_Area, _Can = Qt.DockWidgetArea, QDockWidget.DockWidgetFeature
_FREE = _Can.DockWidgetClosable | _Can.DockWidgetMovable | _Can.DockWidgetFloatable
_HEIGHTS = (0.74, 0.26, 0.64, 0.36)  # of the four corners, as shares of the window
_LEFT_WIDTH, _RIGHT_SHARE = 270, 0.31


class Docks(QObject):
    """Four groups of tabbed panels: upper left, lower left, upper right and lower right."""

    tab_clicked = Signal(str)  # a panel's title
    tab_double_clicked = Signal(str)

    def __init__(
        self, window: QMainWindow, middle: QWidget, *corners: Mapping[str, QWidget]
    ) -> None:
        super().__init__(window)
        self._window, self._leaders = window, list[QDockWidget]()
        self._middle = middle
        window.setCentralWidget(middle)
        self.of: dict[QWidget, QDockWidget] = {}
        window.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        for place, panels in enumerate(corners):
            first, *others = [self._dock(title, panel) for title, panel in panels.items()]
            window.addDockWidget(
                _Area.LeftDockWidgetArea if place < 2 else _Area.RightDockWidgetArea, first
            )
            for other in others:
                window.tabifyDockWidget(first, other)
            first.raise_()
            self._leaders.append(first)
        self._usual, self._movable = window.saveState(), False
        self._before: QByteArray | None = None  # the layout, while one panel fills the window

    @property
    def enlarged(self) -> bool:
        return self._before is not None

    def enlarge(self, panel: QWidget) -> None:
        """Give one panel the whole window. The central tabs count as one."""
        self.shrink()
        self._before = self._window.saveState()
        for other, dock in self.of.items():
            dock.setVisible(other is panel)
        self._middle.setVisible(panel not in self.of)

    def shrink(self) -> None:
        if self._before is not None:
            self._middle.show()
            self._load(self._before)
            self._before = None

    def restore(self) -> None:
        """Bring back the last layout. The window must be on screen, to have a size."""
        self.reset()
        saved = QSettings().value("layout")
        if isinstance(saved, QByteArray):
            self._load(saved)

    def remember(self) -> None:
        QSettings().setValue("layout", self._before or self._window.saveState())

    def reset(self) -> None:
        window = self._window
        self.shrink()
        self._load(self._usual)
        for leader in self._leaders:
            leader.raise_()
        heights = [int(share * window.height()) for share in _HEIGHTS]
        window.resizeDocks(self._leaders, heights, Qt.Orientation.Vertical)
        widths = [_LEFT_WIDTH, int(_RIGHT_SHARE * window.width())]
        window.resizeDocks(self._leaders[::2], widths, Qt.Orientation.Horizontal)

    def set_movable(self, movable: bool) -> None:
        """Title bars, which move, float and close panels, show only while the user wants to."""
        self._movable = movable
        for dock in self.of.values():
            dock.setFeatures(_FREE if movable or dock.isFloating() else _Can.NoDockWidgetFeatures)
            if old := dock.titleBarWidget():
                old.deleteLater()
            bar = None if movable or dock.isFloating() else self._fixed_title(dock)
            dock.setTitleBarWidget(bar)  # type: ignore[arg-type]

    def _fixed_title(self, dock: QDockWidget) -> QWidget:
        if self._window.tabifiedDockWidgets(dock):  # A title under a tab would only repeat it.
            return QWidget(dock)
        return holding(row(label(dock.windowTitle(), quiet=True), margin=4))

    def _load(self, layout: QByteArray) -> None:
        movable = self._movable
        self.set_movable(True)  # Qt hides no dock that cannot be closed.
        self._window.restoreState(layout)
        self.set_movable(movable)
        self._name_tab_bars()

    def _dock(self, title: str, panel: QWidget) -> QDockWidget:
        self.of[panel] = dock = named(QDockWidget(title, self._window), title)
        dock.setObjectName(title)
        dock.setWidget(panel)
        dock.dockLocationChanged.connect(self._name_tab_bars)
        if isinstance(panel, LivePanel):
            dock.visibilityChanged.connect(panel.wake)
        return dock

    def _name_tab_bars(self) -> None:
        for bar in self._window.findChildren(QTabBar):
            if not bar.accessibleName():
                named(bar, "Panels", "Double-click a tab to enlarge its panel.")
                bar.setElideMode(Qt.TextElideMode.ElideNone)
                bar.setUsesScrollButtons(False)
                bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
                bar.tabBarClicked.connect(self._clicked)
                bar.tabBarDoubleClicked.connect(self._double_clicked)

    def _clicked(self, index: int) -> None:
        self._tell(self.tab_clicked, index)

    def _double_clicked(self, index: int) -> None:
        self._tell(self.tab_double_clicked, index)

    def _tell(self, signal: SignalInstance, index: int) -> None:
        if isinstance(bar := self.sender(), QTabBar) and index >= 0:
            signal.emit(bar.tabText(index))
