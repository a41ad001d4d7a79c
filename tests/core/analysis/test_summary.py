from dataclasses import replace

import numpy as np
import pytest

import ufldl_core
from tests import trials
from tests.core.analysis.examples import laplace_patches, photograph_run, small_run, with_weights
from ufldl_core.analysis.summary import summarise
from ufldl_core.models.standards import Standards


def findings(run):
    return {finding.title: finding for finding in summarise(run)}


def advice(run):
    return [finding.advice for finding in summarise(run) if finding.ok is False]


@pytest.mark.parametrize("preset", ["ica", "rica", "sparse", "topographic"])
@pytest.mark.slow
def test_a_sound_run_reads_as_fine(preset):
    run = photograph_run(preset, patches=20_000, max_iterations=400)
    assert advice(run) == []
    assert findings(run)["Sparseness"].ok


@pytest.mark.slow
@pytest.mark.parametrize(
    "trial",
    [
        trials.Trial("laplace", "ica", fault, 2)
        for fault in ("sound", "few patches", "stopped early", "unwhitened", "outliers")
    ]
    + [trials.Trial("atoms", "sparse", fault, 2) for fault in ("sound", "λ too strong")]
    + [trials.Trial("laplace", "rica", "λ too weak", 2), trials.Trial("text", "ica", "sound", 2)]
    + [trials.Trial("text", "rica", "λ too strong", 2)],
    ids=lambda trial: trial.name,
)
def test_the_verdict_is_right_and_its_advice_helps(trial):
    run = trial.train()
    verdict = summarise(run)[0]
    assert verdict.ok is trial.good
    if not trial.good:
        after, sound = trial.follow(run, verdict.changes), trial.sound_twin().train()
        assert trials.cost_as(sound, after) < trials.cost_as(sound, run)
        assert summarise(after)[0].ok


@pytest.mark.parametrize("preset", ["ica", "sparse"])
@pytest.mark.parametrize("patches", [300, 4000])
def test_nothing_helps_gaussian_noise(preset, patches):
    noise = np.random.default_rng(0).normal(size=(6000, 4, 4)).cumsum(axis=1)
    run = ufldl_core.train(noise, preset, layout="nhw", patches=patches, features=16)
    verdict = summarise(run)[0]
    assert verdict.ok is False
    assert "no sparse structure" in verdict.advice
    assert "Nothing will help" in verdict.advice
    assert not verdict.changes


@pytest.mark.slow
def test_a_few_sources_among_noise_call_for_fewer_features():
    random = np.random.default_rng(0)
    sources = np.hstack([random.laplace(size=(14_000, 3)), random.normal(size=(14_000, 33))])
    data = (sources @ random.normal(size=(36, 36))).reshape(-1, 6, 6)
    verdict = summarise(ufldl_core.train(data, "ica", layout="nhw", patches=12_000))[0]
    assert verdict.changes == {"features": 3}
    assert summarise(ufldl_core.train(data, "ica", layout="nhw", patches=12_000, features=3))[0].ok


def test_flat_sources_count_only_where_they_are_sought():
    random = np.random.default_rng(0)
    data = (random.uniform(size=(7000, 9)) @ random.normal(size=(9, 9))).reshape(-1, 3, 3)
    sought, unsought = (
        summarise(ufldl_core.train(data, "ica", layout="nhw", patches=5000, sources=sources))[0]
        for sources in ("any", "sparse")
    )
    assert sought.ok
    assert unsought.changes == {"sources": "any"}


@pytest.mark.slow
def test_uniform_noise_is_past_help_and_samples_of_one_length_are_not():
    random = np.random.default_rng(0)
    about = {"item_type": "vectors", "layout": "rows", "features": 16, "patches": 2000}
    verdict = summarise(ufldl_core.train(random.random((4000, 16)), "sparse", **about))[0]
    assert "Nothing will help" in verdict.advice
    spikes = random.laplace(size=(4000, 16)) ** 3
    spikes /= np.linalg.norm(spikes, axis=1, keepdims=True)
    assert summarise(ufldl_core.train(spikes, "ica", **about))[0].ok


