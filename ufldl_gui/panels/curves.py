"""The cost with its terms, and the step size with the change that it brings."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent

from ufldl_core.analysis.schedule import find_marks, step_sizes
from ufldl_core.runs.history import thinned
from ufldl_core.runs.run import Run
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import STRETCH, checkbox, column, combo, label, row
from ufldl_gui.widgets.marks import Marks
from ufldl_gui.widgets.plots import AXES, Plot, set_points
from ufldl_gui.worker import Work


class CurvesPanel(LivePanel):
    """The run's history. A click on a curve seeks to that moment."""

    reading = (
        "Learning lowers the cost, and ends when the basis stops changing. Dotted lines mark the "
        "solver's turns. Click a curve to rewind."
    )
    least_rest = 0.25

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.pictures)
        self.cost = Plot("Cost", AXES["iteration"], "Cost", legend=4, counts=True)
        self.steps = Plot("Step size", AXES["iteration"], "Step size", legend=2, counts=True)
        self.steps.item.setLogMode(y=True)
        self.steps.item.setXLink(self.cost.item)
        self.axis = combo(
            "Horizontal axis", AXES, self._set_axis, "Training time leaves out pauses."
        )
        logarithmic = checkbox("Log cost", lambda on: self.cost.item.setLogMode(y=on))
        self.curves: dict[str, pg.PlotDataItem] = {}
        self.marks = Marks(self.cost, self.steps)
        self._cursors: list[pg.InfiniteLine] = []
        self._shape: tuple[Any, ...] = ()
        for plot in (self.cost, self.steps):
            plot.least_lines = 4  # which leaves a projector room for a banner
            plot.allow_zoom(x=True, y=False)
            plot.item.vb.setAutoVisible(y=True)
            plot.scene().sigMouseClicked.connect(lambda click, plot=plot: self._seek(plot, click))
        controls = row(label("Against"), self.axis, STRETCH, logarithmic)
        self.set_content(column(controls, self.cost, self.steps, grow=(0, 1, 1), margin=4))
        self.session.run_changed.connect(self.outdate)
        self.view_state.moved.connect(self._place_cursor)

    def request(self) -> Work | str:
        run, axis = self.session.run, self.axis.currentData()
        if run is None:
            return "The cost and the step size appear here once you press Train or Step."
        if run.imported:
            return "An imported basis has no history. Measuring and Comparing can show it."
        if run.iteration == 0:
            return "This is the random start. Step takes one iteration, and Resume goes on."
        if run.is_baseline:
            cost = run.history["cost"][-1]
            return (
                f"A baseline takes no steps. Train ICA, and see how far it gets below {cost:.5g}."
            )
        columns = ["cost", "change", *(run.terms if len(run.terms) > 1 else ())]

        def work() -> tuple[Run, dict[str, tuple[np.ndarray, np.ndarray]]]:
            points = {name: run.curve(name, axis) for name in columns}
            sizes = step_sizes(run, thinned(run.iteration))
            return run, points | {"step_size": (points["cost"][0], sizes)}

        return work

    def present(self, result: tuple[Run, dict[str, tuple[np.ndarray, np.ndarray]]]) -> None:
        run, points = result
        shape = (self.session.entry, self.axis.currentData())
        if shape != self._shape:
            self._shape = shape
            self._lay_out(run, list(points))
        for name, (x, y) in points.items():
            set_points(self.curves[name], x, y)
        self.marks.show([(mark, self._x(run, mark.iteration)) for mark in find_marks(run)])
        self._place_cursor()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.Polish):
            metrics = self.fontMetrics()
            for plot in (self.cost, self.steps):  # so that they line up
                plot.axes["left"].setWidth(
                    metrics.horizontalAdvance("0.00001") + metrics.height() + 8
                )
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.PaletteChange):
            self.marks.restyle()
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.Resize):
            self._save_room()
        return super().event(event)

    def _lay_out(self, run: Run, columns: list[str]) -> None:
        self.marks.clear()
        self.cost.wipe()
        self.steps.wipe()
        self.curves = {
            "step_size": self.steps.line(theme.SERIES[0], run.model.step_label),
            "change": self.steps.line(theme.SERIES[3], "basis change"),
        }
        costs = [name for name in columns if name not in self.curves]
        for name, colour in zip(costs, theme.SERIES, strict=False):
            title = name if name != "cost" else "total" if costs[1:] else "total per patch"
            self.curves[name] = self.cost.line(colour, run.shape.reword(title))
        self._cursors = []
        for plot in (self.cost, self.steps):
            self._cursors.append(pg.InfiniteLine(pen=theme.SELECTION))
            plot.item.addItem(self._cursors[-1], ignoreBounds=True)
            plot.item.enableAutoRange()

    def _x(self, run: Run, iteration: int) -> float:
        if self.axis.currentData() == "iteration" or iteration == 0:
            return iteration
        return float(run.history["seconds"][iteration - 1])

    def _set_axis(self, axis: str) -> None:
        for plot in (self.cost, self.steps):
            plot.item.setLabel("bottom", AXES[axis])
            plot.axes["bottom"].counts = axis == "iteration"
        self._save_room()
        self.answer()

    def _save_room(self) -> None:
        """In a low panel, the axis that both plots share is named, and then numbered, only once."""
        axis, lines = self.cost.axes["bottom"], self.height() / self.fontMetrics().height()
        axis.showLabel(lines > 22)
        axis.setStyle(showValues=lines > 18)

    def _place_cursor(self) -> None:
        run, cursor = self.view_state.run, self.view_state.cursor
        for line in self._cursors:
            line.setVisible(cursor is not None)
            if run and cursor is not None:
                line.setPos(self._x(run, cursor))

    def _seek(self, plot: Plot, click: Any) -> None:
        if run := self.session.run:
            x = plot.item.vb.mapSceneToView(click.scenePos()).x()
            by_iteration = self.axis.currentData() == "iteration"
            place = round(x) if by_iteration else int(np.searchsorted(run.history["seconds"], x))
            self.view_state.seek(max(0, place))
