"""The user's own penalty, group matrix and start."""

import numpy as np
import pytest
from scipy.io import savemat
from scipy.optimize import minimize

import ufldl_core
from tests import reference
from tests.core.analysis.examples import laplace_patches
from ufldl_core.analysis.evaluation import evaluation_codes
from ufldl_core.cli import main
from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.export.recipes import as_command
from ufldl_core.kernels import elementary
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.penalty import make_penalty
from ufldl_core.kernels.responses import response_cost
from ufldl_core.kernels.threads import cores
from ufldl_core.sweep import run_sweep

PATCHES = laplace_patches(3000)
SMALL = {"layout": "nhwc", "patches": 2500, "whitening": "zca", "max_iterations": 12}
V = np.random.default_rng(0).random((7, 12)) * (np.random.default_rng(1).random((7, 12)) < 0.6)


def train(preset, **values):
    return ufldl_core.train(PATCHES, preset, **SMALL | values)


def planted(sources, seed=0):
    size = sources.shape[1]
    mixing = np.random.default_rng(seed).normal(size=(size, size)) + 2 * np.eye(size)
    return (sources @ mixing).reshape(-1, 4, 4, 1), mixing


def test_log_and_exp_are_accurate():
    for value in np.geomspace(1e-30, 1e30, 200):
        assert elementary.log(value) == pytest.approx(np.log(value), rel=1e-13, abs=1e-14)
    for value in np.linspace(-690, 690, 200):
        assert elementary.exp(value) == pytest.approx(np.exp(value), rel=1e-12)


@pytest.mark.parametrize("function", ["sqrt", "cauchy", "logcosh"])
def test_each_penalty_is_its_formula(function):
    random = np.random.default_rng(0)
    weights, patches = random.normal(size=(12, 5)), random.laplace(size=(700, 5))
    patches[0], patches[1] = 0, 1e3
    responses, smoothing = patches @ weights.T, 0.02 if function == "sqrt" else 1
    for groups in (V, None):
        penalty = make_penalty([] if groups is None else [groups], smoothing, float, function)
        with cores():
            found = response_cost(weights, Batch.evenly(patches), penalty)
        cost, slopes = reference.penalty(responses, 0.02, groups, function)
        assert found.cost == pytest.approx(cost / 700, rel=1e-9)
        np.testing.assert_allclose(found.gradient, slopes.T @ patches / 700, atol=1e-8)
    bends = (reference.penalty(responses + 1e-6, 0.02, None, function)[1] - slopes) / 1e-6
    np.testing.assert_allclose(found.curvature, (bends - responses * slopes).mean(0), atol=1e-4)


@pytest.mark.parametrize("function", ["cauchy", "logcosh"])
def test_sparse_coding_measures_codes_in_the_datas_deviations(function):
    run, sigma = train("sparse", penalty=function, features=20), 0.1**0.5
    codes, white = evaluation_codes(run), run.whitening.apply(run.evaluation)
    total, slopes = reference.penalty(codes / sigma, 0, None, function)
    assert ufldl_core.held_out_cost(run)["sparsity"] == pytest.approx(
        0.3 * sigma * total / len(codes), rel=1e-4
    )
    gradient = 2 * (codes @ run.weights - white) @ run.weights.T + 0.3 * slopes
    assert np.abs(gradient).mean() < 1e-3


@pytest.mark.parametrize("function", ["cauchy", "logcosh"])
@pytest.mark.parametrize("preset", ["ica", "sparse"])
def test_each_penalty_recovers_planted_sources(preset, function):
    random = np.random.default_rng(0)
    patches, mixing = planted(
        random.laplace(size=(20_000, 16)) * (random.random((20_000, 16)) < 0.3)
    )
    values = {"layout": "nhwc", "features": 16, "whitening": "zca", "max_iterations": 80}
    run = ufldl_core.train(patches, preset, penalty=function, **values)
    assert reference.best_matches(run.basis, mixing).min() > 0.98
    assert not run.uses("smoothing")


