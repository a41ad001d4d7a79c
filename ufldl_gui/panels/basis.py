"""The basis grid: the picture that the whole program is about."""

import numpy as np

from ufldl_core.analysis.arrangement import QUANTITIES
from ufldl_core.render.grid import CONTRASTS, MOVIES, normalise_tiles
from ufldl_core.runs.run import Run
from ufldl_core.whitening import VIEWS
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets.builders import STRETCH, column, combo, row, shrinkable
from ufldl_gui.widgets.colour_key import ColourKey
from ufldl_gui.widgets.tile_view import TileView
from ufldl_gui.worker import Work

_OF_VECTORS = "Each curve is a feature, and samples are weighted sums of them."


class BasisPanel(LivePanel):
    """The features as a grid, in which one can be picked."""

    reading = "Each tile is a feature, and patches are weighted sums of them. Grey is zero."
    least_rest, share = 0.0, 0.5

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.pictures)
        self.shown: Run | None = None
        self._features = np.zeros(0, int)  # the feature in each cell
        self.grid = TileView("Basis", pickable=True, zoomable=True)
        self.home = self.grid
        views = {name: name.capitalize() for name in VIEWS}
        self.view = combo("View", views, self.view_state.set_view, " ".join(VIEWS.values()))
        self.contrast = combo(
            "Contrast",
            {
                "tile": "Own contrast",
                "shared": "Shared contrast",
                "channel": "Per-channel contrast",
            },
            lambda value: self.view_state.restyle(contrast=value),
            ", or: ".join(CONTRASTS.values()),
        )
        tip = "A strip shows a tile's frames from left to right."
        self.movies = combo("Movies", MOVIES, lambda value: self.grid.play(value == "loops"), tip)
        controls = row(
            self.view, shrinkable(self.contrast), self.movies, STRETCH, grow=(0, 3, 0, 1)
        )
        self.contrast.setMaximumWidth(self.fontMetrics().horizontalAdvance("x" * 24) + 70)
        self.key = ColourKey()
        self.key.hide()
        self.set_content(column(controls, self.grid, self.key, grow=self.grid, margin=4))

        self.view_state.moved.connect(self.outdate)
        self.view_state.restyled.connect(self.answer)
        self.view_state.marked.connect(self._mark)
        self.view_state.relit.connect(self._light)
        self.grid.picked.connect(lambda cell: self.view_state.select(int(self._features[cell])))

    def request(self) -> Work | str:
        at = self.view_state
        run, view, contrast, arrangement = at.run, at.view, at.contrast, at.arrangement
        if run is None:
            self.shown = None
            return "Press Train to watch features form.\nFile > Open loads your own pictures."

        def work() -> tuple[Run, np.ndarray, np.ndarray]:
            tiles = normalise_tiles(run.tiles(view, run.state["weights"]), contrast, play=True)
            order = np.arange(len(tiles)) if arrangement.order is None else arrangement.order
            return run, arrangement.apply(tiles), order

        return work

    def present(self, result: tuple[Run, np.ndarray, np.ndarray]) -> None:
        self.shown, tiles, features = result
        self.movies.setVisible(self.shown.shape.frames > 1)
        flaw = self.shown.model.standards(self.shown.settings).flaw
        reading = _OF_VECTORS if self.shown.shape.is_vector else self.reading
        self.explain(flaw.advice if flaw else reading)
        quantity = QUANTITIES.get(self.view_state.colour_by)
        self.key.setVisible(bool(quantity))
        if quantity:
            self.key.show_scale(quantity.title, 0, quantity.top, quantity.colours)
        self.grid.show_tiles(tiles, self.shown.groups.columns)
        if not np.array_equal(features, self._features):
            self._features = features
            self._mark()
            self._light()

    def _light(self) -> None:
        lit = self.view_state.lit
        fits = lit is not None and len(lit) == len(self._features)
        self.grid.light(lit[self._features] if lit is not None and fits else None)

    def _mark(self) -> None:
        feature, run = self.view_state.feature, self.view_state.run
        if feature is None or run is None or len(self._features) != run.settings.features:
            self.grid.mark(None)
            return
        cells = np.argsort(self._features)
        self.grid.mark(int(cells[feature]), cells[run.groups.members(feature)].tolist())
