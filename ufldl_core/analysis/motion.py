"""How the features of a movie move."""

from typing import NamedTuple

import numpy as np

from ufldl_core.features import is_dead
from ufldl_core.progress import report

_FINE = 4  # steps of the search for each pixel
_RIDGE = 0.02  # of the mean squared frequency: motion along stripes cannot be seen, and counts as 0


class Motion(NamedTuple):
    """One entry for each feature, NaN for a dead one."""

    direction: np.ndarray  # degrees in [0, 360): 0 is to the right, 90 is up
    speed: np.ndarray  # pixels per frame
    directionality: np.ndarray  # 1 for a travelling pattern, 0 for a still or flickering one


def measure_motion(tiles: np.ndarray) -> Motion:
    """The shift that best carries each frame of a feature into the next.

    Parameters
    ----------
    tiles
        (k, frames, h, w, c), such as `run.basis`.

    Examples
    --------
    >>> t, y, x = np.ogrid[:5, :16, :16]
    >>> blob = np.exp(-((x - 5 - t) ** 2 + (y - 8) ** 2) / 4)
    >>> measure_motion(blob[None, ..., None]).speed.round(1)
    array([1.])
    """
    figures = np.full((len(tiles), 3), np.nan)
    for index in np.flatnonzero(~is_dead(tiles)):
        report("Measuring motion", index / len(tiles))
        figures[index] = _motion(tiles[index].astype(np.float64))
    return Motion(*figures.T)


def _motion(tile: np.ndarray) -> tuple[float, float, float]:
    side = 2 * max(tile.shape[1:3])
    spectra = np.fft.fft2(tile, (side, side), axes=(1, 2))
    # A shift by v turns the phase at frequency f by -2π f·v from one frame to the next.
    turn = np.sum(spectra[1:] * spectra[:-1].conj(), axis=(0, 3))
    frequencies = np.fft.fftfreq(side)
    shifts = np.arange(-side * _FINE // 4, side * _FINE // 4 + 1) / _FINE
    waves = np.exp(2j * np.pi * shifts[:, None] * frequencies)
    match = (waves @ turn @ waves.T).real
    match *= 1 - 0.02 * np.hypot(shifts[:, None], shifts)  # Stripes match again a period later.
    velocity = shifts[list(np.unravel_index(match.argmax(), match.shape))]

    slopes = (
        2 * np.pi * np.stack(np.meshgrid(frequencies, frequencies, indexing="ij")).reshape(2, -1)
    )
    turn, weights = turn.ravel(), np.abs(turn).ravel()
    phases = velocity @ slopes - np.angle(turn * np.exp(1j * velocity @ slopes))
    normal = (slopes * weights) @ slopes.T
    ridge = (_RIDGE * np.trace(normal) / 2 + 1e-300) * np.eye(2)
    down, right = np.linalg.solve(normal + ridge, slopes @ (weights * phases))

    power = np.sum(np.abs(np.fft.fft(spectra, 4 * len(tile), axis=0)) ** 2, axis=3)
    with_it = -np.sign(np.fft.fftfreq(len(power)))[:, None] * np.sign([down, right] @ slopes)
    directionality = abs(np.sum(power.reshape(len(power), -1) * with_it)) / power.sum()
    return np.degrees(np.arctan2(-down, right)) % 360 % 360, np.hypot(down, right), directionality


def strongest_frames(tiles: np.ndarray) -> np.ndarray:
    """Movies (k, frames, h, w, c) as the frame of each that has most energy. Pictures stay."""
    if tiles.ndim != 5:
        return tiles
    return tiles[np.arange(len(tiles)), np.sum(tiles**2, axis=(2, 3, 4)).argmax(axis=1)]
