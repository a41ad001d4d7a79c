"""One message across the top of the window. It never blocks, so training goes on behind it."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QWidget

from ufldl_gui.widgets.builders import button, label, row

_STRIPE = 6


class Banner(QWidget):
    """A message with buttons, striped in `colour`."""

    def __init__(self, colour: str) -> None:
        super().__init__()
        self._colour = QColor(colour)
        self.setContentsMargins(_STRIPE, 0, 0, 0)
        self.text, self.buttons = label(wrap=True), list[QPushButton]()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._row = row(self.text, grow=self.text, margin=6)
        self.setLayout(self._row)
        self.hide()

    def say(self, text: str, choices: Mapping[str, Callable[[], object]] | None = None) -> None:
        """Replace the message. Each of the `choices` is a button that also closes it."""
        for old in self.buttons:
            old.hide()
            old.deleteLater()
        self.buttons = [button(name, self.hide) for name in (*(choices or ()), "Close")]
        for each, action in zip(self.buttons, (choices or {}).values(), strict=False):
            each.clicked.connect(lambda _=False, action=action: action())
        for each in self.buttons:
            self._row.addWidget(each)
        self.text.setText(text)
        self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        # A style sheet would cut the text off from the application's palette and font.
        with QPainter(self) as painter:
            painter.setPen(self._colour)
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            painter.fillRect(0, 0, _STRIPE, self.height(), self._colour)
