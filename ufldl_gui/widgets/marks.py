"""Upright lines on the curves, where the solver or the user began something new."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication

from ufldl_core.analysis.schedule import Mark, choose_labelled
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.plots import Plot


class Marks:
    """Every plot gets the lines. As many labels as fit stand above the first, clear of its curves.

    Zooming in shows more.
    """

    def __init__(self, *plots: Plot) -> None:
        self._plots = plots
        self._lines: list[list[pg.InfiniteLine]] = [[] for _ in plots]
        self.placed: list[tuple[Mark, float]] = []
        self.labels: list[tuple[float, str]] = []  # those in sight, with their places
        self._strip = plots[0].item.getAxis("top")
        self._strip.setPen(pg.mkPen(None))
        self._strip.setStyle(tickLength=0, tickTextOffset=0, hideOverlappingLabels=False)
        self._strip.show()
        plots[0].item.vb.sigXRangeChanged.connect(self.restyle)
        plots[0].item.vb.sigResized.connect(self.restyle)
        self.restyle()

    def show(self, placed: Sequence[tuple[Mark, float]]) -> None:
        """Each mark, with its place on the horizontal axis."""
        if list(placed) == self.placed:
            return
        self.clear()
        self.placed = list(placed)
        for mark, place in placed:
            style = Qt.PenStyle.DashLine if mark.by_user else Qt.PenStyle.DotLine
            pen = pg.mkPen(theme.SERIES[6], style=style)
            for plot, lines in zip(self._plots, self._lines, strict=True):
                lines.append(pg.InfiniteLine(place, pen=pen))
                lines[-1].setToolTip(f"After iteration {mark.iteration:,}: {mark.label}")
                lines[-1].setZValue(-1)
                plot.item.addItem(lines[-1], ignoreBounds=True)
        self.restyle()

    def clear(self) -> None:
        """Take them all away."""
        for plot, lines in zip(self._plots, self._lines, strict=True):
            while lines:
                plot.item.removeItem(lines.pop())
        self.placed = []
        self.restyle()

    def restyle(self, *_: object) -> None:
        """Follow the theme and the size of text, and choose the labels that have room."""
        font, box = QApplication.font(), self._plots[0].item.vb
        font.setPointSizeF(0.9 * font.pointSizeF())
        metrics, (left, right) = QFontMetrics(font), box.viewRange()[0]
        places = {mark: place for mark, place in self.placed if left <= place <= right}
        texts = {mark: mark.label.partition(",")[0] for mark in places}  # The tooltip has the rest.
        widest = max((metrics.horizontalAdvance(f"{text} ") for text in texts.values()), default=0)
        gap = widest * (right - left) / max(box.width(), 1)
        labelled = choose_labelled(list(places), list(places.values()), gap)
        self.labels = sorted((places[mark], texts[mark]) for mark in labelled)
        self._strip.setTicks([self.labels])
        self._strip.setTickFont(font)
        self._strip.setTextPen(QApplication.palette().placeholderText().color())
        self._strip.setHeight(metrics.height())
