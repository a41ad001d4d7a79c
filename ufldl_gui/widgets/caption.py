"""The sentence under a view that says how to read it."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from ufldl_gui.widgets.builders import tooltip

_MOST_SHARE = 0.2  # of its panel's height
_MARGIN = 4
_WRAPPED = Qt.TextFlag.TextWordWrap


class Caption(QWidget):
    """Quiet, wrapped text. Short of room it is cut, and the tooltip has the whole of it."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self._room = QSize()
        self.set_text(text)

    def set_text(self, text: str) -> None:
        """Say something else. With nothing to say, it takes no room."""
        self.text = text
        self.setAccessibleName(text)
        self.setToolTip(tooltip(text))
        self.updateGeometry()
        self.update()

    def fit_to(self, room: QSize) -> None:
        """Take no more than a fair share of a panel of this size."""
        self._room = room
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        if not self.text:
            return QSize(0, 0)
        line = self.fontMetrics().lineSpacing()
        allowed = max(1, int(_MOST_SHARE * self._room.height() / line)) * line + line // 4
        return QSize(0, min(self._height(self.text, self._room.width()), allowed) + _MARGIN)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(0, self.fontMetrics().height() + _MARGIN))

    def paintEvent(self, event: QPaintEvent) -> None:
        text, words = self.text, self.text.split()
        while len(words) > 1 and self._height(text, self.width()) > self.height():
            words.pop()
            text = " ".join(words).rstrip(".,:;") + "…"
        with QPainter(self) as painter:
            painter.setPen(self.palette().placeholderText().color())
            painter.drawText(self.rect().adjusted(_MARGIN, 2, -_MARGIN, 0), _WRAPPED, text)

    def _height(self, text: str, width: int) -> int:
        area = QRect(0, 0, max(width - 2 * _MARGIN, 1), 0)
        return self.fontMetrics().boundingRect(area, _WRAPPED, text).height()
