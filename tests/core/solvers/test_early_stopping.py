import numpy as np
import pytest

import ufldl_core
from tests import reference
from ufldl_core import kernels
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.descent import OVERFITTED


def test_evenness_changes_the_gradient_and_not_the_cost():
    random = np.random.default_rng(0)
    patches = random.normal(size=(3000, 6)) * random.exponential(size=(3000, 1))
    weights = reference.orthonormal(random.normal(size=(4, 6)))
    penalty = kernels.penalty.make_penalty([], 0.02, patches.dtype)
    batches = Batches(patches, random, evenness=0.7)
    with kernels.threads.cores():
        found = [
            kernels.responses.response_cost(weights, batches.draw(number, 512), penalty)
            for number in range(400)
        ]
    strength = np.linalg.norm(patches, axis=1) / np.linalg.norm(patches, axis=1).mean()
    pull = (strength + 0.1) ** -0.7
    responses = patches @ weights.T
    slopes = responses / np.sqrt(responses**2 + 0.02) * (pull / (pull @ strength))[:, None]
    cost, gradient = (np.mean([each[at] for each in found], axis=0) for at in (0, 1))
    assert cost == pytest.approx(reference.ica_cost(weights, patches), rel=1e-3)
    np.testing.assert_allclose(gradient, slopes.T @ patches, atol=2e-3)


@pytest.mark.slow
def test_on_few_uneven_patches_it_beats_their_exact_minimum_on_fresh_ones():
    random = np.random.default_rng(2)
    sources = random.laplace(size=(21_000, 64)) ** 3 * random.lognormal(0, 1, (21_000, 1))
    patches = sources @ reference.orthonormal(random.normal(size=(64, 64)))
    own, fresh = np.split(patches, [1000])
    settings = {"features": 64, "patches": 900, "item_type": "vectors", "cleaning": "none"}
    costs = []
    for tolerance in (None, 1e-5):
        run = ufldl_core.train(own, "ica", tolerance=tolerance, **settings)
        assert (run.stop_reason == OVERFITTED) == (tolerance is None)
        costs.append(
            [reference.ica_cost(run.weights, run.whitening.apply(x)) for x in (own, fresh)]
        )
    (early, early_fresh), (exact, exact_fresh) = costs
    assert exact < early
    assert early_fresh < 0.995 * exact_fresh


def test_patches_of_like_strength_are_trained_in_full():
    """A short annealing would leave a texture's features half formed."""
    patches = np.random.default_rng(1).laplace(size=(600, 8, 8, 1))
    early, exact = (
        ufldl_core.train(
            patches, "ica", layout="nhwc", features=64, tolerance=tolerance, max_iterations=3
        )
        for tolerance in (None, 1e-5)
    )
    np.testing.assert_array_equal(early.weights, exact.weights)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["ica", "rica"])
def test_a_run_that_is_saved_among_its_last_steps_stops_alike(preset, tmp_path):
    settings = {"preset": preset, "patches": 4000, "patch_size": 5, "features": 20}
    whole = ufldl_core.train(**settings)
    ufldl_core.train(max_iterations=whole.iteration - 1, **settings).save(tmp_path / "run.npz")
    resumed = ufldl_core.resume(tmp_path / "run.npz", max_iterations=1000)
    assert (resumed.iteration, resumed.stop_reason) == (whole.iteration, OVERFITTED)
    np.testing.assert_array_equal(resumed.weights, whole.weights)


@pytest.mark.parametrize(
    "change", [{"pool": 2}, {"sources": "any"}, {"solver": "textbook"}, {"model": "sparse"}]
)
def test_other_solvers_get_the_usual_tolerance(change):
    run = ufldl_core.start(preset="ica", patches=500, features=16, **change).run
    assert run.settings.tolerance == 1e-5
