"""What every panel is given, and what the window may ask of it."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from ufldl_gui.dialogs.pickers import Pickers
from ufldl_gui.state.session import Session
from ufldl_gui.state.view_state import ViewState
from ufldl_gui.widgets.builders import Placeholder, column, holding, scrolling
from ufldl_gui.widgets.caption import Caption
from ufldl_gui.widgets.focus import is_tab_stop


class Context(NamedTuple):
    """All that a panel is made from. Panels talk to each other only through these."""

    session: Session
    view_state: ViewState
    pickers: Pickers


class Panel(QWidget):
    """A view in a workspace. It is made when first shown, so it may find a run already there."""

    reading = ""  # how to read it, in a sentence; `explain` changes it
    follows_data = True  # whether its "patches" are those of the shown data, which may be vectors

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.session, self.view_state, self.pickers = context
        self.caption = Caption(self.reading)
        self.home: QWidget | None = None  # takes the keyboard ahead of the other controls
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # A click says which panel to enlarge.
        self.view_state.data_changed.connect(self._reword)
        self.explain(self.reading)

    def explain(self, reading: str) -> None:
        """Say how to read what is shown now."""
        self._explanation = reading
        self._reword()

    def _reword(self) -> None:
        text = self.view_state.reword(self._explanation) if self.follows_data else self._explanation
        if text != self.caption.text:
            self.caption.set_text(text)
        self.setAccessibleDescription(text)

    def set_content(self, content: QLayout, *, scrolls: bool = False, hint: str = "") -> None:
        """Lay the panel out, above its caption. `placeholder.say` puts a hint in place of both.

        Content with wrapped text `scrolls` where it is short of room, rather than overlap.
        """
        if scrolls:
            content = column(scrolling(holding(content), "Panel"))
        body = holding(content)
        captioned = column(body, self.caption, grow=body)
        captioned.setSpacing(0)
        self.placeholder = Placeholder(captioned, hint)
        self.setLayout(column(self.placeholder))

    def export_view(self) -> bool:
        """Answer File > Export with what is shown here, or leave it to the run's own export."""
        return False

    def take_files(self, paths: list[Path]) -> bool:
        """Take files other than runs that were dropped on the window, or leave them to be data."""
        return False

    def first_stop(self) -> QWidget | None:
        """The control that takes the keyboard first."""
        others = sorted(self.findChildren(QWidget), key=lambda each: isinstance(each, QScrollArea))
        stops = (each for each in (self.home, *others) if each and is_tab_stop(each))
        return next((each for each in stops if each.isVisible() and each.isEnabled()), None)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """From the panel as a whole, as after a click on its title, Tab goes into it."""
        if forward and self.hasFocus() and (stop := self.first_stop()):
            stop.setFocus(Qt.FocusReason.TabFocusReason)
            return True
        return super().focusNextPrevChild(forward)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.caption.fit_to(event.size())
