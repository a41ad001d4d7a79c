"""Choose a format and a style, with a preview of the picture."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QDialog, QFormLayout, QSpinBox, QWidget

from ufldl_core.export import PICTURES
from ufldl_core.export.figure import figure_picture
from ufldl_core.export.formats import TILE_FORMATS, formats_for
from ufldl_core.export.rendering import RunRendering
from ufldl_core.render.grid import COLOUR_MAPS, CONTRASTS, MOVIES, Style
from ufldl_core.runs.run import Run
from ufldl_core.whitening import VIEWS
from ufldl_gui.widgets.builders import (
    STRETCH,
    Placeholder,
    checkbox,
    column,
    combo,
    dialog_buttons,
    label,
    named,
    row,
)
from ufldl_gui.widgets.plots import PictureView
from ufldl_gui.worker import LatestJob, Priority, Worker

_FIGURES = (".svg", ".pdf")
_CONTENTS = {
    ".svg": "The basis beside its curves, labelled for a paper.",
    ".pdf": "The basis beside its curves, labelled for a paper.",
    ".gif": "The basis forming, from its random start.",
    ".csv": "One row for each iteration: cost, its terms, step size and seconds.",
    ".mat": "weightMatrix, ZCAWhite and meanPatch, laid out as in the UFLDL exercises.",
    ".npy": "The tiles of the chosen view, as an array (k, h, w, c).",
    ".toml": "The settings, as a preset that repeats this run.",
}


class ExportDialog(QDialog):
    chosen = Signal(str, dict)  # the extension, and the options of `export_run`

    def __init__(
        self,
        parent: QWidget,
        worker: Worker,
        name: str,
        run: Run,
        iteration: int | None,
        style: Style,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Export {name}")
        self._run, self._iteration, self._style = run, iteration, style
        self._job = LatestJob(worker, Priority.URGENT)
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
        if run.shape.frames > 1:
            self.editors["movies"] = self._choice("movies", "Movies", MOVIES)
        self.tiles = checkbox("Each tile as its own file")
        form = QFormLayout()
        for editor in (self.format, *self.editors.values()):
            form.addRow(editor.accessibleName(), editor)
        form.addRow(self.tiles)

        self.preview, self.about = PictureView("Preview"), label(wrap=True, quiet=True)
        self._placeholder = Placeholder(column(self.preview), "")
        buttons = dialog_buttons(self, "Export…")
        body = row(column(form, self.about, STRETCH), self._placeholder, grow=self._placeholder)
        self.setLayout(column(body, buttons, grow=body, margin=10))
        self.resize(940, 520)
        self.accepted.connect(self._export)
        self.finished.connect(lambda _: self._job.cancel())
        self._refresh()

    def _choice(self, name: str, title: str, options: dict[str, str]) -> QWidget:
        editor = combo(title, options, lambda value: self._set(name, value))
        editor.blockSignals(True)
        editor.setCurrentIndex(editor.findData(getattr(self._style, name)))
        editor.blockSignals(False)
        return editor

    def _number(self, name: str, title: str, least: int, unit: str) -> QWidget:
        editor = named(QSpinBox(minimum=least, maximum=64, suffix=unit), title)
        editor.setValue(getattr(self._style, name))
        editor.valueChanged.connect(lambda value: self._set(name, value))
        return editor

    def _set(self, name: str, value: Any) -> None:
        self._style = replace(self._style, **{name: value})
        self._refresh()

    def _refresh(self) -> None:
        suffix = self.format.currentData()
        run, style, iteration = self._run, self._style, self._iteration
        for name, editor in self.editors.items():
            editor.setEnabled(suffix in PICTURES or (name, suffix) == ("view", ".npy"))
        self.editors["colour_map"].setEnabled(suffix in PICTURES and run.shape.channels != 3)
        if "movies" in self.editors:
            self.editors["movies"].setEnabled(suffix == ".gif")
        self.tiles.setEnabled(suffix in TILE_FORMATS)
        if suffix in PICTURES:
            draw = (
                figure_picture
                if suffix in _FIGURES
                else partial(RunRendering.picture, frame=0 if self._plays else None)
            )
            self._job.submit(
                lambda: draw(RunRendering.of(run, style, iteration)),
                self._show,
                lambda error: self._placeholder.say(str(error)),
            )
        else:
            self._job.cancel()
            self.about.clear()
            self._placeholder.say(_CONTENTS[suffix])

    def _show(self, picture: np.ndarray) -> None:
        self._placeholder.say("")
        self.preview.show_picture(picture)
        is_figure = self.format.currentData() in _FIGURES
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
        tiles = self.tiles.isEnabled() and self.tiles.isChecked()
        options = asdict(self._style) | {"tiles": tiles, "iteration": self._iteration}
        self.chosen.emit(self.format.currentData(), options)