def test_flat_sources_are_found_when_asked_for():
    random = np.random.default_rng(0)
    kinds = [random.uniform(-1, 1, (20_000, 6)), random.laplace(size=(20_000, 6))]
    patches, mixing = planted(np.hstack([*kinds, random.choice([-1, 1], (20_000, 4))]))
    found = {
        sources: ufldl_core.train(patches, "ica", layout="nhwc", sources=sources).basis
        for sources in ("sparse", "any")
    }
    assert reference.best_matches(found["any"], mixing).min() > 0.99
    assert reference.best_matches(found["sparse"], mixing).min() < 0.9


@pytest.mark.parametrize("preset", ["ica", "ica-textbook", "rica", "sparse", "sparse-textbook"])
def test_the_cost_and_codes_under_any_groups_are_the_models_own(preset):
    run = train(preset, group_matrix=V, smoothing=1e-3, batch_size=500)
    assert run.settings.features == 12
    white, weights = run.whitening.apply(run.evaluation), run.weights
    sparsity = run.settings.sparsity if run.uses("sparsity") else 1

    def cost(flat):
        codes = flat.reshape(len(white), -1)
        total, slopes = reference.penalty(codes, 1e-3, V)
        errors = (codes @ weights - white) * run.uses("sparsity")
        gradient = 2 * errors @ weights.T + sparsity * slopes
        return (np.sum(errors**2) + sparsity * total) / len(white), gradient.ravel() / len(white)

    codes = evaluation_codes(run).astype(float).ravel()
    terms = ufldl_core.held_out_cost(run)
    assert list(terms) == list(run.terms)
    assert terms.get("residual", 0) + terms["sparsity"] == pytest.approx(cost(codes)[0], rel=1e-4)
    if preset.startswith("sparse"):
        assert cost(codes)[0] < 1.001 * minimize(cost, codes, jac=True, method="L-BFGS-B").fun


@pytest.mark.parametrize("preset", ["sparse-textbook", "topographic-textbook"])
@pytest.mark.slow
def test_a_textbook_runs_codes_minimise_its_own_cost(preset):
    run = ufldl_core.train(
        preset=preset, patch_size=5, features=36, patches=3000, max_iterations=15
    )
    white, codes = run.whitening.apply(run.evaluation[:200]), evaluation_codes(run)[:200]
    groups = reference.torus(36, 3) if run.topographic else None

    def cost(flat):
        errors = flat.reshape(codes.shape) @ run.weights - white
        total, slopes = reference.penalty(flat.reshape(codes.shape), 1e-5, groups)
        return np.sum(errors**2) + 0.1 * total, (2 * errors @ run.weights.T + 0.1 * slopes).ravel()

    start = codes.astype(float).ravel()
    assert np.ptp(np.linalg.norm(run.weights, axis=1)) > 0.05
    assert cost(start)[0] < 1.001 * minimize(cost, start, jac=True, method="L-BFGS-B").fun


@pytest.mark.slow
def test_uneven_planted_groups_are_recovered():
    random, sizes = np.random.default_rng(0), [1, 2, 3, 4, 6]
    groups = np.repeat(np.eye(5), sizes, axis=1)
    sources = random.normal(size=(20_000, 16)) * (random.exponential(size=(20_000, 5)) @ groups)
    patches, mixing = planted(sources)
    run = ufldl_core.train(patches, "ica", layout="nhwc", group_matrix=groups)
    energy = (run.filters.reshape(16, 16) @ mixing.T * sources.std(axis=0)) ** 2
    assert np.diag(groups @ energy @ groups.T).sum() > 0.97 * energy.sum()


