"""Menu entries whose icons follow the theme, and that are enabled only when they can act."""

from collections.abc import Callable, Mapping
from functools import partial

import qtawesome
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QPalette
from PySide6.QtWidgets import QApplication, QMenu

from ufldl_gui.widgets.keys import shortcut, spell


class Actions:
    """Makes menu entries, and keeps their icons and their enabling current."""

    def __init__(self) -> None:
        self.accented: QAction | None = None  # the one whose icon is in colour
        self._icons: dict[QAction, str] = {}
        self._conditions: dict[QAction, Callable[[], object]] = {}

    def add(
        self,
        menu: QMenu,
        text: str,
        does: Callable[[], object],
        keys: str | QKeySequence.StandardKey = "",
        icon: str = "",
        when: Callable[[], object] | None = None,
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(shortcut(keys))
        action.setMenuRole(QAction.MenuRole.NoRole)  # or macOS moves entries, by their first word
        action.triggered.connect(lambda: does())
        if icon:
            self._icons[action] = icon
            action.setToolTip(f"{action.iconText()} ({spell(keys)})")
        if when:
            self._conditions[action] = when
        return action

    def add_choice(
        self,
        menu: QMenu,
        options: Mapping[str, object],
        current: str,
        pick: Callable[[str], object],
    ) -> None:
        """One entry for each of `options`, of which one is checked."""
        group = QActionGroup(menu)
        for name in options:
            action = group.addAction(self.add(menu, f"&{name}", partial(pick, name)))
            action.setCheckable(True)
            action.setChecked(name == current)

    def relabel(self, action: QAction, text: str, icon: str) -> None:
        if action.text() != text:
            keys = action.toolTip().rpartition(" ")[2]
            action.setText(text)
            action.setToolTip(f"{action.iconText()} {keys}")
            self._icons[action] = icon
            self._draw_icon(action)

    def refresh(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(bool(condition()))

    def draw_icons(self) -> None:
        for action in self._icons:
            self._draw_icon(action)

    def _draw_icon(self, action: QAction) -> None:
        palette = QApplication.palette()
        colour = (palette.link() if action is self.accented else palette.buttonText()).color()
        faded = palette.color(QPalette.ColorGroup.Disabled, QPalette.ColorRole.ButtonText)
        name = f"mdi6.{self._icons[action]}"
        action.setIcon(qtawesome.icon(name, color=colour, color_disabled=faded))
