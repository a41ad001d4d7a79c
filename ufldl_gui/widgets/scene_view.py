"""A scene that can be pointed into, by mouse or keys, with a map of responses over it."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from PySide6.QtWidgets import QGraphicsRectItem

from ufldl_core.scenes.drawing import lattice
from ufldl_core.scenes.scene import Place, Scene
from ufldl_gui.state.exploration import Exploration
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import named
from ufldl_gui.widgets.canvas import PictureView

_CRISP = 2  # screen pixels for each of the picture's, from which on it is not smoothed
_RING = 26  # screen pixels, so that a small patch is easily found
_UNDER_A_MAP = 0.45  # the picture's opacity


def _wash() -> np.ndarray:
    """From transparent to full colour: (256, 4)."""
    colour = QColor(theme.POSITIVE)
    return np.array(
        [(colour.red(), colour.green(), colour.blue(), a) for a in range(256)], np.uint8
    )


class SceneView(PictureView):
    """The exploration's pointer follows the mouse over any such view, until a click pins it."""

    def __init__(self, name: str, exploration: Exploration | None = None) -> None:
        """Without an `exploration`, it has no pointer."""
        super().__init__(name)
        self._exploration = exploration
        self.shown: Scene | None = None
        self._picture = np.zeros((0, 0, 1), np.uint8)
        self.responses = pg.ImageItem(lut=_wash())
        self.pointer, self._halo = QGraphicsRectItem(), QGraphicsRectItem()
        self._ring = pg.ScatterPlotItem(size=_RING, brush=None)
        for item in (self.responses, self._halo, self.pointer, self._ring):
            self.box.addItem(item, ignoreBounds=True)
        self._ground = QGraphicsRectItem()  # A map stands out best on a darkened picture.
        self._ground.setBrush(QColor("black"))
        self._ground.setPen(Qt.PenStyle.NoPen)
        self._ground.setZValue(-1)
        self.box.addItem(self._ground, ignoreBounds=True)
        self._halo.setPen(pg.mkPen("k", width=4))
        self.box.setDefaultPadding(0.005)
        self.box.sigTransformChanged.connect(self._choose_smoothing)
        if exploration:
            named(self, name, "Point, or use the arrow keys. Click to pin, and scroll to zoom.")
            self.setToolTip("")  # It would cover what is pointed at.
            self.setCursor(Qt.CursorShape.CrossCursor)
            exploration.pointed.connect(self._place_pointer)

    def show_scene(self, scene: Scene, picture: np.ndarray) -> None:
        """Show a picture of a scene. The zoom stays while the scene does."""
        self._picture = picture
        self.show_picture(picture)
        if scene is not self.shown:
            self.shown = scene
            self._ground.setRect(self.image.boundingRect())
            self.fit()
            self._place_pointer()

    def show_responses(self, responses: np.ndarray | None) -> None:
        """Colour each of the scene's places by a uint8 level. The picture gives up its colours."""
        if self._picture.shape[2] == 3:
            self.show_picture(self._picture if responses is None else self._picture[..., 1])
        self.responses.setVisible(responses is not None)
        self.image.setOpacity(1 if responses is None else _UNDER_A_MAP)
        if responses is not None and self.shown:
            grid = lattice(self.shown)
            top, left = grid.first + np.subtract(grid.size, grid.pitch) / 2
            height, width = np.multiply(grid.places, grid.pitch)
            self.responses.setImage(
                responses, autoLevels=False, rect=QRectF(left, top, width, height)
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        place, exploration = self._place_under(event), self._exploration
        if exploration and place and not exploration.pinned and not event.buttons():
            exploration.point_at(place)

    def click(self, event: QMouseEvent) -> None:
        """Pin the pointer here or, if this is where it is pinned, let it go."""
        if (exploration := self._exploration) and (place := self._place_under(event)):
            offset = self._halo.rect().center() - self.point_of(event)
            reach = max(self._halo.rect().width(), _RING * self.box.viewPixelSize()[0]) / 2
            on_pointer = max(abs(offset.x()), abs(offset.y())) <= reach
            exploration.point_at(place, pinned=not (exploration.pinned and on_pointer))

    def move_mark(self, down: int, across: int, shift: bool) -> bool:
        """An arrow moves by one patch or, with Shift, by one place."""
        if not (self._exploration and self.shown):
            return False
        grid, (row, column) = lattice(self.shown), self._exploration.place
        stride = 1 if shift else max(1, grid.size[0] // grid.pitch[0])
        self._exploration.point_at((row + stride * down, column + stride * across))
        return True

    def marked_point(self) -> QPointF | None:
        return self.pointer.rect().center() if self._exploration and self.shown else None

    def _place_under(self, event: QMouseEvent) -> Place | None:
        point = self.point_of(event)
        if self.shown and self.image.boundingRect().contains(point):
            return lattice(self.shown).nearest(point.y(), point.x())
        return None

    def _place_pointer(self) -> None:
        if (exploration := self._exploration) and self.shown:
            grid = lattice(self.shown)
            (top, left), (height, width) = grid.corner(exploration.place), grid.size
            for item in (self._halo, self.pointer):
                item.setRect(left - 0.5, top - 0.5, width + 1, height + 1)
            pen = pg.mkPen(theme.SELECTION if exploration.pinned else theme.GROUP, width=2)
            self.pointer.setPen(pen)
            self._ring.setData([left + width / 2], [top + height / 2], pen=pen)

    def _choose_smoothing(self) -> None:
        scale = self.box.width() / (self.box.viewRect().width() or 1)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, scale < _CRISP)
        small = self.shown is not None and lattice(self.shown).size[1] * scale < _RING / 2
        self._ring.setVisible(small)
