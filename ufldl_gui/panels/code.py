"""The code of the patch under the pointer: a bar for each feature, and its tiles lit."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QHideEvent

from ufldl_core.features import norms
from ufldl_core.runs.run import Run
from ufldl_core.scenes.codes import encode_under
from ufldl_core.scenes.scene import Scene
from ufldl_gui.panels.exploring import ScenePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import column
from ufldl_gui.widgets.plots import Plot
from ufldl_gui.worker import Work

_LEAST_REACH = 4  # standard deviations of the whitened data, so that a faint code looks faint


class CodePanel(ScenePanel):
    """The basis is lit for as long as this is in sight."""

    reading = "A sparse code has few bars. Their tiles are lit above."
    without_run = "Train a run to see a patch's code."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.plot = Plot("Code", "Feature", "Code", counts=True)
        self.plot.item.setMouseEnabled(x=False, y=False)
        self.plot.item.hideButtons()
        self.codes = np.zeros(0)
        self._selected = pg.InfiniteLine(pen=pg.mkPen(theme.SELECTION, width=1))
        self.plot.item.addItem(self._selected, ignoreBounds=True)
        self._bars = [
            self.plot.item.plot(pen=pg.mkPen(colour, width=2), connect="pairs")
            for colour in (theme.POSITIVE, theme.NEGATIVE)
        ]
        self.plot.item.addLine(y=0, pen=theme.SERIES[6])
        self.set_content(column(self.plot, margin=4))
        self.plot.scene().sigMouseClicked.connect(self._clicked)
        self.exploration.pointed.connect(self.answer)
        self.view_state.marked.connect(self._mark)
        self._mark()

    def work_for(self, run: Run, scene: Scene) -> Work:
        sample = scene.sample_at(scene.filtered, self.exploration.place)
        sparsity = self.exploration.sparsity

        def work() -> tuple[np.ndarray, np.ndarray, float]:
            codes = encode_under(run, sample[None], sparsity)[0]
            usual = _LEAST_REACH * np.sqrt(run.whitening.variances.mean())
            return codes, np.abs(codes) * norms(run.weights), float(max(usual, np.abs(codes).max()))

        return work

    def present(self, result: tuple[np.ndarray, np.ndarray, float]) -> None:
        self.codes, sizes, reach = result
        for bars, sign in zip(self._bars, (1, -1), strict=True):
            features = np.flatnonzero(sign * self.codes > 0)
            bars.setData(features.repeat(2), np.outer(self.codes[features], [0, 1]).ravel())
        self.plot.item.setRange(xRange=(0, len(sizes)), yRange=(-reach, reach))
        tick = float(f"{0.7 * reach:.1g}")
        self.plot.axes["left"].setTicks([[(each, f"{each:g}") for each in (-tick, 0, tick)]])
        if self.isVisible():
            self.view_state.light(sizes / (sizes.max() or 1))

    def hideEvent(self, event: QHideEvent) -> None:
        self.view_state.light(None)
        self._outdated = True

    def _mark(self) -> None:
        self._selected.setVisible(self.view_state.feature is not None)
        self._selected.setPos(self.view_state.feature or 0)

    def _clicked(self, click: Any) -> None:
        """Select the nearest bar."""
        x = self.plot.item.vb.mapSceneToView(click.scenePos()).x()
        if len(features := np.flatnonzero(self.codes)):
            self.view_state.select(int(features[np.abs(features - x).argmin()]))
