"""The group matrix V beside the torus that it describes, both linked to the selected tile."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPalette

from ufldl_core.analysis.grouping import GroupPicture, picture_groups
from ufldl_core.solvers.groups import Groups, Torus
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import column, label, row
from ufldl_gui.widgets.canvas import ARROWS
from ufldl_gui.widgets.plots import Plot
from ufldl_gui.widgets.torus_view import TorusView
from ufldl_gui.worker import Work


class _MatrixPlot(Plot):
    """Weights as ink on the theme's paper, with a band over one row and one column."""

    def __init__(self) -> None:
        self.image = pg.ImageItem()
        super().__init__("Group matrix", "Feature j", "Group g", counts=True)
        self.axes["left"].counts = True
        self.item.invertY()
        self.allow_zoom(x=False, y=False)
        self.item.addItem(self.image)
        self.column = self._band("vertical", theme.SELECTION)
        self.row = self._band("horizontal", theme.GROUP)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def restyle(self, palette: QPalette, font: QFont) -> None:
        super().restyle(palette, font)
        colours = [palette.alternateBase().color(), palette.text().color()]
        self.image.setColorMap(pg.ColorMap([0, 1], colours))

    def _band(self, orientation: str, colour: str) -> pg.LinearRegionItem:
        wash = QColor(colour)
        wash.setAlpha(70)
        band = pg.LinearRegionItem(orientation=orientation, brush=wash, pen=colour, movable=False)
        self.item.addItem(band, ignoreBounds=True)
        return band


class GroupsPanel(LivePanel):
    """A click or an arrow key here selects a tile, and a selected tile is marked here."""

    reading = (
        "Each row of V is a group, whose features share one term of the penalty: once one is "
        "active, the others come cheaper. Click a column, a cell of the ring, or a tile."
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.pictures)
        self.shown: tuple[Groups, GroupPicture] | None = None
        self.text, self.matrix, self.torus = label(wrap=True), _MatrixPlot(), TorusView()
        self.home = self.matrix
        views = row(self.matrix, self.torus, grow=(1, 1))
        self.set_content(column(self.text, views, grow=views, margin=4))
        self.matrix.scene().sigMouseClicked.connect(self._clicked)
        self.torus.picked.connect(self.view_state.select)
        self.view_state.switched.connect(self._forget)
        self.view_state.marked.connect(self._mark)

    def request(self) -> Work | str:
        """V never changes within a run."""
        run = self.session.run
        if run is None:
            return "Train a topographic preset to see which features share a penalty."
        if not (run.groups.grouped or run.uses("pool")):
            return f"{run.title} has no groups. Train a topographic preset to see some."
        return lambda: (run.groups, picture_groups(run.groups))

    def present(self, result: tuple[Groups, GroupPicture]) -> None:
        """Draw V with each entry centred on its row's and column's numbers."""
        groups, picture = self.shown = result
        area = QRectF(-0.5, -0.5, picture.shape[1], picture.shape[0])
        self.matrix.image.setImage(picture.ink, levels=(0, 1), rect=area)
        self.matrix.item.setRange(area, padding=0.01)
        self.torus.setVisible(isinstance(groups, Torus))
        self._mark()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move, feature = ARROWS.get(Qt.Key(event.key())), self.view_state.feature
        if move and self.shown:
            groups = self.shown[0]
            step = move[0] * groups.columns + move[1]
            self.view_state.select(0 if feature is None else (feature + step) % groups.features)
        else:
            event.ignore()

    def _forget(self) -> None:
        self.shown = None

    def _clicked(self, click: Any) -> None:
        if self.shown:
            x = self.matrix.item.vb.mapSceneToView(click.scenePos()).x()
            self.view_state.select(int(np.clip(round(x), 0, self.shown[0].features - 1)))

    def _mark(self) -> None:
        if self.shown is None:
            return
        (groups, picture), feature = self.shown, self.view_state.feature
        own = -1 if feature is None else int(picture.own_group[feature])
        for band, at in ((self.matrix.column, feature), (self.matrix.row, own)):
            band.setVisible(at is not None and at >= 0)
            band.setRegion(((at or 0) - 0.5, (at or 0) + 0.5))
        if isinstance(groups, Torus):
            members = [] if feature is None else groups.members(feature)
            self.torus.show_torus(groups.columns, feature, members)
        self.text.setText(_describe(groups, picture, feature))


def _describe(groups: Groups, picture: GroupPicture, feature: int | None) -> str:
    if not groups.grouped:
        return "V = I: each feature is a group of its own. Set Pool to 3 for a topographic map."
    whole = f"V is {picture.shape[0]:,} × {picture.shape[1]:,}: {groups.description}."
    if feature is None:
        return whole
    own, others = picture.own_group[feature], picture.memberships[feature] - 1
    if own < 0:
        return f"{whole} Feature {feature} is in none, so it is not penalised."
    more = f", and in {others} more" if others else ""
    return f"{whole} Feature {feature} (yellow) is in group {own} (blue){more}."
