"""All features' Gabor fits: plots linked to the selection, maps over the grid, and sorting."""

from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QGridLayout

from ufldl_core.analysis.gabor import Gabors, fit_gabors
from ufldl_gui import theme
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.plots import Plot
from ufldl_gui.session import Session
from ufldl_gui.viewpoint import Viewpoint
from ufldl_gui.widgets import column, combo, label, row, shrinkable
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
    ("orientation", "frequency"): ("Orientation (°)", "Cycles per pixel"),
    ("x", "y"): ("Centre, x", "Centre, y"),
    ("nx", "ny"): ("nx (width, cycles)", "ny (length, cycles)"),
}
_GOOD_FIT = 0.7


class PopulationPanel(LivePanel):
    least_rest = 0.5

    def __init__(self, session: Session, viewpoint: Viewpoint) -> None:
        super().__init__(session, session.workers.kernels)
        self._viewpoint = viewpoint
        self.fits: Gabors | None = None
        names = {"": "nothing"} | {name: name for name in _MAPS}
        self.colour = combo(
            "Colour the grid by", names, self._restyle, "Washes each tile in a colour."
        )
        tip = "A grid with groups is never sorted: its places mean something."
        self.sort = combo("Sort the grid by", names | {"r_squared": "fit"}, self._restyle, tip)
        self.text, self._key = label(wrap=True), Plot("Colour key")
        self._ramp = pg.ImageItem()
        self._key.item.addItem(self._ramp)
        self._key.item.hideAxis("left")
        self._key.item.setMouseEnabled(x=False, y=False)
        self._key.item.hideButtons()
        self._key.hide()

        grid = QGridLayout()
        self.points: dict[tuple[str, str], pg.ScatterPlotItem] = {}
        self._rings: dict[tuple[str, str], pg.ScatterPlotItem] = {}
        for place, (columns, titles) in enumerate(_PLOTS.items()):
            plot = Plot(" against ".join(reversed(titles)), *titles)
            plot.item.invertY(columns == ("x", "y"))
            self.points[columns] = pg.ScatterPlotItem(size=6, pen=None)
            self.points[columns].sigClicked.connect(self._clicked)
            ring = pg.ScatterPlotItem(size=12, brush=None, pen=pg.mkPen(theme.SELECTION, width=2))
            self._rings[columns] = ring
            ring.sigClicked.connect(self._clicked)
            plot.item.addItem(self.points[columns])
            plot.item.addItem(ring, ignoreBounds=True)
            grid.addWidget(plot, *divmod(place, 2))
        grid.addLayout(column(self.text, self._key, grow=self.text), 1, 1)
        for place in (0, 1):
            grid.setRowStretch(place, 1)
            grid.setColumnStretch(place, 1)
        self._key.setFixedHeight(64)
        controls = row(
            label("Colour by"), shrinkable(self.colour), label("Sort by"), shrinkable(self.sort)
        )
        controls.setStretch(1, 1)
        controls.setStretch(3, 1)
        self.set_content(column(controls, grid, grow=grid, margin=4))
        viewpoint.moved.connect(self.outdate)
        viewpoint.marked.connect(self._mark)
        for choice in (self.colour, self.sort):
            choice.currentIndexChanged.connect(self.wake)

    @property
    def wanted(self) -> bool:
        """The grid's colours and order stay current while this panel is out of sight."""
        return super().wanted or bool(self.colour.currentData() or self.sort.currentData())

    def request(self) -> Work | str:
        run, view = self._viewpoint.run, self._viewpoint.view
        if run is None:
            return "Train or open a run to see where its features lie, and how they are tuned."
        return lambda: fit_gabors(run.whitening.tiles(run.weights, view))

    def present(self, fits: Gabors) -> None:
        self.fits = fits
        good = int(np.count_nonzero(fits.r_squared >= _GOOD_FIT))
        self.text.setText(
            f"A Gabor function explains {_GOOD_FIT:.0%} or more of {good} of the {len(fits.x)} "
            "features. Only those are plotted; click one to select it."
        )
        self._restyle()

    def _restyle(self, _: object = None) -> None:
        fits, run = self.fits, self._viewpoint.run
        if fits is None or run is None or len(fits.x) != run.settings.features:
            return
        self.sort.setEnabled(run.settings.pool == 1)
        by = self.sort.currentData() if self.sort.isEnabled() else ""
        tints = self._tints(fits, self.colour.currentData())
        order = np.argsort(getattr(fits, by), kind="stable") if by else None
        if any(
            each is not None
            for each in (tints, order, self._viewpoint.tints, self._viewpoint.order)
        ):
            self._viewpoint.restyle(tints=tints, order=order)
        shown = np.flatnonzero(fits.r_squared >= _GOOD_FIT)
        brush = theme.SERIES[0] if tints is None else [pg.mkBrush(*tint) for tint in tints[shown]]
        for (x, y), points in self.points.items():
            points.setData(
                getattr(fits, x)[shown], getattr(fits, y)[shown], data=shown, brush=brush
            )
        self._mark()

    def _tints(self, fits: Gabors, name: str) -> np.ndarray | None:
        self._key.setVisible(bool(name))
        if not name:
            return None
        title, top, colour_map = _MAPS[name]
        colours = pg.colormap.get(colour_map).getLookupTable(nPts=256, alpha=False)
        self._ramp.setImage(colours[None], autoLevels=False, rect=QRectF(0, 0, top, 1))
        self._key.item.setLabel("bottom", title)
        levels = getattr(fits, name) / top * 255
        tints = colours[np.nan_to_num(levels).clip(0, 255).astype(int)]
        tints[np.isnan(levels)] = 128
        return tints

    def _mark(self) -> None:
        fits, feature = self.fits, self._viewpoint.feature
        known = (
            fits and feature is not None and feature < len(fits.x) and np.isfinite(fits.x[feature])
        )
        for columns, ring in self._rings.items():
            ring.setData(
                *([getattr(fits, name)[feature]] if known else [] for name in columns), data=feature
            )

    def _clicked(self, _: object, points: Any) -> None:
        self._viewpoint.select(int(points[0].data()))
