"""Small runs whose truth is known."""

from dataclasses import replace
from functools import cache

import numpy as np

import ufldl_core


def laplace_patches(count=1500, shape=(4, 4, 1), seed=0):
    """Mixtures of Laplace sources, about a mean of 5. The seed leaves the mixing alone."""
    size = np.prod(shape)
    mixing = (
        np.eye(size) + 0.3 * np.random.default_rng(99).standard_normal((size, size)) / size**0.5
    )
    sources = np.random.default_rng(seed).laplace(size=(count, size))
    return (5 + sources @ mixing).reshape(count, *shape).astype(np.float32)


@cache
def small_run(preset, shape=(4, 4, 1), **settings):
    usual = {"patches": 1000, "max_iterations": 15, "whitening": "zca", "layout": "nhwc"}
    return ufldl_core.train(laplace_patches(shape=shape), preset, **usual | settings)


@cache
def photograph_run(preset="sparse", **settings):
    return ufldl_core.train(None, preset, **{"patches": 10_000, "max_iterations": 40} | settings)


def with_weights(run, weights):
    return replace(
        run,
        state={"weights": weights},
        settings=run.settings.with_derived_values(features=len(weights)),
    )


def imported(folder, tiles):
    np.save(folder / "basis.npy", tiles)
    return ufldl_core.import_basis(folder / "basis.npy", layout="nhwc")


def gabor(x, y, orientation, frequency, phase, width, length, size=(16, 16)):
    """Drawn by turning the complex plane, in which the screen's up is the imaginary axis."""
    rows, columns = np.indices(size)
    z = ((columns - x) - 1j * (rows - y)) * np.exp(-1j * np.radians(orientation))
    envelope = np.exp(-((z.real / length) ** 2 + (z.imag / width) ** 2) / 2)
    return (envelope * np.cos(np.radians(phase) - 2 * np.pi * frequency * z.imag))[..., None]
