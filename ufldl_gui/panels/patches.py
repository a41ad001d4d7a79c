"""The same few patches as they were read, and as the model sees them."""

import numpy as np

from ufldl_core.render.grid import normalise_tiles, to_uint8
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets.builders import clipped, column, label, row
from ufldl_gui.widgets.tile_view import TileView
from ufldl_gui.worker import Work

_SIDE = 6


class PatchesPanel(LivePanel):
    """Raw and whitened patches, side by side."""

    reading = "The model sees only patches like those on the right."

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.pictures)
        self.owner, self._white_title = clipped(), label()
        self.raw, self.white = TileView("Raw patches"), TileView("Whitened patches")
        sides = row(
            column(label("As read"), self.raw, grow=self.raw),
            column(self._white_title, self.white, grow=self.white),
            grow=(1, 1),
        )
        self.set_content(column(self.owner, sides, grow=sides, margin=4))
        self.view_state.data_changed.connect(self.answer)

    def request(self) -> Work | str:
        data, owner = self.view_state.data, self.view_state.data_title
        if data is None:
            return "Patches appear here once data is loaded. File > Open loads your own."

        def work() -> tuple[str, np.ndarray, np.ndarray | None]:
            raw, whitening = to_uint8(data.unfiltered[: _SIDE**2]), data.whitening
            if whitening.method == "none":
                return owner, raw, None
            white = whitening.to_pixels(whitening.apply(data.evaluation[: _SIDE**2]))
            return owner, raw, normalise_tiles(white.reshape(-1, *data.shape), play=True)

        return work

    def present(self, result: tuple[str, np.ndarray, np.ndarray | None]) -> None:
        owner, raw, white = result
        self.owner.setText(owner)
        self._white_title.setText("Not whitened" if white is None else "Whitened")
        self.raw.show_tiles(raw, _SIDE)
        self.white.show_tiles(raw if white is None else white, _SIDE)
