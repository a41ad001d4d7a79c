"""Which whitening was chosen and why, and what it does to the covariance."""

import numpy as np

from ufldl_core.export.mosaic import shaded
from ufldl_core.whitening import Whitening
from ufldl_gui import theme
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.plots import Plot
from ufldl_gui.session import Session
from ufldl_gui.tile_view import TileView
from ufldl_gui.widgets import column, label, row
from ufldl_gui.worker import Work

_METHODS = {"zca": "ZCA", "pca": "PCA", "frequency": "Frequency filter", "none": "No whitening"}
_MOST_SHOWN = 256  # rows of a covariance matrix


class WhiteningPanel(LivePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session, session.workers.pictures)
        self.text = label(wrap=True)
        self._spectrum = Plot("Eigenvalues", "Component", "Eigenvalue")
        self._spectrum.item.setLogMode(y=True)
        self._dropped = self._spectrum.line(theme.SERIES[6])
        self._kept = self._spectrum.line(theme.SERIES[0])
        self._before, self._after = TileView("Covariance before"), TileView("Covariance after")
        pictures = row(
            self._spectrum,
            column(label("Covariance"), self._before, grow=self._before),
            column(label("Whitened"), self._after, grow=self._after),
        )
        for place, stretch in enumerate((5, 3, 3)):
            pictures.setStretch(place, stretch)
        self.set_content(column(self.text, pictures, grow=pictures, margin=4))
        session.supply.delivered.connect(self.answer)

    def request(self) -> Work | str:
        data = self.session.supply.prepared
        if data is None:
            return "The whitening appears here once data is loaded. File > Open loads your own."

        def work() -> tuple[Whitening, list[np.ndarray]]:
            corners = (each[None, :_MOST_SHOWN, :_MOST_SHOWN, None] for each in data.covariances())
            return data.whitening, [shaded(corner) for corner in corners]

        return work

    def present(self, result: tuple[Whitening, list[np.ndarray]]) -> None:
        whitening, (before, after) = result
        self.text.setText(
            f"{_METHODS[whitening.method]}. {whitening.reason} Rank {whitening.rank} of "
            f"{len(whitening.mean)}; {whitening.size} kept, with {whitening.variance_kept:.1%} "
            "of the variance."
        )
        values = whitening.eigenvalues[: whitening.rank]
        self._dropped.setData(np.arange(len(values)) + 1, values)
        self._kept.setData(np.arange(whitening.size) + 1, values[: whitening.size])
        self._before.show_tiles(before, 1)
        self._after.show_tiles(after, 1)
