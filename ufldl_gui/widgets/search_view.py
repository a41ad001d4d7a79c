"""A line search, and the projection that follows it."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from ufldl_core.analysis.stepping import Search
from ufldl_core.render.grid import normalise_tiles
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import column, holding, label, row
from ufldl_gui.widgets.plots import Plot
from ufldl_gui.widgets.tile_view import TileView

_FINE = 100  # points of the curve that is drawn through the measured costs


def smooth_costs(search: Search) -> tuple[np.ndarray, np.ndarray]:
    """A spline through the costs along the step. It loads SciPy, so it is for a worker."""
    from scipy.interpolate import CubicSpline

    sizes = np.linspace(0, search.sizes[-1], _FINE)
    return sizes, CubicSpline(search.sizes, search.costs)(sizes)


class SearchView(QWidget):
    """Costs are drawn as changes: late in a run they differ only in their last digits."""

    def __init__(self) -> None:
        super().__init__()
        self.plot = Plot("Cost along the step", "Step size t", "Change of cost", legend=4)
        self.plot.allow_zoom(x=False, y=False)
        self.curve = self.plot.line(theme.SERIES[0])
        self.armijo = self.plot.line(theme.SERIES[6], dash=[4, 3])
        self.rejected = pg.ScatterPlotItem(symbol="x", size=13, pen=None, brush=theme.BAD)
        self.accepted = pg.ScatterPlotItem(size=12, pen=None, brush=theme.GOOD)
        self.plot.item.addItem(self.rejected)
        self.plot.item.addItem(self.accepted)
        self.grams = [TileView("Before projection"), TileView("After projection")]
        self.errors = [label(), label()]
        squares = column(
            self.errors[0], self.grams[0], self.errors[1], self.grams[1], grow=(0, 1, 0, 1)
        )
        self._projection = holding(squares)
        self.setLayout(row(self.plot, self._projection, grow=(5, 2)))
        self._listed: dict[str, object] = {}

    def show_search(self, search: Search, curve: tuple[np.ndarray, np.ndarray]) -> None:
        """Draw a search, with the `curve` that `smooth_costs` made of it."""
        start = search.costs[0]
        self.curve.setData(curve[0], curve[1] - start)
        listed = {"cost": self.curve}
        if search.armijo is None:
            self.armijo.setData([], [])
        else:
            self.armijo.setData(search.sizes, search.armijo - start)
            listed |= {"Armijo line": self.armijo, "rejected": self.rejected}
        taken = np.reshape(search.accepted or (), (-1, 2))
        for item, trials in ((self.rejected, search.rejected), (self.accepted, taken)):
            item.setData(trials[:, 0], trials[:, 1] - start)
        # Past the trials the cost may soar, which would flatten all that matters.
        drawn = [curve[1].min(), start, *search.rejected[:, 1], *taken[:, 1]]
        if search.armijo is not None:
            drawn.append(search.armijo[-1])
        low, high = min(drawn) - start, max(drawn) - start
        self.plot.item.setYRange(low, min(curve[1].max() - start, high + (high - low) / 2), 0.08)
        self._list(listed | {"taken": self.accepted})
        self._projection.setVisible(search.grams is not None)
        if search.grams is not None:
            self._show_grams(np.array(search.grams) - np.eye(len(search.grams[0])))

    def _list(self, listed: dict[str, object]) -> None:
        if listed != self._listed and self.plot.legend is not None:
            self._listed = listed
            self.plot.legend.clear()
            for name, item in listed.items():
                self.plot.legend.addItem(item, name)

    def _show_grams(self, excess: np.ndarray) -> None:
        limit = np.quantile(np.abs(excess[0]), 0.98)  # or only the diagonal would show
        tiles = normalise_tiles(excess.clip(-limit, limit)[..., None], "shared")
        for at, when in enumerate(("Stepped", "Projected")):
            self.grams[at].show_tiles(tiles[at : at + 1], 1)
            self.errors[at].setText(f"{when}: ‖WWᵀ − I‖ = {np.linalg.norm(excess[at]):.2g}")
