"""What every plot, picture and grid is: a view that follows the theme, the mouse and the keys."""

from functools import partial
from itertools import permutations

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QMouseEvent, QPalette
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from ufldl_gui.widgets.builders import named

pg.setConfigOptions(imageAxisOrder="row-major", exitCleanup=False)

_Key = Qt.Key
ARROWS = {  # down, across
    _Key.Key_Left: (0, -1),
    _Key.Key_Right: (0, 1),
    _Key.Key_Up: (-1, 0),
    _Key.Key_Down: (1, 0),
}
ZOOM = 1.5
_ZOOMS = {_Key.Key_Plus: ZOOM, _Key.Key_Equal: ZOOM, _Key.Key_Minus: 1 / ZOOM, _Key.Key_0: None}
_PAN = 0.2  # of what is in sight
_RESTYLING = (QEvent.Type.PaletteChange, QEvent.Type.FontChange, QEvent.Type.Polish)


class Canvas(pg.GraphicsView):
    """One pyqtgraph item, in the application's colours and font.

    If the mouse can zoom and pan it, so can the keys: +, - and 0, and the arrows. A subclass that
    has its own use for an arrow says so in `move_mark`, and then pans with Ctrl.
    """

    fitted = Signal()  # by the user

    def __init__(self, name: str, item: pg.ViewBox | pg.PlotItem) -> None:
        super().__init__()
        named(self, name)
        self.box: pg.ViewBox = item.getViewBox() if isinstance(item, pg.PlotItem) else item
        self.setCentralItem(item)
        self.allow_zoom(*self.box.mouseEnabled())
        self.setMinimumSize(60, 60)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @property
    def zoomable(self) -> bool:
        """Whether the user may zoom and pan."""
        return any(self.box.mouseEnabled())

    def allow_zoom(self, x: bool, y: bool) -> None:
        """Say along which axes the user may zoom and pan."""
        self.box.setMouseEnabled(x, y)
        self.setAccessibleDescription(
            "+ and − zoom, 0 fits, and the arrows move." if x or y else ""
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if x or y else Qt.FocusPolicy.NoFocus)

    def zoom(self, factor: float | None) -> None:
        """Zoom as the wheel does, about the mark if there is one. None fits the view again."""
        if factor is None:
            self.fit()
            self.fitted.emit()
            return
        x, y = (1 / factor if free else None for free in self.box.mouseEnabled())
        self.box.scaleBy(center=self.marked_point(), x=x, y=y)
        self._announce_move()

    def pan(self, down: int, across: int) -> None:
        """Look a little further that way."""
        seen, rise = self.box.viewRect(), down if self.box.yInverted() else -down
        self._shift(QPointF(across * seen.width(), rise * seen.height()) * _PAN)

    def fit(self) -> None:
        """Show all that there is."""
        self.box.enableAutoRange()

    def look_at(self, area: QRectF) -> None:
        """Show this part, as a linked view does."""
        self.box.setRange(area, padding=0)

    def move_mark(self, down: int, across: int, shift: bool) -> bool:
        """Answer an arrow key by moving a selection or a pointer, or leave it to pan the view."""
        return False

    def marked_point(self) -> QPointF | None:
        """Where the selection or the pointer is. The keys keep it in sight."""
        return None

    def restyle(self, palette: QPalette, font: QFont) -> None:
        """Take on the application's look."""
        self.setBackground(palette.base().color())

    def close(self) -> bool:
        """As for any widget. pyqtgraph's own tears the scene down, and crashes."""
        return QWidget.close(self)

    def event(self, event: QEvent) -> bool:
        if event.type() in _RESTYLING:
            self.restyle(QApplication.palette(), QApplication.font())
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, held = _Key(event.key()), event.modifiers()
        shift = Qt.KeyboardModifier.ShiftModifier in held
        control = Qt.KeyboardModifier.ControlModifier in held
        if key in ARROWS and not control and self.move_mark(*ARROWS[key], shift):
            self._keep_mark_in_sight()
        elif key in ARROWS and self.zoomable:
            self.pan(*ARROWS[key])
        elif key in _ZOOMS and self.zoomable:
            self.zoom(_ZOOMS[key])
        else:
            event.ignore()

    def _keep_mark_in_sight(self) -> None:
        point, seen = self.marked_point(), self.box.viewRect()
        if point is not None and not seen.contains(point):
            self._shift(point - seen.center())

    def _shift(self, by: QPointF) -> None:
        seen, (free_x, free_y) = self.box.viewRect().translated(by), self.box.mouseEnabled()
        x = (seen.left(), seen.right()) if free_x else None
        y = (seen.top(), seen.bottom()) if free_y else None
        self.box.setRange(xRange=x, yRange=y, padding=0)
        self._announce_move()

    def _announce_move(self) -> None:
        self.box.sigRangeChangedManually.emit(self.box.mouseEnabled())


class PictureView(Canvas):
    """A uint8 picture that can be zoomed and dragged. A double click fits it."""

    def __init__(self, name: str) -> None:
        self.image = pg.ImageItem()
        super().__init__(name, pg.ViewBox(invertY=True, lockAspect=True, enableMenu=False))
        self.box.addItem(self.image)
        self._pressed: QPointF | None = None

    def show_picture(self, picture: np.ndarray) -> None:
        """Show (h, w), (h, w, 1) or (h, w, 3)."""
        is_grey = picture.shape[2:] == (1,)
        self.image.setImage(picture[..., 0] if is_grey else picture, autoLevels=False)

    def point_of(self, event: QMouseEvent) -> QPointF:
        """Where the mouse is, in the picture's pixels."""
        return self.box.mapSceneToView(self.mapToScene(event.position().toPoint()))

    def click(self, event: QMouseEvent) -> None:
        """Called when a button is pressed and released without dragging."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        pressed, self._pressed = self._pressed, None
        if pressed is not None and (event.position() - pressed).manhattanLength() <= 4:
            self.click(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom(None)


def link(*views: Canvas) -> None:
    """Let the others follow when the user zooms, pans or fits one of them."""

    def follow(leader: Canvas, follower: Canvas, _: object) -> None:
        follower.look_at(leader.box.viewRect())

    for leader, follower in permutations(views, 2):
        leader.box.sigRangeChangedManually.connect(partial(follow, leader, follower))
        leader.fitted.connect(follower.fit)
