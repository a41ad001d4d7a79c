"""Denoise a picture, and see before and after with linked zoom."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ufldl_core.data import sample_photographs
from ufldl_core.runs.run import Run
from ufldl_core.tasks.denoising import denoise
from ufldl_core.tasks.noise_estimation import estimate_sigma
from ufldl_core.tasks.pictures import Original, full_scale, pages
from ufldl_core.tasks.trial import trial
from ufldl_gui.panels.panel import Context
from ufldl_gui.panels.restoring import RestoringPanel, Shown, to_screen
from ufldl_gui.widgets.auto_number import AutoNumber
from ufldl_gui.widgets.builders import STRETCH, checkbox, label, row
from ufldl_gui.widgets.canvas import PictureView

_LESSON_NOISE = 25 / 255  # of full scale: the usual test


class DenoisePanel(RestoringPanel):
    """Removes a picture's noise, or as a lesson adds some first and scores the result."""

    reading = (
        "Each patch is rebuilt from the few features that stand out of the noise, then together "
        "with the patches most like it. Zoom or drag one picture, and the others follow."
    )
    verb, participle = "Denoise", "denoised"

    def __init__(self, context: Context) -> None:
        super().__init__(context, [PictureView(f"Picture {place + 1}") for place in range(4)])
        tip = "The noise's standard deviation, in the picture's own units. Empty estimates it."
        self.sigma = AutoNumber("Noise level", tip)
        self.sigma.setMaximumWidth(70)
        tip = "For teaching: add noise of this level to a clean picture, and score the result."
        self.lesson = checkbox("Add the noise first", tip=tip)
        self.lay_out(
            row(label("Noise σ"), self.sigma, self.lesson, STRETCH, self.atoms),
            hint="Open a noisy picture and press Denoise, or try the sample.",
        )

    def open_sample(self) -> None:
        self.lesson.setChecked(True)
        self.open(sample_photographs()[0])

    def inspect(self, original: Original) -> Shown:
        sigma = estimate_sigma(pages(original.image)[0])
        caption = f"{original.path.name}: noise of about {sigma:.4g}"
        return Shown(to_screen({caption: original.image}, original.image))

    def restore(self, image: np.ndarray, run: Run | None, name: str) -> Callable[[], Shown]:
        sigma = self.sigma.number()
        if not self.lesson.isChecked():
            return partial(_plain, image, sigma, run, name)
        stack = pages(image)
        clean = image if len(stack) == 1 else stack[self.page.value() - 1]
        return partial(_lesson, clean, sigma, run, name)


def _plain(picture: np.ndarray, sigma: float | None, run: Run | None, name: str) -> Shown:
    done = denoise(picture, sigma, run)
    images = {"Before": picture, f"After ({name.lower()}), for σ = {done.sigma:.4g}": done.image}
    return Shown(to_screen(images, picture), done.image)


def _lesson(clean: np.ndarray, sigma: float | None, run: Run | None, name: str) -> Shown:
    sigma = _LESSON_NOISE * full_scale(clean) if sigma is None else sigma
    scores = trial(clean, sigma, run)
    images = {
        f"{title}: {each.quality.psnr:.2f} dB, SSIM {each.quality.ssim:.3f}": each.image
        for title, each in zip((f"Noise of σ = {sigma:.4g}", name, "DCT"), scores, strict=True)
    }
    return Shown(to_screen({"Clean": clean} | images, clean), scores.learned.image)
