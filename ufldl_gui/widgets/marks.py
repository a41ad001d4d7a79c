"""Upright lines on the curves, where the solver or the user began something new."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication

from ufldl_core.analysis.schedule import Mark, choose_labelled
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.plots import Plot

_UPRIGHT = {"position": 1, "angle": 90, "anchors": [(0.95, 0.15)] * 2}  # at the top, on the right


class Marks:
    """Every plot gets the lines, and the first as many labels as fit. Zooming in shows more."""

    def __init__(self, *plots: Plot) -> None:
        self._plots = plots
        self._lines: list[list[pg.InfiniteLine]] = [[] for _ in plots]
        self._placed: list[tuple[Mark, float]] = []
        self.labels: dict[Mark, pg.InfLineLabel] = {}
        plots[0].item.vb.sigXRangeChanged.connect(self.restyle)
        plots[0].item.vb.sigResized.connect(self.restyle)

    def show(self, placed: Sequence[tuple[Mark, float]]) -> None:
        """Each mark, with its place on the horizontal axis."""
        if list(placed) == self._placed:
            return
        self.clear()
        self._placed = list(placed)
        for mark, place in placed:
            style = Qt.PenStyle.DashLine if mark.by_user else Qt.PenStyle.DotLine
            pen = pg.mkPen(theme.SERIES[6], style=style)
            for plot, lines in zip(self._plots, self._lines, strict=True):
                text = mark.label if plot is self._plots[0] else None
                lines.append(pg.InfiniteLine(place, pen=pen, label=text, labelOpts=_UPRIGHT))
                lines[-1].setToolTip(f"After iteration {mark.iteration:,}: {mark.label}")
                lines[-1].setZValue(-1)
                plot.item.addItem(lines[-1], ignoreBounds=True)
            self.labels[mark] = self._lines[0][-1].label
        self.restyle()

    def clear(self) -> None:
        """Take them all away."""
        for plot, lines in zip(self._plots, self._lines, strict=True):
            while lines:
                plot.item.removeItem(lines.pop())
        self._placed, self.labels = [], {}

    def restyle(self, *_: object) -> None:
        """Follow the theme and the size of text, and choose the labels that have room."""
        if not self._placed:
            return
        font, palette, box = QApplication.font(), QApplication.palette(), self._plots[0].item.vb
        font.setPointSizeF(0.9 * font.pointSizeF())
        ink = palette.placeholderText().color()
        metrics = QFontMetrics(font)
        gap = metrics.height() * box.viewRect().width() / max(box.width(), 1)
        marks, places = zip(*self._placed, strict=True)
        labelled = choose_labelled(marks, places, gap)
        for mark, label in self.labels.items():
            if label.textItem.font() != font or label.color != ink:
                label.setFont(font)
                label.setColor(ink)
            fits = metrics.horizontalAdvance(mark.label) < box.height()
            label.format = mark.label if fits else mark.label.partition(",")[0]
            label.setVisible(mark in labelled)  # which also sets the text
