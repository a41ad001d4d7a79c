"""A run's accuracy beside its rivals', against the number of labels, and along its timeline."""

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from ufldl_core.tasks.recognition.study import CONTENDERS, LEARNED, Study
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import clipped
from ufldl_gui.widgets.named_rows import Bars
from ufldl_gui.widgets.plots import Plot

_COLOURS = [theme.SERIES[place] for place in (0, 2, 3, 1, 6)]


class StudyView(QWidget):
    """The bars double as the key to the curves."""

    def __init__(self) -> None:
        super().__init__()
        self.title, self.bars = clipped(), Bars("Accuracy beside other features")
        by_labels = Plot("Accuracy by labels", "Labelled images", "% correct")
        by_labels.item.setLogMode(x=True)
        by_time = Plot("Accuracy along the run", "Iteration", "% correct", counts=True)
        self.curves = {
            name: by_labels.line(colour) for name, colour in zip(CONTENDERS, _COLOURS, strict=True)
        }
        self.curves[LEARNED].setZValue(1)
        self.timeline, self._by_time = by_time.line(_COLOURS[0]), by_time
        for curve in (*self.curves.values(), self.timeline):
            colour = curve.opts["pen"].color()
            curve.setData([], [], symbol="o", symbolSize=6, symbolPen=None, symbolBrush=colour)
        grid = QGridLayout(self)
        grid.setContentsMargins(4, 4, 4, 4)
        grid.addWidget(self.title, 0, 0, 1, 2)
        grid.addWidget(self.bars, 1, 0, 1, 2)
        grid.addWidget(by_labels, 2, 0)
        grid.addWidget(by_time, 2, 1)
        grid.setRowStretch(1, 2)
        grid.setRowStretch(2, 3)

    def show_study(self, study: Study | None) -> None:
        """Show what is known so far, which at first is nothing."""
        study = study or Study(0, [], {}, {})
        shares = {name: study.accuracies.get(name, np.nan) for name in CONTENDERS}
        self.bars.show_shares(shares, _COLOURS)
        title = "Comparing with other features…"
        if study.labels:
            title = f"Each from {study.labels[-1]:,} labels, on {study.test_images:,} test images"
            title += f": chance moves a bar by up to {98 / study.test_images**0.5:.0f} points."
        self.title.setText(title)
        for name, curve in self.curves.items():
            values = 100 * np.array(study.curves.get(name, []))
            curve.setData(study.labels[: len(values)], values)
        values = 100 * np.array(list(study.timeline.values()))
        self.timeline.setData(list(study.timeline), values)
        if len(values):  # A closer look would make chance differences seem large.
            self._by_time.item.setYRange(max(values.min() - 8, 0), min(values.max() + 4, 100))
