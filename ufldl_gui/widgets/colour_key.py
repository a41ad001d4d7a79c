"""A colour scale on one line."""

import numpy as np
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from ufldl_gui.widgets.builders import label, named, row, to_image


class ColourKey(QWidget):
    """What is measured, then its lowest value, the colours, and its highest."""

    def __init__(self) -> None:
        super().__init__()
        named(self, "Colour key")
        self.title, self._low, self._ramp, self._high = (label() for _ in range(4))
        self._ramp.setScaledContents(True)
        self._ramp.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(row(self.title, self._low, self._ramp, self._high, grow=self._ramp))

    def show_scale(self, title: str, low: float, high: float, colours: np.ndarray) -> None:
        """`colours` is (levels, 3) uint8, from `low` to `high`."""
        self.title.setText(f"{title}:")
        self._low.setText(f"{low:g}")
        self._high.setText(f"{high:g}")
        self._ramp.setPixmap(QPixmap.fromImage(to_image(colours[None])))
