"""What users stored with release 0.1.0, and the programs that they wrote from its manual."""

import json
import re
import shutil

import numpy as np
import pytest

import ufldl_core
from tests import reference
from tests.core.doc_examples import run_examples
from tests.paths import RELEASE
from ufldl_core.data import as_source
from ufldl_core.runs.preparation import prepare_again
from ufldl_core.settings import make_settings
from ufldl_core.sweep import run_sweep
from ufldl_core.sweep.jobs import plan

EXPECTED = dict(np.load(RELEASE / "expected.npz"))
RUNS = sorted({key.partition("/")[0] for key in EXPECTED})
# The fast solvers have since found shorter paths.
RESCHEDULED = ["changed", "ica", "isa", "numbered", "rica", "sparse", "tica", "topographic"]
PICTURE = np.load(RELEASE / "picture.npy")
PAGES = dict(
    re.findall(
        r"^# (\S+\.md)\n(.*?)(?=^# \S+\.md|\Z)", (RELEASE / "examples.md").read_text(), re.M | re.S
    )
)


def data_of(name):
    return RELEASE / "numbered" if name == "numbered" else PICTURE


@pytest.mark.parametrize("name", [*RUNS, "imported"])
def test_a_run_opens_whole(name, tmp_path):
    run = ufldl_core.open_run(RELEASE / f"{name}.npz")
    run.save(tmp_path / "again.npz")
    with np.load(RELEASE / f"{name}.npz") as old, np.load(tmp_path / "again.npz") as new:
        for key in set(old) - {"format_version", "settings", "about"}:
            np.testing.assert_allclose(new[key], old[key], atol=1e-12, err_msg=key)
        before, after = (json.loads(str(each["about"])) for each in (old, new))
        for key in ("changes", "notes", "stop_reason", "terms", "whitening"):
            assert after[key] == before[key]
        if name != "imported":
            assert json.loads(str(old["settings"])).items() <= dict(run.settings).items()


# Release 0.1.0 encoded a textbook run under another cost than the run's own.
@pytest.mark.parametrize("name", [name for name in RUNS if not re.match("[st].*textbook", name)])
def test_a_run_encodes_alike(name):
    codes = ufldl_core.encode(
        ufldl_core.open_run(RELEASE / f"{name}.npz"), data_of(name), patches=20
    )
    expected = EXPECTED[f"{name}/codes"]
    np.testing.assert_allclose(codes, expected, atol=0.01 * np.abs(expected).max())


@pytest.mark.parametrize("name", RESCHEDULED)
def test_a_run_resumes_to_a_cost_no_worse_than_the_releases(name):
    run = ufldl_core.resume(RELEASE / f"{name}.npz", data_of(name), max_iterations=500)
    assert run.stop_reason.startswith("Converged")
    white = prepare_again(run, as_source(data_of(name))).patches  # Too few are held out.
    settings = run.settings

    def cost(rows):
        sparsity, smoothing, groups = settings.sparsity, settings.smoothing, run.groups.matrix
        if settings.model == "sparse":
            if not smoothing:
                return reference.lasso(rows, white, sparsity)[1]
            return reference.smooth_coding_cost(rows, white, sparsity, smoothing, groups)
        responses = white @ rows.T
        penalty = np.sqrt(responses**2 @ groups.T + smoothing).sum()
        error = np.square(responses @ rows - white).sum()
        return penalty if settings.model == "ica" else error + sparsity * penalty

    margin = 1.005 if name == "isa" else 1.001  # Another grouping is another local minimum.
    assert cost(run.weights) < margin * cost(EXPECTED[f"{name}/resumed"])


@pytest.mark.parametrize("name", [name for name in RUNS if name not in RESCHEDULED])
def test_a_run_resumes_to_where_the_release_took_it(name):
    run = ufldl_core.resume(RELEASE / f"{name}.npz", data_of(name), max_iterations=70)
    expected = EXPECTED[f"{name}/resumed"]
    assert run.stop_reason
    # Another processor rounds differently, and 70 iterations magnify that.
    assert np.vdot(run.weights, expected) > 0.95 * np.vdot(expected, expected)
    assert np.linalg.norm(run.weights) == pytest.approx(np.linalg.norm(expected), rel=0.05)


def test_a_finished_sweep_is_not_trained_again(tmp_path):
    folder = shutil.copytree(RELEASE / "sweep", tmp_path / "sweep")
    small = {"patch_size": 4, "patches": 1500, "features": 9, "max_iterations": 4}
    outcomes = run_sweep(PICTURE, "sparse", out=folder, sparsity=[0.2, 0.4, 0.6], **small)
    assert [outcome.status for outcome in outcomes] == ["skipped", "skipped", "trained"]
    assert len((folder / "summary.csv").read_text().splitlines()) == 4
    for stored in (RELEASE / "sweep").glob("*.npz"):
        assert (folder / stored.name).read_bytes() == stored.read_bytes()


@pytest.mark.parametrize(
    ("preset", "key"), [("pca", "afdebf7ede64"), ("sparse-textbook", "2ab2e426e0e7")]
)
def test_a_sweep_of_a_preset_with_no_tolerance_finds_its_files(preset, key, tmp_path):
    """The keys are the release's, whose default tolerance was a number."""
    (job,) = plan([RELEASE / "picture.npy"], tmp_path, [make_settings(preset)], [])
    assert job.path.name == f"run_{key}.npz"


def test_a_preset_sets_up_its_run_again():
    run = ufldl_core.train(PICTURE, RELEASE / "preset.toml")
    stored = ufldl_core.open_run(RELEASE / "sparse.npz")
    assert (run.settings.sparsity, run.iteration) == (stored.settings.sparsity, stored.iteration)
    np.testing.assert_allclose(run.whitening.matrix, stored.whitening.matrix, atol=1e-5)
    np.testing.assert_array_equal(run.snapshots[0].weights, stored.snapshots[0].weights)
    assert run.history["cost"][-1] < 1.02 * stored.history["cost"][-1]


def test_an_unsaved_run_on_the_sample_photographs_resumes():
    run = ufldl_core.resume(next(RELEASE.glob("unsaved/*/run-1.npz")))
    assert (run.iteration, run.origin.kind) == (6, "samples")


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_the_manuals_examples_run_unchanged(page, tmp_path, monkeypatch):
    run_examples(PAGES[page], tmp_path, monkeypatch)
