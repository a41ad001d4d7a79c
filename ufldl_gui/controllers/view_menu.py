"""The View menu, and the rail of workspaces down the window's side."""

from functools import partial

from PySide6.QtCore import QObject, QSettings, QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QToolBar

from ufldl_gui.controllers.actions import Actions
from ufldl_gui.controllers.navigation import Navigation
from ufldl_gui.controllers.workspaces import PLACES, WORKSPACES
from ufldl_gui.panels.panel import Panel
from ufldl_gui.widgets.builders import named
from ufldl_gui.widgets.canvas import ZOOM

_Key = QKeySequence.StandardKey
_RESIZINGS = {
    "&Wider": ("Right", Qt.Orientation.Horizontal, 1),
    "&Narrower": ("Left", Qt.Orientation.Horizontal, -1),
    "&Taller": ("Up", Qt.Orientation.Vertical, 1),
    "&Shorter": ("Down", Qt.Orientation.Vertical, -1),
}


class ViewMenu(QObject):
    """Fills `menu` with the commands that move among the panels, and change how they are seen."""

    def __init__(
        self, window: QMainWindow, menu: QMenu, actions: Actions, navigation: Navigation
    ) -> None:
        super().__init__(window)
        self._navigation, layout = navigation, navigation.layout
        add = partial(actions.add, menu)
        self.workspaces: dict[str, QAction] = {}
        group = QActionGroup(menu)
        for number, (name, workspace) in enumerate(WORKSPACES.items(), 1):
            action = add(name, partial(layout.switch, name), f"Ctrl+{number}", workspace.icon)
            action.setToolTip(f"{workspace.purpose} {action.toolTip().rpartition(' ')[2]}")
            action.setCheckable(True)
            self.workspaces[name] = group.addAction(action)
        panels = menu.addMenu("&Go to panel")
        for name, title in {place.name: place.title for place in PLACES}.items():
            actions.add(panels, title, partial(navigation.go_to, name))
        menu.addSeparator()
        add("Zoom &in", partial(navigation.zoom, ZOOM), _Key.ZoomIn, "magnify-plus-outline")
        add("Zoom &out", partial(navigation.zoom, 1 / ZOOM), _Key.ZoomOut, "magnify-minus-outline")
        add("&Fit", partial(navigation.zoom, None), "Ctrl+0", "fit-to-screen-outline")
        menu.addSeparator()
        self.enlarge = add("&Enlarge this panel", navigation.enlarge, "Ctrl+M", "arrow-expand")
        self.detach = add("&Detach this panel", navigation.detach, "Ctrl+D", "open-in-new")
        sizes = menu.addMenu("Resize this &panel")
        for text, (arrow, way, steps) in _RESIZINGS.items():
            actions.add(sizes, text, partial(navigation.resize, way, steps), f"Alt+Shift+{arrow}")
        add("&Reset layout", layout.reset)
        self.captions = add("Show &captions", self._toggle_captions)
        self.captions.setCheckable(True)
        self.captions.setChecked(bool(QSettings().value("captions", True, bool)))
        add("Full &screen", navigation.toggle_full_screen, "F11")
        QShortcut(QKeySequence("Esc"), window).activated.connect(navigation.back_to_normal)

        window.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self._rail())
        layout.changed.connect(lambda: self.workspaces[layout.workspace].setChecked(True))
        navigation.made.connect(self._set_caption)

    def _rail(self) -> QToolBar:
        rail = named(QToolBar("Workspaces", movable=False), "Workspaces")
        rail.toggleViewAction().setVisible(False)
        rail.setIconSize(QSize(24, 24))
        rail.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        for action in self.workspaces.values():
            rail.addAction(action)
            button = rail.widgetForAction(action)
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        if layout := rail.layout():
            layout.setSpacing(6)
            for place in range(layout.count()):
                if item := layout.itemAt(place):
                    item.setAlignment(Qt.AlignmentFlag.AlignJustify)  # equally wide
        return rail

    def _toggle_captions(self) -> None:
        QSettings().setValue("captions", self.captions.isChecked())
        for panel in self._navigation.panels.values():
            self._set_caption(panel)

    def _set_caption(self, panel: Panel) -> None:
        if panel.caption.parent():
            panel.caption.setVisible(self.captions.isChecked())
