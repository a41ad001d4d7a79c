"""Telling noise from detail by the spectrum of a picture's quietest regions.

Noise is equally strong everywhere, so it puts a floor under the regions' energies, and the plain
regions pile up on it. Its spectrum is flat, or blurred: level at low frequencies and falling at
high ones. Detail varies from place to place, and goes on rising towards low frequencies.
"""

import math
from typing import NamedTuple

import numpy as np

from ufldl_core.progress import report
from ufldl_core.tasks.noise import BAND_RADII, BAND_SIZES, BANDS

FEWEST_REGIONS = 12  # that a level is measured on
UNEVEN = 1.3  # levels within this factor are taken to be equal

_MIDDLE = np.array([0, 1, 1, 1, 0, 0, 0], bool)  # shading fills the lowest band
_FINE = np.array([0, 0, 0, 0, 1, 1, 1], bool)
_SPREAD = 2.0  # standard deviations by which a quiet region's energy may pass the floor
_PILE = 0.2  # the share of regions on the floor that texture alone seldom reaches
_FAINT = 0.025  # of the picture's range: blurred noise below this may as well be fine detail


class _Floor(NamedTuple):
    white: float  # the standard deviation of the noise, if it is white
    finest: float  # that of the highest band, which white noise cannot pass
    flat: bool  # whether the fine bands hold little but white noise
    spectrum: np.ndarray  # the standard deviation in each band
    share: float  # of the regions that lie on it

    def levelled(self, rise: float) -> np.ndarray:
        """The spectrum, where its lowest bands may pass the next by no more than this factor."""
        spectrum = self.spectrum.copy()
        for band in (1, 0):
            spectrum[band] = min(spectrum[band], rise * spectrum[band + 1])
        return spectrum if spectrum.max() > _FAINT else np.full_like(spectrum, self.white)


def noise_spectra(waves: np.ndarray, contrast: float) -> np.ndarray:
    """The noise's standard deviation (planes, bands), for a picture that is scaled to 0..1.

    `waves` (planes, regions, 4, 8, 8) are the DCTs of each region's blocks. `contrast` is the
    standard deviation of the first plane, the brightness.
    """
    brightness, *hues = floors = [_measure_floor(plane) for plane in waves]
    spectra = np.array([np.full(len(BAND_SIZES), floor.white) for floor in floors])
    for spectrum, hue in zip(spectra[1:], hues, strict=True):
        blurred = hue.share > _PILE and hue.spectrum[2] > 3 * hue.spectrum[6]
        # The colours of pebbles or leaves come with far more detail in the brightness.
        if blurred and hue.spectrum[2] > brightness.spectrum[2] / 4:
            spectrum[:] = hue.levelled(UNEVEN)
    # The hues have little detail, so they show white noise that texture hides in the brightness.
    if hues and all(hue.flat and hue.white > brightness.finest / 3 for hue in hues):
        spectra[0] = max(brightness.white, min(brightness.finest, spectra[1:].min()))
        return spectra
    found = brightness.spectrum
    # Level until it droops at the very end: white noise, less what JPEG has rounded away. That
    # leaves a few large values in the finest bands, which count for more than their median.
    if found[2] < 1.15 * found[4] and found[4] > max(1.1 * found[6], _FAINT):
        plateau = found[2:5].mean()
        spectra[0] = found.clip(0.8 * plateau, plateau)
        return spectra
    if brightness.flat:
        return spectra
    # What would leave little of the picture is likely its texture: sand, gravel or clouds.
    slight = np.average(found**2, weights=BAND_SIZES) < contrast**2 / 8
    level = found[2] < (1.6 if slight else 1.35) * found[4] or found[3] < 1.35 * found[5]
    if level:  # up to the fine bands, which JPEG rounds away
        spectra[0] = np.minimum(brightness.levelled(1.1), max(1.25 * found[4], found[3]))
    elif hues and np.ptp(spectra[1:], axis=1).all():  # a sensor's is no stronger than in the hues
        allowed = np.maximum(1.1 * spectra[1:].max(axis=0), spectra[0])
        spectra[0] = np.minimum(brightness.levelled(UNEVEN), allowed)
    elif slight and brightness.share > _PILE and found[1] < 1.5 * found[2]:
        spectra[0] = brightness.levelled(UNEVEN)
    return spectra


def _measure_floor(waves: np.ndarray) -> _Floor:
    report()
    members = (BANDS.reshape(-1, 1) == np.arange(len(BAND_SIZES))) / BAND_SIZES
    energies = np.square(waves).mean(axis=1).reshape(len(waves), -1) @ members
    plain = _deviations(waves[_quiet(energies, 1.0 * _FINE)])
    quiet = _quiet(energies, 1.0 * _MIDDLE)
    variances = energies[quiet].mean(axis=0)
    if variances[_MIDDLE].all():  # again, with each band counting alike
        quiet = _quiet(energies, _MIDDLE / np.where(_MIDDLE, variances, 1))
    spectrum = _deviations(waves[quiet])
    flat = plain[4] <= UNEVEN * plain[6] and spectrum[4] <= UNEVEN * spectrum[6]
    return _Floor(_white_level(plain), plain[6], flat, spectrum, len(quiet) / len(waves))


def _white_level(spectrum: np.ndarray) -> float:
    """What is left at the end of the detail's fall: σ in the best fit of σ² + a / fᵖ."""
    from scipy.optimize import nnls

    if not spectrum[2:].all():
        return 0.0
    fitted = slice(3 if spectrum[4] < 1.15 * spectrum[6] else 2, None)  # the fall may be over
    targets, radii = np.sqrt(BAND_SIZES[fitted]), BAND_RADII[fitted]
    weights = targets / spectrum[fitted] ** 2
    fits = (nnls(np.c_[weights, weights / radii**p], targets) for p in (2, 2.5, 3, 4, 6, 8))
    return math.sqrt(min(fits, key=lambda fit: fit[1])[0][0])


def _deviations(waves: np.ndarray) -> np.ndarray:
    """Each band's standard deviation: the median over its directions, since edges take few."""
    variances = np.square(waves).mean(axis=(0, 1))
    return np.sqrt([np.median(variances[band == BANDS]) for band in range(len(BAND_SIZES))])


def _quiet(energies: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The quietest regions: as many as differ no more than samples of one noise would."""
    totals = energies @ (weights * BAND_SIZES)
    order, counts = np.argsort(totals), np.arange(1, len(totals) + 1)
    variances = energies[order].cumsum(axis=0) / counts[:, None]
    expected = (weights * variances) @ BAND_SIZES
    deviations = np.sqrt(np.square(weights * variances) @ BAND_SIZES / 2)  # over four blocks
    count = counts[totals[order] <= expected + _SPREAD * deviations].max(initial=FEWEST_REGIONS)
    return order[:count]
