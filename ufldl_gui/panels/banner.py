"""One message across the top of the window. It never blocks, so training goes on behind it."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from ufldl_gui.widgets import button, label, row


class Banner(QFrame):
    def __init__(self, colour: str) -> None:
        super().__init__()
        self.setStyleSheet(f"Banner {{ border: 1px solid {colour}; border-left-width: 6px; }}")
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
