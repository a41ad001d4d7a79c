"""The autoencoders, against the exercises' cost on `optTheta` in plain NumPy."""

import numpy as np
import pytest
from scipy.io import loadmat, savemat
from scipy.optimize import minimize

import ufldl_core
from tests.paths import SHARED
from tests.reference_autoencoder import exercise_cost, exercise_start, feed_forward
from ufldl_core.analysis.encoding import decode, encode_patches, rebuild
from ufldl_core.analysis.evaluation import held_out_cost
from ufldl_core.analysis.summary import summarise
from ufldl_core.errors import DataError
from ufldl_core.export import export_run
from ufldl_core.features import unit_rows

pytestmark = pytest.mark.slow

SMALL = {"patch_size": 5, "patches": 2000, "features": 9}
STL10 = SHARED / "data/ufldl/STL10Features_danluu.mat"
BOTH = pytest.mark.parametrize("preset", ["autoencoder", "linear-decoder"])


def as_the_exercise(run, patches, mat):
    """Rows of inputs in MATLAB's pixel order, and the cost's other arguments."""
    columns = patches.transpose(3, 2, 1, 0).reshape(-1, len(patches))
    white = (mat["ZCAWhite"] @ (columns - mat["meanPatch"])).T
    linear, settings = run.settings.model == "linear-decoder", run.settings
    arguments = (settings.activation, settings.weight_decay, settings.sparsity, linear)
    return white if linear else white.clip(-0.4, 0.4) + 0.5, arguments


def exported(run, folder):
    export_run(run, folder / "run.mat")
    return loadmat(folder / "run.mat")


@BOTH
@pytest.mark.parametrize("iteration", [0, 3, 12])
def test_opt_theta_has_the_runs_cost_and_codes_at_any_snapshot(preset, iteration, tmp_path):
    ufldl_core.train(preset=preset, max_iterations=12, **SMALL).save(tmp_path / "run.npz")
    run = ufldl_core.open_run(tmp_path / "run.npz").at(iteration)
    mat = exported(run, tmp_path)
    inputs, arguments = as_the_exercise(run, run.evaluation, mat)
    theta = mat["optTheta"].ravel()
    cost = sum(held_out_cost(run).values())
    assert cost == pytest.approx(exercise_cost(theta, inputs, *arguments)[0], rel=1e-5)
    codes = feed_forward(theta, inputs)
    np.testing.assert_allclose(encode_patches(run, run.evaluation), codes, atol=1e-5)
    if iteration:
        then = ufldl_core.train(preset=preset, max_iterations=iteration, **SMALL)
        assert cost == pytest.approx(sum(held_out_cost(then).values()), rel=2e-3)
    back = ufldl_core.import_basis(tmp_path / "run.mat")
    np.testing.assert_allclose(encode_patches(back, run.evaluation), codes, atol=1e-5)
    np.testing.assert_allclose(decode(back, codes), decode(run, codes), atol=1e-3)


@BOTH
def test_training_ends_at_a_minimum_of_the_exercises_cost(preset, tmp_path):
    training = ufldl_core.start(preset=preset, tolerance=1e-5, **SMALL)
    while not (run := training.step()).stop_reason:
        pass
    mat, whitening = exported(run, tmp_path), run.whitening
    patches = training.prepared.patches @ whitening.inverse + whitening.mean
    inputs, arguments = as_the_exercise(run, patches.reshape(-1, *run.shape), mat)
    ours = exercise_cost(mat["optTheta"].ravel(), inputs, *arguments)[0]
    assert run.finished.startswith("Converged")
    assert run.history["cost"][-1] == pytest.approx(ours, rel=1e-5)
    for start, margin in (
        (mat["optTheta"].ravel(), 1.002),
        (exercise_start(9, inputs.shape[1]), 1.02),
    ):
        options = {"jac": True, "method": "L-BFGS-B", "options": {"maxiter": 100}}
        assert ours < margin * minimize(exercise_cost, start, (inputs, *arguments), **options).fun


@BOTH
def test_a_start_or_a_new_sparsity_keeps_the_whole_network(preset):
    run = ufldl_core.train(preset=preset, max_iterations=30, **SMALL)
    training = ufldl_core.start(start=run)
    assert held_out_cost(training.run) == pytest.approx(held_out_cost(run), rel=1e-4)
    training = ufldl_core.start(preset=preset, **SMALL)
    decoder = training.step().state["decoder"]
    training.change(sparsity=1.0)
    np.testing.assert_array_equal(training.run.next_state["decoder"], decoder)


def test_small_items_keep_their_features_and_too_much_decay_is_named():
    patches = ufldl_core.load_patches(patches=3000, colour="grey")
    assert summarise(ufldl_core.train(patches, "autoencoder"))[0].ok
    run = ufldl_core.train(patches, "autoencoder", weight_decay=0.1)
    assert run.finished.startswith("Stalled")


def test_a_patch_is_rebuilt_by_the_decoder():
    run = ufldl_core.train(preset="linear-decoder", max_iterations=5, **SMALL)
    whole = decode(run, encode_patches(run, run.evaluation[:1]))[0]
    np.testing.assert_allclose(rebuild(run, 0).stages[-1], whole, atol=1e-2)


def test_a_students_opttheta_is_read_by_its_length(tmp_path):
    theta, path = exercise_start(25, 64) + 0.1, tmp_path / "mine.mat"
    savemat(path, {"opttheta": theta[:, None], "cost": 0.4})
    run = ufldl_core.import_basis(path)
    np.testing.assert_array_equal(run.weight_tiles[..., 0], theta[:1600].reshape(8, 8, 25).T)
    patches = np.random.default_rng(0).uniform(0.1, 0.9, (5, 8, 8))
    expected = feed_forward(theta, patches.transpose(0, 2, 1).reshape(5, 64))
    np.testing.assert_allclose(encode_patches(run, patches), expected, atol=1e-5)
    measured = ufldl_core.import_basis(path, ufldl_core.load_patches(patch_size=64, patches=9))
    assert measured.whitening.apply(measured.evaluation).std() == pytest.approx(0.4 / 3, rel=0.2)

    savemat(path, {"opttheta": exercise_start(7, 36)[:, None]})
    with pytest.raises(DataError, match=r"item.shape"):
        ufldl_core.import_basis(path)
    assert ufldl_core.import_basis(path, item_shape="6x6").weight_tiles.shape == (7, 6, 6, 1)


@pytest.mark.skipif(not STL10.exists(), reason="needs someone's result of the exercise")
def test_the_exercises_result_imports_with_its_whitening():
    run, mat = ufldl_core.import_basis(STL10), loadmat(STL10)
    assert (run.settings.model, run.weight_tiles.shape) == ("linear-decoder", (400, 8, 8, 3))
    patches = ufldl_core.load_patches(patches=500) / 255
    expected = feed_forward(mat["optTheta"].ravel(), as_the_exercise(run, patches, mat)[0])
    np.testing.assert_allclose(encode_patches(run, patches), expected, atol=1e-5)
    errors = decode(run, expected) - patches
    assert errors.std() < 0.4 * patches.std()
    assert np.median(np.sum(unit_rows(run.weights) * unit_rows(run.state["decoder"]), 1)) > 0.9
