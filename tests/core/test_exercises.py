"""The exercises' own data. These run only where UFLDL_DATA names a folder that holds it."""

import os
from pathlib import Path

import numpy as np
import pytest

import ufldl_core
from tests import reference

FOLDER = Path(os.environ.get("UFLDL_DATA", "no such folder"))
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="UFLDL_DATA is not set")


@pytest.mark.parametrize(
    ("preset", "least_order"), [("sparse", -1), ("topographic", 0.45), ("topographic-large", 0.40)]
)
def test_coding_on_the_whitened_scenes(preset, least_order):
    run = ufldl_core.train(FOLDER / "IMAGES.mat", preset)
    assert run.whitening.method == "none"
    assert np.triu(np.abs(run.weights @ run.weights.T), 1).max() < 0.99
    energies = np.mean(
        reference.lasso(run.weights, run.whitening.apply(run.evaluation), 0.3)[0] ** 2, axis=0
    )
    assert energies.min() > 0.01 * energies.mean()
    assert reference.order(run.weight_tiles) >= least_order


def test_ica_on_the_stl_patches():
    run = ufldl_core.train(FOLDER / "stlSampledPatches.mat", "ica")
    assert run.weight_tiles.shape == (121, 8, 8, 3)
    held_out = run.whitening.apply(run.evaluation)
    assert reference.ica_cost(run.weights, held_out) < 0.85 * reference.ica_cost(
        run.snapshots[0].weights, held_out
    )
