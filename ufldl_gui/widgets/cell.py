"""One part of the window: a row of titles, and the widget that the current one stands for."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QTabBar, QWidget

from ufldl_gui.widgets.builders import column, named

_PADDING = 7


class Titles(QTabBar):
    """Tabs as plain words, the current one underlined. A lone one reads as a heading."""

    def __init__(self) -> None:
        super().__init__(expanding=False, usesScrollButtons=False, drawBase=False)
        named(self, "Panels", "Double-click a title to enlarge its panel.")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def tabSizeHint(self, index: int) -> QSize:
        metrics = QFontMetrics(self._font(bold=True))
        width = metrics.horizontalAdvance(self.tabText(index))
        return QSize(width + 2 * _PADDING, metrics.height() + 10)

    def minimumTabSizeHint(self, index: int) -> QSize:
        return self.tabSizeHint(index)

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = self.palette()
        with QPainter(self) as painter:
            for index in range(self.count()):
                area, current = self.tabRect(index), index == self.currentIndex()
                painter.setFont(self._font(bold=current))
                painter.setPen((palette.text() if current else palette.placeholderText()).color())
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.tabText(index))
                if current and self.count() > 1:
                    line = area.adjusted(_PADDING, area.height() - 3, -_PADDING, -1)
                    painter.fillRect(line, palette.highlight())

    def _font(self, *, bold: bool) -> QFont:
        font = self.font()
        font.setBold(bold)
        return font


class Cell(QWidget):
    """Holds one widget at a time, which may come from another cell."""

    def __init__(self) -> None:
        super().__init__()
        self.titles = Titles()
        self.content: QWidget | None = None
        self._column = column(self.titles)
        self._column.setSpacing(0)
        self.setLayout(self._column)

    def set_titles(self, titles: Sequence[str], current: int) -> None:
        """Replace the titles, without a signal."""
        with QSignalBlocker(self.titles):
            if list(titles) != list(map(self.titles.tabText, range(self.titles.count()))):
                while self.titles.count():
                    self.titles.removeTab(0)
                for title in titles:
                    self.titles.addTab(title)
                self.titles.updateGeometry()  # which Qt 6.8 leaves out while they are hidden
            self.titles.setCurrentIndex(current)
        policies = Qt.FocusPolicy
        self.titles.setFocusPolicy(policies.TabFocus if len(titles) > 1 else policies.NoFocus)

    def hold(self, content: QWidget | None) -> None:
        """Show `content` in place of the last, which is hidden unless another cell has taken it."""
        if content is self.content and self.isAncestorOf(content or self):
            return
        if self.content and self.isAncestorOf(self.content):
            self.content.hide()
        self.content = content
        if content:
            if not self.isAncestorOf(content):
                self._column.addWidget(content, 1)
            content.show()
