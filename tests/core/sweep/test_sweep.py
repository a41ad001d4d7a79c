import csv
import shutil

import numpy as np
import pytest
from PIL import Image

import ufldl_core
from tests.core.small_runs import assert_same_run, save_patches, small_patches
from ufldl_core import progress
from ufldl_core.data import stacks
from ufldl_core.sweep import run_files, run_sweep, tasks

SMALL = {"features": 9, "max_iterations": 4}


def sweep(out, data=None, **settings):
    return run_sweep(small_patches() if data is None else data, out=out, **SMALL | settings)


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def summary(folder):
    with (folder / "summary.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_every_combination_equals_a_run_made_alone(tmp_path, monkeypatch):
    seeds, prepare = [], tasks.prepare

    def counted(source, settings):
        seeds.append(settings.seed)
        return prepare(source, settings)

    monkeypatch.setattr(tasks, "prepare", counted)
    sweep(tmp_path, sparsity=[0.1, 0.6], seed=range(2))
    assert seeds == [0, 1]
    rows = summary(tmp_path)
    assert [row["sparsity"] + "/" + row["seed"] for row in rows] == [
        "0.1/0",
        "0.1/1",
        "0.6/0",
        "0.6/1",
    ]
    for row in rows:
        alone = ufldl_core.train(
            small_patches(), sparsity=row["sparsity"], seed=row["seed"], **SMALL
        )
        assert_same_run(ufldl_core.open_run(tmp_path / row["file"]), alone)
        assert float(row["cost"]) == alone.history["cost"][-1]
    for figure in ("active_share", "variance_explained"):
        assert 1 > float(rows[0][figure]) > float(rows[2][figure]) > 0
    with Image.open(tmp_path / "contact-sheet.png") as sheet:
        assert sheet.width // 400 == sheet.height // 400 == 2


def test_a_restart_skips_what_is_finished_though_the_lists_have_grown(tmp_path):
    (first,) = sweep(tmp_path, sparsity=0.1)
    before = first.job.path.read_bytes()
    again = sweep(tmp_path, sparsity=[0.1, 0.2, "0.10"], seed=[0, 1], threads=1)
    assert statuses(again) == ["skipped", "trained", "trained", "trained"]
    assert first.job.path.read_bytes() == before
    assert len(run_files(tmp_path)) == len(summary(tmp_path)) == 4


def test_a_half_finished_run_continues_from_its_checkpoint(tmp_path):
    def cancel_halfway(stage, fraction):
        if stage == "Training seed 1" and fraction == 0.5:
            raise progress.Cancelled

    with progress.watching(cancel_halfway), pytest.raises(progress.Cancelled):
        sweep(tmp_path, seed=[0, 1, 2])
    half = ufldl_core.open_run(run_files(tmp_path)[1])
    assert statuses(sweep(tmp_path, seed=[0, 1, 2])) == ["skipped", "resumed", "trained"]
    whole = ufldl_core.open_run(run_files(tmp_path)[1])
    assert_same_run(whole, ufldl_core.train(small_patches(), seed=1, **SMALL))
    assert whole.history["seconds"][:2].tolist() == half.history["seconds"].tolist()


def test_other_settings_or_data_make_runs_of_their_own(tmp_path):
    data, out = save_patches(tmp_path / "data.npy"), tmp_path / "runs"
    outcomes = sweep(out, data) + sweep(out, data, tolerance=0.5) + sweep(out, data, preset="rica")
    outcomes += sweep(out, save_patches(data, seed=1))
    assert statuses(outcomes) == ["trained"] * 4
    assert len(run_files(out)) == 4


@pytest.mark.parametrize("intruder", ["settings", "data", "changed", "damaged"])
def test_another_file_under_a_runs_name_is_neither_trusted_nor_replaced(tmp_path, intruder):
    first, second = (outcome.job.path for outcome in sweep(tmp_path, sparsity=[0.1, 0.2]))
    if intruder == "settings":
        shutil.copy(second, first)
    elif intruder == "data":
        ufldl_core.train(small_patches(seed=1), sparsity=0.1, **SMALL).save(first, overwrite=True)
    elif intruder == "changed":
        training = ufldl_core.start(small_patches(), sparsity=0.2, **SMALL)
        training.step()
        training.change(sparsity=0.1)
        training.run.save(first, overwrite=True)
    else:
        first.write_bytes(first.read_bytes()[:1000])
    before = first.read_bytes()
    assert statuses(sweep(tmp_path, sparsity=[0.1, 0.2])) == ["failed", "skipped"]
    assert first.read_bytes() == before


def test_an_edit_that_the_fingerprint_misses_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(stacks, "_FINGERPRINT_BYTES", 4096)
    patches = small_patches()
    (first,) = sweep(tmp_path, patches)
    patches[1] += 50
    (second,) = sweep(tmp_path, patches)
    assert second.job.path == first.job.path
    assert second.status == "failed"
    assert "other settings or data" in second.reason


def test_failed_runs_do_not_stop_the_rest(tmp_path):
    outcomes = sweep(tmp_path, preset="ica", features=[17, 4], patch_size=[5, 4])
    assert statuses(outcomes) == ["failed", "failed", "failed", "trained"]
    assert "only 16 dimensions" in summary(tmp_path)[1]["reason"]


def test_a_folder_within_the_data_does_not_change_it(tmp_path):
    save_patches(tmp_path / "data.npy")
    twice = [statuses(sweep(tmp_path / "runs", tmp_path, seed=[0])) for _ in range(2)]
    assert twice == [["trained"], ["skipped"]]


def test_run_files_lists_runs_only_in_the_order_of_their_values(tmp_path):
    outcomes = sweep(tmp_path, features=[4, 16], sparsity=[1e-5, 0.15, 0.2], max_iterations=1)
    np.savez(tmp_path / "data.npz", small_patches())
    assert run_files(tmp_path) == [outcome.job.path for outcome in outcomes]
