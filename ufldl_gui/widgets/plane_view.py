"""A cloud of points, with axes that can be dragged round or turned by the arrow keys."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent

from ufldl_core.analysis.clouds import unit_vectors
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import named
from ufldl_gui.widgets.canvas import Canvas

AXIS_COLOURS = theme.SERIES[1:4]
HANDLE = 3.6  # standard deviations from the centre

_REACH = 4.2
_TURNS = {Qt.Key.Key_Left: 1, Qt.Key.Key_Right: -1, Qt.Key.Key_PageUp: 15, Qt.Key.Key_PageDown: -15}
_CHOICES = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}


class PlaneView(Canvas):
    """It only asks for a turn. Whoever owns the angles shows them."""

    turned = Signal(int, float)  # an axis, and the angle in degrees that it should have
    chosen = Signal(int)  # the axis that the keys turn

    def __init__(self) -> None:
        box = pg.ViewBox(lockAspect=True, enableMenu=False, enableMouse=False)
        super().__init__("Points and axes", box)
        tip = "Drag an axis. Left, Right, Page Up and Page Down turn it; Up and Down pick another."
        named(self, "Points and axes", tip)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        wash = QColor(theme.SERIES[0])
        wash.setAlpha(110)
        self.points = pg.ScatterPlotItem(size=4, pen=None, brush=wash)
        self._sources = pg.PlotCurveItem(
            pen=pg.mkPen(theme.SERIES[6], dash=[6, 6]), connect="pairs"
        )
        self._axes = [pg.PlotCurveItem(antialias=True) for _ in AXIS_COLOURS]
        self._handles = pg.ScatterPlotItem(pen=None, antialias=True)
        for item in (self._sources, self.points, *self._axes, self._handles):
            self.box.addItem(item, ignoreBounds=True)
        self.box.setRange(QRectF(-_REACH, -_REACH, 2 * _REACH, 2 * _REACH), padding=0)
        self.angles, self._axis = np.zeros(0), 0
        self._grip: float | None = None  # 0, or 180 where the far end is held

    def show_cloud(self, points: np.ndarray, source_angles: np.ndarray) -> None:
        """Points (m, 2) in standard deviations, and the directions that they were mixed from."""
        self.points.setData(pos=points, size=4 if len(points) > 300 else 9)
        ends = 3 * _REACH * unit_vectors(source_angles)
        self._sources.setData(*np.stack([ends, -ends], axis=1).reshape(-1, 2).T)

    def show_axes(self, angles: np.ndarray, chosen: int) -> None:
        """A line through the centre for each angle, with a handle on it."""
        self.angles, self._axis = angles, chosen
        tips = HANDLE * unit_vectors(angles)
        for at, (line, colour) in enumerate(zip(self._axes, AXIS_COLOURS, strict=True)):
            line.setVisible(at < len(tips))
            if at < len(tips):
                pen = pg.mkPen(colour, width=3 if at == chosen else 2)
                line.setData(*np.array([-tips[at], tips[at]]).T, pen=pen)
        sizes = [20 if at == chosen else 14 for at in range(len(tips))]
        self._handles.setData(pos=tips, size=sizes, brush=list(AXIS_COLOURS[: len(tips)]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if len(self.angles):
            pointer = self._angle_at(event.position())
            nearness = np.cos(np.radians(self.angles - pointer))
            axis = int(np.abs(nearness).argmax())
            self._grip = 0 if nearness[axis] > 0 else 180
            self.chosen.emit(axis)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self.turned.emit(self._axis, self._angle_at(event.position()) + self._grip)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grip = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if len(self.angles) and key in _TURNS:
            self.turned.emit(self._axis, self.angles[self._axis] + _TURNS[key])
        elif len(self.angles) and key in _CHOICES:
            self.chosen.emit((self._axis + _CHOICES[key]) % len(self.angles))
        else:
            event.ignore()

    def _angle_at(self, position: QPointF) -> float:
        point = self.box.mapSceneToView(self.mapToScene(position.toPoint()))
        return float(np.degrees(np.arctan2(point.y(), point.x())))
