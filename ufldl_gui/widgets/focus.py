"""Keeps the keyboard's place plain to see: ringed, and scrolled into sight."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QFocusFrame,
    QScrollArea,
    QSlider,
    QTabBar,
    QToolTip,
    QWidget,
)

from ufldl_gui.widgets.builders import tooltip


def is_tab_stop(widget: QWidget) -> bool:
    """Whether Tab stops there while it is in sight."""
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus) and not widget.focusProxy()


def explain_focus() -> None:
    """Show the tip that the mouse would get on the keyboard's control."""
    focus = widget = QApplication.focusWidget()
    while widget and not (widget.toolTip() or widget.accessibleDescription()):
        widget = widget.parentWidget()  # Its panel says how to read it.
    if focus and widget:
        tip = widget.toolTip() or tooltip(widget.accessibleDescription())
        QToolTip.showText(focus.mapToGlobal(focus.rect().center()), tip, focus)


class FocusRing(QFocusFrame):
    """A ring round the focused widget, where its own style draws none."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.hide()
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QPen(self.palette().highlight(), 4))
            painter.drawRect(self.rect())

    def _follow(self, _: QWidget | None, focus: QWidget | None) -> None:
        by_keyboard = QApplication.mouseButtons() == Qt.MouseButton.NoButton
        unmarked = isinstance(focus, QAbstractScrollArea | QComboBox | QSlider | QTabBar)
        ours = focus is not None and focus.window() is self._window
        self.setWidget(focus if by_keyboard and unmarked and ours else None)  # type: ignore[arg-type]
        # Upwards only: the focus also moves while a dialog is being destroyed, and a search of
        # the window's children would then crash.
        area = focus if by_keyboard and ours else None
        while area and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if focus and isinstance(area, QScrollArea):
            area.ensureWidgetVisible(focus, 0, 8)
