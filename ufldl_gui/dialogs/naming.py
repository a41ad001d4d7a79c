"""Asking for a run's name."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QWidget

from ufldl_gui.state.library import Entry, Library


def rename_run(parent: QWidget, library: Library, entries: list[Entry]) -> None:
    """Ask, if there is just one entry."""
    if len(entries) != 1:
        return
    (entry,), dialog = entries, QInputDialog(parent.window())
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle(f"Rename run {entry.number}")
    dialog.setLabelText("Its name in the list, in its file and on its figures:")
    dialog.setTextValue(entry.given_name)
    dialog.textValueSelected.connect(lambda name: library.rename(entry, name))
    dialog.open()
