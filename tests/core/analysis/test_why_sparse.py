import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import orthogonal_mp

import ufldl_core
from tests import trials
from tests.core.analysis.examples import imported, photograph_run, small_run
from ufldl_core.analysis.why_sparse import BIN_EDGES, Contest, conclude, pursuit_errors
from ufldl_core.errors import DataError


def test_in_an_orthonormal_basis_the_largest_coefficients_are_kept():
    random = np.random.default_rng(0)
    samples, basis = random.laplace(size=(50, 12)), np.linalg.qr(random.normal(size=(12, 12)))[0]
    squares = np.sort((samples @ basis.T) ** 2)[:, ::-1].sum(axis=0)
    expected = 1 - np.cumsum([0, *squares]) / squares.sum()
    np.testing.assert_allclose(pursuit_errors(samples, basis, 12), expected, atol=1e-5)


def test_the_pursuit_is_scikit_learns_whatever_the_atoms_norms():
    random = np.random.default_rng(0)
    samples, atoms = random.normal(size=(40, 10)), random.normal(size=(25, 10))
    unit = atoms / np.linalg.norm(atoms, axis=1, keepdims=True)
    for kept in (1, 3, 6):
        codes = orthogonal_mp(unit.T, samples.T, n_nonzero_coefs=kept).T
        expected = np.sum((codes @ unit - samples) ** 2) / np.sum(samples**2)
        assert pursuit_errors(samples, atoms, 6)[kept] == pytest.approx(expected, rel=1e-4)


def test_duplicated_and_dead_atoms_add_nothing():
    samples = np.random.default_rng(0).normal(size=(30, 4))
    errors = pursuit_errors(samples, np.array([[1.0, 0, 0, 0], [-2, 0, 0, 0], [0, 0, 0, 0]]), 3)
    np.testing.assert_allclose(errors[1:], np.sum(samples[:, 1:] ** 2) / np.sum(samples**2), 1e-5)


@pytest.mark.slow
def test_planted_sources_are_laplacian_and_a_random_mixture_is_gaussian():
    random = np.random.default_rng(0)
    data = (random.laplace(size=(9000, 49)) @ random.normal(size=(49, 49))).reshape(-1, 7, 7)
    run = ufldl_core.train(data, "ica", layout="nhw", patches=7000)
    learned, *_, chance = Contest(run).measure(run)
    for contender, law in ((learned, stats.laplace(scale=0.5**0.5)), (chance, stats.norm())):
        shares = contender.density * np.diff(BIN_EDGES)
        assert np.abs(shares - np.diff(law.cdf(BIN_EDGES))).sum() < 0.08
    assert learned.needs(learned.errors[6]) == pytest.approx(6)
    assert chance.needs(learned.errors[6]) > 8
    assert learned.needs(-1) == np.inf


@pytest.mark.slow
def test_the_learned_basis_wins_on_photographs_and_not_on_the_control():
    real, control = (photograph_run(phases=phases) for phases in ("keep", "scramble"))
    learned, *rivals = Contest(real).measure(real)
    assert all(learned.sparseness > each.sparseness for each in rivals)
    needs = [each.needs(learned.errors[8]) for each in rivals]
    assert min(needs) > 11
    learned, *_, chance = Contest(control).measure(control)
    assert learned.sparseness < 0.02
    assert chance.needs(learned.errors[8]) - 8 < (needs[-1] - 8) / 2


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ((2, 2, 1), {}),
        ((3, 3, 3), {"components": 5, "colour": "keep"}),
        ((4, 4, 1), {"features": 1}),
    ],
)
def test_odd_runs_have_a_contest(shape, settings):
    run = small_run("sparse", shape, **settings)
    contest = Contest(run)
    assert "nan" not in conclude(contest.measure(run))
    assert contest.suits(run.at(3))
    assert not contest.suits(small_run("ica"))


@pytest.mark.parametrize("data", ["vectors", "movie"])
def test_vectors_and_movies_have_a_contest(data):
    run = trials.Trial(data, "ica", "stopped early", 0).train()
    contenders = Contest(run).measure(run)
    assert all(np.all(np.diff(each.errors) <= 1e-6) for each in contenders)
    assert contenders[0].sparseness > contenders[-1].sparseness


def test_a_basis_without_data_is_refused(tmp_path):
    with pytest.raises(DataError, match="with its data"):
        Contest(imported(tmp_path, np.eye(9).reshape(9, 3, 3, 1)))
