"""A grid of tiles with crisp pixels, zoom, and a selection."""

from collections.abc import Sequence
from math import isqrt

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPainterPath, QResizeEvent
from PySide6.QtWidgets import QGraphicsPathItem

from ufldl_core.render.grid import make_grid
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.plots import PictureView

_MARGIN = 4
_LEAST_FILL = 0.8  # below this, filling the view matters more than equally wide pixels


class TileView(PictureView):
    """Fits the grid at a whole number of screen pixels for each of its own, until it is zoomed."""

    picked = Signal(int)  # a cell

    def __init__(self, name: str, *, pickable: bool = False, zoomable: bool = False) -> None:
        self.tiles: np.ndarray | None = None
        super().__init__(name)
        self.box.setMouseEnabled(zoomable, zoomable)
        self.columns = 1
        self._group, self._cursor = QGraphicsPathItem(), QGraphicsPathItem()
        self._group.setPen(pg.mkPen(theme.GROUP, width=3))
        self._cursor.setPen(pg.mkPen(theme.SELECTION, width=3))
        for item in (self._group, self._cursor):
            self.box.addItem(item)
        self.box.disableAutoRange()
        self.box.sigRangeChangedManually.connect(self._zoomed_by_hand)
        self._pickable, self._zoomed, self._free_columns = pickable, False, True
        self._scale, self._gap, self._pressed = 1, 1, QPointF()
        self._marks: tuple[int | None, Sequence[int]] = (None, ())
        if pickable or zoomable:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_tiles(self, tiles: np.ndarray | None, columns: int | None = None) -> None:
        """Show shaded tiles (k, h, w, c). Without `columns`, the grid takes the view's shape."""
        before, after = (None if each is None else each.shape[:3] for each in (self.tiles, tiles))
        same = before is not None and before == after and columns in (None, self.columns)
        self.tiles = tiles if tiles is not None and len(tiles) else None
        self._free_columns, self.columns = columns is None, columns or self.columns
        self._draw() if same else self.fit()

    def mark(self, cell: int | None, group: Sequence[int] = ()) -> None:
        self._marks = (cell, group)
        self._cursor.setPath(self._outline([] if cell is None else [cell]))
        self._group.setPath(self._outline(group if len(group) > 1 else []))

    def fit(self) -> None:
        self._zoomed = False
        if self.tiles is None:
            self.image.clear()
            self.mark(None)
            return
        count, height, width, _ = self.tiles.shape
        ratio = self.devicePixelRatioF()
        screen = np.maximum([self.width(), self.height()], 20) * ratio
        room = screen - 2 * _MARGIN * ratio
        if self._free_columns:
            self.columns = min(count, max(1, isqrt(int(count * room[0] / room[1])) + 1))
        cells = np.array([self.columns, -(-count // self.columns)])
        self._gap = round(ratio * (2 if (room / cells).min() > 28 * ratio else 1))
        self._scale = max(
            1, int((((room - self._gap) / cells - self._gap) / (width, height)).min())
        )
        self._draw()
        size = np.array([self.image.width(), self.image.height()])
        fill = (size / room).max()
        seen = screen * (1 if _LEAST_FILL <= fill <= 1 else fill)
        self.box.setRange(QRectF(*((size - seen) // 2), *seen), padding=0)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, bool(fill > 1))
        self.mark(*self._marks)

    def zoom(self, factor: float) -> None:
        self._zoomed_by_hand()
        self.box.scaleBy((1 / factor, 1 / factor))

    def cell_rect(self, cell: int) -> QRectF:
        """A cell in the picture's coordinates, up to the middle of the gaps around it."""
        assert self.tiles is not None
        height, width = (side * self._scale + self._gap for side in self.tiles.shape[1:3])
        row, column = divmod(cell, self.columns)
        return QRectF(column * width + self._gap / 2, row * height + self._gap / 2, width, height)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event and self.tiles is not None and not self._zoomed:
            self.fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        dragged = (event.position() - self._pressed).manhattanLength() > 4
        if self._pickable and self.tiles is not None and not dragged:
            point = self.box.mapSceneToView(self.mapToScene(event.position().toPoint()))
            for cell in range(len(self.tiles)):
                if self.cell_rect(cell).contains(point):
                    self.picked.emit(cell)
                    return

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = Qt.Key
        moves = {
            keys.Key_Left: -1,
            keys.Key_Right: 1,
            keys.Key_Up: -self.columns,
            keys.Key_Down: self.columns,
        }
        move, cell = moves.get(keys(event.key())), self._marks[0]
        if move and self._pickable and self.tiles is not None:
            self.picked.emit(0 if cell is None else (cell + move) % len(self.tiles))
        else:
            event.ignore()

    def _zoomed_by_hand(self, *_: object) -> None:
        self._zoomed = True
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)

    def _draw(self) -> None:
        assert self.tiles is not None
        self.show_picture(make_grid(self.tiles, self.columns, self._scale, self._gap))

    def _outline(self, cells: Sequence[int]) -> QPainterPath:
        path = QPainterPath()
        for cell in cells if self.tiles is not None else ():
            path.addRect(self.cell_rect(cell))
        return path.simplified()
