"""A patch, put together feature by feature."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QSpinBox

from ufldl_core.analysis.encoding import Rebuild, rebuild
from ufldl_core.render.grid import normalise_tiles, to_uint8
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets.builders import column, label, named, row
from ufldl_gui.widgets.tile_view import TileView
from ufldl_gui.worker import Work


class RebuildPanel(LivePanel):
    reading = (
        "A patch is a weighted sum of tiles. In a sparse code, the first few do most of the work."
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.kernels)
        self.text = label(wrap=True)
        self._parts: tuple[Rebuild, np.ndarray] | None = None
        self.patch = named(QSpinBox(), "Patch", "Which patch of the evaluation sample to rebuild.")
        self.patch.valueChanged.connect(self.answer)
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Features used", "Strongest first.")
        self.slider.valueChanged.connect(self._draw)
        self._views = [TileView(name) for name in ("Patch", "Rebuilt", "Last added")]
        pictures = row(
            *(column(label(view.accessibleName()), view, grow=view) for view in self._views)
        )
        controls = row(label("Patch"), self.patch, label("Features"), self.slider, grow=self.slider)
        content = column(controls, pictures, self.text, grow=pictures, margin=4)
        self.set_content(content, scrolls=True)
        self.view_state.moved.connect(self.outdate)

    def request(self) -> Work | str:
        run = self.view_state.run
        if run is None or not len(run.evaluation):
            return "Train a run to see a patch being built from its features."
        self.patch.blockSignals(True)
        self.patch.setMaximum(len(run.evaluation) - 1)
        self.patch.blockSignals(False)
        index = self.patch.value()

        def work() -> tuple[Rebuild, np.ndarray]:
            built = rebuild(run, index)
            return built, np.diff(built.stages, axis=0, prepend=built.stages[:1])

        return work

    def present(self, result: tuple[Rebuild, np.ndarray]) -> None:
        all_used = self.slider.value() == self.slider.maximum() or not self._parts
        self._parts = result
        self.slider.setMaximum(len(result[0].features))
        if all_used:
            self.slider.setValue(self.slider.maximum())
        self._draw()

    def _draw(self) -> None:
        if self._parts is None:
            return
        (built, additions), used = self._parts, self.slider.value()
        tiles = (
            to_uint8(built.patch),
            to_uint8(built.stages[used], built.patch),
            normalise_tiles(additions[[used]])[0],
        )
        for view, tile in zip(self._views, tiles, strict=True):
            view.show_tiles(tile[None], 1)
        text = (
            f"With {used} of {len(built.features)} features: {built.explained[used]:.0%} explained."
        )
        if used:
            text += f" Last: {built.codes[used - 1]:+.2g} × feature {built.features[used - 1]}."
        self.text.setText(text)
