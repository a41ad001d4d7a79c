"""An equation whose terms are tiles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import named, to_image

_LARGEST_TILE, _SMALLEST_TILE, _MARGIN = 56, 28, 4
_FADED = 0.25
_CENTRED = Qt.AlignmentFlag.AlignCenter


class Term(NamedTuple):
    """A tile with the sign before it and the words under it."""

    sign: str
    picture: np.ndarray  # uint8 (h, w, 1 or 3)
    text: str
    feature: int | None = None
    faded: bool = False


class Equation(QWidget):
    """Terms from left to right, on as many lines as fit. The rest are counted."""

    picked = Signal(int)  # a term's feature

    def __init__(self, name: str) -> None:
        super().__init__()
        named(self, name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.terms: Sequence[Term] = ()
        self._count, self._selected = 0, -1

    def show_terms(self, terms: Sequence[Term], count: int) -> None:
        """Show the first `terms` of `count`."""
        self.terms, self._count = terms, count
        self.setAccessibleDescription(" ".join(f"{term.sign} {term.text}" for term in terms))
        self.update()

    def mark(self, feature: int | None) -> None:
        """Outline a feature's tile."""
        self._selected = -1 if feature is None else feature
        self.update()

    def tile_areas(self) -> list[QRect]:
        """Where each term that fits is drawn. If some do not, the last area is for their count."""
        if not self.terms:
            return []
        line, (height, width) = self.fontMetrics().height(), self.terms[0].picture.shape[:2]
        room = self.rect().adjusted(_MARGIN, _MARGIN, -_MARGIN, 0)
        lines = max(1, room.height() // (40 + line + _MARGIN))
        side = min(room.height() // lines - line - _MARGIN, _LARGEST_TILE)
        scale = min(side / height, 3 * _LARGEST_TILE / width)
        size = QSize(width, height) * (int(scale) or scale)
        pitch = max(size.width() + line + 4, self.fontMetrics().horizontalAdvance("whitened "))
        columns = max(1, room.width() // pitch)
        fitting = min(self._count, len(self.terms) + 1, lines * columns)
        rise = size.height() + line + _MARGIN
        top = room.top() + (room.height() - lines * rise) // 2
        return [
            QRect(
                room.left() + line + column * pitch, top + row * rise, size.width(), size.height()
            )
            for row, column in (divmod(place, columns) for place in range(fitting))
        ]

    def minimumSizeHint(self) -> QSize:
        return QSize(0, _SMALLEST_TILE + self.fontMetrics().height() + 2 * _MARGIN)

    def paintEvent(self, event: QPaintEvent) -> None:
        areas, drawn = self.tile_areas(), self._drawn()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            for term, area in drawn:
                painter.setOpacity(_FADED if term.faded else 1)
                painter.drawImage(area, to_image(term.picture))
                selected = term.feature == self._selected
                quiet = self.palette().placeholderText().color()
                painter.setPen(QPen(QColor(theme.SELECTION), 3) if selected else QPen(quiet))
                painter.drawRect(area)
                self._write(painter, area, term.sign, term.text)
            if len(drawn) < len(areas):
                painter.setOpacity(1)
                self._write(painter, areas[-1], "+", f"{self._count - len(drawn):,} more")
                painter.drawText(areas[-1], _CENTRED, "…")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        for term, area in self._drawn():
            if term.feature is not None and area.contains(event.position().toPoint()):
                self.picked.emit(term.feature)

    def _drawn(self) -> list[tuple[Term, QRect]]:
        areas = self.tile_areas()
        return list(
            zip(self.terms, areas[: -1 if len(areas) < self._count else None], strict=False)
        )

    def _write(self, painter: QPainter, area: QRect, sign: str, text: str) -> None:
        line, flags = self.fontMetrics().height(), _CENTRED | Qt.TextFlag.TextDontClip
        painter.setPen(self.palette().text().color())
        painter.drawText(
            QRect(area.left() - line - 2, area.top(), line, area.height()), flags, sign
        )
        painter.drawText(QRect(area.left(), area.bottom() + 2, area.width(), line), flags, text)
