"""A picture on which the mouse or the arrow keys paint a mask."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFocusEvent, QMouseEvent
from PySide6.QtWidgets import QGraphicsEllipseItem

from ufldl_gui.widgets import theme
from ufldl_gui.widgets.canvas import PictureView

_COLOURS = np.array([[0, 0, 0, 0], [255, 0, 200, 255]], np.uint8)


class MaskView(PictureView):
    """With an `ink`, dragging sets the mask to it. With none, or another button, it pans.

    The arrow keys move the brush, and with Shift they drag it.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.ink: bool | None = True
        self.diameter = 1
        self._marks = np.zeros((1, 1), bool)
        self._overlay = pg.ImageItem()
        self.box.addItem(self._overlay)
        self._last: QPointF | None = None
        self._brush = QGraphicsEllipseItem()
        self._brush.setPen(pg.mkPen(theme.SELECTION, width=2))
        self._brush.hide()
        self.box.addItem(self._brush, ignoreBounds=True)

    def show_mask(self, marks: np.ndarray) -> None:
        """Show a bool (h, w) array, which strokes then change in place."""
        self._marks = marks
        self._overlay.setImage(marks.view(np.uint8), levels=(0, 1), lut=_COLOURS)

    def move_mark(self, down: int, across: int, shift: bool) -> bool:
        size, brush = np.array(self._marks.shape), self._brush
        centre = brush.rect().center()
        start = size // 2 if brush.rect().isNull() else np.array([centre.y(), centre.x()], int)
        step = self.diameter * np.array([down, across])
        before, after = (
            QPointF(*np.clip(place, 0, size - 1)[::-1] + 0.5) for place in (start, start + step)
        )
        reach = QPointF(self.diameter, self.diameter) / 2
        brush.setRect(QRectF(after - reach, after + reach))
        brush.show()
        if self.ink is not None and shift:
            self._stroke(before, after)
        return True

    def marked_point(self) -> QPointF | None:
        return self._brush.rect().center() if self._brush.isVisible() else None

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._brush.hide()
        super().focusOutEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.ink is None or event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        else:
            self._last = self.point_of(event)
            self._stroke(self._last, self._last)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """With an ink, it is the second of two quick dabs."""
        if self.ink is None:
            super().mouseDoubleClickEvent(event)
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._last is None:
            super().mouseMoveEvent(event)
        else:
            before, self._last = self._last, self.point_of(event)
            self._stroke(before, self._last)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._last is None:
            super().mouseReleaseEvent(event)
        else:
            self._last = None

    def _stroke(self, *points: QPointF) -> None:
        """Ink the pixels within the brush's radius of the line between two points."""
        start, stop = (complex(int(each.x()), int(each.y())) for each in points)
        radius = self.diameter / 2
        rows, columns = (
            np.arange(max(int(min(ends) - radius), 0), min(int(max(ends) + radius) + 1, length))
            for ends, length in zip(
                ((start.imag, stop.imag), (start.real, stop.real)), self._marks.shape, strict=True
            )
        )
        offsets, line = columns + 1j * rows[:, None] - start, stop - start
        nearest = np.clip((offsets / (line or 1)).real, 0, 1) * line
        down, across = np.nonzero(np.abs(offsets - nearest) <= radius)
        self._marks[rows[down], columns[across]] = self.ink
        self.show_mask(self._marks)
