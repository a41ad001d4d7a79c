"""A patch's code, as a bar for each feature."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from ufldl_gui.widgets import theme
from ufldl_gui.widgets.plots import Plot


class CodePlot(Plot):
    """A click picks the nearest bar, and Left and Right go from bar to bar."""

    picked = Signal(int)  # a feature

    def __init__(self) -> None:
        super().__init__("Code", "Feature", "Code", counts=True)
        self.allow_zoom(x=False, y=False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.codes = np.zeros(0)
        self._selected = pg.InfiniteLine(pen=pg.mkPen(theme.SELECTION, width=1))
        self.item.addItem(self._selected, ignoreBounds=True)
        self._bars = [
            self.item.plot(pen=pg.mkPen(colour, width=2), connect="pairs")
            for colour in (theme.POSITIVE, theme.NEGATIVE)
        ]
        self.item.addLine(y=0, pen=theme.SERIES[6])
        self.scene().sigMouseClicked.connect(self._clicked)

    def show_codes(self, codes: np.ndarray, reach: float) -> None:
        """`codes` (k,), on an axis from -`reach` to `reach`."""
        self.codes = codes
        for bars, sign in zip(self._bars, (1, -1), strict=True):
            features = np.flatnonzero(sign * codes > 0)
            bars.setData(features.repeat(2), np.outer(codes[features], [0, 1]).ravel())
        self.item.setRange(xRange=(0, len(codes)), yRange=(-reach, reach))
        tick = float(f"{0.7 * reach:.1g}")
        self.axes["left"].setTicks([[(each, f"{each:g}") for each in (-tick, 0, tick)]])

    def mark(self, feature: int | None) -> None:
        """Point to the selected feature."""
        self._selected.setVisible(feature is not None)
        self._selected.setPos(feature or 0)

    def move_mark(self, down: int, across: int, shift: bool) -> bool:
        features = np.flatnonzero(self.codes)[:: across or 1]
        if across and len(features):
            beyond = across * (features - self._selected.value()) > 0
            self.picked.emit(int(features[beyond.argmax() if self._selected.isVisible() else 0]))
        return bool(across)

    def _clicked(self, click: Any) -> None:
        x = self.item.vb.mapSceneToView(click.scenePos()).x()
        if len(features := np.flatnonzero(self.codes)):
            self.picked.emit(int(features[np.abs(features - x).argmin()]))
