"""Lays the current workspace's panels out in six cells, and remembers their sizes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from ufldl_gui.controllers.workspaces import CELLS, PLACES, WORKSPACES, Place
from ufldl_gui.widgets.cell import Cell

_SCALE = 100  # Sizes beyond any screen's are shares, which a splitter scales to fit.


class Layout(QSplitter):
    """Three columns of two cells. A cell that the workspace does not use takes no room."""

    changed = Signal()  # other panels are in sight
    title_clicked = Signal(str)  # a panel's name
    title_double_clicked = Signal(str)

    def __init__(self, panel: Callable[[str], QWidget], reword: Callable[[str], str]) -> None:
        """`panel` gives the panel of a name, and is asked only for those that come into sight.

        `reword` suits a title to the data.
        """
        super().__init__(Qt.Orientation.Horizontal, childrenCollapsible=False)
        self.workspace = next(iter(WORKSPACES))
        self.enlarged: str | None = None  # the cell that fills the window
        self.cells = {name: Cell() for name in CELLS}
        self._panel, self._reword = panel, reword
        self._chosen: dict[tuple[str, str], Place] = {}  # by workspace and cell
        self._columns = [
            QSplitter(Qt.Orientation.Vertical, self, childrenCollapsible=False) for _ in range(3)
        ]
        for number, (name, cell) in enumerate(self.cells.items()):
            self._columns[number // 2].addWidget(cell)
            cell.titles.currentChanged.connect(partial(self._pick, name))
            cell.titles.tabBarClicked.connect(partial(self._clicked, name))
            cell.titles.tabBarDoubleClicked.connect(partial(self._double_clicked, name))
        for number, splitter in enumerate((self, *self._columns)):
            splitter.splitterMoved.connect(partial(self._remember, number))

    @property
    def alone(self) -> bool:
        """Whether the middle panel is one that has the workspace to itself."""
        middle = self._chosen.get((self.workspace, "middle"))
        return bool(middle and middle.alone)

    def places(self, cell: str | None = None) -> list[Place]:
        """The current workspace's panels: all, or one cell's."""
        here = (place for place in PLACES if place.workspace == self.workspace)
        here = (place for place in here if place.cell == "middle" or not self.alone)
        return [place for place in here if cell in (None, place.cell)]

    def switch(self, workspace: str) -> None:
        """Show a workspace as it was left."""
        self.workspace, self.enlarged = workspace, None
        self.refresh()
        self._restore_sizes()

    def choose(self, place: Place) -> None:
        """Bring a panel to the front of its cell, and so into sight."""
        if place.cell != "middle" and self._chosen.get((place.workspace, "middle"), place).alone:
            del self._chosen[place.workspace, "middle"]
        self._chosen[place.workspace, place.cell] = place
        if place.workspace != self.workspace or self.enlarged not in (None, place.cell):
            self.switch(place.workspace)
        else:
            was_alone = not self._columns[2].isVisibleTo(self)
            self.refresh()
            if was_alone:
                self._restore_sizes()

    def enlarge(self, cell: str) -> None:
        """Give one cell the whole window, until the next `switch`."""
        self.enlarged = cell
        self.refresh()

    def grow(self, cell: str, way: Qt.Orientation, pixels: int) -> None:
        """Move a cell's borders outwards, as far as its neighbours give way."""
        side, level = divmod(CELLS.index(cell), 2)
        number, place = (0, side) if way is Qt.Orientation.Horizontal else (1 + side, level)
        splitter = (self, *self._columns)[number]
        sizes = splitter.sizes()
        neighbours = [at for at, size in enumerate(sizes) if abs(at - place) == 1 and size]
        for other in neighbours:
            handle, share = max(place, other), pixels // len(neighbours)
            border = splitter.handle(handle).pos()
            now = border.x() if way is Qt.Orientation.Horizontal else border.y()
            splitter.moveSplitter(now + (share if other > place else -share), handle)

    def reset(self) -> None:
        """Forget the sizes that the user has given."""
        QSettings().remove("workspaces")
        self.switch(self.workspace)

    def retitle(self) -> dict[str, Place]:
        """Write the titles of the cells in sight, and return what lies in front in each."""
        fronts: dict[str, Place] = {}
        for name, cell in self.cells.items():
            places = self.places(name)
            if places and self.enlarged in (None, name):
                fronts[name] = self._chosen.get((self.workspace, name), places[0])
                titles = [self._reword(place.title.lower()).capitalize() for place in places]
                cell.set_titles(titles, places.index(fronts[name]))
        return fronts

    def refresh(self) -> None:
        """Ask anew for the panel of each cell."""
        fronts, focus = self.retitle(), self.window().focusWidget()
        had_focus = focus is not None and self.isAncestorOf(focus)
        for name, cell in self.cells.items():
            cell.hold(self._panel(fronts[name].name) if name in fronts else None)
            cell.setVisible(name in fronts)
        for number, splitter in enumerate(self._columns):
            splitter.setVisible(any(name in fronts for name in CELLS[2 * number : 2 * number + 2]))
        if had_focus:  # Qt would hand it to whatever comes next, such as the toolbar.
            middle = self.cells[self.enlarged or "middle"].content or self
            (focus if focus.isVisible() else middle).setFocus()
        self.changed.emit()

    def _restore_sizes(self) -> None:
        workspace, stored = WORKSPACES[self.workspace], QSettings()
        usual = [workspace.widths, *((100 - lower, lower) for lower in workspace.lower)]
        for number, splitter in enumerate((self, *self._columns)):
            shares = usual[number]
            saved = str(stored.value(self._key(number), "")).split()
            if len(saved) == len(shares) and all(map(str.isdecimal, saved)):
                shares = tuple(map(int, saved))
            splitter.setSizes([_SCALE * max(share, 1) for share in shares])

    def _remember(self, number: int, *_: int) -> None:
        sizes = (self, *self._columns)[number].sizes()
        QSettings().setValue(self._key(number), " ".join(map(str, sizes)))

    def _key(self, number: int) -> str:
        return f"workspaces/{self.workspace}/{number}"

    def _pick(self, cell: str, index: int) -> None:
        self.choose(self.places(cell)[index])

    def _clicked(self, cell: str, index: int) -> None:
        if index >= 0:
            self.title_clicked.emit(self.places(cell)[index].name)

    def _double_clicked(self, cell: str, index: int) -> None:
        if index >= 0:
            self.title_double_clicked.emit(self.places(cell)[index].name)
