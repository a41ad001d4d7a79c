"""What every model owes the rest of the program, for those that bring a solver of their own."""

import numpy as np
import pytest

import ufldl_core
from tests.core.small_runs import ufldl
from ufldl_core.analysis.encoding import decode, encode_patches
from ufldl_core.analysis.evaluation import held_out_cost
from ufldl_core.analysis.stepping import trace_step
from ufldl_core.analysis.summary import summarise
from ufldl_core.export import FORMATS
from ufldl_core.features import unit_rows

PRESETS = ["parts", "ksvd", "kmeans", "convolutional", "autoencoder", "linear-decoder"]
SMALL = {"patch_size": 5, "patches": 1500, "features": 12}

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("preset", PRESETS)]


def test_it_resumes_exactly_from_a_file_on_any_number_of_threads(preset, tmp_path):
    values = {"tolerance": 0, **SMALL}
    whole = ufldl_core.train(preset=preset, max_iterations=76, **values)
    run = ufldl_core.train(preset=preset, max_iterations=1, threads=1, **values)
    for limit in (4, 73, 76):
        run.save(tmp_path / "run.npz", overwrite=True)
        run = ufldl_core.resume(tmp_path / "run.npz", max_iterations=limit)
    np.testing.assert_array_equal(run.weights, whole.weights)
    np.testing.assert_array_equal(run.history["cost"], whole.history["cost"])


def test_it_learns_from_plain_vectors_and_rebuilds_them(preset):
    if preset == "convolutional":
        pytest.skip("Its filters slide over pictures.")
    random = np.random.default_rng(0)
    atoms = random.random((8, 23)) ** 4
    vectors = (random.exponential(size=(3000, 8)) * (random.random((3000, 8)) < 0.15)) @ atoms
    vectors += 0.01 * random.random(vectors.shape)
    run = ufldl_core.train(vectors, preset, item_type="vectors", features=16, max_iterations=30)
    assert run.basis.shape == (16, 23)
    assert list(held_out_cost(run)) == list(run.terms)
    errors = decode(run, encode_patches(run, run.evaluation)) - run.evaluation
    assert errors.var() < 0.7 * run.evaluation.var(axis=0).mean()
    assert summarise(run)[0].title == "Verdict"


def test_it_starts_from_any_basis(preset):
    other = ufldl_core.train(preset="sparse", max_iterations=10, **SMALL)
    training = ufldl_core.start(preset=preset, start=other, patches=1500)
    alike = np.abs(np.sum(unit_rows(training.run.weight_tiles) * unit_rows(other.weight_tiles), 1))
    assert np.median(alike) > 0.6
    trace = trace_step(training.run, training.prepared.patches)
    assert trace.story
    np.testing.assert_array_equal(trace.after, training.step().state["weights"])


def test_it_exports_and_comes_back(preset, tmp_path):
    run = ufldl_core.train(preset=preset, max_iterations=3, **SMALL)
    run.save(tmp_path / "run.npz")
    for extension in FORMATS:
        assert ufldl("export", tmp_path / "run.npz", "--out", tmp_path / f"basis{extension}") == 0
    back, patches = ufldl_core.import_basis(tmp_path / "basis.mat"), run.evaluation[:20]
    np.testing.assert_allclose(
        encode_patches(back, patches), encode_patches(run, patches), atol=1e-3
    )
    again = ufldl_core.train(preset=tmp_path / "basis.toml")
    np.testing.assert_array_equal(again.weights, run.weights)
