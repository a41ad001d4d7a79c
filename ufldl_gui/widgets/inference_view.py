"""One patch's code, as inference sharpens it."""

from collections.abc import Callable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QSpinBox, QWidget

from ufldl_core.analysis.stepping import Inference
from ufldl_core.render.grid import normalise_tiles
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import column, heading, label, named, row
from ufldl_gui.widgets.code_plot import CodePlot
from ufldl_gui.widgets.plots import Plot
from ufldl_gui.widgets.tile_view import TileView

_ACTIVE = 0.05  # of the largest code; smooth penalties give no true zeros


class InferenceView(QWidget):
    """All stages are at hand, so the slider waits for no worker."""

    patch_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.inference: Inference | None = None
        self._atoms = np.zeros(0)
        self._to_samples: Callable[[np.ndarray], np.ndarray] = np.asarray
        self.patch = named(QSpinBox(prefix="Patch ", minimum=1), "Patch of the batch")
        tip = "From the first guess to the code that the atoms learn from."
        self.stage = named(QSlider(Qt.Orientation.Horizontal), "Inference", tip)
        self.stage.setMaximum(0)
        self.stage.setPageStep(5)
        self.count = label()
        self.pictures = TileView("The patch, and its code's picture")
        self.code = CodePlot()
        self._costs = Plot("Cost of the code", "Stage", "Cost", counts=True)
        self.curves = list(map(self._costs.line, theme.SERIES[:3]))  # as in the objective
        self._cursor = pg.InfiniteLine(pen=theme.SELECTION)
        self._costs.item.addItem(self._cursor, ignoreBounds=True)
        self._costs.allow_zoom(x=False, y=False)
        views = row(self.pictures, self.code, self._costs, grow=(2, 8, 5))
        controls = row(heading("1. Infer"), self.patch, self.stage, self.count, grow=self.stage)
        self.setLayout(column(controls, views, grow=views))
        self.stage.valueChanged.connect(self._draw)
        self.patch.valueChanged.connect(self._draw)
        self.patch.valueChanged.connect(self.patch_changed)

    def show_inference(
        self,
        inference: Inference,
        atoms: np.ndarray,
        to_samples: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        """`to_samples` gives rows of whitened space their shape. A slider at its end stays so."""
        self.inference = None
        last, at_end = len(inference.codes) - 1, self.stage.value() == self.stage.maximum()
        self.patch.setMaximum(len(inference.patches))
        self.stage.setMaximum(last)
        if at_end:
            self.stage.setValue(last)
        self.inference, self._atoms, self._to_samples = inference, atoms, to_samples
        self._draw()

    def _draw(self) -> None:
        if self.inference is None:
            return
        patch, stage = self.patch.value() - 1, self.stage.value()
        codes = self.inference.codes[:, patch]
        code = codes[stage]
        # The textbook's first guess is far too large, and would leave the rest invisible.
        reach = max(np.abs(codes[-1]).max(), np.abs(code).max()) or 1
        self.code.show_codes(code, float(reach))
        residual, sparsity = self.inference.residual[:, patch], self.inference.sparsity[:, patch]
        total = residual + sparsity
        for curve, values in zip(self.curves, (total, residual, sparsity), strict=True):
            curve.setData(values)
        top = total.max() if total.max() < 10 * total[-1] else 4 * total[-1]
        self._costs.item.setYRange(0, float(top) or 1)
        self._cursor.setPos(stage)
        pair = self._to_samples(np.array([self.inference.patches[patch], code @ self._atoms]))
        self.pictures.show_tiles(normalise_tiles(pair, "shared"), 1)
        active = np.count_nonzero(np.abs(code) > _ACTIVE * np.abs(code).max())
        self.count.setText(f"Stage {stage}: {active} large codes")
        self.count.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("Stage 00: 000 large codes")
        )
