from dataclasses import replace

import numpy as np
import pytest

import ufldl_core
from tests.core.analysis.examples import photograph_run, small_run, with_weights
from ufldl_core.analysis.summary import summarise


def findings(run):
    return {finding.title: finding for finding in summarise(run)}


def advice(run):
    return [finding.advice for finding in summarise(run) if finding.ok is False]


@pytest.mark.parametrize("preset", ["ica", "rica", "sparse", "topographic"])
@pytest.mark.slow
def test_a_sound_run_reads_as_fine(preset):
    run = photograph_run(preset, patches=20_000, max_iterations=200)
    assert advice(run) == []
    assert findings(run)["Sparseness"].ok


def test_a_baseline_is_not_blamed_for_being_one():
    assert advice(photograph_run("random")) == []


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"whitening": "none"}, "Set Whitening"),
        ({"sparsity": 20.0}, "Lower Sparsity"),
        ({"sparsity": 1e-3, "max_iterations": 2}, "Raise Sparsity"),
    ],
)
def test_a_broken_run_is_told_the_one_thing_to_change(settings, remedy):
    told = advice(photograph_run(**settings))
    assert told
    assert all(text.startswith(remedy) for text in told)


@pytest.mark.parametrize("preset", ["ica", "topographic", "sparse-textbook"])
def test_an_untrained_run_is_told_to_train(preset):
    told = advice(ufldl_core.start((), preset, patches=5000).run)
    assert told
    assert all(text.startswith("Train on") for text in told)


def test_a_shuffled_map_has_no_order():
    run = photograph_run("topographic", patches=20_000, max_iterations=200)
    shuffled = with_weights(run, np.random.default_rng(0).permutation(run.weights))
    assert findings(run)["Topographic order"].ok
    assert findings(shuffled)["Topographic order"].ok is False


def test_dead_and_duplicated_features_are_counted():
    run = small_run("rica", features=16)
    weights = run.weights.copy()
    weights[0], weights[1] = 0, -weights[2]
    finding = findings(with_weights(run, weights))["Wasted features"]
    assert finding.text == "Of 16: 1 dead, 2 duplicated, 0 unused."
    assert finding.ok is False


def test_the_variance_explained_is_that_of_the_subspace():
    run = small_run("ica", features=8)
    white = run.whitening.apply(run.evaluation)
    share = np.sum((white @ run.weights.T) ** 2) / np.sum(white**2)
    assert f"{share:.1%}" in findings(run)["Variance explained"].text


def test_it_says_whether_the_sample_was_held_out():
    run = small_run("ica")
    assert "never saw" in findings(run)["Sample"].text
    assert "None were held out" in findings(replace(run, held_out=False))["Sample"].text
