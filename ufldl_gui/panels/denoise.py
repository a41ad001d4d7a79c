"""Denoise a picture, and see before and after with linked zoom."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLineEdit

from ufldl_core.data import sample_photographs
from ufldl_core.errors import UfldlError
from ufldl_core.export.picture import picture_suffixes, save_picture
from ufldl_core.export.targets import check_output
from ufldl_core.render.grid import to_uint8
from ufldl_core.runs.run import Run
from ufldl_core.tasks.denoising import denoise
from ufldl_core.tasks.noise import estimate_sigma
from ufldl_core.tasks.pictures import colours, full_scale, load_picture
from ufldl_core.tasks.trial import trial
from ufldl_gui.dialogs.pickers import PICTURE_FILES
from ufldl_gui.panels.panel import Context, Panel
from ufldl_gui.widgets.builders import (
    STRETCH,
    Placeholder,
    button,
    checkbox,
    column,
    combo,
    label,
    named,
    row,
)
from ufldl_gui.widgets.plots import PictureView
from ufldl_gui.worker import LatestJob, Priority

_LESSON_NOISE = 25 / 255  # of full scale: the usual test


class _Shown(NamedTuple):
    captions: list[str]
    pictures: list[np.ndarray]  # uint8
    result: np.ndarray | None = None


class DenoisePanel(Panel):
    reading = (
        "Each patch is rebuilt from the few features that stand out of the noise. Zoom or drag "
        "one picture, and the others follow."
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._job = LatestJob(self.session.workers.kernels, Priority.LONG)
        self._path = Path()
        self._picture: np.ndarray | None = None
        self.result: np.ndarray | None = None
        tip = "The noise's standard deviation, in the picture's own units. Empty estimates it."
        self.sigma = named(QLineEdit(placeholderText="auto"), "Noise level", tip)
        self.sigma.setMaximumWidth(70)
        tip = "For teaching: add noise of this level to a clean picture, and score the result."
        self.lesson = checkbox("Add the noise first", tip=tip)
        sources = {False: "Learn on the picture", True: "Use the shown run"}
        self.atoms = combo("Dictionary", sources, lambda _: None, "Where the features come from.")
        self.start = button("Denoise", self._denoise)
        self.cancel = button("Cancel", self._cancel)
        self.save = button("Save…", self._save, "Save the result at the input's bit depth.")
        choose = button("Open picture…", self._choose)
        sample = button("Sample", self._open_sample, "Open one of the sample photographs.")

        self._grid, self.captions = QGridLayout(), [label(wrap=True) for _ in range(4)]
        self._views = [PictureView(f"Picture {place + 1}") for place in range(4)]
        self.boxes = [view.box for view in self._views]
        for place, box in enumerate(self.boxes):
            box.sigRangeChangedManually.connect(lambda _, box=box: self._follow(box))
            self.captions[place].setAlignment(Qt.AlignmentFlag.AlignBottom)
            self._grid.addWidget(self.captions[place], place // 2 * 2, place % 2)
            self._grid.addWidget(self._views[place], place // 2 * 2 + 1, place % 2)
        hint = "Open a noisy picture and press Denoise, or try the sample."
        self._placeholder = Placeholder(self._grid, hint)
        self.set_content(
            column(
                row(choose, sample, STRETCH, self.start, self.cancel, self.save),
                row(label("Noise σ"), self.sigma, self.lesson, STRETCH, self.atoms),
                self._placeholder,
                grow=self._placeholder,
                margin=4,
            )
        )
        self._refresh()

    def open(self, path: Path) -> None:
        def work() -> tuple[np.ndarray, _Shown]:
            picture = load_picture(path)
            caption = f"{path.name}: noise of about {estimate_sigma(picture):.4g}"
            return picture, _shown({caption: picture}, picture)

        def opened(loaded: tuple[np.ndarray, _Shown]) -> None:
            self._path, self._picture = path, loaded[0]
            self._present(loaded[1])

        self._job.submit(work, opened, self._failed)
        self._refresh()

    def take_files(self, paths: list[Path]) -> bool:
        self.open(paths[0])
        return True

    def zoom(self, factor: float | None) -> None:
        """Zoom all pictures; None fits them again."""
        for box in self.boxes:
            box.scaleBy((1 / factor, 1 / factor)) if factor else box.enableAutoRange()

    def _choose(self) -> None:
        self.pickers.open_file("Open a picture", PICTURE_FILES, self.open)

    def _open_sample(self) -> None:
        self.lesson.setChecked(True)
        self.open(sample_photographs()[0])

    def _denoise(self) -> None:
        picture, lesson, text = self._picture, self.lesson.isChecked(), self.sigma.text().strip()
        run = self.session.run if self.atoms.currentData() else None
        if self.atoms.currentData() and run is None:
            self._failed(UfldlError("No run is shown. Train or open one, or learn on the picture."))
            return
        try:
            sigma = float(text) if text else None
        except ValueError:
            self._failed(UfldlError(f"Noise σ cannot be {text}: use a number such as 12.5."))
            return
        assert picture is not None
        work = _lesson if lesson else _plain
        entry = self.session.entry
        name = f"Run {entry.number}" if run and entry else "Learned"
        self._job.submit(lambda: work(picture, sigma, run, name), self._present, self._failed)
        self._refresh()

    def _cancel(self) -> None:
        self._job.cancel()
        self._refresh()

    def _save(self) -> None:
        result, source = self.result, self._path
        assert result is not None

        def save(path: Path) -> None:
            check_output(path, [source])
            save_picture(result, path)

        kinds = {suffix: suffix[1:].upper() for suffix in picture_suffixes(result)}
        self.pickers.write("Save the denoised picture", kinds, f"{source.stem}-denoised", save)

    def _present(self, shown: _Shown) -> None:
        self.result, count = shown.result, len(shown.pictures)
        self._placeholder.say("")
        for place, (view, caption) in enumerate(zip(self._views, self.captions, strict=True)):
            view.setVisible(place < count)
            caption.setVisible(place < count)
            view.image.clear()
            if place < count:
                caption.setText(shown.captions[place])
                view.show_picture(shown.pictures[place])
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, int(count > 1))
        self._grid.setRowStretch(1, 1)
        self._grid.setRowStretch(3, int(count > 2))
        self.zoom(None)
        self._refresh()

    def _follow(self, leader: pg.ViewBox) -> None:
        for box in self.boxes:
            if box is not leader:
                box.setRange(leader.viewRect(), padding=0)

    def _failed(self, error: UfldlError) -> None:
        self.session.failed.emit(error)
        self._refresh()

    def _refresh(self) -> None:
        self.start.setEnabled(self._picture is not None and not self._job.busy)
        self.cancel.setEnabled(self._job.busy)
        self.save.setEnabled(self.result is not None)


def _plain(picture: np.ndarray, sigma: float | None, run: Run | None, name: str) -> _Shown:
    done = denoise(picture, sigma, run)
    images = {"Before": picture, f"After ({name.lower()}), for σ = {done.sigma:.4g}": done.image}
    return _shown(images, picture, done.image)


def _lesson(clean: np.ndarray, sigma: float | None, run: Run | None, name: str) -> _Shown:
    sigma = _LESSON_NOISE * full_scale(clean) if sigma is None else sigma
    scores = trial(clean, sigma, run)
    images = {
        f"{title}: {each.quality.psnr:.2f} dB, SSIM {each.quality.ssim:.3f}": each.image
        for title, each in zip((f"Noise of σ = {sigma:.4g}", name, "DCT"), scores, strict=True)
    }
    return _shown({"Clean": clean} | images, clean, scores.learned.image)


def _shown(
    images: dict[str, np.ndarray], reference: np.ndarray, result: np.ndarray | None = None
) -> _Shown:
    pictures = [to_uint8(colours(image), colours(reference)) for image in images.values()]
    return _Shown(list(images), pictures, result)
