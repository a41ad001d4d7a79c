"""A sum of typeset terms, each above its value, and a line of definitions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from ufldl_gui.widgets.builders import named
from ufldl_gui.widgets.tex import outline_tex

# In lines of text: the size of the terms and of the definitions, and the baselines of each row.
_LARGE, _SMALL = 1.45, 1.1
_TERMS, _RULE, _VALUES, _DEFINITIONS, _HEIGHT = 1.55, 2.1, 3.1, 5.15, 5.8


class Piece(NamedTuple):
    """Some TeX. With a `colour` it is underlined, above its `label`."""

    tex: str
    label: str = ""
    colour: str = ""


class FormulaView(QWidget):
    """Shrinks to fit. Have `outline_tex` see each piece on a worker first: it is slow once."""

    def __init__(self, name: str) -> None:
        super().__init__()
        named(self, name)
        self.terms: Sequence[Piece] = ()
        self.definitions: Sequence[Piece] = ()
        self._paths: dict[str, QPainterPath] = {}
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)

    def show_pieces(self, terms: Sequence[Piece], definitions: Sequence[Piece]) -> None:
        """Set both lines."""
        self.terms, self.definitions = terms, definitions
        self._paths = {
            tex: self._paths[tex] if tex in self._paths else _path(outline_tex(tex))
            for tex, *_ in (*terms, *definitions)
        }
        self.setAccessibleDescription(", ".join(piece.label for piece in terms if piece.label))
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, round(0.8 * _HEIGHT * self.fontMetrics().height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        line = self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            rows = (
                (self.terms, _LARGE, 0.7, _TERMS),
                (self.definitions, _SMALL, 1.8, _DEFINITIONS),
            )
            widths = [[self._width(piece, em * line) for piece in row] for row, em, *_ in rows]
            totals = [
                sum(each) + row[2] * line * len(each)
                for each, row in zip(widths, rows, strict=True)
            ]
            scale = min(1.25, self.width() / (max(totals) + line), self.height() / (_HEIGHT * line))
            painter.translate(self.width() / 2, (self.height() - scale * _HEIGHT * line) / 2)
            painter.scale(scale, scale)
            for (row, em, gap, baseline), each, total in zip(rows, widths, totals, strict=True):
                left = (gap * line - total) / 2
                for piece, width in zip(row, each, strict=True):
                    self._draw(painter, piece, QRectF(left, 0, width, baseline * line), em * line)
                    left += width + gap * line

    def _width(self, piece: Piece, em: float) -> float:
        # Digits count alike, so that the terms stand still while their values run.
        label = "".join("0" if c.isdigit() else c for c in piece.label)
        own = em * self._paths[piece.tex].boundingRect().width()
        return max(own, self.fontMetrics().horizontalAdvance(label))

    def _draw(self, painter: QPainter, piece: Piece, room: QRectF, em: float) -> None:
        """Centred in `room`, whose bottom is the baseline."""
        path, line = self._paths[piece.tex], self.fontMetrics().height()
        painter.save()
        painter.translate(room.center().x() - em * path.boundingRect().center().x(), room.bottom())
        painter.scale(em, -em)
        painter.fillPath(path, self.palette().text())
        painter.restore()
        if piece.colour:
            rule = QRectF(room.left(), _RULE * line, room.width(), line / 7)
            painter.fillRect(rule, QColor(piece.colour))
            painter.setPen(self.palette().text().color())
            width = self.fontMetrics().horizontalAdvance(piece.label)
            painter.drawText(QPointF(room.center().x() - width / 2, _VALUES * line), piece.label)


def _path(polygons: Sequence[np.ndarray]) -> QPainterPath:
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    for polygon in polygons:
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in polygon.tolist()]))
    return path
