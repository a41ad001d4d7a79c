"""What denoising and inpainting share: a picture to open, views with linked zoom, and saving."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QSpinBox

from ufldl_core.errors import UfldlError
from ufldl_core.export.picture import picture_suffixes, save_picture
from ufldl_core.export.targets import check_output
from ufldl_core.render.grid import to_uint8
from ufldl_core.runs.run import Run
from ufldl_core.tasks.pictures import Original, colours, open_picture, pages
from ufldl_gui.dialogs.pickers import PICTURE_FILES
from ufldl_gui.panels.panel import Context, Panel
from ufldl_gui.widgets.builders import (
    STRETCH,
    Placeholder,
    button,
    column,
    combo,
    label,
    named,
    row,
)
from ufldl_gui.widgets.canvas import PictureView, link
from ufldl_gui.worker import LatestJob, Priority


class Shown(NamedTuple):
    """What a job leaves on screen."""

    pictures: dict[str, np.ndarray]  # by caption; uint8 (n, h, w, c)
    result: np.ndarray | None = None
    missing: np.ndarray | None = None  # bool (n, h, w), in a picture that was just opened


def to_screen(images: dict[str, np.ndarray], reference: np.ndarray) -> dict[str, np.ndarray]:
    """Pictures or stacks as uint8 pages, all on the scale of `reference`. NaN is black."""
    values = np.array([colours(page) for page in pages(reference)])
    values = values[np.isfinite(values)]
    low = values.min() if values.size else 0
    ends = np.array([low, values.max(initial=low)])
    return {
        caption: np.array(
            [to_uint8(np.nan_to_num(colours(page), nan=low), ends) for page in pages(image)]
        )
        for caption, image in images.items()
    }


class RestoringPanel(Panel):
    """A subclass calls `lay_out`, and says how to `inspect` a picture and how to `restore` it."""

    follows_data = False
    verb = ""  # on the button
    participle = ""  # in the result's name

    def __init__(self, context: Context, views: list[PictureView]) -> None:
        super().__init__(context)
        self.job = LatestJob(self.session.workers.kernels, Priority.LONG)
        self.original: Original | None = None
        self.shown = Shown({})
        sources = {False: "Learn on the picture", True: "Use the shown run"}
        self.atoms = combo("Dictionary", sources, lambda _: None, "Where the features come from.")
        self.start = button(self.verb, self._start)
        self.cancel = button("Cancel", self._cancel)
        tip = "Save the result at the input's bit depth, with its metadata."
        self.save = button("Save…", self._save, tip)
        self.page = named(QSpinBox(minimum=1, prefix="Page "), "Page", "The page that is shown.")
        self.page.valueChanged.connect(self._draw)
        self.views, self.captions = views, [label(wrap=True) for _ in views]
        link(*views)
        self._grid = QGridLayout()
        for place, view in enumerate(views):
            self.captions[place].setAlignment(Qt.AlignmentFlag.AlignBottom)
            self._grid.addWidget(self.captions[place], place // 2 * 2, place % 2)
            self._grid.addWidget(view, place // 2 * 2 + 1, place % 2)

    def lay_out(self, controls: QLayout, hint: str) -> None:
        """Put the subclass's own row of controls between the buttons and the pictures."""
        choose = button("Open picture…", self._choose)
        self.sample = button("Sample", self.open_sample, "Open one of the sample photographs.")
        self._placeholder = Placeholder(self._grid, hint)
        buttons = row(choose, self.sample, self.page, STRETCH, self.start, self.cancel, self.save)
        self.set_content(
            column(buttons, controls, self._placeholder, grow=self._placeholder, margin=4)
        )
        self.refresh()

    def inspect(self, original: Original) -> Shown:
        """What to show of a picture that was just opened. It runs in the background."""
        raise NotImplementedError

    def restore(self, image: np.ndarray, run: Run | None, name: str) -> Callable[[], Shown]:
        """The background job for the controls as they stand. `name` is the dictionary's."""
        raise NotImplementedError

    def opened(self) -> None:
        """Called once a new picture is on screen."""

    @property
    def result(self) -> np.ndarray | None:
        """What Save would write."""
        return self.shown.result

    def open(self, path: Path, then: Callable[[], None] | None = None) -> None:
        """Show a file, and `then` go on."""

        def work() -> tuple[Original, Shown]:
            original = open_picture(path)
            return original, self.inspect(original)

        def done(loaded: tuple[Original, Shown]) -> None:
            self.original = loaded[0]
            self.present(loaded[1])
            self.opened()
            self.views[0].zoom(None)
            if then:
                then()

        self.submit(work, done)

    def open_sample(self) -> None:
        """Open one of the sample photographs, ready to be restored."""
        raise NotImplementedError

    def submit(self, work: Callable[[], Any], done: Callable[[Any], None]) -> None:
        """Run a job in place of any other of this panel's."""
        self.job.submit(work, done, self._failed)
        self.refresh()

    def present(self, shown: Shown) -> None:
        """Show a job's pictures, side by side."""
        count = len(shown.pictures)
        self.shown = shown
        self._placeholder.say("")
        self.page.setMaximum(len(next(iter(shown.pictures.values()))))
        for place, (view, caption) in enumerate(zip(self.views, self.captions, strict=True)):
            view.setVisible(place < count)
            caption.setVisible(place < count)
            view.image.clear()
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, int(count > 1))
        self._grid.setRowStretch(1, 1)
        self._grid.setRowStretch(3, int(count > 2))
        self._draw()
        first, *others = self.views
        if any(first.box.autoRangeEnabled()):
            first.zoom(None)
        else:  # stay on the detail that was being looked at
            for view in others:
                view.look_at(first.box.viewRect())
        self.refresh()

    def refresh(self) -> None:
        """Enable what can be used now."""
        self.start.setEnabled(self.original is not None and not self.job.busy)
        self.cancel.setEnabled(self.job.busy)
        self.save.setEnabled(self.result is not None)
        self.page.setVisible(self.original is not None and self.page.maximum() > 1)

    def take_files(self, paths: list[Path]) -> bool:
        self.open(paths[0])
        return True

    def _draw(self) -> None:
        for place, (caption, stack) in enumerate(self.shown.pictures.items()):
            self.captions[place].setText(caption)
            self.views[place].show_picture(stack[self.page.value() - 1])

    def _choose(self) -> None:
        self.pickers.open_file("Open a picture", PICTURE_FILES, self.open)

    def _start(self) -> None:
        assert self.original is not None
        run, entry = self.session.run if self.atoms.currentData() else None, self.session.entry
        try:
            if self.atoms.currentData() and run is None:
                raise UfldlError("No run is shown. Train or open one, or learn on the picture.")
            name = f"Run {entry.number}" if run and entry else "Learned"
            self.submit(self.restore(self.original.image, run, name), self.present)
        except UfldlError as error:
            self._failed(error)

    def _cancel(self) -> None:
        self.job.cancel()
        self.refresh()

    def _save(self) -> None:
        result, original = self.result, self.original
        assert result is not None
        assert original is not None

        def save(path: Path) -> None:
            check_output(path, self.inputs())
            save_picture(result, path, original)

        kinds = {suffix: suffix[1:].upper() for suffix in picture_suffixes(result)}
        stem = f"{original.path.stem}-{self.participle}"
        self.pickers.write(f"Save the {self.participle} picture", kinds, stem, save)

    def inputs(self) -> list[Path]:
        """The files that saving must not replace."""
        return [self.original.path] if self.original else []

    def _failed(self, error: UfldlError) -> None:
        self.session.failed.emit(error)
        self.refresh()
