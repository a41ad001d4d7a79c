"""The selected feature from every side."""

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from ufldl_core.analysis.inspection import Inspection, inspect_feature
from ufldl_core.data import SampleShape
from ufldl_core.render.grid import normalise_tiles, to_uint8
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import column, holding, label, named, row
from ufldl_gui.widgets.plots import Plot
from ufldl_gui.widgets.tile_view import TileView
from ufldl_gui.worker import Work


class InspectorPanel(LivePanel):
    """One feature's spectrum, Gabor fit, responses and strongest patches."""

    reading = (
        "A sparse feature is nearly silent on most patches and loud on a few, so its responses "
        "peak above the dashed Gaussian and have longer tails."
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.kernels)
        self.text = label(wrap=True)
        self.number = named(QSpinBox(), "Feature number", "Counted from 0.")
        self.home = self.number
        self.number.valueChanged.connect(self.view_state.select)
        self.pictures = [TileView(name) for name in ("Feature", "Spectrum", "Gabor fit")]
        self._patches = TileView("Strongest patches")
        self._histogram = Plot("Responses", "Code", "Density")
        self._histogram.least_lines = 7  # The panel scrolls, rather than cut its axis off.
        self._histogram.item.setLogMode(y=True)
        self._histogram.allow_zoom(x=False, y=False)
        self._density = self._histogram.line(theme.SERIES[0])
        self._gaussian = self._histogram.line(theme.SERIES[6], dash=[4, 3])
        self._best = label()
        self._titled = [
            holding(column(label(view.accessibleName()), view, grow=view)) for view in self.pictures
        ]
        responses = column(
            label("Responses, and a Gaussian"), self._histogram, grow=self._histogram
        )
        best = column(self._best, self._patches, grow=self._patches)
        content = column(
            row(self.number, self.text, grow=self.text),
            row(*self._titled, grow=(1, 1, 1)),
            row(responses, best, grow=(2, 1)),
            grow=(0, 3, 5),
            margin=4,
        )
        self.set_content(content, scrolls=True)
        self.view_state.moved.connect(self.follow_run)
        self.view_state.marked.connect(self.answer)

    def request(self) -> Work | str:
        run, feature, view = self.view_state.run, self.view_state.feature, self.view_state.view
        if run is None or feature is None:
            first = "Click" if run else "Train or open a run, then click"
            return f"{first} a tile of the basis, or move over it with the arrow keys."
        with QSignalBlocker(self.number):
            self.number.setMaximum(run.settings.features - 1)
            self.number.setValue(feature)
        return lambda: (feature, inspect_feature(run, feature, view))

    def present(self, result: tuple[int, Inspection]) -> None:
        feature, seen = result
        self.text.setText(_description(feature, seen))
        tiles = (
            normalise_tiles(seen.tile[None], play=True),
            to_uint8(seen.spectrum[None, ..., None] if seen.gabor else seen.spectrum[None]),
            normalise_tiles(seen.gabor.tiles()) if seen.gabor else None,
        )
        for view, titled, tile in zip(self.pictures, self._titled, tiles, strict=True):
            view.show_tiles(tile, 1)
            titled.setVisible(tile is not None)
        self._best.setText(f"Best {SampleShape(seen.tile.shape).noun}")
        self._patches.show_tiles(to_uint8(seen.top_patches))
        dots = {"symbol": "o", "symbolSize": 3, "symbolPen": None, "symbolBrush": theme.SERIES[0]}
        self._density.setData(seen.bin_centres, seen.density, **dots)
        self._gaussian.setData(seen.bin_centres, seen.gaussian)
        if len(seen.density):  # The Gaussian's tails fall far below anything measured.
            levels = np.log10(seen.density[seen.density > 0])
            self._histogram.item.vb.setYRange(levels.min() - 0.3, levels.max())


def _description(feature: int, seen: Inspection) -> str:
    fit, parts = seen.gabor, [f"Feature {feature}."]
    if fit and np.isnan(fit.r_squared[0]):
        parts.append("It is dead.")
    elif fit:
        parts.append(
            f"Orientation {fit.orientation[0]:.0f}°, {fit.frequency[0]:.2f} cycles per pixel, "
            f"phase {fit.phase[0]:.0f}°; the fit explains {fit.r_squared[0]:.0%}"
            + (", but leans on a limit." if fit.at_limit[0] else ".")
        )
    if (motion := seen.motion) and np.isfinite(motion.speed[0]):
        parts.append(
            f"It moves {motion.speed[0]:.2f} pixels per frame, towards {motion.direction[0]:.0f}°."
        )
    if np.isfinite(seen.kurtosis):
        parts.append(f"Excess kurtosis {seen.kurtosis:.1f}.")
    if len(seen.group) > 1:
        parts.append(f"The {len(seen.group)} outlined features share one term of the penalty.")
    return " ".join(parts)
