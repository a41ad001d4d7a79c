"""Mark a picture's missing pixels, and fill them in."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QSpinBox

from ufldl_core.data import sample_photographs
from ufldl_core.errors import UfldlError
from ufldl_core.runs.run import Run
from ufldl_core.tasks.holes import find_missing, scribble
from ufldl_core.tasks.inpainting import inpaint
from ufldl_core.tasks.pictures import Original
from ufldl_gui.dialogs.pickers import PICTURE_FILES
from ufldl_gui.panels.panel import Context
from ufldl_gui.panels.restoring import RestoringPanel, Shown, to_screen
from ufldl_gui.widgets.builders import STRETCH, button, combo, named, row
from ufldl_gui.widgets.canvas import PictureView
from ufldl_gui.widgets.mask_view import MaskView

_TOOLS = {"paint": "Paint", "erase": "Erase", "move": "Move"}
_INKS = {"paint": True, "erase": False, "move": None}
_BEFORE = "Before, with what is missing in magenta"


class InpaintPanel(RestoringPanel):
    """The mask starts as the picture's NaN and transparency. A file or the brush changes it."""

    reading = (
        "Paint over what should go, and press Inpaint. Each patch borrows its missing pixels from "
        "the patches most like it, or from a run's features. All other pixels stay as they are."
    )
    verb, participle = "Inpaint", "inpainted"

    def __init__(self, context: Context) -> None:
        self.canvas = MaskView("Picture and mask")
        super().__init__(context, [self.canvas, PictureView("Inpainted picture")])
        self.marks = np.zeros((1, 1, 1), bool)
        self._mask_file: Path | None = None
        self.tool = combo("Tool", _TOOLS, self._set_brush, "What dragging, or Shift+arrow, does.")
        brush = QSpinBox(minimum=1, maximum=200, value=7, suffix=" px")
        self.brush = named(brush, "Brush size", "The brush's diameter, in the picture's pixels.")
        self.brush.valueChanged.connect(self._set_brush)
        self.page.valueChanged.connect(self._show_mask)
        tip = "A picture of the same size, white where pixels are missing."
        self.load = button("Open mask…", self._choose_mask, tip)
        self.scatter = button("Drop half", self._scatter, "Mark half of the pixels, at random.")
        self.clear = button("Clear", self._clear, "Unmark all pixels. NaN stays missing.")
        self.lay_out(
            row(self.tool, self.brush, self.load, self.scatter, self.clear, STRETCH, self.atoms),
            hint="Open a damaged picture and mark what is missing, or try the sample.",
        )
        self._set_brush()

    def open_sample(self) -> None:
        def damage() -> None:
            self._set_marks(scribble(*self.marks.shape[1:])[None])

        self.open(sample_photographs()[0], then=damage)

    def inspect(self, original: Original) -> Shown:
        screen = to_screen({_BEFORE: original.image}, original.image)
        return Shown(screen, missing=find_missing(original.image))

    def opened(self) -> None:
        assert self.shown.missing is not None
        self._mask_file = None
        self._set_marks(self.shown.missing)

    def open_mask(self, path: Path) -> None:
        """Take the mask from a file."""
        assert self.original is not None
        self._mask_file = path
        self.submit(partial(find_missing, self.original.image, path), self._set_marks)

    def restore(self, image: np.ndarray, run: Run | None, name: str) -> Callable[[], Shown]:
        return partial(_fill, image, self.marks.copy(), run, name)

    def inputs(self) -> list[Path]:
        return [*super().inputs(), *filter(None, [self._mask_file])]

    def refresh(self) -> None:
        super().refresh()
        for control in (self.tool, self.brush, self.load, self.scatter, self.clear):
            control.setEnabled(self.original is not None and not self.job.busy)

    def _choose_mask(self) -> None:
        self.pickers.open_file("Open a mask", PICTURE_FILES, self.open_mask)

    def _scatter(self) -> None:
        dropped = np.random.default_rng(0).integers(2, size=self.marks.shape, dtype=bool)
        self._set_marks(self.marks | dropped)

    def _clear(self) -> None:
        self._set_marks(np.zeros_like(self.marks))

    def _set_marks(self, marks: np.ndarray) -> None:
        self.marks = marks
        self._show_mask()
        self.refresh()

    def _show_mask(self) -> None:
        self.canvas.show_mask(self.marks[min(self.page.value(), len(self.marks)) - 1])

    def _set_brush(self, _: object = None) -> None:
        self.canvas.ink, self.canvas.diameter = _INKS[self.tool.currentData()], self.brush.value()


def _fill(image: np.ndarray, marks: np.ndarray, run: Run | None, name: str) -> Shown:
    result, missing, note = inpaint(image, marks, run)
    if not missing.any():
        raise UfldlError("No pixel is marked as missing. Paint over some, or open a mask.")
    after = f"After ({name.lower()}): {missing.sum():,} pixels filled. {note}".strip()
    return Shown(to_screen({_BEFORE: image, after: result}, result), result)