def test_a_control_says_that_it_is_one():
    verdict = summarise(small_run("ica", phases="scramble"))[0]
    assert "is a control" in verdict.advice
    assert verdict.changes == {"phases": "keep"}


def test_the_textbook_map_is_said_not_to_be_the_tutorials():
    run = photograph_run("topographic-textbook", patch_size=5, features=25, max_iterations=2)
    verdict = summarise(run)[0]
    assert verdict.ok is False
    assert "do not give UFLDL's picture" in verdict.advice
    assert verdict.changes["solver"] == "fast"


@pytest.mark.parametrize("sparsity", [1e-4, 0.01, 0.3, 5.0, 50.0])
def test_the_words_of_advice_agree_with_its_values(sparsity):
    run = small_run("sparse", features=20, sparsity=sparsity)
    for finding in summarise(run):
        if wanted := finding.changes.get("sparsity"):
            verb = "Raise" if wanted > sparsity else "Lower"
            assert finding.advice.startswith(f"{verb} Sparsity from {sparsity:g} to {wanted:g}:")
            return
    assert sparsity == 0.3


def test_an_imported_basis_is_judged_on_its_data(tmp_path):
    data = laplace_patches(6000)
    ufldl_core.export_run(ufldl_core.train(data, "ica", layout="nhwc"), tmp_path / "learned.mat")
    noise = np.linalg.qr(np.random.default_rng(0).normal(size=(16, 16)))[0]
    np.save(tmp_path / "random.npy", noise.reshape(16, 4, 4, 1))
    about = {"patches": 4000}
    assert summarise(ufldl_core.import_basis(tmp_path / "learned.mat", data, **about))[0].ok
    random = ufldl_core.import_basis(tmp_path / "random.npy", data, layout="nhwc", **about)
    assert summarise(random)[0].ok is False
    assert "Keep training" not in summarise(random)[0].advice
    assert summarise(ufldl_core.import_basis(tmp_path / "learned.mat"))[0].ok is None


def test_a_model_sets_its_own_standards(monkeypatch):
    run = small_run("ica", whitening="none", max_iterations=None)
    assert findings(run)["Whitening"].ok is False
    lenient = Standards(whiteness=None, responses=None, most_wasted=1)
    monkeypatch.setattr(type(run.model), "standards", lambda *_: lenient)
    assert not {"Whitening", "Sparseness"} & set(findings(run))
    assert findings(run)["Verdict"].ok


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
    told = advice(ufldl_core.start(None, preset, patches=5000).run)
    assert told
    assert all(text.startswith("Keep training") for text in told)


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


def test_a_run_passes_only_on_patches_that_it_never_saw():
    run = small_run("ica", max_iterations=None)
    assert findings(run)["Verdict"].ok
    assert findings(replace(run, held_out=False))["Verdict"].ok is None


@pytest.mark.slow
def test_filters_that_flee_to_what_regularisation_leaves_faint_are_failed():
    settings = {"preset": "ica", "patch_size": 5, "features": 25, "patches": 8000}
    verdict = summarise(ufldl_core.train(regularisation=0.05, **settings))[0]
    assert (verdict.ok, verdict.changes) == (False, {"regularisation": 0.0})
    assert summarise(ufldl_core.train(**settings))[0].ok


@pytest.mark.slow
def test_ica_of_many_dimensions_needs_patches_for_each():
    """There are 100 for each feature, which would do if the patches were small."""
    random = np.random.default_rng(0)
    sources = random.laplace(size=(40_000, 144)) * random.lognormal(0, 0.5, (40_000, 1))
    patches = sources @ np.linalg.qr(random.normal(size=(144, 144)))[0]
    settings = {"preset": "ica", "features": 16, "item_type": "vectors"}
    verdict, *reasons = summarise(ufldl_core.train(patches, patches=1600, **settings))
    assert not next(each for each in reasons if each.title == "Patches").ok
    assert summarise(ufldl_core.train(patches, **settings | verdict.changes))[0].ok
