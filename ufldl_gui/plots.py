"""pyqtgraph, set up once: views that follow the theme, and curves that stay quick to draw."""

from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication, QSizePolicy

from ufldl_core.runs.history import thinned
from ufldl_core.runs.run import Run
from ufldl_gui.widgets import named

pg.setConfigOptions(imageAxisOrder="row-major", exitCleanup=False)

_SIDES = ("bottom", "left")
AXES = {"iteration": "Iteration", "seconds": "Seconds"}


class Canvas(pg.GraphicsView):
    """One pyqtgraph item, in the palette's colours."""

    def __init__(self, name: str, item: pg.GraphicsWidget) -> None:
        super().__init__()
        named(self, name)
        self.setCentralItem(item)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(60, 60)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.Polish):
            self.recolour(QApplication.palette())
        return super().event(event)

    def recolour(self, palette: QPalette) -> None:
        self.setBackground(palette.base().color())


class PictureView(Canvas):
    """A uint8 picture that can be zoomed and dragged."""

    def __init__(self, name: str) -> None:
        self.box, self.image = (
            pg.ViewBox(invertY=True, lockAspect=True, enableMenu=False),
            pg.ImageItem(),
        )
        super().__init__(name, self.box)
        self.box.addItem(self.image)

    def show_picture(self, picture: np.ndarray) -> None:
        is_grey = picture.shape[2:] == (1,)
        self.image.setImage(picture[..., 0] if is_grey else picture, autoLevels=False)


class _Axis(pg.AxisItem):
    """pyqtgraph labels every logarithmic tick, however they overlap."""

    def logTickValues(self, low: float, high: float, size: float, usual: Any) -> list[Any]:
        room, decades = size / (22 if self.orientation == "left" else 55), np.arange(-40, 40)
        ladders = [range(10, 100), range(10, 100, 10), (10, 20, 50), (10, 30), (10,)]
        for steps in ladders:
            ticks = np.add.outer(decades, np.log10(steps)).ravel()
            ticks = ticks[(ticks >= low) & (ticks <= high)]
            if len(ticks) < 2 or np.diff(ticks).min() * room >= high - low:
                break
        return [(1, ticks[:: int(len(ticks) / max(room, 1)) + 1].tolist())]

    def logTickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [f"{10**value:.4g}" for value in values]


class Plot(Canvas):
    def __init__(self, name: str, x: str = "", y: str = "", *, legend: int = 0) -> None:
        """`legend` is its number of columns. More than one make it a line above the plot."""
        self.item = item = pg.PlotItem(
            axisItems={side: _Axis(side) for side in _SIDES}, enableMenu=False
        )
        self.legend = (
            pg.LegendItem(offset=(-4, 1), verSpacing=-6, colCount=legend) if legend else None
        )
        super().__init__(name, item)
        item.layout.setContentsMargins(2, 24 if legend > 1 else 6, 10, 2)
        for side, text in (("bottom", x), ("left", y)):
            item.getAxis(side).enableAutoSIPrefix(False)
            item.getAxis(side).setStyle(maxTextLevel=1, maxTickLevel=1)
            if text:
                item.setLabel(side, text)
        if self.legend is not None:
            self.legend.setParentItem(item.vb if legend == 1 else item)

    def line(self, colour: Any, name: str = "", **pen: Any) -> pg.PlotDataItem:
        """An empty curve. Wider or antialiased pens take many times longer to draw."""
        curve = self.item.plot(pen=pg.mkPen(colour, **pen), connect="finite")
        if name and self.legend is not None:
            self.legend.addItem(curve, escape(name))
        return curve

    def wipe(self) -> None:
        self.item.clear()
        if self.legend is not None:
            self.legend.clear()

    def recolour(self, palette: QPalette) -> None:
        super().recolour(palette)
        quiet = palette.placeholderText().color()
        for side in _SIDES:
            self.item.getAxis(side).setPen(quiet)
            self.item.getAxis(side).setTextPen(quiet)
        if self.legend is not None:
            self.legend.setLabelTextColor(palette.text().color())
            for _, text in self.legend.items:
                text.setText(text.text)


def set_points(curve: pg.PlotDataItem, x: np.ndarray, y: np.ndarray) -> None:
    """A curve of one point shows as a dot, unless a logarithmic axis would have no place for it."""
    colour, lone = curve.opts["pen"].color(), len(x) == 1 and y[0] > 0
    curve.setData(
        x, y, symbol="o" if lone else None, symbolSize=5, symbolPen=None, symbolBrush=colour
    )


def curve_points(run: Run, column: str, axis: str) -> tuple[np.ndarray, np.ndarray]:
    """One column of the history against one of the `AXES`, in no more points than can be seen."""
    rows = thinned(run.iteration)
    return rows + 1 if axis == "iteration" else run.history["seconds"][rows], run.history[column][
        rows
    ]
