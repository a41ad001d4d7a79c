"""The same few patches as they were read, and as the model sees them."""

import numpy as np

from ufldl_core.export.mosaic import shaded, stretched
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.session import Session
from ufldl_gui.tile_view import TileView
from ufldl_gui.widgets import column, label, row
from ufldl_gui.worker import Work

_SIDE = 6


class PatchesPanel(LivePanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session, session.workers.pictures)
        self.raw, self.white = TileView("Raw patches"), TileView("Whitened patches")
        sides = [
            column(label(title), view, grow=view)
            for title, view in (("As read", self.raw), ("Whitened", self.white))
        ]
        self.set_content(row(*sides, margin=4))
        session.supply.delivered.connect(self.answer)

    def request(self) -> Work | str:
        data = self.session.supply.prepared
        if data is None:
            return "Patches appear here once data is loaded. File > Open loads your own."

        def work() -> tuple[np.ndarray, np.ndarray]:
            white = data.whitening.tiles(data.whitening.apply(data.evaluation[: _SIDE**2]))
            return stretched(data.evaluation_raw[: _SIDE**2]), shaded(white)

        return work

    def present(self, result: tuple[np.ndarray, np.ndarray]) -> None:
        self.raw.show_tiles(result[0], _SIDE)
        self.white.show_tiles(result[1], _SIDE)
