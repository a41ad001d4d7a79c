"""Gaussian noise: adding it, estimating its level, and scoring what is left of it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ufldl_core.errors import DataError, SettingError
from ufldl_core.progress import report
from ufldl_core.tasks.pictures import (
    Picture,
    colours,
    full_scale,
    load_picture,
    strips,
    value_range,
)

_PROBE_SIDE = 7
_PROBE_PATCHES = 40_000
_REFINEMENTS = 3
_SSIM_WINDOW = 7


class Quality(NamedTuple):
    psnr: float  # in dB; infinite for equal pictures
    ssim: float


def checked_sigma(sigma: float) -> float:
    if not (math.isfinite(sigma) and sigma >= 0):
        raise SettingError(
            f"The noise level cannot be {sigma:g}. Give its standard deviation in the picture's "
            "own units, 0 or more.",
            "sigma",
        )
    return float(sigma)


def add_noise(image: Picture, sigma: float, seed: int = 0) -> np.ndarray:
    """The picture as float32 in its own units, with unclipped white noise on all but its alpha."""
    sigma, random = checked_sigma(sigma), np.random.default_rng(seed)
    noisy = load_picture(image).astype(np.float32)
    pixels = colours(noisy)
    for rows in strips(pixels):
        pixels[rows] += random.normal(0, sigma, pixels[rows].shape)
    return noisy


def estimate_sigma(image: Picture) -> float:
    """The standard deviation of white noise, from the principal components of small patches.

    A picture fills few of them. The rest hold only noise, and their variances scatter evenly
    about σ² (Chen, Zhu and Heng, 2015).
    """
    pixels = colours(load_picture(image))
    low, high = value_range(pixels)
    if low == high:
        return 0.0
    patches = _probe(pixels)
    patches -= low
    patches /= high - low
    # Bars, masks and burnt-out sky have no noise, and say nothing of the rest.
    usable = np.ptp(patches, axis=1) > 0
    unclipped = usable & (patches.min(axis=1) > 0) & (patches.max(axis=1) < 1)
    patches = patches[unclipped if unclipped.sum() > usable.sum() / 4 else usable]
    if len(patches) < 2:
        return 0.0
    # Texture reaches even the weakest components, so patches stronger than noise are left out.
    size, strengths = patches.shape[1], patches.var(axis=1)
    variance = _noise_variance(patches)
    for _ in range(_REFINEMENTS):
        weak = strengths < variance * (1 + 3.5 * math.sqrt(2 / size))
        if weak.sum() < 20 * size:
            break
        variance = _noise_variance(patches[weak])
    return math.sqrt(variance) * (high - low)


def _noise_variance(patches: np.ndarray) -> float:
    """The mean of the longest run of smallest eigenvalues that no large one skews."""
    report()
    variances = np.linalg.eigvalsh(np.cov(patches, rowvar=False))
    tails = (variances[:count] for count in range(len(variances), 0, -1))
    return max(0.0, next(tail.mean() for tail in tails if tail.mean() <= np.median(tail)))


def _probe(pixels: np.ndarray) -> np.ndarray:
    """Single-channel patches as float64 rows; smaller ones where the picture has few."""
    side = int(np.clip(pixels.size**0.5 / 8, 2, _PROBE_SIDE))
    shape = np.minimum(side, pixels.shape[:2])
    windows = sliding_window_view(pixels, tuple(shape), axis=(0, 1))
    count = math.prod(windows.shape[:3])
    picks = np.random.default_rng(0).choice(count, min(count, _PROBE_PATCHES), replace=False)
    patches = windows[np.unravel_index(np.sort(picks), windows.shape[:3])]
    return patches.reshape(len(picks), -1).astype(float)


def quality(clean: Picture, other: Picture) -> Quality:
    """PSNR and SSIM of `other`, on the full scale of `clean`. Alpha does not count."""
    from skimage.metrics import mean_squared_error, structural_similarity

    clean, other = colours(load_picture(clean)), colours(load_picture(other))
    if clean.shape != other.shape:
        raise DataError(f"Pictures of shapes {clean.shape} and {other.shape} cannot be compared.")
    white, error, similarity = full_scale(clean), 0.0, 0.0
    for rows in strips(clean):
        mine, theirs = (image[rows].astype(float) for image in (clean, other))
        error += mean_squared_error(mine, theirs) * len(mine) / len(clean)

    if min(clean.shape[:2]) < _SSIM_WINDOW:
        padding = [(0, max(0, _SSIM_WINDOW - side)) for side in clean.shape[:2]] + [(0, 0)]
        clean, other = (np.pad(image, padding, "symmetric") for image in (clean, other))
    tops = clean[: len(clean) - _SSIM_WINDOW + 1]
    for rows in strips(tops):
        covered = slice(rows.start, rows.stop + _SSIM_WINDOW - 1)
        mine, theirs = (image[covered].astype(float) for image in (clean, other))
        score = structural_similarity(mine, theirs, data_range=white, channel_axis=2)
        similarity += score * len(tops[rows]) / len(tops)
    return Quality(10 * math.log10(white**2 / error) if error else math.inf, float(similarity))
