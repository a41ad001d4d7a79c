"""Reconstruction ICA's descent along the tight frames."""

import numpy as np
import pytest

import ufldl_core
from ufldl_core.kernels.threads import cores
from ufldl_core.solvers.frames import NearlyTightFrames, TightFrames


def frame(features, size, seed=0):
    noise = np.random.default_rng(seed).standard_normal((features, size))
    with cores():
        return TightFrames((size / features) ** 0.5).project(noise)


def test_an_overcomplete_frame_is_tight_and_even():
    weights = frame(40, 16)
    np.testing.assert_allclose(np.linalg.norm(weights, axis=1), 0.4**0.5)
    np.testing.assert_allclose(np.linalg.eigvalsh(weights.T @ weights), 1, atol=0.05)


@pytest.mark.parametrize("features", [10, 17, 40])
def test_the_preconditioner_is_symmetric_positive_and_keeps_to_the_set(features):
    random = np.random.default_rng(1)
    if features > 16:
        weights = frame(features, 16)
    else:
        weights = np.linalg.qr(random.standard_normal((16, features)))[0].T.copy()
    geometry = NearlyTightFrames(min(1, 16 / features) ** 0.5, stiffness=30)
    a, b = (geometry.tangent(weights, random.standard_normal(weights.shape)) for _ in range(2))
    with cores():
        of_a, of_b = map(geometry.preconditioner(weights, np.ones(features)), (a, b))
    assert np.vdot(b, of_a) == pytest.approx(np.vdot(a, of_b))
    assert np.vdot(a, of_a) > 0
    np.testing.assert_allclose(np.sum(of_a * weights, axis=1), 0, atol=1e-9)

    def loosening(move):
        change = weights.T @ move if features > 16 else weights @ move.T
        return np.linalg.norm(change + change.T)

    assert loosening(of_a) < 0.15 * loosening(a)


@pytest.mark.slow
@pytest.mark.parametrize("features", [16, 72])
def test_momentum_does_not_diverge_under_a_small_penalty(features):
    small = {"patch_size": 6, "patches": 8000}
    training = ufldl_core.start(preset="rica", features=features, sparsity=0.05, **small)
    white, costs = training.prepared.patches, []
    for _ in range(30):
        weights = training.step().weights
        responses = white @ weights.T
        error = np.square(responses @ weights - white).sum(axis=1).mean()
        costs.append(error + 0.05 * np.sqrt(responses**2 + 0.01).sum(axis=1).mean())
    assert max(costs) < 1.25 * costs[0]
    assert min(costs) < costs[0]
