"""Which whitening was chosen and why, and what it does to the covariance."""

import numpy as np

from ufldl_core.analysis.whiteness import Correlations, before_and_after
from ufldl_core.render.grid import to_uint8
from ufldl_core.whitening import Whitening
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import clipped, column, label, row
from ufldl_gui.widgets.plots import Plot
from ufldl_gui.widgets.tile_view import TileView
from ufldl_gui.worker import Work

_METHODS = {"zca": "ZCA", "pca": "PCA", "frequency": "Frequency filter", "none": "No whitening"}


class WhiteningPanel(LivePanel):
    """The spectrum and the covariance, before and after."""

    reading = (
        "Before whitening a few smooth directions hold nearly all the variance. After it the "
        "spectrum is flatter, and pixels say less about their neighbours."
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.pictures)
        self.owner, self.text = clipped(), label(wrap=True)
        spectrum = Plot("Eigenvalues", "Principal component", "Eigenvalue", legend=2, counts=True)
        spectrum.item.setLogMode(y=True)
        self.curves = [
            spectrum.line(theme.SERIES[1], "before"),
            spectrum.line(theme.SERIES[0], "after"),
        ]
        self._covariances = [TileView("Covariance before"), TileView("Covariance after")]
        titled = (
            column(label(view.accessibleName()), view, grow=view) for view in self._covariances
        )
        parts = (self.owner, self.text, spectrum, row(*titled, grow=(1, 1)))
        self.set_content(column(*parts, grow=(0, 0, 1, 1), margin=4), scrolls=True)
        self.view_state.data_changed.connect(self.answer)

    def request(self) -> Work | str:
        data, owner = self.view_state.data, self.view_state.data_title
        if data is None:
            return "The whitening appears here once data is loaded. File > Open loads your own."
        return lambda: (owner, data.whitening, before_and_after(data))

    def present(self, result: tuple[str, Whitening, tuple[Correlations, Correlations]]) -> None:
        owner, whitening, stages = result
        self.owner.setText(owner)
        self.text.setText(
            f"{_METHODS[whitening.method]}. {whitening.reason} Rank {whitening.rank} of "
            f"{len(whitening.mean)}; {whitening.size} kept, with {whitening.variance_kept:.1%} "
            "of the variance."
        )
        for stage, curve, view in zip(stages, self.curves, self._covariances, strict=True):
            curve.setData(np.arange(len(stage.spectrum)) + 1, stage.spectrum)
            view.show_tiles(to_uint8(stage.covariance[None, ..., None]), 1)
