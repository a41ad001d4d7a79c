"""Measuring a picture's noise on a sample of its regions: how strong, and in which planes."""

import math
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ufldl_core.tasks.noise import BANDS, BLOCK, Noise
from ufldl_core.tasks.noise_floor import FEWEST_REGIONS, UNEVEN, noise_spectra
from ufldl_core.tasks.pictures import ImageLike, colour_axes, colours, load_picture, value_range

_REGION = 2 * BLOCK
_REGIONS = 5000
_FLAT = 0.45  # a region in which more neighbours than this share are equal has no noise
_LOW_VARIANCE = 0.484  # the 5% quantile of the variance of 16 standard normal values
_NEGLIGIBLE = 1e-6  # of the picture's range: float32 cannot tell such noise from rounding


def estimate_sigma(image: ImageLike) -> float:
    """The standard deviation of a picture's noise, in its own units."""
    return estimate_noise(colours(load_picture(image))).sigma


def resolve_noise(pixels: np.ndarray, sigma: float | None) -> Noise:
    """The noise to remove. A given `sigma` is white, unless the picture clearly shows otherwise."""
    channels, (low, high) = pixels.shape[2], value_range(pixels)
    noise = estimate_noise(pixels)
    if sigma is not None:
        sigma = min(sigma, (high - low) / _NEGLIGIBLE)
        coloured = noise.spectra.max() > 3 * noise.spectra.min()
        plausible = noise.spectra[0].max() > max(noise.spectra.max() / 2, sigma / 3)
        if coloured and plausible:
            noise = noise.scaled(sigma / noise.sigma)
        else:
            noise = Noise.white(sigma, channels)
    matters = noise.spectra.max(axis=1, keepdims=True) > _NEGLIGIBLE * (high - low)
    return Noise(noise.axes, noise.spectra * matters)


def estimate_noise(pixels: np.ndarray) -> Noise:
    """The noise of (h, w, 1 or 3) pixels."""
    from scipy import fft

    channels, (low, high) = pixels.shape[2], value_range(pixels)
    if low == high:
        return Noise.white(0, channels)
    if min(pixels.shape[:2]) < _REGION + 4:
        return _noise_of_sliver((pixels.astype(float) - low) / (high - low)).scaled(high - low)
    regions = _sample_regions(pixels, low, high)
    if len(regions) < FEWEST_REGIONS:
        return Noise.white(0, channels)
    blocks = regions.reshape(-1, channels, 2, BLOCK, 2, BLOCK).transpose(1, 0, 2, 4, 3, 5)
    waves = fft.dctn(blocks, axes=(4, 5), norm="ortho").reshape(channels, -1, 4, BLOCK, BLOCK)
    axes = _independent_axes(waves)
    coarse = pixels[:: len(pixels) // 256 + 1, :: pixels.shape[1] // 256 + 1]
    contrast = np.std((coarse.astype(float) - low) / (high - low) @ axes[0])
    spectra = noise_spectra(np.tensordot(axes, waves, 1), contrast)
    for axis, spectrum in zip(axes, spectra, strict=True):
        # Dense text leaves no region blank, but shows its noise between the lines.
        ceiling = _noise_in_gaps(np.tensordot(regions, axis, (1, 0)))
        if spectrum.min() > 1.15 * ceiling:
            spectrum[:] = ceiling
    if spectra.max() < UNEVEN * spectra.min():
        spectra[:] = spectra.mean()
    return Noise(axes, spectra).scaled((high - low) / _left_by_clipping(regions))


def _sample_regions(pixels: np.ndarray, low: float, high: float) -> np.ndarray:
    """Regions (m, c, side, side) that can show the noise, scaled to 0..1."""
    windows = sliding_window_view(pixels, (_REGION, _REGION), axis=(0, 1))
    count = math.prod(windows.shape[:2])
    picks = np.sort(np.random.default_rng(0).choice(count, min(count, _REGIONS), replace=False))
    regions = (windows[np.divmod(picks, windows.shape[1])].astype(float) - low) / (high - low)
    # Bars, masks and burnt-out sky say nothing of the rest. But where most of what is drawn lies
    # on flat ground, the picture is a drawing or a text, and the remainder is its densest part.
    equal = (regions[..., 1:] == regions[..., :-1]).all(axis=1).mean(axis=(1, 2))
    usable = equal < _FLAT
    if usable.sum() < (equal < 1).sum() / 4:
        usable[:] = False
    regions = regions[usable]
    clipped = _clipped_shares(regions)
    for most in (0.02, 0.08, 0.2):  # clipping weakens noise
        if (clipped < most).sum() > len(regions) / 4:
            return regions[clipped < most]
    return regions


def _clipped_shares(regions: np.ndarray) -> np.ndarray:
    return ((regions == 0) | (regions == 1)).mean(axis=(1, 2, 3))


def _left_by_clipping(regions: np.ndarray) -> float:
    """The standard deviation of unit noise once clipped as in these regions: 0.58 on pure white."""
    share = min(float(np.median(_clipped_shares(regions))), 0.5)
    if share == 0:
        return 1.0
    limit = NormalDist().inv_cdf(share)
    density = NormalDist().pdf(limit)
    mean, square = limit * share + density, limit**2 * share + 1 - share + limit * density
    return math.sqrt(square - mean**2)


def _noise_in_gaps(regions: np.ndarray) -> float:
    """The most white noise that the quietest twentieth of 4 x 4 patches allows."""
    patches = regions.reshape(len(regions), _REGION // 4, 4, _REGION // 4, 4)
    return math.sqrt(np.quantile(patches.var(axis=(2, 4), ddof=1), 0.05) / _LOW_VARIANCE)


def _independent_axes(waves: np.ndarray) -> np.ndarray:
    """Brightness and opponent colours, less the noise that each shares with those before it."""
    axes = colour_axes(len(waves)).copy()
    fine = waves[..., BANDS >= 3].reshape(*waves.shape[:2], -1)
    order = np.argsort(np.square(fine).sum(axis=(0, 2)))
    quiet = fine[:, order[: len(order) // 4 + 1]].reshape(len(fine), -1)
    covariance = quiet @ quiet.T
    for later, earlier in zip(*np.tril_indices(len(axes), -1), strict=True):
        between = axes @ covariance @ axes.T
        shared, own = between[later, earlier], between.diagonal()
        varies = own[earlier] > _NEGLIGIBLE**2 * own.max()
        if varies and shared**2 > 0.1 * own[later] * own[earlier]:
            axes[later] -= shared / own[earlier] * axes[earlier]
    return axes


def _noise_of_sliver(pixels: np.ndarray) -> Noise:
    """White noise, from the lower quartile of the finest differences, where no region fits."""
    gain = 1.0
    for axis in (0, 1):
        if pixels.shape[axis] > 2:
            pixels, gain = np.diff(pixels, 2, axis), gain * math.sqrt(6)
    sigma = np.quantile(np.abs(pixels), 0.25) / (0.3186 * gain) if gain > 1 else 0
    return Noise.white(sigma, pixels.shape[2])
