"""How the features of a movie move."""

from typing import NamedTuple

import numpy as np

from ufldl_core.features import is_dead
from ufldl_core.progress import report

_FINE = 4  # steps of the search for each pixel
_ROUNDS = 8
_RIDGE = 0.005  # of the mean squared frequency: motion along stripes cannot be seen, so it is 0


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
    frequencies = np.fft.fftfreq(side)
    slopes = 2 * np.pi * np.reshape(np.meshgrid(frequencies, frequencies, indexing="ij"), (2, -1))
    velocity = _rough_velocity(_turn(tile, tile, side), frequencies)
    for _ in range(_ROUNDS):
        # The tile's edges stand still, and would slow the result: so fade them out, moving along.
        before, after = (tile * _window(tile.shape[1:3], velocity, half) for half in (-0.5, 0.5))
        turn = _turn(before, after, side).ravel()
        phases = velocity @ slopes - np.angle(turn * np.exp(1j * velocity @ slopes))
        normal = (slopes * np.abs(turn)) @ slopes.T
        ridge = (_RIDGE * np.trace(normal) + 1e-300) * np.eye(2)
        velocity = np.linalg.solve(normal + ridge, slopes @ (np.abs(turn) * phases))

    spectrum = np.fft.fftn(tile, (4 * len(tile), side, side), axes=(0, 1, 2))
    power = np.sum(np.abs(spectrum) ** 2, axis=3).reshape(len(spectrum), -1)
    with_it = np.sign(np.fft.fftfreq(len(power)))[:, None] * np.sign(velocity @ slopes)
    down, right = velocity
    direction = np.degrees(np.arctan2(-down, right)) % 360 % 360
    return direction, np.hypot(down, right), abs(np.sum(power * with_it)) / power.sum()


def _turn(before: np.ndarray, after: np.ndarray, side: int) -> np.ndarray:
    """The cross-spectrum of successive frames. A shift by v gives it the phase -2π f·v."""
    first, second = (np.fft.fft2(each, (side, side), axes=(1, 2)) for each in (before, after))
    return np.sum(second[1:] * first[:-1].conj(), axis=(0, 3))


def _rough_velocity(turn: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Where the frames' cross-correlation peaks, within half a tile."""
    reach = len(frequencies) * _FINE // 4
    shifts = np.arange(-reach, reach + 1) / _FINE
    waves = np.exp(2j * np.pi * shifts[:, None] * frequencies)
    match = (waves @ turn @ waves.T).real
    match *= 1 - 0.02 * np.hypot(shifts[:, None], shifts)  # Stripes match again a period later.
    return shifts[list(np.unravel_index(match.argmax(), match.shape))]


def _window(size: tuple[int, ...], velocity: np.ndarray, time: float) -> np.ndarray:
    """(h, w, 1): a bump over the part of a tile that stays in view, as it lies at `time`."""
    bumps = []
    for length, step in zip(size, velocity, strict=True):
        step = np.clip(step, -length / 2, length / 2)
        place = (np.arange(length) - (length - 1) / 2 - time * step) / (length + 1 - abs(step))
        bumps.append(np.cos(np.pi * place.clip(-0.5, 0.5)))
    return np.outer(*bumps)[..., None]


def strongest_frames(tiles: np.ndarray) -> np.ndarray:
    """Movies (k, frames, h, w, c) as the frame of each that has most energy. Pictures stay."""
    if tiles.ndim != 5:
        return tiles
    return tiles[np.arange(len(tiles)), np.sum(tiles**2, axis=(2, 3, 4)).argmax(axis=1)]
