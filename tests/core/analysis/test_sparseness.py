import numpy as np
import pytest

import ufldl_core
from ufldl_core.analysis.sparseness import HeldOut


def run_on(sources):
    return ufldl_core.start(sources.reshape(-1, 8, 8), "ica", layout="nhw", patches=8000).run


def test_a_laplacian_scores_as_theory_says_and_a_gaussian_scores_nothing():
    random = np.random.default_rng(0)
    run = run_on(np.hstack([random.laplace(size=(10_000, 16)), random.normal(size=(10_000, 48))]))
    scores = HeldOut(run).sparseness(np.eye(64))
    theory = 1 - 0.5**0.5 / (2 / np.pi) ** 0.5
    assert scores[:16].mean() == pytest.approx(theory, abs=0.015)
    assert scores[16:].mean() == pytest.approx(0, abs=0.005)


def test_contrast_alone_is_not_sparseness():
    random = np.random.default_rng(0)
    run = run_on(random.normal(size=(10_000, 64)) * random.exponential(size=(10_000, 1)))
    responses = run.whitening.apply(run.evaluation) @ run.weights.T
    assert np.mean(responses**4) / np.mean(responses**2) ** 2 > 10
    held_out = HeldOut(run)
    assert abs(held_out.sparseness(run.weights).mean()) < 0.005
    assert abs(held_out.structure()[0]) < 0.03
    assert held_out.energy_spread > 50


def test_structure_is_seen_without_a_basis():
    random = np.random.default_rng(0)
    mixing = random.normal(size=(64, 64))
    sparse, gaussian = (
        HeldOut(run_on(draw(size=(10_000, 64)) @ mixing)).structure()
        for draw in (random.laplace, random.normal)
    )
    assert sparse[0] > 4 * sparse[1] > abs(gaussian[0])


def test_a_dead_feature_scores_nothing():
    run = run_on(np.random.default_rng(0).laplace(size=(10_000, 64)))
    assert HeldOut(run).sparseness(np.eye(64)[:2] * [[1], [0]])[1] == 0


@pytest.mark.parametrize(("draw", "spread"), [("uniform", 0.4), ("normal", 1), ("laplace", 2.5)])
def test_the_spread_of_energy_is_half_of_kurtosis_less_one(draw, spread):
    sources = getattr(np.random.default_rng(0), draw)(size=(10_000, 64))
    assert HeldOut(run_on(sources)).energy_spread == pytest.approx(spread, rel=0.12)
