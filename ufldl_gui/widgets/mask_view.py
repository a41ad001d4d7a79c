"""A picture on which the mouse paints a mask."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent

from ufldl_gui.widgets.plots import PictureView

_COLOURS = np.array([[0, 0, 0, 0], [255, 0, 200, 255]], np.uint8)


class MaskView(PictureView):
    """With an `ink`, dragging sets the mask to it. With none, or another button, it pans."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.ink: bool | None = True
        self.diameter = 1
        self._marks = np.zeros((1, 1), bool)
        self._overlay = pg.ImageItem()
        self.box.addItem(self._overlay)
        self._last: QPointF | None = None

    def show_mask(self, marks: np.ndarray) -> None:
        """Show a bool (h, w) array, which strokes then change in place."""
        self._marks = marks
        self._overlay.setImage(marks.view(np.uint8), levels=(0, 1), lut=_COLOURS)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.ink is None or event.button() != Qt.MouseButton.LeftButton:
            super().mousePressEvent(event)
        else:
            self._last = self.point_of(event)
            self._stroke_to(self._last)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._last is None:
            super().mouseMoveEvent(event)
        else:
            self._stroke_to(self.point_of(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._last is None:
            super().mouseReleaseEvent(event)
        else:
            self._last = None

    def _stroke_to(self, point: QPointF) -> None:
        """Ink the pixels within the brush's radius of the line from the last point."""
        assert self._last is not None
        start, stop = (complex(int(each.x()), int(each.y())) for each in (self._last, point))
        self._last, radius = point, self.diameter / 2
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
