import numpy as np
import pytest
from scipy import stats

import ufldl_core
from tests import corpus
from ufldl_core.data.sampling.scrambling import scramble_phases


def spectra(items):
    return np.fft.fft2(items, axes=(1, 2))


@pytest.mark.parametrize("size", [(8, 8), (7, 10), (1, 9)])
def test_spectra_and_the_channels_correlations_stay(size):
    items = np.random.default_rng(0).laplace(size=(3, *size, 2)) + 5
    scrambled = scramble_phases(items)
    before, after = spectra(items), spectra(scrambled)
    np.testing.assert_allclose(np.abs(after), np.abs(before), rtol=1e-5)
    cross = [each[..., 0] * each[..., 1].conj() for each in (after, before)]
    np.testing.assert_allclose(*cross, rtol=1e-5)
    assert np.abs(scrambled - items).mean() > 0.5


def test_frames_keep_their_motion_and_holes_their_places():
    frame = np.random.default_rng(0).normal(size=(12, 12, 1))
    movie = np.array([frame, np.roll(frame, 1, axis=1)])
    first, second = scramble_phases(movie, together=True)
    np.testing.assert_allclose(second, np.roll(first, 1, axis=1), atol=1e-5)
    movie[0, 3, 4] = np.nan
    np.testing.assert_array_equal(np.isnan(scramble_phases(movie)), np.isnan(movie))


@pytest.mark.parametrize("kind", ["drawings", "digits"])
def test_the_setting_leaves_no_edges_and_is_repeatable(kind):
    def load(phases):
        return ufldl_core.load_patches(corpus.pictures(kind), patches=800, phases=phases)

    real, control = (
        stats.kurtosis(np.diff(load(each), axis=2), None) for each in ("keep", "scramble")
    )
    assert real > 2
    assert control < 0.5
    np.testing.assert_array_equal(load("scramble"), load("scramble"))


def test_a_control_resumes_as_if_unbroken(tmp_path):
    folder = corpus.write(corpus.pictures("text", 2), tmp_path / "data")
    about = {"phases": "scramble", "patches": 1000, "features": 9}
    whole, half = (ufldl_core.train(folder, max_iterations=limit, **about) for limit in (4, 2))
    np.testing.assert_array_equal(ufldl_core.resume(half, max_iterations=4).weights, whole.weights)
