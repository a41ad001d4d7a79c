"""A model of one's own."""

import numpy as np
import pytest

import ufldl_core
from tests import reference
from ufldl_core import CustomModel, UfldlError
from ufldl_core.analysis.summary import summarise
from ufldl_core.models import custom

MIXING = np.random.default_rng(0).normal(size=(16, 16)) + 2 * np.eye(16)
PATCHES = (np.random.default_rng(1).laplace(size=(12_000, 16)) @ MIXING).reshape(-1, 4, 4, 1)
SETTINGS = {"layout": "nhwc", "features": 16, "tolerance": 1e-5}


def smooth_l1(W, X):
    total, slopes = reference.penalty(X @ W.T, 0.02)
    return total / len(X), slopes.T @ X / len(X)


def infomax(W, X):
    Y = X @ W.T
    cost = np.logaddexp(Y, -Y).sum() / len(X) - np.linalg.slogdet(W)[1]
    return cost, np.tanh(Y).T @ X / len(X) - np.linalg.inv(W).T


def decorrelating(W, X, sparsity):
    penalty, gradient = smooth_l1(W, X)
    excess = W @ W.T - np.eye(len(W))
    terms = {"overlap": np.sum(excess**2), "sparsity": sparsity * penalty}
    return terms, 4 * excess @ W + sparsity * gradient


def scaled(factor):
    return lambda W, X: tuple(factor * each for each in smooth_l1(W, X))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cost", "constraint"),
    [
        (scaled(1e-4), "orthonormal"),
        (scaled(1e4), "orthonormal"),
        (decorrelating, "unit"),
        (infomax, "none"),
    ],
)
def test_it_recovers_planted_sources_whatever_the_costs_unit(cost, constraint):
    run = ufldl_core.train(PATCHES, model=CustomModel("mine", cost, constraint), **SETTINGS)
    assert run.stop_reason.startswith("Converged")
    unmixed = np.linalg.inv(run.filters.reshape(16, 16)).T
    assert reference.best_matches(unmixed, MIXING).min() > 0.98


def test_it_reaches_the_built_in_models_cost():
    mine = ufldl_core.train(PATCHES, model=CustomModel("L1", smooth_l1, "orthonormal"), **SETTINGS)
    ours = ufldl_core.train(PATCHES, "ica", **SETTINGS)
    assert mine.history["cost"][-1] == pytest.approx(ours.history["cost"][-1], rel=1e-4)


@pytest.mark.parametrize(
    "spoil",
    [np.negative, np.transpose, np.zeros_like, lambda G: 2 * G, lambda G: 1.001 * G, np.triu],
)
def test_a_wrong_gradient_is_refused(spoil):
    model = CustomModel("wrong", lambda W, X: (smooth_l1(W, X)[0], spoil(smooth_l1(W, X)[1])))
    with pytest.raises(UfldlError, match="does not match its cost"):
        ufldl_core.start(PATCHES, model=model, **SETTINGS)


def test_a_cost_with_corners_passes_and_a_wrong_result_is_named():
    def l1(W, X):
        return np.abs(X @ W.T).sum() / len(X), np.sign(X @ W.T).T @ X / len(X)

    assert ufldl_core.start(PATCHES, model=CustomModel("L1", l1), **SETTINGS).step().iteration == 1
    with pytest.raises(UfldlError, match="gradient shaped like W"):
        ufldl_core.start(PATCHES, model=CustomModel("no", lambda W, X: 1.0), **SETTINGS)


def test_its_run_opens_without_the_code_and_resumes_with_it(tmp_path):
    model = CustomModel("=mine", decorrelating)
    values = SETTINGS | {"model": model, "sparsity": 0.2}
    whole, run = (ufldl_core.train(PATCHES, max_iterations=n, **values) for n in (8, 4))
    assert list(run.terms) == ["overlap", "sparsity"]
    run.save(tmp_path / "run.npz")
    ufldl_core.export_run(run, tmp_path / "preset.toml")

    custom.defined.clear()
    opened = ufldl_core.open_run(tmp_path / "run.npz")
    np.testing.assert_array_equal(opened.basis, run.basis)
    assert opened.title == "=mine on Array"
    assert summarise(opened)
    assert len(ufldl_core.analyze(opened)["kurtosis"]) == 16
    ufldl_core.export_run(opened, tmp_path / "figure.svg")
    with pytest.raises(UfldlError, match="holds no code"):
        ufldl_core.resume(opened, PATCHES, max_iterations=8)
    with pytest.raises(UfldlError, match="holds no code"):
        ufldl_core.train(PATCHES, tmp_path / "preset.toml")

    CustomModel("=mine", decorrelating)
    resumed = ufldl_core.resume(tmp_path / "run.npz", PATCHES, max_iterations=8)
    np.testing.assert_array_equal(resumed.weights, whole.weights)


@pytest.mark.slow
def test_a_linear_cost_has_no_curvature_to_set_the_steps_by():
    target = np.random.default_rng(0).normal(size=(4, 16))
    model = CustomModel("alignment", lambda W, X: (-np.sum(W * target), -target), "orthonormal")
    run = ufldl_core.train(PATCHES[:500], "ica", model=model, **SETTINGS | {"features": 4})
    left, _, right = np.linalg.svd(target, full_matrices=False)
    np.testing.assert_allclose(run.weights, left @ right, atol=0.01)
