"""`active` sets λ."""

import numpy as np
import pytest

import ufldl_core
from ufldl_core.analysis.evaluation import evaluation_codes
from ufldl_core.analysis.schedule import find_marks
from ufldl_core.errors import SettingError
from ufldl_core.export.recipes import as_python
from ufldl_core.export.tables import history
from ufldl_core.runs.imported import import_basis
from ufldl_core.runs.steering import find_sparsity
from ufldl_core.sweep import run_sweep

pytestmark = pytest.mark.slow
SMALL = {"patch_size": 6, "patches": 2000, "features": 25, "max_iterations": 20}


@pytest.mark.parametrize(
    ("preset", "active"),
    [("sparse", 2), ("sparse", 15), ("parts", 4), ("convolutional", 2), ("topographic", 11)],
)
def test_the_held_out_codes_have_the_wanted_count(preset, active):
    run = ufldl_core.train(preset=preset, active=active, **SMALL)
    codes = np.abs(evaluation_codes(run))
    floor = 0.1 * np.sqrt(np.mean(codes**2)) if preset == "topographic" else 0
    assert (codes > floor).sum(axis=1).mean() == pytest.approx(active, rel=0.1)
    # The basis was learned under nearly that λ, not only encoded under it.
    assert history(run)["lambda"][-1] == pytest.approx(run.settings.sparsity, rel=0.35)
    assert not any(mark.by_user for mark in find_marks(run))


@pytest.mark.parametrize("pause", [1, 5, 6])
def test_a_resumed_run_and_a_recipe_are_exact(tmp_path, pause):
    whole = ufldl_core.train(active=3, **SMALL)
    ufldl_core.train(active=3, **SMALL | {"max_iterations": pause}).save(tmp_path / "run.npz")
    resumed, script = ufldl_core.resume(tmp_path / "run.npz", max_iterations=20), {}
    exec(as_python(resumed), script)
    for run in (resumed, script["run"]):
        np.testing.assert_array_equal(run.weights, whole.weights)
        assert (run.changes, run.notes) == (whole.changes, whole.notes)


def test_a_sparsity_of_the_users_takes_over():
    first = ufldl_core.train(active=3, **SMALL | {"max_iterations": 5})
    run, script = ufldl_core.resume(first, sparsity=0.1, max_iterations=13), {}
    assert set(history(run)["lambda"][5:]) == {0.1}
    exec(as_python(run), script)
    np.testing.assert_array_equal(script["run"].weights, run.weights)


def test_a_count_out_of_reach_is_said_and_one_without_meaning_is_refused():
    run = ufldl_core.train(preset="topographic", active=1, **SMALL)
    assert "the nearest to 1 that this model reaches" in run.notes[-1]
    for values in ({"active": 26}, {"active": 3, "preset": "rica"}):
        with pytest.raises(SettingError, match="Active features cannot be"):
            ufldl_core.start(**SMALL, **values)


def test_the_search_climbs_out_of_silence_and_stops_where_the_count_turns():
    assert find_sparsity(lambda x: max(0, 10 - 10 * x), 50, 5, 0.02, 16)[1] == pytest.approx(
        5, 0.03
    )
    assert find_sparsity(lambda x: x + 1 / x, 0.25, 1, 0.02, 16) == (1, 2)
    assert find_sparsity(lambda x: x + 1 / x, 1.5, 1, 0.02, 3) == (1, 2)


def test_a_sweep_knows_its_steered_runs_again(tmp_path):
    for status in ("trained", "skipped"):
        outcomes = run_sweep(out=tmp_path, active=[3, 6], **SMALL | {"max_iterations": 3})
        assert [each.status for each in outcomes] == [status] * 2


def test_an_imported_basis_gets_its_lambda_and_a_start_keeps_the_users(tmp_path):
    data = ufldl_core.load_patches(patch_size=6, patches=3000, colour="grey")
    run = ufldl_core.train(data, active=3, features=25, max_iterations=5)
    ufldl_core.export_run(run, tmp_path / "basis.npy")
    measured = import_basis(tmp_path / "basis.npy", data=data, preset="sparse", active=8)
    assert np.count_nonzero(evaluation_codes(measured), axis=1).mean() == pytest.approx(8, rel=0.1)
    assert (
        ufldl_core.train(data, start=run, sparsity=0.1, max_iterations=2).settings.sparsity == 0.1
    )
