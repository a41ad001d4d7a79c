"""Non-negative parts, against SciPy's least squares and planted truth."""

import numpy as np
import pytest
from scipy.optimize import nnls

import ufldl_core
from ufldl_core.analysis.encoding import decode, encode_patches
from ufldl_core.analysis.evaluation import held_out_cost
from ufldl_core.analysis.summary import summarise
from ufldl_core.errors import MissingData, SettingError
from ufldl_core.estimators import NMF
from ufldl_core.features import unit_rows

pytestmark = pytest.mark.slow


def bars(count=1500, side=28, seed=0):
    """Sums of a few thick bars, across and down, and the bars."""
    random, rows = np.random.default_rng(seed), np.eye(side // 4).repeat(4, axis=1)
    across = rows[:, :, None] * np.ones(side)
    parts = np.concatenate([across, across.transpose(0, 2, 1)])
    codes = random.exponential(size=(count, len(parts))) * (
        random.random((count, len(parts))) < 0.3
    )
    return np.einsum("mk,khw->mhw", codes, parts), unit_rows(parts)


def recovery(truth, found):
    return (truth @ unit_rows(found).T).max(axis=1).min()


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e4, 0), (0.1, -1)])
def test_planted_parts_are_recovered_from_whole_items(scale, offset):
    pictures, truth = bars()
    run = ufldl_core.train(scale * pictures + offset, "parts", features=len(truth))
    assert run.shape == (28, 28, 1)
    assert run.weights.min() == 0
    assert recovery(truth, run.basis) > 0.995
    assert summarise(run)[0].ok
    rebuilt = decode(run, encode_patches(run, run.evaluation))
    np.testing.assert_allclose(rebuilt, run.evaluation, atol=0.15 * scale)


@pytest.mark.parametrize("sparsity", [0, 0.2])
def test_codes_are_the_non_negative_minimum(sparsity):
    run = ufldl_core.train(
        preset="parts", patches=600, features=12, sparsity=sparsity, max_iterations=8
    )
    atoms, white = run.weights, run.whitening.apply(run.evaluation)
    # The penalty is a shift of the patch, since A times this vector is λ/2 for every atom.
    shift = np.linalg.pinv(atoms) @ np.full(len(atoms), sparsity / 2)
    best = np.array([nnls(atoms.T, patch - shift)[0] for patch in white])
    codes = encode_patches(run, run.evaluation)
    np.testing.assert_allclose(codes, best, atol=2e-3)
    assert np.mean((codes == 0) == (best == 0)) > 0.999
    residual = np.sum((best @ atoms - white) ** 2, axis=1).mean()
    terms = {"residual": residual, "sparsity": sparsity * best.sum(axis=1).mean()}
    assert held_out_cost(run) == pytest.approx(terms, rel=1e-3)


def test_a_run_knows_its_data_though_it_subtracts_no_mean(tmp_path):
    pictures = bars(300)[0]
    ufldl_core.train(pictures, "parts", max_iterations=1).save(tmp_path / "run.npz")
    run = ufldl_core.open_run(tmp_path / "run.npz")
    assert not run.whitening.mean.any()
    assert run.learned_from(run.whitening.mean_patch)
    assert not run.learned_from(run.whitening.mean)
    with pytest.raises(MissingData):
        ufldl_core.resume(run, pictures + 1, max_iterations=2)


def test_the_preset_adapts_and_the_users_values_are_refused_or_kept():
    pictures, once = bars(100)[0], {"max_iterations": 1}
    assert ufldl_core.train(pictures, "parts", **once).settings.features == 9
    run = ufldl_core.train(pictures, "parts", patch_size=6, patches=500, features=30, **once)
    assert run.weights.shape == (30, 36)
    assert not ufldl_core.train(
        pictures, "topographic-large", model="parts", **once
    ).settings.remove_mean
    for wrong in ({"whitening": "zca"}, {"remove_mean": True}, {"components": 5}):
        with pytest.raises(SettingError, match="add up to the data"):
            ufldl_core.train(pictures, "parts", **wrong)
    with pytest.raises(SettingError, match="Use 1e-06 or more"):
        ufldl_core.train(preset="sparse", sparsity=0, patches=100)


def test_silent_codes_are_called_stalled():
    run = ufldl_core.train(bars(200, side=8)[0], "parts", sparsity=100)
    assert run.finished.startswith("Stalled")


def test_the_estimator_recovers_parts_and_reports_its_error():
    pictures, truth = bars(3000, side=16)
    X = pictures.reshape(3000, -1) + 0.1 * np.random.default_rng(1).random((3000, 256)) ** 8
    model = NMF(len(truth), random_state=0)
    codes = model.fit_transform(X)
    assert recovery(truth, model.components_) > 0.99
    error = np.linalg.norm(X - codes @ model.components_)
    assert model.reconstruction_err_ == pytest.approx(error, rel=1e-4)
    assert error < 1.05 * np.linalg.norm(np.linalg.svd(X, compute_uv=False)[len(truth) :])
