"""The basis grid: the picture that the whole program is about."""

import numpy as np

from ufldl_core.render.grid import CONTRASTS, normalise_tiles, tinted
from ufldl_core.runs.run import Run
from ufldl_core.whitening import VIEWS
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.timeline import Timeline
from ufldl_gui.state.session import Session
from ufldl_gui.state.view_state import ViewState
from ufldl_gui.widgets.builders import STRETCH, button, column, combo, label, row
from ufldl_gui.widgets.tile_view import TileView
from ufldl_gui.worker import Work


class BasisPanel(LivePanel):
    least_rest, share = 0.0, 0.5

    def __init__(self, session: Session, view_state: ViewState) -> None:
        super().__init__(session, session.workers.pictures)
        self._view_state = view_state
        self.shown: Run | None = None
        self._features = np.zeros(0, int)  # the feature in each cell
        self.grid = TileView("Basis", pickable=True, zoomable=True)
        self.timeline = Timeline(session, view_state)
        views = {name: name.capitalize() for name in VIEWS}
        self.view = combo("View", views, view_state.set_view, " ".join(VIEWS.values()))
        contrast = combo(
            "Contrast",
            {"tile": "Per tile", "shared": "Shared"},
            lambda value: view_state.restyle(contrast=value),
            ", or: ".join(CONTRASTS.values()),
        )
        fit = button("Fit", self.grid.fit, "Undo zooming. The wheel zooms, and dragging pans.")
        controls = row(label("View"), self.view, label("Contrast"), contrast, STRETCH, fit)
        self.set_content(column(controls, self.grid, self.timeline, grow=self.grid, margin=4))

        view_state.moved.connect(self.outdate)
        view_state.restyled.connect(self.answer)
        view_state.marked.connect(self._mark)
        self.grid.picked.connect(lambda cell: view_state.select(int(self._features[cell])))

    def request(self) -> Work | str:
        at = self._view_state
        run, view, contrast, order, tints = at.run, at.view, at.contrast, at.order, at.tints
        if run is None:
            self.shown = None
            return "Press Train to watch features form.\nFile > Open loads your own pictures."

        def work() -> tuple[Run, np.ndarray, np.ndarray]:
            tiles = normalise_tiles(run.tiles(view, run.state["weights"]), contrast)
            tiles = tiles if tints is None else tinted(tiles, tints)
            if order is None:
                return run, tiles, np.arange(len(tiles))
            return run, tiles[order], order

        return work

    def present(self, result: tuple[Run, np.ndarray, np.ndarray]) -> None:
        self.shown, tiles, features = result
        self.grid.show_tiles(tiles, self.shown.groups.columns)
        if not np.array_equal(features, self._features):
            self._features = features
            self._mark()

    def _mark(self) -> None:
        feature, run = self._view_state.feature, self._view_state.run
        if feature is None or run is None or len(self._features) != run.settings.features:
            self.grid.mark(None)
            return
        cells = np.argsort(self._features)
        self.grid.mark(int(cells[feature]), cells[run.groups.members(feature)].tolist())
