"""All features' Gabor fits: plots linked to the selection, maps over the grid, and sorting."""

from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QGridLayout

from ufldl_core.analysis.gabor import Gabors, fit_gabors
from ufldl_core.analysis.outliers import robust_top
from ufldl_gui.dialogs.statistics import export_fits
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import button, column, combo, label, row, shrinkable
from ufldl_gui.widgets.colour_key import ColourKey
from ufldl_gui.widgets.plots import Plot
from ufldl_gui.worker import Work


class _Quantity(NamedTuple):
    title: str
    top: float
    colour_map: str


_MAPS = {
    "orientation": _Quantity("Orientation (°)", 180, "CET-C6"),  # cyclic, like the quantity
    "frequency": _Quantity("Cycles per pixel", 0.5, "viridis"),
    "phase": _Quantity("Phase (°)", 360, "CET-C6"),
}
_PLOTS = {  # the fits' columns, and their titles
    ("orientation", "frequency"): ("Orientation (°)", "Frequency"),
    ("x", "y"): ("Centre, x", "Centre, y"),
    ("nx", "ny"): ("Width, nx", "Length, ny"),
}
_SHAPES = ("nx", "ny")
_CELLS = ((0, 0, 1, 2), (1, 0), (1, 1))


class _Shapes(Plot):
    """Ringach's plot: equal axes from zero, and the diagonal of round envelopes."""

    def __init__(self, name: str, x: str, y: str) -> None:
        super().__init__(name, x, y)
        self.top = 1.0
        dashed = pg.mkPen(theme.SERIES[6], dash=[4, 3])
        self.item.addItem(pg.InfiniteLine((0, 0), 45, pen=dashed), ignoreBounds=True)
        self.item.setMouseEnabled(x=False, y=False)
        self.item.hideButtons()
        self.item.vb.sigResized.connect(lambda: self.reach(self.top))

    def reach(self, top: float) -> None:
        """Show at least up to `top` on both axes."""
        self.top, box = top, self.item.vb
        sides = np.maximum([box.width(), box.height()], 1)
        right, upper = 1.05 * top * sides / sides.min()
        box.setRange(xRange=(0, right), yRange=(0, upper), padding=0)


