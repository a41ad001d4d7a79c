"""Why sparse: the shown basis against PCA, the DCT and a random one, and the control."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from ufldl_core.analysis.why_sparse import BIN_EDGES, Contender, Contest, budget, conclude
from ufldl_core.render.grid import normalise_tiles
from ufldl_core.runs.run import Run
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import button, clipped, column, heading, label, row, tooltip
from ufldl_gui.widgets.plots import Plot
from ufldl_gui.widgets.tile_view import TileView
from ufldl_gui.worker import Work

_COLOURS = theme.SERIES[:4]
_GREY = theme.SERIES[6]
_CENTRES = (BIN_EDGES[:-1] + BIN_EDGES[1:]) / 2
_RAREST = 1e-4  # density; below it a bin holds a handful of responses
_SHOWN, _COLUMNS = 10, 5

_REAL = (
    "Left: a sparse feature is mostly silent and sometimes loud, so its responses have a sharp "
    "peak and long tails. Each patch is brought to one contrast first, which leaves a random "
    "basis Gaussian. Right: the lower curve says more with fewer numbers."
)
_SCRAMBLED = (
    "This is the control. Scrambling kept the pictures' correlations and removed their edges. "
    "With nothing sparse to find, no edges form, the histograms fall on the Gaussian, and learning "
    "gains little on a random basis with the same correlations."
)


class _Card(QWidget):
    """One basis: its name in its curves' colour, some of its features, and its figure."""

    def __init__(self, colour: str) -> None:
        super().__init__()
        self.name, self.figure, self.tiles = heading(""), clipped(), TileView("Some features")
        tip = "How much smaller the mean response is than to noise of equal variance and contrast."
        self.figure.setToolTip(tooltip(tip))
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.WindowText, colour)
        self.name.setPalette(palette)
        self.setLayout(column(self.name, self.tiles, self.figure, grow=self.tiles))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)


class WhySparsePanel(LivePanel):
    """The learned basis against PCA, the DCT and a random one."""

    reading = _REAL
    least_rest = 0.5

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.pictures)
        self._contest: Contest | None = None  # touched by the worker alone
        self.text, self.control = label(wrap=True), button("Train the control", self._switch)
        self.cards = [_Card(colour) for colour in _COLOURS]

        shapes = Plot("Responses", "Response, in standard deviations", "Density", legend=1)
        shapes.item.setLogMode(y=True)
        bell = np.exp(-(_CENTRES**2) / 2) / np.sqrt(2 * np.pi)
        shapes.line(_GREY, "Gaussian", style=Qt.PenStyle.DashLine, width=1).setData(_CENTRES, bell)
        shapes.item.setRange(xRange=(-6, 6), yRange=(np.log10(_RAREST), 0.2), padding=0)
        kept = Plot("Errors", "Coefficients kept", "Variance left (%)", legend=1, counts=True)
        kept.item.setYRange(0, 100, padding=0.01)
        self._level = kept.line(_GREY, "Equal error", style=Qt.PenStyle.DashLine, width=1)
        self.histograms, self.errors = _curves(shapes), _curves(kept)

        grid = QGridLayout()
        for place, card in enumerate(self.cards):
            grid.addWidget(card, 0, place)
            grid.setColumnStretch(place, 1)
        grid.addWidget(shapes, 1, 0, 1, 2)
        grid.addWidget(kept, 1, 2, 1, 2)
        grid.setRowStretch(0, 1)
        grid.setRowStretch(1, 3)
        top = row(self.text, self.control, grow=self.text)
        top.setSpacing(16)
        self.set_content(column(top, grid, grow=grid, margin=8), scrolls=True)
        self.view_state.moved.connect(self.outdate)
        self.session.state_changed.connect(self._offer)
        self._offer()

    def request(self) -> Work | str:
        run, view = self.view_state.run, self.view_state.view
        if run is None:
            return "Train or open a run to set its features against PCA, the DCT and random ones."

        def work() -> tuple[Run, list[Contender], list[np.ndarray]]:
            if not (self._contest and self._contest.suits(run)):
                self._contest = Contest(run)
            contenders = self._contest.measure(run)
            return run, contenders, [_some_tiles(run, view, each.weights) for each in contenders]

        return work

    def present(self, result: tuple[Run, list[Contender], list[np.ndarray]]) -> None:
        run, contenders, tiles = result
        unseen = "" if run.held_out else " No patches were held out, so these are training's."
        self.text.setText(run.shape.reword(conclude(contenders) + unseen))
        self.explain(_SCRAMBLED if run.settings.phases == "scramble" else _REAL)
        for place, each in enumerate(contenders):
            card = self.cards[place]
            card.name.setText(each.name)
            card.figure.setText(f"Sparseness {each.sparseness:z.1%}")
            card.tiles.show_tiles(tiles[place], _COLUMNS)
            self.histograms[place].setData(_CENTRES, np.where(each.density, each.density, np.nan))
            self.errors[place].setData(100 * each.errors)
        level = 100 * contenders[0].errors[budget(contenders)]
        self._level.setData([0, len(contenders[0].errors) - 1], [level, level])

    def _offer(self) -> None:
        run = self.session.run
        if run and run.settings.phases == "scramble":
            text, tip = "Train on the real data", "The same settings, without scrambling."
        else:
            text = "Train the control"
            tip = "The same settings on pictures with scrambled phases, which have no edges."
        self.control.setText(text)
        self.control.setAccessibleName(text)
        self.control.setToolTip(tip)
        self.control.setEnabled(self.session.can_vary)

    def _switch(self) -> None:
        if run := self.session.run:
            phases = "keep" if run.settings.phases == "scramble" else "scramble"
            self.session.vary({"phases": phases, "start": None})


def _curves(plot: Plot) -> list[pg.PlotDataItem]:
    """One for each basis; the run's own is the heaviest, and lies on top."""
    curves = [plot.line(colour, width=2 if place else 3) for place, colour in enumerate(_COLOURS)]
    curves[0].setZValue(1)
    return curves


def _some_tiles(run: Run, view: str, weights: np.ndarray) -> np.ndarray:
    """Spread over the first half of the basis, where PCA's and the DCT's are still legible."""
    half = max(min(len(weights), _SHOWN), len(weights) // 2)
    chosen = np.unique(np.linspace(0, half - 1, _SHOWN).astype(int))
    return normalise_tiles(run.tiles(view, weights[chosen]))
