"""Data and runs that are small enough to make in every test."""

import numpy as np

from ufldl_core.cli import main


def small_patches(channels=1, seed=0):
    """600 patches of 4 x 4, smooth along rows and noisy down columns, so a transpose shows."""
    noise = np.random.default_rng(seed).laplace(size=(600, 4, 4, channels))
    return noise.cumsum(axis=2) + 0.3 * noise.cumsum(axis=1) + np.arange(channels)


def save_patches(path, **kind):
    np.save(path, small_patches(**kind))
    return path


def assert_same_run(one, other):
    assert one.iteration == other.iteration
    np.testing.assert_array_equal(one.weights, other.weights)
    np.testing.assert_array_equal(one.history["cost"], other.history["cost"])


def ufldl(*words):
    return main([str(word) for word in words])
