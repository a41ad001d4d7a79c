from dataclasses import replace

import numpy as np
import pytest

import ufldl_core
from tests import reference
from ufldl_core import kernels
from ufldl_core.analysis.stepping import trace_step
from ufldl_core.estimators import ICA
from ufldl_core.export.recipes import as_command
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.stopping import OVERFITTED


@pytest.mark.slow
def test_stopping_early_costs_nothing_on_fresh_patches():
    settings = {"preset": "ica", "patch_size": 6, "features": 64}
    early, exact = (ufldl_core.train(tolerance=each, **settings) for each in (None, 1e-6))
    other = ufldl_core.start(seed=1, **settings).prepared
    fresh = other.patches @ other.whitening.inverse + other.whitening.mean
    assert early.stop_reason == OVERFITTED != exact.stop_reason
    assert early.iteration < exact.iteration
    costs = [reference.ica_cost(run.weights, run.whitening.apply(fresh)) for run in (early, exact)]
    assert costs[0] < 1.001 * costs[1]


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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "count"),
    [({}, 30_000), ({"patches": 5000}, 5000), ({"components": 64}, 20_000)],
)
def test_larger_patches_get_more_of_them_unless_the_user_says(settings, count):
    run = ufldl_core.start(preset="ica", patch_size=10, features=16, **settings).run
    assert run.settings.patches == count
    assert any("of 300 values need more" in note for note in run.notes) == (not settings)


def test_the_notes_lead_from_the_presets_patches_to_those_that_small_data_has():
    digits = np.random.default_rng(0).laplace(size=(600, 16, 16))
    notes = " ".join(ufldl_core.start(digits, "ica", features=16).run.notes)
    assert 0 <= notes.find("25,000 instead of 20,000") < notes.find("540 instead of 25,000")


def test_the_usual_tolerance_is_not_spelled_out_in_a_command():
    run = ufldl_core.start(preset="sparse-textbook", patches=500, features=16).run
    assert "tolerance" not in as_command(run)
    run = ufldl_core.start(preset="ica", patches=500, features=16, tolerance=1e-5).run
    assert "--tolerance 1e-05" in as_command(run)


@pytest.mark.slow
def test_with_no_patches_to_judge_by_it_goes_by_the_usual_tolerance():
    samples = np.random.default_rng(0).normal(size=(2000, 24))
    empty, usual = (
        ICA(extended=False, tol=tol, random_state=0).fit(samples) for tol in (None, 1e-5)
    )
    np.testing.assert_array_equal(empty.components_, usual.components_)


def test_a_step_that_raises_the_held_out_cost_is_not_taken_and_says_so():
    training = ufldl_core.start(preset="ica", patches=1000, patch_size=6, features=36)
    while not len(training.step().state["costs"]):
        pass
    run = replace(training.run, state=training.run.state | {"held_out_costs": (0.0,)})
    trace = trace_step(run, training.prepared.patches)
    np.testing.assert_array_equal(trace.after, trace.before)
    assert "would raise the held-out cost" in trace.story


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
