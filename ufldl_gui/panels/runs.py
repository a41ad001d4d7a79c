"""The list of runs made or opened."""

from PySide6.QtCore import QItemSelectionModel, QPoint, QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem, QMenu

from ufldl_gui.dialogs.naming import rename_run
from ufldl_gui.panels.panel import Context, Panel
from ufldl_gui.state.library import Entry
from ufldl_gui.state.session import State
from ufldl_gui.widgets.builders import column, named, tooltip


def _label(entry: Entry, training: bool) -> str:
    """Its name, or else what differs, and then a second line."""
    assert entry.traits
    kind, ending = entry.traits.kind, entry.traits.ending
    if entry.own_name:
        first, second = entry.own_name, f"{kind}, {entry.telling or entry.details}"
    elif entry.telling:
        first, second = entry.telling, ", ".join(filter(None, (kind, ending)))
    else:
        first, second = kind, entry.details
    if training and ending:  # The count would be stale at once.
        second = second.replace(ending, "training…")
    return f"{entry.number}. {first}\n{second}"


class RunsPanel(Panel):
    """Selecting one run shows it; selecting several compares them."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._shown = self.session.entry
        self._items: dict[Entry, QListWidgetItem] = {}
        self.list = named(QListWidget(), "Runs")
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._offer_menu)
        self.menu = QMenu(self)
        self.list.setWordWrap(True)  # What tells runs apart is never cut off.
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.list.itemDoubleClicked.connect(
            lambda: rename_run(self, self.session.library, self.selected)
        )
        self.list.setAlternatingRowColors(True)
        self.list.setSpacing(1)  # or selected runs merge into one block
        self.list.itemSelectionChanged.connect(self._picked)
        self.set_content(column(self.list, margin=4))
        self.session.library.changed.connect(self._refresh)
        self.session.state_changed.connect(self._refresh)
        self._refresh()

    @property
    def selected(self) -> list[Entry]:
        return [entry for entry, item in self._items.items() if item.isSelected()]

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The list has another height in each workspace. The shown run stays in sight."""
        super().resizeEvent(event)
        if self._shown in self._items:
            self.list.scrollToItem(self._items[self._shown])

    def _refresh(self) -> None:
        entries, before = self.session.library.entries, self.selected
        with QSignalBlocker(self.list):
            for entry in set(self._items) - set(entries):
                self.list.takeItem(self.list.row(self._items.pop(entry)))
            self.session.library.relabel()
            for entry in entries:
                if entry not in self._items:
                    self._items[entry] = QListWidgetItem(self.list)
                unsaved = "" if entry.saved else "• "
                training = entry is self.session.entry and self.session.state is State.RUNNING
                self._items[entry].setText(f"{unsaved}{_label(entry, training)}")
                where = f"Saved as {entry.path}." if entry.saved else "Not saved yet (•)."
                about = ", ".join(filter(None, (entry.telling, entry.details)))
                self._items[entry].setToolTip(tooltip(f"{entry.title}: {about}. {where}"))
            if self._shown is not self.session.entry:
                self._shown = self.session.entry
                if self._shown in self._items and self._shown not in before:
                    flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
                    self.list.setCurrentItem(self._items[self._shown], flag)
        hint = "Runs that you train or open are listed here. Select several to compare them."
        self.placeholder.say("" if entries else hint)
        if self.selected != before:
            self.view_state.select_runs(self.selected)

    def _offer_menu(self, position: QPoint) -> None:
        """Its commands act on the shown run, which among several must be the one pointed at."""
        for entry, item in list(self._items.items()):
            if item is self.list.itemAt(position):
                self.session.show(entry)
                self.menu.popup(self.list.viewport().mapToGlobal(position))

    def _picked(self) -> None:
        if len(self.selected) == 1:
            self.session.show(self.selected[0])
        self.view_state.select_runs(self.selected)
