"""A list that says where some input comes from, and asks for its files."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox

from ufldl_gui.dialogs.pickers import DATA_FILES, Pickers
from ufldl_gui.widgets.builders import and_more, named, shrinkable

FILE, FILES, FOLDER = "A file…", "Files…", "A folder…"


class SourceList(QComboBox):
    """Fixed choices, and entries that ask for paths. What was picked last joins the list."""

    def __init__(self, name: str, pickers: Pickers, fixed: list[str], asking: list[str]) -> None:
        super().__init__()
        self._pickers, self._asking, self._settled = pickers, asking, 0
        self.addItems([*fixed, *asking])
        shrinkable(named(self, name))
        self.activated.connect(self._ask)

    @property
    def paths(self) -> list[Path]:
        """Empty for a fixed choice."""
        return [Path(each) for each in self.currentData() or ()]

    def choose(self, paths: list[Path]) -> None:
        """Take these paths in place of any earlier ones."""
        if self.itemData(0):
            self.removeItem(0)
        self.insertItem(0, paths[0].name + and_more(paths), list(map(str, paths)))
        self.setCurrentIndex(0)
        self._settled = 0

    def _ask(self, index: int) -> None:
        entry, title = self.itemText(index), f"Choose the {self.accessibleName().lower()}"
        if entry not in self._asking:
            self._settled = index
            return
        self.setCurrentIndex(self._settled)  # in case the dialog is cancelled
        if entry == FOLDER:
            self._pickers.open_folder(title, self.choose)
        elif entry == FILES:
            self._pickers.open_files(title, DATA_FILES, self.choose)
        else:
            self._pickers.open_file(title, DATA_FILES, lambda path: self.choose([path]))
