"""A colour scale on one line."""

import numpy as np
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ufldl_gui.widgets.builders import label, named, row, to_image


class _Ramp(QWidget):
    colours = np.zeros((1, 3), np.uint8)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(self.rect().adjusted(0, 2, 0, -2), to_image(self.colours[None]))


class ColourKey(QWidget):
    """What is measured, then its lowest value, the colours, and its highest."""

    def __init__(self) -> None:
        super().__init__()
        named(self, "Colour key")
        self.title, self._low, self._high, self._ramp = label(), label(), label(), _Ramp()
        self.setLayout(row(self.title, self._low, self._ramp, self._high, grow=self._ramp))

    def show_scale(self, title: str, low: float, high: float, colours: np.ndarray) -> None:
        """`colours` is (levels, 3) uint8, from `low` to `high`."""
        self.title.setText(f"{title}:")
        self._low.setText(f"{low:g}")
        self._high.setText(f"{high:g}")
        self._ramp.colours = colours
        self._ramp.update()
