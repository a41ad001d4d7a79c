import numpy as np
from scipy import stats

from tests.core.analysis.examples import gabor
from ufldl_core.analysis import statistics
from ufldl_core.features import active_shares


def test_kurtosis_is_scipys():
    codes = 3 + np.random.default_rng(0).laplace(size=(500, 4))
    np.testing.assert_allclose(statistics.kurtosis(codes), stats.kurtosis(codes))
    assert np.isnan(statistics.kurtosis(np.zeros((5, 1))))


def test_nearest_features_ignore_sign_size_and_the_dead():
    features = np.array([[1, 0, 0], [0, 3, 4], [-2, 0, 0], [0, 0, 1], [1e-4, 0, 0]])
    nearest, similarity = statistics.nearest_features(features)
    assert nearest.tolist() == [2, 3, 0, 1, -1]
    np.testing.assert_allclose(similarity, [1, 0.8, 1, 0.8, np.nan])


def test_shares_of_activity_and_energy():
    codes = np.array([[3.0, 0, 0], [4, 1e-3, 0]])
    assert active_shares(codes).tolist() == [1, 0.5, 0]
    assert active_shares(codes + 1e-6).tolist() == [1, 0, 0]
    assert statistics.is_unused(codes).tolist() == [False, True, True]
    np.testing.assert_allclose(statistics.energy_shares(np.array([[3, 4]])), [0.36, 0.64])


def test_a_map_has_order_and_its_shuffle_has_none():
    turning = [18 * (cell // 10) for cell in range(100)]  # once round the torus
    tiles = np.array([gabor(4, 4, angle, 0.25, 0, 2, 2, (9, 9)) for angle in turning])
    order, shuffled = statistics.topographic_order(tiles)
    assert order > 0.6
    assert 0 < shuffled < 0.1
    assert abs(statistics.topographic_order(np.random.default_rng(1).permutation(tiles))[0]) < 0.1
