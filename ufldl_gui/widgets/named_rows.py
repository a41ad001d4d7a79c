"""Small charts with a name beside each row: bars, a confusion matrix, and rows of tiles."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from ufldl_core.render.grid import make_grid
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import named, to_image
from ufldl_gui.widgets.canvas import ARROWS

_MARGIN = 8
_NAME_SHARE = 0.3  # of the width, at most
_Align = Qt.AlignmentFlag


class NamedRows(QWidget):
    """Subclasses paint beside the names, in the `area` that they ask for."""

    def __init__(self, name: str) -> None:
        super().__init__()
        named(self, name)
        self.names: list[str] = []
        self.setMinimumSize(60, 60)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @property
    def name_width(self) -> float:
        """The room for the names, with their margins."""
        widest = max(map(self.fontMetrics().horizontalAdvance, self.names), default=0)
        return min(widest + 2, _NAME_SHARE * self.width()) + 2 * _MARGIN

    def area(self, room: QRectF) -> QRectF:
        """The part of `room` that the rows take."""
        return room

    def paint_rows(self, painter: QPainter, area: QRectF) -> None:
        """Paint all but the names."""
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            if self.names:
                area = self._area()
                self.paint_names(painter, area.topLeft(), area.height())
                self.paint_rows(painter, area)

    def paint_names(self, painter: QPainter, corner: QPointF, length: float) -> None:
        """A column of the names, to the left of `corner`. Where they would overlap, only some."""
        metrics, width = self.fontMetrics(), self.name_width - 2 * _MARGIN
        pitch = length / len(self.names)
        painter.setPen(self.palette().text().color())
        for row in range(0, len(self.names), int(0.8 * metrics.height() / pitch) + 1):
            top = corner.y() + (row + 0.5) * pitch - metrics.height() / 2
            text = metrics.elidedText(self.names[row], Qt.TextElideMode.ElideRight, int(width))
            box = QRectF(corner.x() - _MARGIN - width, top, width, metrics.height())
            painter.drawText(box, _Align.AlignRight, text)

    def _area(self) -> QRectF:
        room = QRectF(self.rect()).adjusted(self.name_width, _MARGIN, -_MARGIN, -_MARGIN)
        return self.area(room)


class Bars(NamedRows):
    """Shares from 0 to 1, each in its own colour. One that is not known yet is NaN."""

    def show_shares(self, shares: dict[str, float], colours: Sequence[str]) -> None:
        """Show these, from the top down."""
        self.names, self.shares, self._colours = list(shares), shares, colours
        self.setAccessibleDescription(", ".join(f"{k} {v:.1%}" for k, v in shares.items()))
        self.setMinimumHeight(len(shares) * self.fontMetrics().height() + 2 * _MARGIN)
        self.update()

    def paint_rows(self, painter: QPainter, area: QRectF) -> None:
        pitch = area.height() / len(self.names)
        figure = self.fontMetrics().horizontalAdvance("100.0%")
        thickness, full = min(0.7 * pitch, 28), area.width() - figure - _MARGIN
        for row, (share, colour) in enumerate(
            zip(self.shares.values(), self._colours, strict=True)
        ):
            bar = QRectF(area.x(), area.y() + (row + 0.5) * pitch - thickness / 2, full, thickness)
            painter.fillRect(bar, self.palette().alternateBase())
            if not np.isnan(share):
                painter.fillRect(bar.adjusted(0, 0, (share - 1) * full, 0), QColor(colour))
                line = QRectF(area.x(), area.y() + row * pitch, area.width(), pitch)
                painter.drawText(line, _Align.AlignRight | _Align.AlignVCenter, f"{share:.1%}")


class ConfusionMatrix(NamedRows):
    """Counts by true class and by answer. A cell is picked by the mouse or the arrow keys."""

    picked = Signal(int, int)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.counts, self.cell = np.zeros((0, 0), int), (0, 0)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_counts(self, names: list[str], counts: np.ndarray) -> None:
        """Show a matrix, and pick its commonest mistake."""
        self.names, self.counts = names, counts
        self.pick(*divmod(int(np.argmax(counts - np.diag(counts.diagonal()))), len(names)))

    def pick(self, row: int, column: int) -> None:
        """Outline a cell, and announce it."""
        self.cell = (row, column)
        self.update()
        self.picked.emit(row, column)

    def area(self, room: QRectF) -> QRectF:
        room = room.adjusted(0, 0, 0, -max(self.name_width - _MARGIN, self.fontMetrics().height()))
        side = max(min(room.width(), room.height()), 1)
        return QRectF(
            room.center() - QPointF(side, side) / 2, room.center() + QPointF(side, side) / 2
        )

    def cell_rect(self, row: int, column: int) -> QRectF:
        """Where a cell lies."""
        area = self._area()
        side = area.width() / len(self.names)
        return QRectF(area.x() + column * side, area.y() + row * side, side, side)

    def paint_rows(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, self.palette().window())
        first, metrics = self.cell_rect(0, 0), self.fontMetrics()
        side, shares = first.width(), self.counts / np.maximum(self.counts.sum(axis=1), 1)[:, None]
        legible = side > max(metrics.horizontalAdvance(str(self.counts.max())), metrics.ascent())
        for row, column in np.argwhere(self.counts).tolist():
            cell = first.translated(column * side, row * side)
            colour = QColor(theme.SERIES[0] if row == column else theme.BAD)
            colour.setAlphaF(strength := float(np.sqrt(shares[row, column])))  # Mistakes are rare.
            painter.fillRect(cell.adjusted(0.5, 0.5, -0.5, -0.5), colour)
            painter.setPen(QColor("white") if strength > 0.7 else self.palette().text().color())
            if legible:
                painter.drawText(cell, _Align.AlignCenter, str(self.counts[row, column]))
        painter.setPen(QPen(QColor(theme.SELECTION), 3, j=Qt.PenJoinStyle.MiterJoin))
        painter.drawRect(self.cell_rect(*self.cell))
        self._paint_answers(painter, area, side)

    def _paint_answers(self, painter: QPainter, area: QRectF, side: float) -> None:
        """Upright where they fit: on its side, a 6 is a 9."""
        if self.name_width - _MARGIN > side:
            painter.translate(area.bottomLeft())
            painter.rotate(-90)
            self.paint_names(painter, QPointF(), area.width())
            return
        painter.setPen(self.palette().text().color())
        for column, name in enumerate(self.names):
            below = self.cell_rect(len(self.names), column).translated(0, 2)
            painter.drawText(below, _Align.AlignHCenter | Qt.TextFlag.TextDontClip, name)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.names and (area := self._area()).contains(event.position()):
            at, last = (event.position() - area.topLeft()) / area.width(), len(self.names) - 1
            self.pick(*(min(int(each * len(self.names)), last) for each in (at.y(), at.x())))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.names and (move := ARROWS.get(Qt.Key(event.key()))):
            self.pick(*(np.add(self.cell, move) % len(self.names)).tolist())
        else:
            event.ignore()


class TileRows(NamedRows):
    """A row of uint8 tiles for each name. It asks for the height at which they are legible."""

    def show_rows(self, names: list[str], tiles: np.ndarray) -> None:
        """`tiles` is (rows, columns, h, w, c)."""
        self.names, self.tiles = names, tiles
        self.setMinimumHeight(len(names) * (self.fontMetrics().height() + _MARGIN) + 2 * _MARGIN)
        self.update()

    def area(self, room: QRectF) -> QRectF:
        rows, columns, height, width, _ = self.tiles.shape
        scale = min(room.width() / (columns * width), room.height() / (rows * height))
        area = QRectF(
            0, 0, scale * columns * width, max(scale * height, self.fontMetrics().height()) * rows
        )
        area.moveCenter(room.center())
        return area

    def paint_rows(self, painter: QPainter, area: QRectF) -> None:
        rows, columns, _, width, _ = self.tiles.shape
        pitch, scale = area.height() / rows, max(1, int(area.width() / (columns * width)))
        for row, tiles in enumerate(self.tiles):
            strip = QRectF(
                area.x(), area.y() + (row + 0.05) * pitch, 0.9 * area.width(), 0.9 * pitch
            )
            painter.drawImage(strip, to_image(make_grid(tiles, columns, scale, gap=2)))
