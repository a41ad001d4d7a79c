"""A grid of tiles with crisp pixels, zoom, and a selection."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFont,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPalette,
    QResizeEvent,
)
from PySide6.QtWidgets import QGraphicsPathItem

from ufldl_core.render.grid import make_grid
from ufldl_core.render.samples import as_frames, as_pictures
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.canvas import PictureView

_MARGIN = 4
_FRAME_MILLISECONDS = 120
_UNLIT = 0.62  # the share of black over a tile that is not in use
_LEAST_FILL = 0.8  # below this, filling the view matters more than equally wide pixels


def _best_columns(count: int, room: np.ndarray) -> int:
    """For large tiles and few empty cells, in a `room` of so many tiles across and down."""
    columns = np.arange(1, count + 1)
    rows = -(-count // columns)
    scale = np.minimum(room[0] / columns, room[1] / rows)
    return int(columns[np.argmax(scale * (count / (rows * columns)) ** 2)])


class TileView(PictureView):
    """Fits the grid at a whole number of screen pixels for each of its own, until it is zoomed."""

    picked = Signal(int)  # a cell

    def __init__(self, name: str, *, pickable: bool = False, zoomable: bool = False) -> None:
        self.tiles: np.ndarray | None = None
        super().__init__(name)
        self.allow_zoom(zoomable, zoomable)
        self.columns = 1
        self._group, self._cursor = QGraphicsPathItem(), QGraphicsPathItem()
        self._group.setPen(pg.mkPen(theme.GROUP, width=3))
        self._cursor.setPen(pg.mkPen(theme.SELECTION, width=3))
        self._veil = pg.ImageItem()
        for item in (self._veil, self._group, self._cursor):
            self.box.addItem(item)
        self.box.disableAutoRange()
        self.box.sigRangeChangedManually.connect(self._zoomed_by_hand)
        self._pickable, self._zoomed, self._free_columns = pickable, False, True
        self._scale = self._gap = 1
        self._movies: np.ndarray | None = None  # (k, frames, h, w, c), where the tiles have frames
        self._loops, self.frame = True, 0
        self._clock = QTimer(self, interval=_FRAME_MILLISECONDS)
        self._clock.timeout.connect(self._next_frame)
        self.lit: np.ndarray | None = None
        self._marks: tuple[int | None, Sequence[int]] = (None, ())
        if pickable:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_tiles(self, tiles: np.ndarray | None, columns: int | None = None) -> None:
        """Show uint8 samples of any shape. Without `columns`, the grid takes the view's shape."""
        tiles = as_frames(tiles) if tiles is not None and len(tiles) else None
        self._movies = tiles if tiles is not None and tiles.ndim == 5 else None
        if self._movies is not None and self._loops:
            self.frame %= self._movies.shape[1]
            tiles = self._movies[:, self.frame]
            if not self._clock.isActive():  # Training shows new tiles faster than they play.
                self._clock.start()
        else:
            tiles = None if tiles is None else as_pictures(tiles)
            self._clock.stop()
        before, after = (None if each is None else each.shape[:3] for each in (self.tiles, tiles))
        same = before is not None and before == after and columns in (None, self.columns)
        self.tiles = tiles
        self._free_columns, self.columns = columns is None, columns or self.columns
        self._draw() if same else self.fit()

    def play(self, loops: bool) -> None:
        """Play movies as loops, or else lay their frames side by side."""
        self._loops = loops
        if self._movies is not None:
            self.show_tiles(self._movies, None if self._free_columns else self.columns)

    def mark(self, cell: int | None, group: Sequence[int] = ()) -> None:
        self._marks = (cell, group)
        self._cursor.setPath(self._outline([] if cell is None else [cell]))
        self._group.setPath(self._outline(group if len(group) > 1 else []))
        self.light(self.lit)

    def light(self, strengths: np.ndarray | None) -> None:
        """Darken each cell by how little it is used, from 0 to 1. None shows them all alike."""
        self.lit = strengths
        if strengths is None or self.tiles is None or len(strengths) != len(self.tiles):
            self._veil.hide()
            return
        rows, cell = -(-len(strengths) // self.columns), self.cell_rect(0)
        veil = np.zeros((rows * self.columns, 4), np.uint8)
        veil[: len(strengths), 3] = 255 * _UNLIT * (1 - np.sqrt(np.minimum(4 * strengths, 1)))
        if (selected := self._marks[0]) is not None and selected < len(veil):
            veil[selected] = 0  # The selected tile stays legible.
        # Each cell is several pixels, or smoothing would blur it into its neighbours.
        veil = veil.reshape(rows, self.columns, 4).repeat(8, axis=0).repeat(8, axis=1)
        area = QRectF(cell.x(), cell.y(), self.columns * cell.width(), rows * cell.height())
        self._veil.setImage(veil, autoLevels=False, rect=area)
        self._veil.show()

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
            self.columns = _best_columns(count, room / (width, height))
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

    def look_at(self, area: QRectF) -> None:
        self._zoomed_by_hand()
        super().look_at(area)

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

    def restyle(self, palette: QPalette, font: QFont) -> None:
        """The grid's lines are nearly black, so in the dark it lies on a lighter ground."""
        dark = palette.base().color().lightness() < 128
        ground = palette.color(QPalette.ColorRole.Midlight if dark else QPalette.ColorRole.Base)
        self.setBackground(ground)

    def click(self, event: QMouseEvent) -> None:
        if self._pickable and self.tiles is not None:
            point = self.point_of(event)
            for cell in range(len(self.tiles)):
                if self.cell_rect(cell).contains(point):
                    self.picked.emit(cell)
                    return

    def move_mark(self, down: int, across: int, shift: bool) -> bool:
        if not self._pickable or self.tiles is None:
            return False
        cell, step = self._marks[0], down * self.columns + across
        self.picked.emit(0 if cell is None else (cell + step) % len(self.tiles))
        return True

    def marked_point(self) -> QPointF | None:
        cell = self._marks[0]
        return None if cell is None or self.tiles is None else self.cell_rect(cell).center()

    def _next_frame(self) -> None:
        if self._movies is not None and self.isVisible():
            self.frame = (self.frame + 1) % self._movies.shape[1]
            self.tiles = self._movies[:, self.frame]
            self._draw()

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
