import pickle

import numpy as np
import pytest
from sklearn.decomposition import PCA, sparse_encode
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests import reference
from ufldl_core.estimators import ICA, NMF, DictionaryLearning, Whitening


def mixed(sources, seed=0):
    mixing = np.random.default_rng(seed).normal(size=(sources.shape[1],) * 2)
    return sources @ mixing, mixing


def sparse_mixtures(atoms, count=4000, active=3):
    random = np.random.default_rng(1)
    codes = random.normal(size=(count, len(atoms))) + random.choice([-1, 1], (count, len(atoms)))
    return codes * (random.random(codes.shape).argsort(axis=1) < active) @ atoms


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [
        Whitening(),
        Whitening(2, method="pca", regularisation=0.1),
        ICA(max_iter=30),
        DictionaryLearning(alpha=0.1, max_iter=5),
        NMF(max_iter=3),
    ]
)
@pytest.mark.filterwarnings("ignore:n_components is more")
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_whitening_is_the_formula_in_any_units():
    X = mixed(np.random.default_rng(0).normal(size=(1000, 48)))[0] * 1e-3 + 1e6
    centred = X - X.mean(axis=0)
    values, vectors = np.linalg.eigh(centred.T @ centred / len(X))
    zca = Whitening().fit(X)
    np.testing.assert_allclose(
        zca.transform(X), centred @ vectors / values**0.5 @ vectors.T, atol=1e-3
    )
    np.testing.assert_allclose(zca.inverse_transform(zca.transform(X)), X, rtol=1e-12)
    ours, theirs = (
        Whitening(5, method="pca").fit_transform(X),
        PCA(5, whiten=True).fit_transform(centred),
    )
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs) * (1000 / 999) ** 0.5, atol=1e-4)
    assert Whitening(5).fit_transform(X).shape == X.shape


@pytest.mark.parametrize("fun", ["logcosh", "cauchy", "sqrt"])
@pytest.mark.parametrize("flat", [0, 10, 20])
def test_ica_separates_flat_and_sparse_sources_in_any_units(flat, fun):
    random = np.random.default_rng(flat)
    sources = np.hstack(
        [random.uniform(size=(20_000, flat)), random.laplace(size=(20_000, 20 - flat))]
    )
    X = mixed(sources)[0] * np.geomspace(1e-6, 1e6, 20) + 100
    ica = ICA(fun=fun, random_state=0).fit(X)
    found = ica.transform(X)
    assert np.abs(np.corrcoef(found.T, sources.T)[:20, 20:]).max(axis=0).min() > 0.99
    np.testing.assert_allclose(found.std(axis=0), 1, atol=1e-3)
    np.testing.assert_allclose(
        ica.mixing_ @ ica.components_ @ (X[0] - ica.mean_), X[0] - ica.mean_, rtol=1e-5
    )


def test_ica_cuts_by_pca_first_and_stays_within_the_rank():
    sources = np.random.default_rng(0).laplace(size=(3000, 3))
    mixing = np.random.default_rng(1).normal(size=(3, 12))
    noisy = sources @ mixing + np.random.default_rng(2).normal(0, 0.01, (3000, 12))
    for ica in (ICA(3, random_state=0).fit(noisy), ICA(random_state=0).fit(sources @ mixing)):
        assert ica.mixing_.shape == (12, 3)
        assert reference.best_matches(ica.mixing_.T, mixing).min() > 0.99
    with pytest.warns(UserWarning, match="rank"):
        ICA(5).fit(sources @ mixing)
    with pytest.warns(ConvergenceWarning):
        ICA(max_iter=2).fit(noisy)


@pytest.mark.parametrize("unit", [1e-8, 1, 1e4])
def test_alpha_is_scikit_learns_in_the_datas_own_units(unit):
    atoms = reference.unit(np.random.default_rng(0).normal(size=(30, 20)))
    X, alpha = sparse_mixtures(atoms), 0.2
    model = DictionaryLearning(30, alpha=alpha * unit, random_state=0).fit(X * unit)
    assert np.median(reference.best_matches(model.components_, atoms)) > 0.99

    def cost(codes):
        return np.sum((X[:300] - codes @ model.components_) ** 2) / 2 + alpha * np.abs(codes).sum()

    best = cost(sparse_encode(X[:300], model.components_, algorithm="lasso_cd", alpha=alpha))
    assert cost(model.transform(X[:300] * unit) / unit) == pytest.approx(best, rel=1e-3)
    assert model.error_[-1] / unit**2 / len(X) == pytest.approx(best / 300, rel=0.1)


@pytest.mark.parametrize(
    "groups",
    [{"pool": 2, "groups": "subspaces"}, {"group_matrix": 2 * np.eye(6).repeat(2, axis=1)}],
)
@pytest.mark.slow
def test_groups_find_planted_subspaces(groups):
    random = np.random.default_rng(0)
    atoms = reference.orthonormal(random.normal(size=(12, 12)))
    X = random.normal(size=(6000, 12)) * (random.random((6000, 6)) < 0.2).repeat(2, axis=1) @ atoms
    model = DictionaryLearning(alpha=0.2, random_state=0, **groups).fit(X)
    shared = ((model.components_ @ atoms.T) ** 2).reshape(6, 2, 6, 2).sum(axis=(1, 3))
    assert shared.max(axis=1).min() > 1.9


@pytest.mark.parametrize(
    "estimator",
    [
        ICA(fun="cube"),
        ICA(0),
        ICA(w_init=np.eye(2)),
        Whitening(method="x"),
        DictionaryLearning(alpha=-1),
    ],
)
def test_a_wrong_parameter_is_a_value_error(estimator):
    with pytest.raises(ValueError, match=r"cannot be|must have"):
        estimator.fit(np.random.default_rng(0).normal(size=(50, 4)))


@pytest.mark.slow
def test_a_pipeline_is_searched_in_parallel_and_pickled():
    sources = np.random.default_rng(0).laplace(size=(1200, 8))
    X, y = mixed(sources)[0], sources[:, 0] > 0
    steps = Whitening(), DictionaryLearning(alpha=0.1, random_state=0), LogisticRegression()
    grid = {"dictionarylearning__n_components": [2, 8]}
    search = GridSearchCV(make_pipeline(*steps), grid, cv=2, n_jobs=2, error_score="raise").fit(
        X, y
    )
    assert search.best_params_ == {"dictionarylearning__n_components": 8}
    assert search.best_score_ > 0.9
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))
