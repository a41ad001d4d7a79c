"""The basis grid with its edges joined, which is what a topographic map lies on."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from ufldl_core.analysis.grouping import wrap_grid
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import named

_WIDTH, _HEIGHT = 3.1, 2.7  # of the ring, with a margin


class TorusView(QWidget):
    """A cell for each feature. It turns only when the selected one would be out of sight."""

    picked = Signal(int)  # a feature

    def __init__(self) -> None:
        super().__init__()
        named(self, "Torus", "The basis grid, with its opposite edges joined. Click a cell.")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.cells: dict[int, QPolygonF] = {}  # the farthest first
        self._light = np.zeros(0)
        self._selected: int | None = None
        self._group: list[int] = []

    def show_torus(self, side: int, selected: int | None, group: list[int]) -> None:
        """Mark a feature and its group on a grid of `side` x `side`."""
        if len(self._light) != side**2 or (selected is not None and self._light[selected] < 0.7):
            outlines, nearness, self._light = wrap_grid(side, selected or 0)
            self.cells = {
                cell: QPolygonF([QPointF(x, y) for x, y in outlines[cell].tolist()])
                for cell in np.argsort(nearness).tolist()
            }
        self._selected, self._group = selected, group
        self.update()

    def to_screen(self) -> QTransform:
        """From the cells' coordinates to the widget's."""
        scale = min(self.width() / _WIDTH, self.height() / _HEIGHT)
        return QTransform(scale, 0, 0, -scale, self.width() / 2, self.height() / 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setTransform(self.to_screen())
            painter.setPen(QPen(self.palette().base(), 0))
            colours = dict.fromkeys(self._group, theme.GROUP)
            if self._selected is not None:
                colours[self._selected] = theme.SELECTION
            for cell, outline in self.cells.items():
                colour = QColor(colours.get(cell, "#c3c8d0"))
                painter.setBrush(colour.darker(round(170 - 70 * self._light[cell])))
                painter.drawPolygon(outline)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = self.to_screen().inverted()[0].map(event.position())
        for cell, outline in reversed(self.cells.items()):
            if outline.containsPoint(point, Qt.FillRule.OddEvenFill):
                self.picked.emit(cell)
                return
