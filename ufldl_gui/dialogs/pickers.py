"""File dialogs that remember their folder, and answer through a callback."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

_PICTURES = "png jpg jpeg tif tiff bmp pgm ppm webp iml imc npy"
_ARRAYS = "mat npz h5 hdf5 csv tsv txt dat gz bin zip"


def _filter(title: str, extensions: str, *more: str) -> list[str]:
    patterns = [f"*.{each}" for each in f"{extensions} {extensions.upper()}".split()]
    return [f"{title} ({' '.join([*patterns, *more])})", "All files (*)"]


DATA_FILES = _filter("Pictures, arrays and runs", f"{_PICTURES} {_ARRAYS}", "*ubyte")
PICTURE_FILES = _filter("Pictures", _PICTURES)
BASIS_FILES = _filter("MATLAB and NumPy arrays", "mat npy")


class Pickers:
    def __init__(self, window: QWidget) -> None:
        self._window = window

    def open_files(
        self, title: str, filters: list[str], then: Callable[[list[Path]], object]
    ) -> None:
        self._show(title, QFileDialog.FileMode.ExistingFiles, filters, then).open()

    def open_file(self, title: str, filters: list[str], then: Callable[[Path], object]) -> None:
        self._show(
            title, QFileDialog.FileMode.ExistingFile, filters, lambda paths: then(paths[0])
        ).open()

    def open_folder(self, title: str, then: Callable[[list[Path]], object]) -> None:
        self._show(title, QFileDialog.FileMode.Directory, [], then).open()

    def save_file(
        self, title: str, kinds: Mapping[str, str], name: str, then: Callable[[Path], object]
    ) -> None:
        """Ask where to save; `kinds` maps extensions to titles. It asks before replacing."""
        suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
        dialog = self._show(
            title, QFileDialog.FileMode.AnyFile, list(suffixes), lambda paths: then(paths[0])
        )
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails, False)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(next(iter(kinds)))
        dialog.filterSelected.connect(
            lambda picked: dialog.setDefaultSuffix(suffixes.get(picked, ""))
        )
        dialog.selectFile(name)
        dialog.open()

    def _show(
        self, title: str, mode: QFileDialog.FileMode, filters: list[str],
        then: Callable[[list[Path]], object],
    ) -> QFileDialog:  # fmt: skip
        dialog = QFileDialog(self._window, title, str(QSettings().value("folder", "")))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(mode)
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        dialog.setNameFilters(filters)

        def accepted() -> None:
            paths = [Path(name) for name in dialog.selectedFiles()]
            QSettings().setValue("folder", str(paths[0].parent))
            then(paths)

        dialog.accepted.connect(accepted)
        return dialog
