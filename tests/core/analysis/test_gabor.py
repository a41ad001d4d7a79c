import numpy as np
import pytest

from tests.core.analysis.examples import gabor
from ufldl_core import progress
from ufldl_core.analysis.gabor import fit_gabors


def planted(count=100):
    lows, highs = [5, 5, 2, 0.12, 0, 1.8, 2], [10, 10, 178, 0.35, 360, 3, 4]
    truth = np.random.default_rng(0).uniform(lows, highs, (count, 7))
    return truth.T, np.array([gabor(*row) for row in truth])


@pytest.mark.parametrize("noise", [0, 0.02])
def test_planted_gabors_are_recovered(noise):
    (x, y, orientation, frequency, phase, width, length), tiles = planted()
    fits = fit_gabors(tiles + noise * np.random.default_rng(1).standard_normal(tiles.shape))
    assert np.abs(fits.orientation - orientation).max() < 3
    assert np.abs((fits.phase - phase + 180) % 360 - 180).max() < 15
    assert np.hypot(fits.x - x, fits.y - y).max() < 0.25
    np.testing.assert_allclose(
        [fits.frequency, fits.width, fits.length, fits.nx, fits.ny],
        [frequency, width, length, width * frequency, length * frequency],
        rtol=0.05,
    )
    np.testing.assert_allclose(fits.tiles(), tiles, atol=0.05)


def test_heavy_noise_leaves_no_fit_in_a_wrong_minimum():
    _, tiles = planted()
    noisy = tiles + 0.15 * np.random.default_rng(1).standard_normal(tiles.shape)
    truth = 1 - np.sum((noisy - tiles) ** 2, axis=(1, 2, 3)) / np.sum(noisy**2, axis=(1, 2, 3))
    gain = fit_gabors(noisy).r_squared - truth
    assert 0 < gain.min() < gain.max() < 0.1


def test_orientation_is_counter_clockwise_on_screen():
    rows, columns = np.indices((12, 12))
    rising = np.cos(rows + columns)  # constant while going up and to the right
    tiles = np.array([np.cos(rows), rising, np.cos(columns), np.cos(rows - columns)])
    fits = fit_gabors(tiles[..., None])
    assert np.abs((fits.orientation - [0, 45, 90, 135] + 90) % 180 - 90).max() < 0.5
    assert ((fits.orientation >= 0) & (fits.orientation < 180)).all()


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_an_oblong_colour_tile_without_brightness(unit):
    tile = unit * gabor(13, 4, 70, 0.2, 40, 2, 3, size=(10, 20)) * [1, -0.6, -0.4]
    fit = fit_gabors(tile[None])
    np.testing.assert_allclose([fit.x, fit.y, fit.orientation], [[13], [4], [70]], atol=0.1)
    np.testing.assert_allclose(fit.tiles()[0], tile, atol=0.01 * unit)


def test_a_fit_that_leans_on_a_limit_is_flagged():
    endless_stripes = np.cos(np.indices((16, 16))[0])[..., None]
    outside = gabor(-4, 8, 30, 0.2, 0, 3, 3)
    tiles = np.array([*planted(5)[1], endless_stripes, outside / np.abs(outside).max()])
    assert fit_gabors(tiles).at_limit.tolist() == [False] * 5 + [True] * 2
    assert fit_gabors(tiles).describe().startswith("5 of 7 features fit a Gabor (R² ≥ 0.7); 2 more")


def test_dead_tiles_have_no_fit():
    tiles = planted(3)[1] * np.reshape([1, 1e-3, 0], (3, 1, 1, 1))
    fits = fit_gabors(tiles)
    for column in (fits.x, fits.orientation, fits.phase, fits.ny, fits.r_squared):
        assert np.isnan(column).tolist() == [False, True, True]
    assert not fits.tiles()[1:].any()
    assert np.isnan(fit_gabors(tiles[2:]).frequency).all()


@pytest.mark.parametrize("size", [(1, 1), (1, 5), (2, 2), (8, 8)])
def test_tiles_that_are_no_gabors_get_finite_fits(size):
    impulse = np.eye(1, size[0] * size[1]).reshape(size)
    checkers = (-1.0) ** np.indices(size).sum(axis=0)
    noise = np.random.default_rng(0).standard_normal((20, *size))
    fits = fit_gabors(np.array([np.ones(size), impulse, checkers, *noise])[..., None])
    assert (fits.r_squared[:3] > 0.95).all()
    assert ((fits.r_squared > 0) & (fits.r_squared <= 1)).all()


def test_fitting_can_be_cancelled_midway():
    def cancel(stage, fraction):
        if fraction:
            raise progress.Cancelled

    with progress.watching(cancel), pytest.raises(progress.Cancelled):
        fit_gabors(planted()[1])
