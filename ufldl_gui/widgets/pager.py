"""Turns to another of the data's pictures."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox, QWidget

from ufldl_gui.state.exploration import Exploration
from ufldl_gui.widgets.builders import clipped, named, row


class Pager(QWidget):
    """The picture's number and, for a large one, the part's; then the scene's title."""

    def __init__(self, exploration: Exploration) -> None:
        super().__init__()
        self._exploration, self.title = exploration, clipped()
        self.number, self.part = (QSpinBox(prefix=prefix, minimum=1) for prefix in ("", "Part "))
        for box in (self.number, self.part):
            box.setWrapping(True)
            box.setKeyboardTracking(False)
        named(self.number, "Picture", "Which of the data's pictures to show.")
        named(self.part, "Part", "A large picture is shown in parts, at the scale of its patches.")
        self.number.valueChanged.connect(lambda number: exploration.turn_to(number - 1))
        self.part.valueChanged.connect(
            lambda part: exploration.turn_to(exploration.number, part - 1)
        )
        self.setLayout(row(self.number, self.part, self.title, grow=self.title))
        exploration.turned.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        at, page = self._exploration, self._exploration.page
        counts = (page.pictures, page.parts) if page else (1, 1)
        for box, value, count in zip(
            (self.number, self.part), (at.number, at.part), counts, strict=True
        ):
            with QSignalBlocker(box):
                box.setMaximum(count)
                box.setValue(value + 1)
            box.setSuffix(f" of {count:,}")
            box.setVisible(count > 1)
        self.title.setText(page.scene.title if page else "")
