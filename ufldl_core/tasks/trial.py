"""Denoising as a lesson: noise is added to a clean picture, so the result can be scored."""

from typing import NamedTuple

import numpy as np

from ufldl_core.runs.run import Run
from ufldl_core.tasks.denoising import denoise, denoise_dct
from ufldl_core.tasks.noise import add_noise
from ufldl_core.tasks.pictures import stored_as
from ufldl_core.tasks.quality import Quality, quality


class Scored(NamedTuple):
    """A picture, and how near it is to the clean one."""

    image: np.ndarray  # of the clean picture's shape and type
    quality: Quality


class Trial(NamedTuple):
    """A noisy picture, and two ways of restoring it."""

    noisy: Scored
    learned: Scored
    baseline: Scored  # by the DCT


def trial(clean: np.ndarray, sigma: float, run: Run | None = None) -> Trial:
    """Add noise of `sigma`, and remove it again: with learned atoms, and with cosines."""
    noisy = add_noise(clean, sigma)
    images = noisy, denoise(noisy, sigma, run).image, denoise_dct(noisy, sigma).image
    return Trial(*(Scored(stored_as(each, clean.dtype), quality(clean, each)) for each in images))