class PopulationPanel(LivePanel):
    reading = (
        "Each dot is one feature's Gabor fit. A good basis covers all orientations and places. "
        "Above the diagonal, a feature is longer than it is wide."
    )
    least_rest = 0.5

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.kernels)
        self.fits: Gabors | None = None
        names = {"": "none"} | {name: name for name in _MAPS}
        self.colour = combo(
            "Colour the grid by", names, self._restyle, "Washes each tile in a colour."
        )
        tip = "A grid with groups is never sorted: its places mean something."
        self.sort = combo("Sort the grid by", names | {"r_squared": "fit"}, self._restyle, tip)
        self.text, self.key = label(wrap=True), ColourKey()
        self.key.hide()

        grid = QGridLayout()
        self.points: dict[tuple[str, str], pg.ScatterPlotItem] = {}
        self.plots: dict[tuple[str, str], Plot] = {}
        self._rings: dict[tuple[str, str], pg.ScatterPlotItem] = {}
        for place, (columns, titles) in enumerate(_PLOTS.items()):
            kind = _Shapes if columns == _SHAPES else Plot
            self.plots[columns] = plot = kind(" against ".join(reversed(titles)), *titles)
            plot.item.invertY(columns == ("x", "y"))
            if columns[0] == "orientation":
                plot.axes["bottom"].setTickSpacing(90, 45)
                plot.item.setXRange(0, 180)
            self.points[columns] = pg.ScatterPlotItem(size=7, pen=None)
            self.points[columns].sigClicked.connect(self._clicked)
            ring = pg.ScatterPlotItem(size=12, brush=None, pen=pg.mkPen(theme.SELECTION, width=2))
            self._rings[columns] = ring
            ring.sigClicked.connect(self._clicked)
            plot.item.addItem(self.points[columns])
            plot.item.addItem(ring, ignoreBounds=True)
            grid.addWidget(plot, *_CELLS[place])
        tip = "Save every feature's figures as a table, or these plots as a figure."
        export = button("Export…", lambda: export_fits(*context), tip)
        for place in (0, 1):
            grid.setRowStretch(place, 1)
            grid.setColumnStretch(place, 1)
        controls = row(
            label("Colour"), shrinkable(self.colour), label("Sort"), shrinkable(self.sort)
        )
        controls.setStretch(1, 1)
        controls.setStretch(3, 1)
        self.set_content(
            column(
                controls,
                self.key,
                grid,
                row(self.text, export, grow=self.text),
                grow=grid,
                margin=4,
            ),
            scrolls=True,
        )
        self.view_state.moved.connect(self.outdate)
        self.view_state.marked.connect(self._mark)
        self.view_state.switched.connect(self._drop_unseen_styling)
        for choice in (self.colour, self.sort):
            choice.currentIndexChanged.connect(self.wake)

    @property
    def wanted(self) -> bool:
        """The grid's colours and order stay current while this panel is out of sight."""
        return super().wanted or bool(self.colour.currentData() or self.sort.currentData())

    def request(self) -> Work | str:
        run, view = self.view_state.run, self.view_state.view
        if run is None:
            return "Train or open a run to see where its features lie, and how they are tuned."
        return lambda: fit_gabors(run.tiles(view))

    def present(self, fits: Gabors) -> None:
        self.fits = fits
        marks = " × marks a fit at a limit, and ▲ one off the scale." if fits.good.any() else ""
        self.text.setText(fits.describe() + marks)
        self._restyle()

    def _restyle(self, _: object = None) -> None:
        fits, run = self.fits, self.view_state.run
        if fits is None or run is None or len(fits.x) != run.settings.features:
            return
        self.sort.setEnabled(not run.groups.grouped)
        by = self.sort.currentData() if self.sort.isEnabled() else ""
        tints = self._tints(fits, self.colour.currentData())
        order = np.argsort(getattr(fits, by), kind="stable") if by else None
        styles = (tints, order, self.view_state.tints, self.view_state.order)
        if any(each is not None for each in styles):
            self.view_state.restyle(tints=tints, order=order)
        shown = np.flatnonzero(fits.good)
        brush = theme.SERIES[0] if tints is None else [pg.mkBrush(*tint) for tint in tints[shown]]
        symbols = np.where(fits.at_limit[shown], "x", "o")
        shapes = self.plots[_SHAPES]
        assert isinstance(shapes, _Shapes)
        shapes.reach(robust_top(np.maximum(fits.nx, fits.ny)[fits.good & ~fits.at_limit]))
        for columns, points in self.points.items():
            where = np.array([getattr(fits, name)[shown] for name in columns])
            top = shapes.top if columns == _SHAPES else np.inf
            marks = np.where((where > top).any(axis=0), "t1", symbols).tolist()
            points.setData(*np.minimum(where, top), data=shown, brush=brush, symbol=marks)
        self._mark()

    def _tints(self, fits: Gabors, name: str) -> np.ndarray | None:
        self.key.setVisible(bool(name))
        if not name:
            return None
        title, top, colour_map = _MAPS[name]
        colours = pg.colormap.get(colour_map).getLookupTable(nPts=256, alpha=False)
        self.key.show_scale(title, 0, top, colours)
        levels = getattr(fits, name) / top * 255
        tints = colours[np.nan_to_num(levels).clip(0, 255).astype(int)]
        tints[~fits.good] = 128
        return tints

    def _mark(self) -> None:
        feature = self.view_state.feature
        for columns, ring in self._rings.items():
            dots = self.points[columns].data
            dots = dots[dots["data"] == feature]
            ring.setData(dots["x"], dots["y"], data=feature)

    def _drop_unseen_styling(self) -> None:
        """Out of sight, nothing would say why another run's grid is washed or shuffled."""
        if not self.isVisible():
            self.colour.setCurrentIndex(0)
            self.sort.setCurrentIndex(0)

    def _clicked(self, _: object, points: Any) -> None:
        self.view_state.select(int(points[0].data()))
