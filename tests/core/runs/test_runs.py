import itertools
import json
import os
import shutil

import numpy as np
import pytest

import ufldl_core
from tests.paths import FIXTURES
from ufldl_core.errors import DataError, MissingData, SettingError, UfldlError
from ufldl_core.progress import Cancelled, watching
from ufldl_core.runs import driver
from ufldl_core.runs.history import with_snapshot
from ufldl_core.runs.record import DIVERGED

SMALL = {"patch_size": 4, "patches": 9000, "features": 9}
PRESETS = ["ica", "isa", "rica", "sparse", "topographic", "ica-textbook", "topographic-textbook"]


def small(preset):
    return SMALL | {
        "features": 8 if preset == "isa" else 9,
        "max_iterations": 70,
        "batch_size": 100,
    }


def assert_same(a, b):
    np.testing.assert_array_equal(a.weights, b.weights)
    np.testing.assert_array_equal(a.history["cost"], b.history["cost"])
    assert a.stop_reason == b.stop_reason


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.slow
def test_a_run_saved_and_resumed_equals_an_unbroken_one(preset, tmp_path):
    whole, path = ufldl_core.train(preset=preset, **small(preset)), tmp_path / "run.npz"
    run = ufldl_core.start(preset=preset, **small(preset)).run
    for limit in (3, 19, whole.iteration - 2, 70):
        run.save(path, overwrite=True)
        run = ufldl_core.resume(path, max_iterations=limit)
    assert_same(run, whole)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.slow
def test_neither_cancelled_steps_nor_threads_change_the_result(preset):
    training, reports = (
        ufldl_core.start(preset=preset, threads=1, **small(preset)),
        itertools.count(),
    )

    def interrupt(*_):
        if next(reports) == 1:
            raise Cancelled

    cancelled = 0
    while not training.run.stop_reason:
        try:
            with watching(interrupt):
                training.step()
            reports = itertools.count()
        except Cancelled:
            cancelled += 1
    assert cancelled > 10
    assert_same(training.run, ufldl_core.train(preset=preset, **small(preset)))


def test_the_seed_matters():
    a, b = (ufldl_core.train(seed=seed, max_iterations=2, **SMALL) for seed in (0, 1))
    assert not np.allclose(a.weights, b.weights, atol=0.1)


def test_the_file_holds_what_the_manual_says(tmp_path):
    ufldl_core.train(preset="ica", components=20, max_iterations=5, **SMALL).save(
        tmp_path / "run.npz"
    )
    with np.load(tmp_path / "run.npz") as file:
        patches = ufldl_core.load_patches(patch_size=4, patches=9000).reshape(9000, 48)
        white = (patches - file["mean"]) @ file["whitening"].T
        np.testing.assert_allclose(np.cov(white.T, bias=True), np.eye(20), atol=1e-8)
        assert file["weights"].shape == (9, 20)
        assert file["weight_tiles"].shape == file["basis"].shape == (9, 4, 4, 3)
        filters, basis = file["filters"].reshape(9, 48), file["basis"].reshape(9, 48)
        np.testing.assert_allclose(filters, file["weights"] @ file["whitening"])
        np.testing.assert_allclose(filters @ basis.T, np.eye(9), atol=1e-10)
        assert [len(file[name]) for name in ("cost", "step_size", "seconds")] == [5, 5, 5]
        assert json.loads(str(file["settings"]))["components"] == 20
        assert file["held_out"]


def test_the_version_1_fixture_opens_whole_and_resumes():
    run = ufldl_core.open_run(FIXTURES / "run-v1.npz")
    with np.load(FIXTURES / "run-v1.npz") as file:
        np.testing.assert_allclose(run.basis, file["basis"])
        np.testing.assert_array_equal(run.history["cost"], file["cost"])
    assert (run.iteration, run.settings.sparsity, len(run.timeline())) == (8, 0.2, 9)
    assert run.changes == ((5, "sparsity", 0.08, 0.2),)
    assert ufldl_core.resume(run, FIXTURES / "patches.npy", max_iterations=10).iteration == 10


@pytest.mark.slow
def test_missing_moved_and_changed_data(tmp_path):
    patches = ufldl_core.load_patches(patch_size=4, patches=500)
    np.save(tmp_path / "a.npy", patches)
    whole = ufldl_core.train(tmp_path / "a.npy", max_iterations=6, features=9)
    ufldl_core.train(tmp_path / "a.npy", max_iterations=3, features=9).save(tmp_path / "run.npz")
    shutil.move(tmp_path / "a.npy", tmp_path / "b.npy")
    assert ufldl_core.open_run(tmp_path / "run.npz").basis.shape == (9, 4, 4, 3)
    with pytest.raises(MissingData, match="cannot be read"):
        ufldl_core.resume(tmp_path / "run.npz", max_iterations=6)
    assert_same(
        ufldl_core.resume(tmp_path / "run.npz", tmp_path / "b.npy", max_iterations=6), whole
    )
    patches[77, 1, 1, 1] += 9
    np.save(tmp_path / "a.npy", patches)
    with pytest.raises(MissingData, match="not what the run was trained on"):
        ufldl_core.resume(tmp_path / "run.npz", max_iterations=6)


