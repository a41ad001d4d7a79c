"""Choose a format and a style, with a preview of the picture."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from ufldl_core.analysis.arrangement import QUANTITIES, needs_fits
from ufldl_core.errors import UfldlError
from ufldl_core.export import PICTURES
from ufldl_core.export.figure import figure_picture, panels_for, usual_panels
from ufldl_core.export.formats import FIGURES, TILE_FORMATS, formats_for
from ufldl_core.export.grid import draw_grid
from ufldl_core.export.population import PLOTS
from ufldl_core.export.rendering import RunRendering
from ufldl_core.render.grid import COLOUR_MAPS, CONTRASTS, MOVIES, Style
from ufldl_core.runs.run import Run
from ufldl_core.whitening import VIEWS
from ufldl_gui.dialogs.figure_form import FigureForm
from ufldl_gui.widgets.builders import (
    STRETCH,
    Placeholder,
    checkbox,
    column,
    combo,
    dialog_buttons,
    holding,
    label,
    named,
    row,
    scrolling,
    shrinkable,
)
from ufldl_gui.widgets.canvas import PictureView
from ufldl_gui.worker import LatestJob, Priority, Worker, Workers

_CONTENTS = {
    **dict.fromkeys(FIGURES, "Labelled for a paper. The text keeps its size at any width."),
    ".gif": "The basis forming, from its random start.",
    ".csv": "One row for each iteration: cost, its terms, step size and seconds.",
    ".mat": "weightMatrix, ZCAWhite and meanPatch, laid out as in the UFLDL exercises.",
    ".npy": "The tiles of the chosen view, as an array (k, h, w, c).",
    ".toml": "The settings, as a preset that repeats this run.",
}


class ExportDialog(QDialog):
    """It opens on the grid as it is on screen. `seeds` loads the runs that stability needs."""

    chosen = Signal(str, object)  # the extension, and the options of `export_run`

    def __init__(
        self,
        parent: QWidget,
        workers: Workers,
        name: str,
        run: Run,
        iteration: int | None,
        style: Style,
        seeds: Callable[[], Iterable[Run]],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Export {name}")
        self._run, self._iteration, self._style = run, iteration, style
        self._workers, self._seeds = workers, seeds
        self._job = LatestJob(workers.pictures)
        formats = {suffix: title for suffix, title in formats_for(run).items() if suffix != ".tiff"}
        self.format = combo("Format", formats, lambda _: self._refresh())
        self.editors: dict[str, QWidget] = {
            "view": self._choice("view", "View", {name: name.capitalize() for name in VIEWS}),
            "scale": self._number("scale", "Scale", 1, " ×"),
            "gap": self._number("gap", "Gap", 0, " px"),
            "contrast": self._choice("contrast", "Contrast", CONTRASTS),
            "colour_map": self._choice(
                "colour_map", "Colour map", {name: name for name in COLOUR_MAPS}
            ),
        }
        by = {name: name for name in ("none", *QUANTITIES)}
        by = {name: name for name in ("none", "stability")} if run.shape.is_vector else by
        self.editors["colour_by"] = self._choice("colour_by", "Colour by", by)
        if not run.groups.grouped:
            self.editors["sort_by"] = self._choice("sort_by", "Sort by", by)
        if run.shape.frames > 1:
            self.editors["movies"] = self._choice("movies", "Movies", MOVIES)
        self.tiles = checkbox("Each tile as its own file")
        self.figure = FigureForm(panels_for(run), usual_panels(run))
        self.figure.changed.connect(self._refresh)
        self._form = form = QFormLayout()
        for editor in (self.format, *self.editors.values()):
            form.addRow(editor.accessibleName(), editor)
        form.addRow(self.tiles)

        self.preview, self.about = PictureView("Preview"), label(wrap=True, quiet=True)
        self._placeholder = Placeholder(column(self.preview), "")
        buttons = dialog_buttons(self, "Export…")
        self.ok = buttons.button(QDialogButtonBox.StandardButton.Ok)
        fields = scrolling(holding(column(form, self.figure, self.about, STRETCH)), "Options")
        fields.setFixedWidth(26 * self.fontMetrics().horizontalAdvance("n") + 170)
        body = row(fields, self._placeholder, grow=self._placeholder)
        self.setLayout(column(body, buttons, grow=body, margin=10))
        self.resize(1040, 600)
        self.format.setFocus()
        self.accepted.connect(self._export)
        self.finished.connect(lambda _: self._job.cancel())
        self._refresh()

    def _choice(self, name: str, title: str, options: dict[str, str]) -> QWidget:
        editor = shrinkable(combo(title, options, lambda value: self._set(name, value)))
        with QSignalBlocker(editor):
            editor.setCurrentIndex(editor.findData(getattr(self._style, name)))
        return editor

    def _number(self, name: str, title: str, least: int, unit: str) -> QWidget:
        editor = named(QSpinBox(minimum=least, maximum=64, suffix=unit), title)
        editor.setValue(getattr(self._style, name))
        editor.valueChanged.connect(lambda value: self._set(name, value))
        return editor

    def _set(self, name: str, value: Any) -> None:
        self._style = replace(self._style, **{name: value})
        self._refresh()

    @property
    def worker(self) -> Worker:
        """The thread that can write this export: fitting Gabor functions launches kernels."""
        suffix = self.format.currentData()
        plots = suffix in FIGURES and set(self.figure.chosen) & set(PLOTS)
        fits = plots or (suffix in PICTURES and needs_fits(self._style))
        return self._workers.kernels if fits else self._workers.files

    def _options(self) -> dict[str, Any]:
        suffix = self.format.currentData()
        if suffix not in PICTURES:
            return {"view": self._style.view}
        layout = self.figure.options() if suffix in FIGURES else {}
        return asdict(self._style) | layout | {"iteration": self._iteration, "seeds": self._seeds()}

    def _refresh(self) -> None:
        suffix, run, frame = self.format.currentData(), self._run, 0 if self._plays else None
        applies = {
            "view": suffix in (*PICTURES, ".npy"),
            "colour_map": suffix in PICTURES and run.shape.channels != 3,
            "movies": suffix == ".gif",
        }
        for name, editor in self.editors.items():
            self._form.setRowVisible(editor, applies.get(name, suffix in PICTURES))
        self._form.setRowVisible(self.tiles, suffix in TILE_FORMATS)
        self.figure.setVisible(suffix in FIGURES)
        self.ok.setEnabled(True)
        self._job.cancel()
        if suffix not in PICTURES:
            self.about.clear()
            self._placeholder.say(_CONTENTS[suffix])
            return
        try:
            options = self._options()
        except UfldlError as error:
            self._refuse(error)
            return

        def draw() -> np.ndarray:
            rendering = RunRendering.choose(run, **options)
            if suffix in FIGURES:
                return figure_picture(rendering)
            return np.asarray(draw_grid(rendering, frame))

        launches = self.worker is self._workers.kernels
        self._job = LatestJob(self.worker if launches else self._workers.pictures, Priority.URGENT)
        self._job.submit(draw, self._show, self._refuse)

    def _refuse(self, error: UfldlError) -> None:
        self._placeholder.say(str(error))
        self.ok.setEnabled(False)

    def _show(self, picture: np.ndarray) -> None:
        self._placeholder.say("")
        self.preview.show_picture(picture)
        is_figure = self.format.currentData() in FIGURES
        self.preview.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_figure)
        moment = self._run.iteration if self._iteration is None else self._iteration
        size = f"Iteration {moment:,}: {picture.shape[1]:,} x {picture.shape[0]:,} pixels."
        about = _CONTENTS.get(self.format.currentData(), size)
        self.about.setText("Each tile playing as a loop." if self._plays else about)

    @property
    def _plays(self) -> bool:
        looping = self._run.shape.frames > 1 and self._style.movies == "loops"
        return looping and self.format.currentData() == ".gif"

    def _export(self) -> None:
        suffix = self.format.currentData()
        tiles = suffix in TILE_FORMATS and self.tiles.isChecked()
        self.chosen.emit(suffix, self._options() | {"tiles": tiles})
