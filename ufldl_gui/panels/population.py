"""All features' Gabor fits: plots linked to the selection, maps over the grid, and sorting."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QGridLayout

from ufldl_core.analysis.arrangement import NO_SEEDS, QUANTITIES, arrange, gabor_values
from ufldl_core.analysis.gabor import Gabors, fit_gabors
from ufldl_core.analysis.outliers import robust_top
from ufldl_core.analysis.stability import measure_stability
from ufldl_core.export.population import PLOTS
from ufldl_core.render.grid import palette
from ufldl_gui.dialogs.statistics import export_fits
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import button, column, combo, label, row, shrinkable
from ufldl_gui.widgets.plots import Plot
from ufldl_gui.worker import Work

_PLOTS = {  # the fits' columns, and their titles
    ("orientation", "frequency"): ("Orientation (°)", "Frequency"),
    ("x", "y"): ("Centre, x", "Centre, y"),
    ("nx", "ny"): ("Width, nx", "Length, ny"),
}
_STABLE = 0.9  # |cos|
_SHAPES = ("nx", "ny")
_CELLS = ((0, 0, 1, 2), (1, 0), (1, 1))


class _Shapes(Plot):
    """Ringach's plot: equal axes from zero, and the diagonal of round envelopes."""

    def __init__(self, name: str, x: str, y: str) -> None:
        super().__init__(name, x, y)
        self.top = 1.0
        dashed = pg.mkPen(theme.SERIES[6], dash=[4, 3])
        self.item.addItem(pg.InfiniteLine((0, 0), 45, pen=dashed), ignoreBounds=True)
        self.allow_zoom(x=False, y=False)
        self.item.vb.sigResized.connect(lambda: self.reach(self.top))

    def reach(self, top: float) -> None:
        """Show at least up to `top` on both axes."""
        self.top, box = top, self.item.vb
        sides = np.maximum([box.width(), box.height()], 1)
        right, upper = 1.05 * top * sides / sides.min()
        box.setRange(xRange=(0, right), yRange=(0, upper), padding=0)


class PopulationPanel(LivePanel):
    """Every feature as a point, by its tuning, place and shape."""

    reading = (
        "Each dot is one feature's Gabor fit. A good basis covers all orientations and places. "
        "Above the diagonal, a feature is longer than it is wide."
    )
    least_rest = 0.5

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.kernels)
        self.fits: Gabors | None = None
        names = {name: name for name in ("none", *QUANTITIES)}
        self.stability: np.ndarray | None = None  # measured only while it is asked for
        self.colour = combo(
            "Colour the grid by",
            names,
            lambda _: self.answer(),
            "Washes each tile in a colour. Stability is how well it comes back under other seeds.",
        )
        tip = "A grid with groups is never sorted: its places mean something."
        self.sort = combo("Sort the grid by", names, lambda _: self.answer(), tip)
        self.text = label(wrap=True)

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
        table = button("Table…", lambda: export_fits(*context), "Save every feature's figures.")
        tip = "Save these plots, for a paper."
        self.figure = button("Figure…", lambda: self.view_state.figure_wanted.emit([*PLOTS]), tip)
        for place in (0, 1):
            grid.setRowStretch(place, 1)
            grid.setColumnStretch(place, 1)
        controls = row(
            label("Colour"),
            shrinkable(self.colour),
            label("Sort"),
            shrinkable(self.sort),
            grow=(0, 1, 0, 1),
        )
        self.set_content(
            column(
                controls,
                grid,
                row(self.text, column(self.figure, table), grow=self.text),
                grow=grid,
                margin=4,
            ),
            scrolls=True,
        )
        self.view_state.moved.connect(self.outdate)
        self.view_state.marked.connect(self._mark)
        self.view_state.switched.connect(self._drop_unseen_styling)
        self.session.library.changed.connect(self._follow_seeds)

    @property
    def _asked_for(self) -> set[str]:
        return {self.colour.currentData(), self.sort.currentData()} - {"none"}

    @property
    def wanted(self) -> bool:
        """The grid's colours and order stay current while this panel is out of sight."""
        return super().wanted or bool(self._asked_for)

    def request(self) -> Work | str:
        run, view, entry = self.view_state.run, self.view_state.view, self.session.entry
        if run is None or entry is None:
            return "Train or open a run to see where its features lie, and how they are tuned."
        seeds, measures = self.session.library.other_seeds(entry), "stability" in self._asked_for
        coloured = self.colour.currentData() != "none"

        def work() -> tuple[Gabors, np.ndarray | None]:
            stability = measure_stability(run, seeds(), view) if measures else None
            if coloured:
                palette("viridis")  # Matplotlib is slow to load, so not on the window's thread.
            return fit_gabors(run.tiles(view)), stability

        return work

    def present(self, result: tuple[Gabors, np.ndarray | None]) -> None:
        self.fits, self.stability = fits, stability = result
        marks = " × marks a fit at a limit, and ▲ one off the scale." if fits.good.any() else ""
        values, text = gabor_values(fits), fits.describe() + marks
        if stability is not None and np.isnan(stability).all():
            text = f"{NO_SEEDS} Train with 0, 1, 2 in Seed, under More settings."
        elif stability is not None:
            values["stability"], count = stability, np.sum(stability >= _STABLE)
            text = f"{count:,} of {len(stability):,} come back under other seeds (≥ {_STABLE})."
        self.text.setText(text)
        self._restyle(fits, values)

    def _restyle(self, fits: Gabors, values: dict[str, np.ndarray]) -> None:
        at, run = self.view_state, self.view_state.run
        if run is None or len(fits.x) != run.settings.features:
            return
        self.sort.setEnabled(not run.groups.grouped)
        colour_by, sort_by = (
            each.currentData() if each.isEnabled() and each.currentData() in values else "none"
            for each in (self.colour, self.sort)
        )
        arrangement = arrange(values, colour_by, sort_by)
        if {colour_by, sort_by, at.colour_by, at.sort_by} != {"none"}:
            at.restyle(arrangement=arrangement, colour_by=colour_by, sort_by=sort_by)
        tints = arrangement.tints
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

    def _follow_seeds(self) -> None:
        if "stability" in self._asked_for:
            self.outdate()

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