@pytest.mark.parametrize("suffix", [".npy", ".csv", ".mat"])
def test_a_group_matrix_is_read_from_a_file_and_kept_in_the_run(suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("data.npy", PATCHES)
    np.save("v.npy", V)
    np.savetxt("v.csv", V, delimiter=",")
    savemat("v.mat", {"groupMatrix": V, "other": V.T})
    words = f"train data.npy --preset rica --group-matrix v{suffix} --out run.npz --max-iterations"
    assert main([*words.split(), "3"]) == 0
    whole = ufldl_core.train("data.npy", "rica", group_matrix=V, max_iterations=6)
    assert str(tmp_path / f"v{suffix}") in as_command(ufldl_core.open_run("run.npz"))
    assert main(["export", "run.npz", "--out", f"v{suffix}"]) == 1
    (tmp_path / f"v{suffix}").unlink()
    np.testing.assert_array_equal(np.load("run.npz")["group_matrix"], V)
    np.testing.assert_array_equal(
        ufldl_core.resume("run.npz", max_iterations=6).weights, whole.weights
    )


def test_the_exercises_own_matrix_is_known_as_a_torus():
    given = train("topographic", group_matrix=reference.torus(16, 3)[::-1])
    assert given.topographic
    np.testing.assert_array_equal(given.groups.matrix, reference.torus(16, 3)[::-1])
    np.testing.assert_array_equal(given.weights, train("topographic", features=16).weights)


@pytest.mark.parametrize(
    ("preset", "values", "message"),
    [
        ("ica", {"group_matrix": -V}, "no negative"),
        ("ica", {"group_matrix": V * np.nan}, "finite numbers"),
        ("ica", {"group_matrix": V, "features": 7}, "12 columns"),
        ("ica", {"group_matrix": V, "pool": 2}, "takes its place"),
        ("ica", {"group_matrix": np.ones((3, 20))}, "only 16 dimensions"),
        ("ica", {"group_matrix": "nowhere.npy"}, "no file"),
        ("pca", {"group_matrix": V}, "does not apply to PCA"),
        ("pca", {"start": np.ones((3, 4, 4))}, "does not apply to PCA"),
        ("ica", {"start": np.ones((3, 9))}, "features of 9 values"),
    ],
)
def test_a_piece_that_cannot_work_is_refused(preset, values, message):
    with pytest.raises(SettingError, match=message):
        train(preset, **values)


@pytest.mark.parametrize("preset", ["ica", "ica-textbook", "rica", "sparse", "sparse-textbook"])
def test_a_run_begins_at_its_start_and_keeps_a_good_one(preset):
    first = train("ica", max_iterations=60)
    run = train(preset, start=first, features=16)
    assert np.abs(reference.unit(run.at(0).weights) - first.weights).max() < 0.01
    assert np.abs(np.sum(reference.unit(run.weights) * first.weights, axis=1)).min() > 0.9


def test_a_start_is_cut_down_filled_up_and_revived():
    tiles = np.random.default_rng(0).normal(size=(20, 4, 4))
    tiles[3], tiles[5] = 0, tiles[4]
    fewer, more = train("ica", start=tiles), train("sparse", start=tiles, features=30)
    np.testing.assert_allclose(fewer.weights @ fewer.weights.T, np.eye(16), atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(more.at(0).weights, axis=1), 1, atol=1e-2)
    assert (reference.best_matches(more.at(0).weights, np.delete(tiles, 3, 0)) > 0.999).all()


def test_a_run_to_start_from_supplies_the_data_and_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("data.npy", PATCHES)
    ufldl_core.train("data.npy", "rica", group_matrix=V, sparsity=0.2, max_iterations=3).save(
        "a.npz"
    )
    assert main(["train", "--start", "a.npz", "--max-iterations", "4", "--out", "b.npz"]) == 0
    run = ufldl_core.open_run("b.npz")
    assert (run.origin.name, run.settings.model, run.settings.sparsity) == ("data.npy", "rica", 0.2)
    np.testing.assert_array_equal(run.groups.matrix, V)
    other = ufldl_core.train(preset="sparse", data=None, start="a.npz", max_iterations=1)
    assert (other.settings.model, other.weights.shape) == ("sparse", (12, 16))
    with pytest.raises(UfldlError, match="Give the data again"):
        ufldl_core.train(start=train("ica"))


def test_a_start_sets_the_size_and_colour_of_patches_cut_from_pictures():
    colour = np.random.default_rng(0).normal(size=(10, 5, 5, 3))
    run = ufldl_core.train(start=colour, patches=2000, max_iterations=1)
    assert run.basis.shape == colour.shape


@pytest.mark.slow
def test_a_sweep_trains_again_only_when_its_group_matrix_has_changed(tmp_path):
    def sweep():
        values = SMALL | {"group_matrix": tmp_path / "v.npy", "seed": [0, 1]}
        return {each.status for each in run_sweep(PATCHES, "ica", out=tmp_path / "out", **values)}

    np.save(tmp_path / "v.npy", V)
    assert [sweep(), sweep()] == [{"trained"}, {"skipped"}]
    np.save(tmp_path / "v.npy", V[::-1] * 2)
    assert sweep() == {"trained"}
