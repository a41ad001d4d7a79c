"""K-SVD and k-means, against a pursuit in plain NumPy and planted dictionaries."""

import numpy as np
import pytest

import ufldl_core
from ufldl_core import kernels
from ufldl_core.analysis.encoding import encode_patches
from ufldl_core.analysis.evaluation import held_out_cost
from ufldl_core.errors import SettingError
from ufldl_core.features import unit_rows
from ufldl_core.kernels.batch import Batch

pytestmark = pytest.mark.slow


def pursuit(atoms, patch, count):
    """Each time, the atom whose least squares fit with the chosen ones leaves the least."""

    def fit(chosen):
        codes = np.zeros(len(atoms))
        codes[chosen] = np.linalg.lstsq(atoms[chosen].T, patch, rcond=None)[0]
        return codes

    chosen = []
    for _ in range(count):
        others = set(range(len(atoms))) - set(chosen)
        chosen.append(min(others, key=lambda j: np.sum((fit([*chosen, j]) @ atoms - patch) ** 2)))
    return fit(chosen)


@pytest.mark.parametrize(("preset", "active"), [("ksvd", 4), ("kmeans", 1)])
def test_a_planted_dictionary_is_recovered(preset, active):
    random = np.random.default_rng(0)
    truth = unit_rows(random.normal(size=(72, 36)))
    codes = random.normal(size=(8000, 72)) * (random.random((8000, 72)).argsort() < active)
    samples = codes @ truth
    samples += 0.1 * samples.std() * random.normal(size=samples.shape)
    values = {"active": active} if preset == "ksvd" else {}
    run = ufldl_core.train(samples, preset, item_type="vectors", features=72, **values)
    assert run.finished.startswith("Converged")
    assert np.abs(truth @ unit_rows(run.basis).T).max(axis=1).min() > 0.99


@pytest.mark.parametrize(("preset", "active"), [("ksvd", 5), ("kmeans", 1)])
def test_codes_are_the_greedy_ones(preset, active):
    run = ufldl_core.train(preset=preset, patch_size=5, patches=2000, features=30, max_iterations=4)
    white, codes = run.whitening.apply(run.evaluation), encode_patches(run, run.evaluation)
    assert set(np.count_nonzero(codes, axis=1)) == {active}
    expected = [pursuit(run.weights, patch, active) for patch in white[:40]]
    assert np.isclose(codes[:40], expected, atol=1e-4).all(axis=1).sum() >= 39  # but for a near tie
    residual = np.sum((codes @ run.weights - white) ** 2, axis=1).mean()
    assert held_out_cost(run) == pytest.approx({"residual": residual}, rel=1e-4)


def test_a_sweep_is_a_power_step_on_each_atom_in_turn():
    random = np.random.default_rng(0)
    atoms, patches = unit_rows(random.normal(size=(9, 6))), random.normal(size=(200, 6))
    weights = random.random(200).astype(np.float32)
    with kernels.threads.cores():
        coded = kernels.pursuit.pursue(atoms, Batch.evenly(patches.astype(np.float32)), 2)
        fitted, _ = kernels.ksvd.refit(atoms, coded, weights, inertia=0)
    codes = np.zeros((200, 9))
    np.put_along_axis(codes, coded.support.astype(int), coded.codes, axis=1)
    for j in range(9):
        users = codes[:, j] != 0
        left = (patches - codes @ atoms + np.outer(codes[:, j], atoms[j]))[users]
        atoms[j] = unit_rows((weights * codes[:, j])[None, users] @ left)[0]
        codes[users, j] = left @ atoms[j]
    np.testing.assert_allclose(fitted, atoms, atol=1e-5)


def test_too_many_active_atoms_adapt_or_are_refused():
    small = {"patch_size": 3, "patches": 500, "features": 20, "max_iterations": 1}
    assert ufldl_core.train(preset="ksvd", **small).settings.active == 3
    with pytest.raises(SettingError, match="Use 1 to 8"):
        ufldl_core.train(preset="ksvd", active=9, **small)
    with pytest.raises(SettingError, match="does not apply"):
        ufldl_core.train(preset="kmeans", active=2, **small)
