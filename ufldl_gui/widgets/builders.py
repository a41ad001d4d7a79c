"""Small builders for standard widgets, so that each gets a name and shows text as text."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt
from PySide6.QtGui import (
    QFont,
    QIcon,
    QImage,
    QKeySequence,
    QPalette,
    QShortcut,
    QStandardItem,
    QStandardItemModel,
)
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStackedWidget,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

from ufldl_gui.widgets import theme

W = TypeVar("W", bound=QWidget)
Item = QWidget | QLayout | None
STRETCH = None


def named(widget: W, name: str, tip: str = "") -> W:
    """The widget, with a name for screen readers and a tooltip."""
    widget.setAccessibleName(name)
    if isinstance(widget, QAbstractButton | QComboBox):  # A click leaves Space to Pause.
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if tip:
        widget.setToolTip(tooltip(tip))
        widget.setAccessibleDescription(tip)
    return widget


def tooltip(text: str) -> str:
    """Plain text as a tooltip, which wraps only if it is rich text."""
    return f"<p>{escape(text)}</p>"


def and_more(paths: Sequence[object]) -> str:
    """What follows the name of the first of `paths`."""
    return f" and {len(paths) - 1:,} more" if paths[1:] else ""


def label(text: str = "", *, wrap: bool = False, quiet: bool = False) -> QLabel:
    """Never rich text: a file's name may look like markup."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if quiet:
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return widget


def clipped() -> QLabel:
    """A quiet line that is cut short rather than widen its panel."""
    widget = label(quiet=True)
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return widget


def heading(text: str) -> QLabel:
    """A label in bold."""
    widget = label(text)
    font = widget.font()
    font.setBold(True)
    widget.setFont(font)
    return widget


def error_label() -> QLabel:
    """A red label, hidden until `show_text` gives it something to say."""
    widget = label(wrap=True)
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.WindowText, theme.BAD)
    widget.setPalette(palette)
    widget.hide()
    return widget


def show_text(widget: QLabel, text: str) -> None:
    """A label that takes no room while it has nothing to say."""
    widget.setText(text)
    widget.setVisible(bool(text))


def button(text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    """A button that calls `action`."""
    widget = named(QPushButton(text, autoDefault=False), text.rstrip("…"), tip)
    widget.clicked.connect(lambda: action())
    return widget


def checkbox(
    text: str, toggled: Callable[[bool], object] | None = None, tip: str = "", checked: bool = False
) -> QCheckBox:
    """A check box that calls `toggled` with its new state."""
    widget = named(QCheckBox(text), text, tip)
    widget.setChecked(checked)
    if toggled:
        widget.toggled.connect(toggled)
    return widget


def combo(
    name: str, options: Mapping[Any, str], picked: Callable[[Any], object], tip: str = ""
) -> QComboBox:
    """A list of `options`, from value to text, that calls `picked` with the value."""
    widget = named(QComboBox(), name, tip)
    for value, text in options.items():
        widget.addItem(text, value)
    widget.currentIndexChanged.connect(lambda: picked(widget.currentData()))
    return widget


def grouped_combo(
    name: str, groups: Mapping[str, Mapping[Any, str]], picked: Callable[[Any], object], tip: str
) -> QComboBox:
    """A `combo` whose options lie under headings, which cannot be picked."""
    widget = combo(name, {}, picked, tip)
    model, bold = widget.model(), QFont()
    assert isinstance(model, QStandardItemModel)
    bold.setBold(True)
    with QSignalBlocker(widget):
        for title, options in groups.items():
            model.appendRow(entry := QStandardItem(title))
            entry.setFont(bold)
            entry.setEnabled(False)
            for value, text in options.items():
                widget.addItem(text, value)
        widget.setCurrentIndex(1)
    widget.setMaxVisibleItems(widget.count())
    view = widget.view()
    for key in ("Home", "PgUp"):  # Qt aims them at the first heading, and stays where it is.
        to_top = QShortcut(QKeySequence(key), view, context=Qt.ShortcutContext.WidgetShortcut)
        to_top.activated.connect(lambda: view.setCurrentIndex(model.index(1, 0)))
    return widget


def to_image(picture: np.ndarray) -> QImage:
    """A copy of a uint8 picture, grey or RGB."""
    kinds, (height, width) = QImage.Format, picture.shape[:2]
    kind = kinds.Format_RGB888 if picture.shape[2:] == (3,) else kinds.Format_Grayscale8
    pixels = picture.tobytes()
    return QImage(pixels, width, height, len(pixels) // height, kind).copy()


def shrinkable(widget: QComboBox) -> QComboBox:
    """Let a list be narrower than its longest entry."""
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(5)
    return widget


def table(name: str, *headers: str) -> QTreeWidget:
    """An empty table whose columns fit their contents."""
    widget = named(QTreeWidget(), name)
    widget.setHeaderLabels(headers)
    widget.setRootIsDecorated(False)
    widget.setAlternatingRowColors(True)
    widget.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    return widget


def dialog_buttons(dialog: QDialog, accept: str = "") -> QDialogButtonBox:
    """Close or, with a name for the button that accepts, that and Cancel."""
    kinds = QDialogButtonBox.StandardButton
    box = QDialogButtonBox(kinds.Ok | kinds.Cancel if accept else kinds.Close)
    if accept:
        box.button(kinds.Ok).setText(accept)
    for each in box.buttons():
        each.setIcon(QIcon())
    box.accepted.connect(dialog.accept)
    box.rejected.connect(dialog.reject)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


class _Scrolling(QScrollArea):
    def minimumSizeHint(self) -> QSize:
        """Never narrower than its content, since it scrolls only up and down."""
        content, bar = self.widget(), self.verticalScrollBar().sizeHint().width()
        width = content.minimumSizeHint().width() if content else 0
        return QSize(width + bar, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().event(event)


def scrolling(content: QWidget, name: str) -> QScrollArea:
    """The content in an area that scrolls up and down only."""
    area = named(_Scrolling(widgetResizable=True), name)
    area.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # The arrow keys then scroll it.
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


def holding(layout: QLayout) -> QWidget:
    """A widget with this layout."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def row(*items: Item, grow: Item | Sequence[int] = None, margin: int = 0) -> QBoxLayout:
    """The items side by side, where `STRETCH` leaves a gap.

    `grow` is the item that takes the spare room, or each item's share of it.
    """
    return _filled(QHBoxLayout(), items, grow, margin)


def column(*items: Item, grow: Item | Sequence[int] = None, margin: int = 0) -> QBoxLayout:
    """As `row`, from top to bottom."""
    return _filled(QVBoxLayout(), items, grow, margin)


def _filled(
    layout: QBoxLayout, items: Sequence[Item], grow: Item | Sequence[int], margin: int
) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    shares = grow if isinstance(grow, Sequence) else [int(item is grow) for item in items]
    for item, share in zip(items, shares, strict=True):
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, share)
        else:
            layout.addWidget(item, share)
    return layout


class Placeholder(QStackedWidget):
    """Shows its content, or in its place a line that says what to do next."""

    def __init__(self, content: QLayout, hint: str) -> None:
        super().__init__()
        self.hint = label(wrap=True, quiet=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setMargin(12)
        self.hint.setBackgroundRole(QPalette.ColorRole.Base)
        self.hint.setAutoFillBackground(True)
        self.addWidget(holding(content))
        self.addWidget(self.hint)
        self.say(hint)

    def say(self, hint: str) -> None:
        """Show `hint`, or the content if it is empty."""
        self.hint.setText(hint)
        self.setCurrentIndex(int(bool(hint)))
