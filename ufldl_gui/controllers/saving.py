"""Getting a run out: saving, exporting and copying. Each takes the run as it is at that moment."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from ufldl_core.analysis.arrangement import needs_fits
from ufldl_core.export import FORMATS, export_run
from ufldl_core.export.grid import draw_grid
from ufldl_core.export.rendering import RunRendering
from ufldl_core.render.grid import Style
from ufldl_core.runs.run import Run
from ufldl_gui.dialogs.exporting import ExportDialog
from ufldl_gui.dialogs.pickers import Pickers, confirmed
from ufldl_gui.dialogs.statistics import export_fits
from ufldl_gui.state.library import Entry
from ufldl_gui.state.session import Session
from ufldl_gui.state.view_state import ViewState
from ufldl_gui.widgets.builders import to_image


@dataclass
class Saving:
    """The flows that take a run out of the window."""

    window: QWidget
    session: Session
    view_state: ViewState
    pickers: Pickers
    suffix: str = ".png"  # of the last export

    def save(self) -> None:
        entry = self.session.entry
        if entry and entry.path:
            self._save(entry, entry.path)
        else:
            self.save_as()

    def save_as(self) -> None:
        if entry := self.session.entry:
            self.pickers.save_file(
                "Save the run", {".npz": "Run"}, entry.stem, lambda path: self._save(entry, path)
            )

    def export(self, panels: Collection[str] = ()) -> None:
        """Open the dialog: on the last format or, with `panels`, on a figure of those."""
        entry, run = self.session.entry, self.session.run
        if entry is None or run is None:
            return
        run = run.renamed(entry.given_name)

        def choose_path(suffix: str, options: dict[str, Any]) -> None:
            self.suffix, kinds = suffix, {suffix: FORMATS[suffix]}
            self.pickers.write(
                "Export",
                kinds,
                entry.stem,
                lambda path: export_run(run, path, **options),
                dialog.worker,
            )

        workers, cursor = self.session.workers, self.view_state.cursor
        seeds, style = self.session.library.other_seeds(entry), self._style()
        dialog = ExportDialog(self.window, workers, entry.name, run, cursor, style, seeds)
        for name, box in dialog.figure.panels.items() if panels else ():
            box.setChecked(name in panels)
        suffix = ".pdf" if panels else self.suffix
        dialog.format.setCurrentIndex(max(0, dialog.format.findData(suffix)))
        dialog.chosen.connect(choose_path)
        dialog.open()

    def export_fits(self) -> None:
        export_fits(self.session, self.view_state, self.pickers)

    def copy_picture(self) -> None:
        run, entry, workers = self.view_state.run, self.session.entry, self.session.workers

        def copy(picture: np.ndarray) -> None:
            QGuiApplication.clipboard().setImage(to_image(picture))
            self.session.noticed.emit("Copied the basis.")

        if run and entry:
            style, seeds = self._style(), self.session.library.other_seeds(entry)
            (workers.kernels if needs_fits(style) else workers.pictures).submit(
                lambda: np.asarray(draw_grid(RunRendering.of(run, style, seeds=seeds()))), copy
            )

    def copy_recipe(self, recipe: Callable[[Run], str]) -> None:
        def copy(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self.session.noticed.emit("Copied. Running it repeats this run.")

        if run := self.session.run:
            self.session.workers.files.submit(lambda: recipe(run), copy)

    def remove(self, entries: list[Entry]) -> None:
        """Take runs off the list, after asking if that would lose one. Files stay."""
        unsaved = sum(not entry.saved for entry in entries)
        question = f"Discard {unsaved} unsaved run{'s' * (unsaved > 1)}?"
        if not unsaved or confirmed(self.window, question):
            self.session.remove(entries)

    def _style(self) -> Style:
        """The grid's, as it is on screen."""
        at = self.view_state
        return Style(at.view, contrast=at.contrast, colour_by=at.colour_by, sort_by=at.sort_by)

    def _save(self, entry: Entry, path: Path) -> None:
        session, announce = self.session, self.pickers.announce
        session.library.save(entry, path, session.inputs, lambda: announce([path]))
