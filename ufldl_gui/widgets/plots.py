"""Plots with legible axes, and curves that stay quick to draw."""

from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QFont, QFontMetrics, QPalette, QResizeEvent
from PySide6.QtWidgets import QApplication

from ufldl_gui.widgets.canvas import Canvas

_SIDES = ("bottom", "left")
_LEGEND_KEY = 34  # pixels beside each name
AXES = {"iteration": "Iteration", "seconds": "Seconds"}


class _Axis(pg.AxisItem):
    """pyqtgraph labels every logarithmic tick, however they overlap, and halves iterations."""

    counts = False

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        levels = super().tickSpacing(low, high, size)
        least = QFontMetrics(QApplication.font()).height() * abs(high - low) / max(size, 1)
        least *= 1 if self.orientation == "left" else 1.5  # A number is wider than it is high.
        if levels and levels[0][0] < least:  # Labels would overlap.
            decade = 10 ** np.floor(np.log10(least))
            levels = [(next(n * decade for n in (1, 2, 5, 10) if n * decade >= least), 0)]
        whole = [level for level in levels if level[0] % 1 == 0] or [(1, 0)]
        return whole if self.counts else levels

    def logTickValues(self, low: float, high: float, size: float, usual: Any) -> list[Any]:
        line = QFontMetrics(QApplication.font()).height()
        room, decades = size / line / (1.5 if self.orientation == "left" else 4), np.arange(-40, 40)
        ladders = [range(10, 100), range(10, 100, 10), (10, 20, 50), (10, 30), (10,)]
        for steps in ladders:
            ticks = np.add.outer(decades, np.log10(steps)).ravel()
            ticks = ticks[(ticks >= low) & (ticks <= high)]
            if len(ticks) < 2 or np.diff(ticks).min() * room >= high - low:
                break
        return [(1, ticks[:: int(len(ticks) / max(room, 1)) + 1].tolist())]

    def logTickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{10**value:.4g}" for value in values]


class Plot(Canvas):
    """Axes labelled `x` and `y`, to which `line` adds curves."""

    least_lines = 5  # its least height, in lines of text

    def __init__(
        self, name: str, x: str = "", y: str = "", *, legend: int = 0, counts: bool = False
    ) -> None:
        """`legend` is the most entries in a line above the plot. With `counts`, x is whole."""
        self.axes = {side: _Axis(side) for side in _SIDES}
        self.item = item = pg.PlotItem(axisItems=self.axes, enableMenu=False)
        self._most_columns = legend
        self.legend = pg.LegendItem(offset=(-4, 1), colCount=legend) if legend else None
        super().__init__(name, item)
        self.axes["bottom"].counts = counts
        for axis, text in zip(self.axes.values(), (x, y), strict=True):
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTextLevel=1, maxTickLevel=1)
            if text:
                axis.setLabel(text)
        if self.legend is not None:
            self.legend.layout.setContentsMargins(0, 0, 0, 0)
            self.legend.setParentItem(item)

    def allow_zoom(self, x: bool, y: bool) -> None:
        super().allow_zoom(x, y)
        if x or y:
            self.item.showButtons()
        else:
            self.item.hideButtons()

    def line(self, colour: Any, name: str = "", **pen: Any) -> pg.PlotDataItem:
        """An empty curve. An antialiased pen would take many times longer to draw."""
        curve = self.item.plot(pen=pg.mkPen(colour, **{"width": 2} | pen), connect="finite")
        curve.canvas = self  # PySide6 6.8 collects a plot that only its layout holds.
        if name and self.legend is not None:
            self.legend.addItem(curve, escape(name))
            self._fit_legend()
        return curve

    def wipe(self) -> None:
        self.item.clear()
        if self.legend is not None:
            self.legend.clear()

    def restyle(self, palette: QPalette, font: QFont) -> None:
        super().restyle(palette, font)
        quiet, line = palette.placeholderText().color(), QFontMetrics(font).height()
        self.item.layout.setContentsMargins(2, 6, 10, 2)
        self.setMinimumHeight(self.least_lines * line + (0 if self.legend is None else line + 10))
        for axis in self.axes.values():
            axis.label.setFont(font)
            axis.setTickFont(font)
            axis.setTickDensity(min(1, 14 / line))
            axis.setPen(quiet)
            axis.setTextPen(quiet)
        if self.legend is not None:
            size = f"{font.pointSizeF()}pt"
            self.legend.opts |= {"labelTextColor": palette.text().color(), "labelTextSize": size}
            for _, text in self.legend.items:
                text.setText(text.text, color=palette.text().color(), size=size)
            self._fit_legend()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event:
            self._fit_legend()

    def _fit_legend(self) -> None:
        """Make room above the plot: for two lines, where one would be cut off."""
        if self.legend is None:
            return
        metrics, entries = QFontMetrics(QApplication.font()), self.legend.items
        width = sum(metrics.horizontalAdvance(text.text) + _LEGEND_KEY for _, text in entries)
        lines = 2 if width > self.width() and len(entries) > 1 else 1
        columns = -(-len(entries) // 2) if lines == 2 else self._most_columns
        if columns != self.legend.columnCount:
            self.legend.setColumnCount(columns)
        self.legend.layout.invalidate()
        self.legend.resize(0, 0)  # to its least size: pyqtgraph only ever lets it grow
        self.item.layout.setContentsMargins(2, lines * (metrics.height() + 10), 10, 2)


def set_points(curve: pg.PlotDataItem, x: np.ndarray, y: np.ndarray) -> None:
    """A curve of one point shows as a dot, unless a logarithmic axis would have no place for it."""
    colour, lone = curve.opts["pen"].color(), len(x) == 1 and y[0] > 0
    if lone != bool(curve.opts["symbol"]):
        curve.canvas.viewport().update()  # or the legend keeps the old symbol
    curve.setData(
        x, y, symbol="o" if lone else None, symbolSize=5, symbolPen=None, symbolBrush=colour
    )