@pytest.fixture
def saved(tmp_path):
    ufldl_core.train(max_iterations=2, **SMALL).save(tmp_path / "run.npz")
    return tmp_path / "run.npz"


def test_damaged_and_newer_files_get_a_message(saved):
    whole = saved.read_bytes()
    with np.load(saved) as file:
        arrays = dict(file)
    for change, message in [
        ({"format_version": 99}, "Upgrade"),
        ({"state_weights": np.zeros((2, 2))}, "damaged"),
        ({"about": np.array([{}], object)}, "damaged"),
    ]:
        np.savez(saved, **arrays | change)
        with pytest.raises(DataError, match=message):
            ufldl_core.open_run(saved)
    for length in np.linspace(60, len(whole) - 1, 25, dtype=int):
        saved.write_bytes(whole[:length])
        with pytest.raises(DataError, match="damaged"):
            ufldl_core.open_run(saved)


def test_a_full_disk_leaves_the_earlier_file_whole(saved, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before, other = saved.read_bytes(), ufldl_core.train(max_iterations=3, **SMALL)
    with pytest.raises(UfldlError, match="exists already"):
        other.save(saved)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UfldlError, match="No space left"):
        other.save(saved, overwrite=True)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_run_never_replaces_its_data(tmp_path):
    np.savez(tmp_path / "data.npz", ufldl_core.load_patches(patch_size=4, patches=500))
    with pytest.raises(UfldlError, match="part of the input"):
        ufldl_core.train(tmp_path / "data.npz", max_iterations=1).save(
            tmp_path / "data.npz", overwrite=True
        )


def test_checkpoints_are_written_on_the_way(tmp_path, monkeypatch):
    monkeypatch.setattr(driver, "CHECKPOINT_SECONDS", 0)
    path, on_disk = tmp_path / "run.npz", []
    training = ufldl_core.start(max_iterations=3, **SMALL)
    driver.finish(
        training, path, on_step=lambda _: on_disk.append(ufldl_core.open_run(path).iteration)
    )
    assert on_disk == [0, 1, 2]


@pytest.mark.parametrize("preset", PRESETS)
def test_divergence_keeps_the_last_good_basis(preset):
    training = ufldl_core.start(preset=preset, **small(preset))
    good = training.step()
    training.prepared.patches[:] = np.nan
    run = training.step()
    assert run.stop_reason == DIVERGED
    np.testing.assert_array_equal(run.weights, good.weights)
    assert np.isfinite(run.history["cost"]).all()


@pytest.mark.slow
def test_a_new_sparsity_takes_hold_and_is_recorded():
    first = ufldl_core.train(**SMALL)
    second = ufldl_core.resume(first, sparsity=1.0)
    assert second.changes == ((first.iteration, "sparsity", 0.3, 1.0),)
    assert second.terms["residual"][-1] > 1.2 * first.terms["residual"][-1]
    with pytest.raises(SettingError, match="features is fixed"):
        ufldl_core.resume(first, features=16)


def test_the_time_limit_stops_a_run():
    run = ufldl_core.train(max_seconds=1e-9, **SMALL)
    assert (run.iteration, run.stop_reason) == (1, "Reached the limit of 1e-09 seconds.")


def test_snapshots_are_dense_early_and_bounded():
    snapshots, weights = (), np.zeros((2, 2), np.float32)
    for iteration in range(40_000):
        snapshots = with_snapshot(snapshots, iteration, weights)
        assert len(snapshots) <= 200
    kept = np.array([each.iteration for each in snapshots])
    assert list(kept[:17]) == list(range(17))
    assert (kept[17:] / kept[16:-1]).max() < 1.15
    assert kept[-1] > 35_000


def test_a_run_at_its_limit_takes_no_sparsity_that_it_would_not_train_with():
    run = ufldl_core.train(patches=1000, features=9, patch_size=4, max_iterations=3)
    with pytest.raises(ufldl_core.UfldlError, match=r"limit of 3 iterations\. Raise it"):
        ufldl_core.resume(run, sparsity=0.7)
    assert ufldl_core.resume(run, sparsity=0.7, max_iterations=5).iteration == 5


def test_a_change_that_is_undone_before_a_step_leaves_no_trace():
    settings = {"patches": 1000, "features": 9, "patch_size": 4, "max_iterations": 4}
    training = ufldl_core.start(**settings)
    training.step()
    training.change(sparsity=0.9)
    training.change(sparsity=0.3)
    while not training.step().stop_reason:
        pass
    assert training.run.changes == ()
    np.testing.assert_array_equal(training.run.weights, ufldl_core.train(**settings).weights)


def test_no_iteration_comes_before_the_start():
    with pytest.raises(ufldl_core.UfldlError, match="Iteration cannot be -1"):
        ufldl_core.start(**SMALL).run.at(-1)
