"""The code of the patch under the pointer: a bar for each feature, and its tiles lit."""

import numpy as np
from PySide6.QtGui import QHideEvent

from ufldl_core.features import norms
from ufldl_core.runs.run import Run
from ufldl_core.scenes.codes import decompose_at
from ufldl_core.scenes.scene import Scene
from ufldl_gui.panels.exploring import ScenePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets.builders import column
from ufldl_gui.widgets.code_plot import CodePlot
from ufldl_gui.worker import Work

_LEAST_REACH = 4  # standard deviations of the whitened data, so that a faint code looks faint


class CodePanel(ScenePanel):
    """The basis is lit for as long as this is in sight."""

    reading = "A sparse code has few bars. Their tiles are lit above."
    without_run = "Train a run to see a patch's code."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.plot = CodePlot()
        self.codes = np.zeros(0)
        self.set_content(column(self.plot, margin=4))
        self.plot.picked.connect(self.view_state.select)
        self.exploration.pointed.connect(self.answer)
        self.view_state.marked.connect(self._mark)
        self._mark()

    def work_for(self, run: Run, scene: Scene) -> Work:
        place, sparsity = self.exploration.place, self.exploration.sparsity

        def work() -> tuple[np.ndarray, np.ndarray, float]:
            codes = decompose_at(run, scene, place, sparsity).codes
            usual = _LEAST_REACH * np.sqrt(run.whitening.variances.mean())
            return codes, np.abs(codes) * norms(run.weights), float(max(usual, np.abs(codes).max()))

        return work

    def present(self, result: tuple[np.ndarray, np.ndarray, float]) -> None:
        self.codes, sizes, reach = result
        self.plot.show_codes(self.codes, reach)
        if self.isVisible():
            self.view_state.light(sizes / (sizes.max() or 1))

    def hideEvent(self, event: QHideEvent) -> None:
        self.view_state.light(None)
        self._outdated = True

    def _mark(self) -> None:
        self.plot.mark(self.view_state.feature)
