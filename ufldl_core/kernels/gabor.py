"""Least-squares Gabor fits by Levenberg-Marquardt, one tile to a core.

A fit is  exp(-(u/width)²/2 - (v/length)²/2) · (even · cos 2πfu + odd · sin 2πfu),  where u runs
across the stripes and v along them.
"""

import math

import numpy as np

from ufldl_core.kernels.arrays import empty
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange

X, Y, ANGLE, FREQUENCY, LOG_WIDTH, LOG_LENGTH, EVEN, ODD = range(8)
_SIZE = 8
_MOST_STEPS = 60
_NARROWEST = math.log(0.3)
# An edge is fitted a hair better by an ever slower and taller sine. A slight cost on the amplitude
# keeps the frequency where the tile has its power.
_RIDGE = 1e-3
_NUDGE = np.array([0.05, 0.05, 0, 2e-4, 0.02, 0.02, 0, 0])  # A descent can stop short of a limit.


@serial
def _linearise(tile: np.ndarray, fit: np.ndarray, rows: np.ndarray, system: np.ndarray) -> float:
    """Fill `system` with [J r]ᵀ[J r], for the Jacobian J and residual r, and return the cost."""
    sine, cosine, pace = math.sin(fit[ANGLE]), math.cos(fit[ANGLE]), math.tau * fit[FREQUENCY]
    across, along = math.exp(-2 * fit[LOG_WIDTH]), math.exp(-2 * fit[LOG_LENGTH])
    turn_cos, turn_sin = math.cos(pace * sine), math.sin(pace * sine)
    for row in range(tile.shape[0]):
        start = pace * ((row - fit[Y]) * cosine - fit[X] * sine)
        wave_cos, wave_sin = math.cos(start), math.sin(start)
        for column in range(tile.shape[1]):
            dx, dy, at = column - fit[X], row - fit[Y], row * tile.shape[1] + column
            u, v = dx * sine + dy * cosine, dx * cosine - dy * sine
            envelope = math.exp(-0.5 * min(u * u * across + v * v * along, 100.0))
            even, odd = envelope * wave_cos, envelope * wave_sin
            value, shifted = fit[EVEN] * even + fit[ODD] * odd, fit[ODD] * even - fit[EVEN] * odd
            by_u, by_v = pace * shifted - u * across * value, -v * along * value
            rows[X, at] = -by_u * sine - by_v * cosine
            rows[Y, at] = by_v * sine - by_u * cosine
            rows[ANGLE, at] = by_u * v - by_v * u
            rows[FREQUENCY, at] = math.tau * u * shifted
            rows[LOG_WIDTH, at] = u * u * across * value
            rows[LOG_LENGTH, at] = v * v * along * value
            rows[EVEN, at], rows[ODD, at] = even, odd
            rows[_SIZE, at] = tile[row, column] - value
            # Along a row the wave turns by a fixed angle, which spares a sine and a cosine.
            wave_cos, wave_sin = (
                wave_cos * turn_cos - wave_sin * turn_sin,
                wave_sin * turn_cos + wave_cos * turn_sin,
            )
    for i in range(len(rows)):
        for j in range(i + 1):
            total = 0.0
            for at in range(rows.shape[1]):
                total += rows[i, at] * rows[j, at]
            system[i, j] = system[j, i] = total
    for i in range(EVEN, _SIZE):
        system[i, i] += _RIDGE
        system[i, _SIZE] -= _RIDGE * fit[i]
    return system[_SIZE, _SIZE] + _RIDGE * (fit[EVEN] ** 2 + fit[ODD] ** 2)


@serial
def _solve(system: np.ndarray, damping: float, work: np.ndarray, move: np.ndarray) -> None:
    """The damped Gauss-Newton move, by elimination: the matrix is positive definite."""
    size = len(move)  # With a constant, the loops are unrolled and take seconds to compile.
    for i in range(size):
        for j in range(size + 1):
            work[i, j] = system[i, j]
        work[i, i] += damping * (system[i, i] + 1e-3)
    for pivot in range(size):
        for i in range(size):
            factor = work[i, pivot] / work[pivot, pivot] if i != pivot else 0.0
            for j in range(pivot, size + 1):
                work[i, j] -= factor * work[pivot, j]
    for i in range(size):
        move[i] = work[i, size] / work[i, i]


@serial
def _confine(fit: np.ndarray, height: int, width: int) -> None:
    """Keep the centre by the tile, the wave below the pixels' limit and the envelope finite."""
    side = max(height, width)
    fastest = 0.5 / max(abs(math.sin(fit[ANGLE])), abs(math.cos(fit[ANGLE])))
    fit[X] = min(max(fit[X], -1.0), float(width))
    fit[Y] = min(max(fit[Y], -1.0), float(height))
    fit[FREQUENCY] = min(max(fit[FREQUENCY], 0.1 / side), fastest)
    for i in range(LOG_WIDTH, LOG_LENGTH + 1):
        fit[i] = min(max(fit[i], _NARROWEST), math.log(2.0 * side))


@serial
def _refine(tile: np.ndarray, fit: np.ndarray) -> float:
    """Improve `fit` in place, and return its cost."""
    size = len(fit)
    rows, trial = empty((size + 1, tile.size), np.float64), empty(size, np.float64)
    here, there = empty((size + 1, size + 1), np.float64), empty((size + 1, size + 1), np.float64)
    cost, damping = _linearise(tile, fit, rows, here), 0.01
    for _ in range(_MOST_STEPS):
        _solve(here, damping, there, trial)
        for i in range(size):
            trial[i] += fit[i]
        _confine(trial, tile.shape[0], tile.shape[1])
        gain = cost - _linearise(tile, trial, rows, there)
        if gain > 0:
            here, there, cost, damping = there, here, cost - gain, damping / 3
            for i in range(size):
                fit[i] = trial[i]
        else:
            damping *= 6
        if abs(gain) < 1e-6:
            break
    return cost


@parallel
def _refine_all(tiles: np.ndarray, fits: np.ndarray, costs: np.ndarray) -> None:
    for index in prange(len(tiles)):
        for start in range(fits.shape[1]):
            costs[index, start] = _refine(tiles[index], fits[index, start])


def at_limit(fits: np.ndarray, height: int, width: int) -> np.ndarray:
    """Which of `fits` (k, 8) lie so near a limit that `_confine` would undo a small nudge."""
    held = np.zeros(len(fits), bool)
    for sign in (-1, 1):
        for index, moved in enumerate(fits + sign * _NUDGE):
            confined = moved.copy()
            _confine(confined, height, width)
            held[index] |= (confined != moved).any()
    return held


def best_fits(tiles: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The best fits (k, 8) to unit-norm `tiles` (k, h, w) that `starts` (k, s, 8) lead to."""
    tiles, fits = np.ascontiguousarray(tiles, np.float64), np.array(starts, np.float64, order="C")
    costs = np.empty(fits.shape[:2])
    _refine_all(tiles, fits, costs)
    return fits[np.arange(len(fits)), costs.argmin(axis=1)]
