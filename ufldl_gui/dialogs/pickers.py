"""File dialogs that remember their folder, and answer through a callback."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from ufldl_core.data.readers import ARRAY_SUFFIXES, IMAGE_SUFFIXES, PACKED_SUFFIXES, TEXT_SUFFIXES
from ufldl_core.export.targets import check_output
from ufldl_gui.state.session import Session
from ufldl_gui.widgets.builders import and_more
from ufldl_gui.worker import Worker

_SPELLINGS = {".tiff": ".tif", ".jpeg": ".jpg"}
_Mode = QFileDialog.FileMode


def _filter(title: str, suffixes: set[str], *more: str) -> list[str]:
    patterns = [f"*{each}" for suffix in sorted(suffixes) for each in (suffix, suffix.upper())]
    return [f"{title} ({' '.join([*patterns, *more])})", "All files (*)"]


_MATRICES = ARRAY_SUFFIXES | TEXT_SUFFIXES
DATA_FILES = _filter(
    "Pictures, arrays and runs", IMAGE_SUFFIXES | _MATRICES | PACKED_SUFFIXES, "*ubyte"
)
PICTURE_FILES = _filter("Pictures", IMAGE_SUFFIXES | {".npy"})
SOLUTION_FILES = _filter("Python and MATLAB code", {".py", ".m"})
BASIS_FILES = _filter("Arrays", _MATRICES)


def confirmed(parent: QWidget, question: str, verb: str = "Discard") -> bool:
    """Ask before something is lost."""
    cancel = QMessageBox.StandardButton.Cancel
    box = QMessageBox(QMessageBox.Icon.Warning, "UFLDL Studio", question, cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    agree = box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(cancel)
    box.button(cancel).setIcon(QIcon())
    box.exec()
    box.deleteLater()
    return box.clickedButton() is agree


class Pickers:
    """Asks for files and folders without blocking the window."""

    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session = window, session

    def open_files(
        self, title: str, filters: list[str], then: Callable[[list[Path]], object]
    ) -> None:
        self._dialog(title, _Mode.ExistingFiles, filters, then).open()

    def open_file(self, title: str, filters: list[str], then: Callable[[Path], object]) -> None:
        self._dialog(title, _Mode.ExistingFile, filters, lambda paths: then(paths[0])).open()

    def open_folder(self, title: str, then: Callable[[list[Path]], object]) -> None:
        self._dialog(title, _Mode.Directory, [], then).open()

    def save_file(
        self, title: str, kinds: Mapping[str, str], stem: str, then: Callable[[Path], object]
    ) -> None:
        """Ask where to save; `kinds` maps extensions to titles. It asks before replacing."""
        suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
        usual = next(iter(kinds))

        def chosen(paths: list[Path]) -> None:
            path, typed = paths[0], paths[0].suffix.lower()
            # Qt takes the end of "lambda-0.1" for an extension, and adds none.
            if _SPELLINGS.get(typed, typed) not in kinds:
                path = path.with_name(path.name + suffixes.get(dialog.selectedNameFilter(), usual))
                question = f"{path.name} exists already. Replace it?"
                if path.exists() and not confirmed(self._window, question, "Replace"):
                    return
            then(path)

        dialog = self._dialog(title, _Mode.AnyFile, list(suffixes), chosen)
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails, False)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(stem + usual)
        dialog.open()

    def write(
        self,
        title: str,
        kinds: Mapping[str, str],
        stem: str,
        write: Callable[[Path], Sequence[Path] | None],
        worker: Worker | None = None,
    ) -> None:
        """Ask for a path, and `write` it in the background unless it is some run's data."""

        def chosen(path: Path) -> None:
            inputs = self._session.inputs

            def work() -> Sequence[Path]:
                check_output(path, inputs)
                return write(path) or [path]

            (worker or self._session.workers.files).submit(work, self.announce)

        self.save_file(title, kinds, stem, chosen)

    def announce(self, written: Sequence[Path]) -> None:
        """Say in the status bar what has been written."""
        self._session.noticed.emit(f"Wrote {written[0]}{and_more(written)}.")

    def _dialog(
        self, title: str, mode: _Mode, filters: list[str], then: Callable[[list[Path]], object]
    ) -> QFileDialog:
        # Results go where the last ones went, whatever has been opened since.
        key, stored = "save_folder" if mode is _Mode.AnyFile else "folder", QSettings()
        dialog = QFileDialog(
            self._window, title, str(stored.value(key, stored.value("folder", "")))
        )
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(mode)
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        dialog.setNameFilters(filters)

        def accepted() -> None:
            paths = [Path(name) for name in dialog.selectedFiles()]
            QSettings().setValue(key, str(paths[0].parent))
            self._window.activateWindow()  # After "Replace?", some window managers do not.
            then(paths)

        dialog.accepted.connect(accepted)
        return dialog
