"""The exercises' own data, scored by an independent judge. Neither is part of the project."""

import runpy
import subprocess
import sys
from types import SimpleNamespace

import pytest

import ufldl_core
from tests.paths import SHARED

pytestmark = pytest.mark.skipif(not (SHARED / "judge.py").exists(), reason="needs the shared data")


@pytest.fixture(scope="module")
def judge():
    return SimpleNamespace(**runpy.run_path(str(SHARED / "judge.py")))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("exercises")
    subprocess.run([sys.executable, SHARED / "exercise_data.py", path], check=True)
    return path


@pytest.mark.parametrize(
    ("preset", "least_order"),
    [("sparse", None), ("topographic", 0.45), ("topographic-large", 0.40)],
)
def test_coding_on_the_whitened_scenes(judge, folder, preset, least_order):
    run = ufldl_core.train(folder / "IMAGES.mat", preset)
    assert run.whitening.method == "none"
    assert judge.dead_atoms(run.weights) == judge.duplicate_atoms(run.weights) == 0
    held_out, penalty = run.whitening.apply(run.evaluation[:500]), {"sparsity", "pool", "smoothing"}
    assert (
        judge.unused_atoms(run.weights, held_out, **run.settings.model_dump(include=penalty)) == 0
    )
    if least_order:
        assert judge.topographic_order(run.weight_tiles) >= least_order


@pytest.mark.parametrize("name", ["stlSampledPatches.mat", "IMAGES.mat"])
def test_ica(judge, folder, name):
    run = ufldl_core.train(folder / name, "ica")
    assert judge.dead_atoms(run.weights) == judge.duplicate_atoms(run.weights) == 0
    held_out = run.whitening.apply(run.evaluation)
    start = judge.ica_cost(run.snapshots[0].weights, held_out)
    assert judge.ica_cost(run.weights, held_out) < 0.97 * start
