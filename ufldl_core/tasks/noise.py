"""Gaussian noise: adding it, describing it, and making it white."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ufldl_core.errors import SettingError
from ufldl_core.progress import report
from ufldl_core.tasks.pictures import ImageLike, colour_axes, colours, load_picture, strips

BLOCK = 8
_RADII = np.hypot(*np.indices((BLOCK, BLOCK)))
# Rings of a block's DCT coefficients, from low frequencies to high. The mean is in none.
BANDS = np.digitize(_RADII, [0.5, 1.5, 2.5, 3.7, 5.1, 6.5, 8]) - 1
BAND_SIZES = np.bincount(BANDS[BANDS >= 0])
BAND_RADII = np.bincount(BANDS[BANDS >= 0], _RADII[BANDS >= 0]) / BAND_SIZES
_DEEPEST = 0.25  # of a spectrum's peak. Whitening further would lift rounding and blocking too


@dataclass(frozen=True)
class Noise:
    """Noise that is the same all over a picture of c channels.

    The rows of `axes` (c, c) turn a pixel into planes whose noise is independent, brightness
    first. `spectra` (c, bands) is its standard deviation in each plane and ring of frequencies.
    """

    axes: np.ndarray
    spectra: np.ndarray

    @classmethod
    def white(cls, sigma: float, channels: int) -> Self:
        """Noise of this standard deviation, independent in every pixel and channel."""
        return cls(colour_axes(channels), np.full((channels, len(BAND_SIZES)), float(sigma)))

    @property
    def sigma(self) -> float:
        """The standard deviation of a pixel's noise, as a root mean square over the channels."""
        deviations = np.linalg.inv(self.axes)[..., None] * self.spectra
        peak = np.abs(deviations).max() or 1.0  # the squares may be past a float's range
        variances = np.average(np.square(deviations / peak), axis=2, weights=BAND_SIZES)
        return float(peak * math.sqrt(variances.sum() / len(self.axes)))

    def scaled(self, factor: float) -> Self:
        """The same kind of noise, `factor` times as strong."""
        return replace(self, spectra=factor * self.spectra)

    def whiten(self, pixels: np.ndarray) -> np.ndarray:
        """Float32 planes (p, h, w) with white noise of unit variance; none for a noiseless axis."""
        peaks = self.spectra.max(axis=1)
        axes = self.axes[peaks > 0] / peaks[peaks > 0, None]
        planes = np.empty((len(axes), *pixels.shape[:2]), np.float32)
        middle = np.median(pixels[:: len(pixels) // 64 + 1].astype(float), axis=(0, 1))
        for rows in strips(pixels):
            planes[:, rows] = np.tensordot(axes, pixels[rows] - middle, (1, 2))
        return self._filter(planes, power=-1)

    def colour(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Undo `whiten`: the planes, filtered in place, and the (p, c) matrix that mixes them."""
        peaks = self.spectra.max(axis=1)
        return self._filter(planes, power=1), (np.linalg.inv(self.axes) * peaks).T[peaks > 0]

    def _filter(self, planes: np.ndarray, power: int) -> np.ndarray:
        from scipy import fft

        down, across = (np.arange(n, dtype=np.float32) * BLOCK / n for n in planes.shape[1:])
        for plane, spectrum in zip(planes, self.spectra[self.spectra.any(axis=1)], strict=True):
            if np.ptp(spectrum) > 0:
                gains = np.maximum(spectrum / spectrum.max(), _DEEPEST) ** power
                waves = fft.dctn(plane, workers=-1)
                for rows in strips(waves):
                    waves[rows] *= np.interp(np.hypot(down[rows, None], across), BAND_RADII, gains)
                plane[:] = fft.idctn(waves, overwrite_x=True, workers=-1)
                report()
        return planes


def checked_sigma(sigma: float) -> float:
    """A noise level, if it is one."""
    if not (math.isfinite(sigma) and sigma >= 0):
        raise SettingError(
            f"The noise level cannot be {sigma:g}. Give its standard deviation in the picture's "
            "own units, 0 or more.",
            "sigma",
        )
    return float(sigma)


def add_noise(image: ImageLike, sigma: float, seed: int = 0) -> np.ndarray:
    """The picture as float32 in its own units, with unclipped white noise on all but its alpha."""
    sigma, random = checked_sigma(sigma), np.random.default_rng(seed)
    noisy = load_picture(image).astype(np.float32)
    pixels = colours(noisy)
    for rows in strips(pixels):
        pixels[rows] += random.normal(0, sigma, pixels[rows].shape)
    return noisy
