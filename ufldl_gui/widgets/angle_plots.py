"""What an axis in the plane sees: the cost against its angle, and the points' shadow on it."""

import numpy as np
import pyqtgraph as pg

from ufldl_core.analysis.plane import ANGLES
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.plots import Plot

_LEAST_SPAN = 0.12  # of the cost: the noise of a flat curve must not look like hills
_EDGES = np.linspace(-4.1, 4.1, 42)


class CostPlot(Plot):
    """The curve, a dot at the axis's angle, and a small one wherever the solver has been."""

    def __init__(self) -> None:
        super().__init__("Cost against angle", "Angle of the axis, in degrees", "Cost")
        self.allow_zoom(x=False, y=False)
        self.item.setXRange(0, 180, padding=0.03)
        self.axes["bottom"].setTicks([[(angle, str(angle)) for angle in range(0, 181, 45)]])
        self.costs = np.zeros(0)
        self._sources = self.line(theme.SERIES[6], width=1, dash=[6, 6])
        self._curve = self.line(theme.SERIES[0])
        self.trail = pg.ScatterPlotItem(size=6, pen=None)
        self.dot = pg.ScatterPlotItem(size=14, pen=None)
        self.item.addItem(self.trail)
        self.item.addItem(self.dot)

    def show_costs(self, costs: np.ndarray, source_angles: np.ndarray) -> None:
        """The cost at each of the `ANGLES`, and a dashed line at each true direction."""
        self.costs = costs
        self._curve.setData(ANGLES, costs)
        middle = (costs.max() + costs.min()) / 2
        half = max(np.ptp(costs), _LEAST_SPAN * abs(middle)) * 0.6
        self.item.setYRange(middle - half, middle + half, padding=0)
        heights = np.tile([middle - half, middle + half], len(source_angles))
        self._sources.setData(source_angles.repeat(2), heights, connect="pairs")

    def show_angle(self, angle: float, path: list[float], colour: str) -> None:
        """Put the dots on the curve."""
        if len(self.costs):
            for item, angles in ((self.dot, [angle]), (self.trail, path)):
                x = np.mod(angles, 180)
                item.setData(x, np.interp(x, ANGLES, self.costs), brush=colour)


class ShadowPlot(Plot):
    """A histogram of the points' positions along an axis, beside a Gaussian of equal variance."""

    def __init__(self) -> None:
        super().__init__("Along the axis", "Position along the axis", "Density", legend=2)
        self.allow_zoom(x=False, y=False)
        self.bars = pg.BarGraphItem(x=[], height=[], width=0.18, pen=None)
        self.item.addItem(self.bars)
        self._gaussian = self.line(theme.SERIES[6], "Gaussian", dash=[4, 3])

    def show_shadow(self, positions: np.ndarray, colour: str) -> None:
        """`positions` have a mean of zero."""
        centres, variance = (_EDGES[1:] + _EDGES[:-1]) / 2, positions.var()
        density = np.histogram(positions, _EDGES)[0] / (len(positions) * np.diff(_EDGES))
        self.bars.setOpts(x=centres, height=density, brush=colour)
        bell = np.exp(-(centres**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
        self._gaussian.setData(centres, bell)
        self.item.setRange(xRange=(-4, 4), yRange=(0, max(1, density.max())))
