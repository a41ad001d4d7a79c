"""Getting a run out: saving, exporting and copying. Each takes the run as it is at that moment."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QMainWindow, QMessageBox

from ufldl_core.analysis.table import analyze
from ufldl_core.export import FORMATS, export_run
from ufldl_core.export.mosaic import Style
from ufldl_core.export.subject import Subject
from ufldl_core.export.tables import write_table
from ufldl_core.export.targets import check_output
from ufldl_core.runs.run import Run
from ufldl_gui.dialogs.exporting import ExportDialog
from ufldl_gui.dialogs.pickers import Pickers
from ufldl_gui.library import Entry
from ufldl_gui.session import Session
from ufldl_gui.viewpoint import Viewpoint

_NOTICE = 4000  # ms


class Saving:
    def __init__(
        self, window: QMainWindow, session: Session, viewpoint: Viewpoint, pickers: Pickers
    ) -> None:
        self._window, self._session, self._viewpoint, self._pickers = (
            window,
            session,
            viewpoint,
            pickers,
        )

    def save(self) -> None:
        entry = self._session.entry
        if entry and entry.path:
            self._save(entry, entry.path)
        else:
            self.save_as()

    def save_as(self) -> None:
        if entry := self._session.entry:
            name = f"{_file_stem(entry)}.npz"
            self._pickers.save_file(
                "Save the run", {".npz": "Run"}, name, lambda path: self._save(entry, path)
            )

    def export(self) -> None:
        entry, run, files = self._session.entry, self._session.run, self._session.workers.files
        if entry is None or run is None:
            return

        def choose_path(suffix: str, options: dict[str, Any]) -> None:
            def write(path: Path) -> None:
                files.submit(lambda: export_run(run, path, **options), self._wrote)

            self._pickers.save_file(
                "Export", {suffix: FORMATS[suffix]}, _file_stem(entry) + suffix, write
            )

        pictures, cursor = self._session.workers.pictures, self._viewpoint.cursor
        dialog = ExportDialog(self._window, pictures, run, cursor, self._style())
        dialog.chosen.connect(choose_path)
        dialog.open()

    def export_table(self) -> None:
        entry, run, view = self._session.entry, self._viewpoint.run, self._viewpoint.view
        if entry is None or run is None:
            return

        def write(path: Path) -> list[Path]:
            check_output(path, run.origin.paths)
            write_table(analyze(run, view), path)
            return [path]

        self._pickers.save_file(
            "Export the feature table",
            {".csv": "CSV table"},
            f"{_file_stem(entry)}-features.csv",
            lambda path: self._session.workers.kernels.submit(lambda: write(path), self._wrote),
        )

    def copy_picture(self) -> None:
        run, style = self._viewpoint.run, self._style()

        def copy(picture: np.ndarray) -> None:
            kind = (
                QImage.Format.Format_Grayscale8
                if picture.ndim == 2
                else QImage.Format.Format_RGB888
            )
            pixels, (height, width) = picture.tobytes(), picture.shape[:2]
            QGuiApplication.clipboard().setImage(
                QImage(pixels, width, height, len(pixels) // height, kind).copy()
            )
            self._tell("Copied the basis.")

        if run:
            self._session.workers.pictures.submit(lambda: Subject.of(run, style).picture(), copy)

    def copy_recipe(self, recipe: Callable[[Run], str]) -> None:
        def copy(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._tell("Copied. Running it repeats this run.")

        if run := self._session.run:
            self._session.workers.files.submit(lambda: recipe(run), copy)

    def remove(self, entries: list[Entry]) -> None:
        """Take runs off the list, after asking if that would lose one. Files stay."""
        unsaved = sum(not entry.saved for entry in entries)
        if not unsaved or confirmed(
            self._window, f"Discard {unsaved} unsaved run{'s' * (unsaved > 1)}?"
        ):
            self._session.remove(entries)

    def _style(self) -> Style:
        return Style(view=self._viewpoint.view, contrast=self._viewpoint.contrast)

    def _save(self, entry: Entry, path: Path) -> None:
        self._session.library.save(entry, path, lambda: self._wrote([path]))

    def _wrote(self, paths: list[Path]) -> None:
        self._tell(f"Wrote {paths[0]}" + (f" and {len(paths) - 1:,} more." if paths[1:] else "."))

    def _tell(self, text: str) -> None:
        self._window.statusBar().showMessage(text, _NOTICE)


def confirmed(window: QMainWindow, question: str) -> bool:
    """Ask before something is discarded."""
    buttons = QMessageBox.StandardButton
    box = QMessageBox(
        QMessageBox.Icon.Warning, "UFLDL Studio", question, buttons.Discard | buttons.Cancel, window
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(buttons.Cancel)
    answer = box.exec()
    box.deleteLater()
    return answer == buttons.Discard


def _file_stem(entry: Entry) -> str:
    return (
        entry.path.stem
        if entry.path
        else re.sub(r"\W+", "-", f"{entry.title} {entry.number}").lower()
    )
