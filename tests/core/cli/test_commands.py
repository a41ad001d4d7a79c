import shutil
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

import ufldl_core
from tests.core.small_runs import assert_same_run, save_patches, small_patches, ufldl
from ufldl_core.analysis.checks import Check
from ufldl_core.cli.dispatch import COMMANDS
from ufldl_core.export import FORMATS
from ufldl_core.render.grid import COLOUR_MAPS, CONTRASTS, Style
from ufldl_core.runs.record import DIVERGED
from ufldl_core.settings import Settings, flag
from ufldl_core.whitening import VIEWS

TRAIN = ("train", "data.npy", "--preset", "ica", "--features", 6)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working folder with data.npy, and run.npz trained on it for three iterations."""
    monkeypatch.chdir(tmp_path)
    save_patches("data.npy")
    ufldl_core.train("data.npy", "ica", features=6, max_iterations=3).save("run.npz")
    return tmp_path


@pytest.mark.slow
def test_train_equals_the_python_call_and_tells_what_it_did(capsys):
    assert (
        ufldl(
            "train",
            "--preset",
            "ica",
            "--features=6",
            "--max-iterations",
            3,
            "--sparsity",
            1,
            "--out",
            "new.npz",
            "data.npy",
        )
        == 0
    )
    assert_same_run(ufldl_core.open_run("new.npz"), ufldl_core.open_run("run.npz"))
    out, err = capsys.readouterr()
    for told in ("600 grey items", "Whitening: zca", "4 instead of 8", "limit of 3", "no effect"):
        assert told in out
    assert "3/3" in err


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("", "Name a command"),
        ("trian", "trian"),
        ("train data.npy", "--out"),
        ("train data.npy --feature 3 --out a.npz", "--feature"),
        ("train data.npy --sparsity -1 --out a.npz", "--sparsity"),
        ("train data.npy --pool many --out a.npz", "--pool"),
        ("train data.npy --preset ica --features 17 --out a.npz", "--features"),
        ("train data.npy --preset nope --out a.npz", "topographic"),
        ("train gone.npy --out a.npz", "gone.npy"),
        ("train gone.npy --out run.npz", "--overwrite"),
        ("train gone.npy --out nowhere/a.npz", "no folder"),
        ("train gone.npy --out a.png", ".npz"),
        (f"train data.npy --out {'a' * 300}.npz", "Cannot write"),
        ("train run.npz --out run.npz --overwrite", "part of the input"),
        ("patches data.npy --out data.npy --overwrite", "part of the input"),
        ("resume data.npy", "not a run file"),
        ("resume run.npz --sparsity 0.9", "--sparsity"),
        ("resume run.npz --max-iterations 9 --data run.npz", "--data"),
        ("export run.npz --out a.jpg", ".png"),
        ("export run.npz --out data.npy", "part of the input"),
        ("export run.npz --scale 0 --out a.png", "--scale"),
        ("export run.npz --iteration 1 --out a.mat", "--iteration"),
        ("export run.npz --tiles --out a.pdf", "--tiles"),
        ("export data.npy --out a.gif", "imported"),
        ("analyze run.npz --out a.txt", ".csv"),
        ("encode run.npz data.npy --out data.npy", "part of the input"),
        ("denoise data.npy --out data.npy", "part of the input"),
        ("sweep data.npy --seed 0,x --out runs", "--seed"),
        ("sweep gone.npy --seed 0,1 --out runs", "gone.npy"),
        ("sweep data.npy --out run.npz", "Cannot make the folder"),
    ],
)
def test_a_refusal_is_one_message_and_changes_no_file(words, expected, folder, capsys):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert ufldl(*words.split()) in (1, 2)
    (message,) = capsys.readouterr().err.splitlines()
    assert expected in message
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_overwrite_replaces_a_run():
    assert (
        ufldl(*TRAIN, "--max-iterations", 1, "--remove-mean", "--out", "run.npz", "--overwrite")
        == 0
    )
    run = ufldl_core.open_run("run.npz")
    assert (run.iteration, run.settings.remove_mean) == (1, True)


def test_resume_follows_moved_data_and_keeps_the_original(capsys):
    unbroken = ufldl_core.train("data.npy", "ica", features=6, max_iterations=6)
    shutil.move("data.npy", "moved.npy")
    assert ufldl("resume", "run.npz", "--max-iterations", 6) == 1
    assert "--data" in capsys.readouterr().err
    assert (
        ufldl("resume", "run.npz", "--max-iterations", 6, "--data", "moved.npy", "--out", "b.npz")
        == 0
    )
    assert_same_run(ufldl_core.open_run("b.npz"), unbroken)
    assert ufldl_core.open_run("run.npz").iteration == 3


def test_a_finished_run_says_so_without_its_data(capsys):
    Path("data.npy").unlink()
    assert ufldl("resume", "run.npz") == 0
    assert "finished already" in capsys.readouterr().out


def test_patches_keep_colour_and_tell_of_strays(capsys):
    picture = np.random.default_rng(0).integers(256, size=(30, 30, 3), dtype=np.uint8)
    Path("photos").mkdir()
    Image.fromarray(picture).save("photos/a.png")
    Path("photos/notes.doc").write_text("stray")
    assert ufldl("patches", "photos", "--patches", 5, "--out", "p.npy") == 0
    assert "notes.doc" in capsys.readouterr().out
    windows = np.lib.stride_tricks.sliding_window_view(picture, (8, 8, 3)).reshape(-1, 8, 8, 3)
    assert [(windows == patch).all(axis=(1, 2, 3)).sum() for patch in np.load("p.npy")] == [1] * 5
    assert ufldl("patches", "photos", "--preset", "sparse", "--patches", 5, "--out", "p.npy") == 0
    assert np.load("p.npy").shape == (5, 8, 8, 1)


def test_export_passes_its_options_on():
    assert (
        ufldl(
            "export",
            "run.npz",
            "--scale",
            2,
            "--gap",
            0,
            "--colour-map",
            "viridis",
            "--out",
            "a.png",
        )
        == 0
    )
    with Image.open("a.png") as image:
        assert (image.size, image.mode) == ((24, 16), "RGB")


@pytest.mark.slow
def test_an_exported_basis_matches_its_run(capsys):
    assert (
        ufldl(
            "train",
            "--preset",
            "ica",
            "--patches",
            2000,
            "--features",
            20,
            "--max-iterations",
            30,
            "--out",
            "photos.npz",
        )
        == 0
    )
    for name in ("basis.npy", "basis.mat"):
        assert ufldl("export", "photos.npz", "--out", name) == 0
        assert ufldl("compare", "photos.npz", name) == 0
        assert "Similarity: 1.0000" in capsys.readouterr().out


@pytest.mark.parametrize("preset", ["ica", "sparse"])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_square_mat_export_is_read_the_right_way_round(preset, channels):
    run = ufldl_core.start(small_patches(channels), preset, features=16 * channels).run
    ufldl_core.export_run(run, "noise.mat")
    assert ufldl("export", "noise.mat", "--out", "tiles.npy") == 0
    np.testing.assert_array_equal(np.load("tiles.npy"), run.weight_tiles)


def test_compare_names_the_settings_that_differ(capsys):
    ufldl(*TRAIN, "--max-iterations", 3, "--seed", 1, "--out", "other.npz")
    assert ufldl("compare", "run.npz", "other.npz") == 0
    assert "--seed: 0 against 1" in capsys.readouterr().out


@pytest.mark.slow
def test_analyze_and_summary(capsys):
    assert ufldl("analyze", "run.npz", "--out", "a.csv") == ufldl("summary", "run.npz") == 0
    table = np.genfromtxt("a.csv", delimiter=",", names=True)
    np.testing.assert_allclose(table["norm"], np.ones(6))
    assert "(ok)" in capsys.readouterr().out


def test_encode_applies_the_filters_in_the_run_file():
    save_patches("new.npy", seed=1)
    assert ufldl("encode", "run.npz", "new.npy", "--threads", 1, "--out", "codes.npy") == 0
    with np.load("run.npz") as run:
        centred = small_patches(seed=1).reshape(600, -1) - run["mean"]
        expected = centred @ run["filters"].reshape(6, -1).T
    np.testing.assert_allclose(np.load("codes.npy"), expected, atol=1e-4)


@pytest.mark.slow
def test_denoise_removes_noise():
    clean = np.kron(np.indices((4, 4)).sum(axis=0) % 2 * 100.0 + 70, np.ones((16, 16)))
    np.save("noisy.npy", clean + np.random.default_rng(0).normal(0, 20, clean.shape))
    assert ufldl("denoise", "noisy.npy", "--sigma", 20, "--out", "clean.npy") == 0
    assert np.std(np.load("clean.npy") - clean) < 10


@pytest.mark.slow
def test_check_fails_only_when_a_check_does(monkeypatch, capsys):
    assert ufldl("check") == 0
    monkeypatch.setattr(
        "ufldl_core.analysis.checks.run_checks", lambda: [Check("Gradient", 1, 0.1)]
    )
    assert ufldl("check") == 1
    assert "FAILED" in capsys.readouterr().out


def test_a_sweep_with_a_failed_run_ends_non_zero(capsys):
    assert (
        ufldl(
            "sweep",
            "data.npy",
            "--preset",
            "ica",
            "--features",
            "99, 4",
            "--max-iterations",
            2,
            "--out",
            "runs",
        )
        == 1
    )
    out, err = capsys.readouterr()
    assert "features 4: trained" in out
    assert err.count("\n") == 1
    assert "1 of 2 runs failed" in err


def test_presets_and_version(capsys):
    assert ufldl("presets") == ufldl("--version") == 0
    out = capsys.readouterr().out
    assert "topographic-large" in out
    assert "UFLDL Studio " in out


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("train", [*map(flag, Settings.model_fields)]),
        (
            "export",
            [
                *(flag(field.name) for field in fields(Style)),
                *VIEWS,
                *CONTRASTS,
                *COLOUR_MAPS,
                *set(FORMATS) - {".tiff"},
            ],
        ),
    ],
)
def test_help_names_every_choice(command, expected, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "500")
    with pytest.raises(SystemExit):
        ufldl(command, "--help")
    out = capsys.readouterr().out
    assert [word for word in expected if word not in out] == []


def test_help_needs_no_numpy():
    script = f"""
import contextlib, sys
from ufldl_core.cli import main
for words in [[], *([name] for name in {list(COMMANDS)})]:
    with contextlib.suppress(SystemExit):
        main([*words, "--help"])
assert "numpy" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.count(b"usage: ufldl") == len(COMMANDS) + 1


def test_an_unfinished_run_is_pointed_out(capsys):
    ufldl_core.start("data.npy", "ica", features=6).run.save("start.npz")
    assert ufldl("analyze", "run.npz", "--out", "a.csv") == 0
    assert "unfinished" not in capsys.readouterr().out
    assert ufldl("export", "start.npz", "--out", "a.png") == 0
    assert "start.npz is unfinished, at iteration 0" in capsys.readouterr().out


@pytest.mark.slow
def test_a_sweep_tells_what_it_skipped_once_and_is_analysed_as_a_whole(capsys):
    Path("scans").mkdir()
    Image.fromarray(np.random.default_rng(0).integers(256, size=(60, 60), dtype="u1")).save(
        "scans/a.png"
    )
    Path("scans/b.png").write_bytes(b"cut short")
    assert ufldl("sweep", "scans", "--features", "4,9", "--max-iterations", 2, "--out", "sw") == 0
    assert capsys.readouterr().out.count("Skipped: b.png") == 1
    assert ufldl("analyze", "sw", "--out", "all.csv") == 0
    table = np.genfromtxt("all.csv", None, delimiter=",", names=True, encoding="utf-8")
    assert table.dtype.names[:4] == ("run", "finished", "features", "index")
    assert table["features"].tolist() == [4] * 4 + [9] * 9
    last = ufldl_core.analyze(ufldl_core.open_run(f"sw/{table['run'][-1]}"))
    np.testing.assert_array_equal(table["r_squared"][4:], last["r_squared"])
    assert ufldl("compare", "sw", "--against", "iteration", "--out", "both.png") == 0
    assert "--features: 4 against 9" in capsys.readouterr().out


@pytest.mark.slow
def test_figures_of_fits_and_of_a_comparison_keep_names_as_text(capsys):
    name = "$^_bad{$.npz"
    ufldl_core.train("data.npy", "pca", features=6).save(name)
    assert ufldl("compare", "run.npz", name, "run.npz", "--out", "both.svg") == 0
    figure = Path("both.svg").read_text("utf-8")
    assert figure.count("<image") == 3
    assert name.removesuffix(".npz") in figure
    assert ufldl("analyze", "run.npz", "--out", "fits.pdf") == 0
    assert Path("fits.pdf").read_bytes().startswith(b"%PDF")


def test_a_diverged_run_is_pointed_out(capsys):
    replace(ufldl_core.open_run("run.npz"), finished=DIVERGED).save("lost.npz")
    assert ufldl("export", "lost.npz", "--out", "a.png") == 0
    assert "lost.npz diverged" in capsys.readouterr().out
    with Image.open("a.png") as picture:
        assert '"finished": false' in picture.text["Description"]


@pytest.mark.parametrize("flags", [("--sparsity", 5), ("--preset", "sparse")])
def test_a_run_is_not_measured_by_another_model_without_data(capsys, flags):
    assert ufldl("summary", "run.npz", *flags) == 1
    assert "only together with its --data" in capsys.readouterr().err


def test_a_basis_may_be_in_any_array_format():
    tiles = ufldl_core.open_run("run.npz").weight_tiles
    with h5py.File("basis.hdf5", "w") as file:
        file["W"] = tiles
    assert ufldl("export", "basis.hdf5", "--layout", "nhwc", "--out", "tiles.npy") == 0
    np.testing.assert_array_equal(np.load("tiles.npy"), tiles)


def test_a_restored_picture_is_not_written_over_the_runs_start(capsys):
    np.save("start.npy", ufldl_core.open_run("run.npz").weight_tiles)
    np.save("noisy.npy", np.random.default_rng(0).random((20, 20)))
    ufldl_core.train("data.npy", "ica", start="start.npy", max_iterations=1).save("next.npz")
    assert ufldl("denoise", "noisy.npy", "--run", "next.npz", "--out", "start.npy") == 1
    assert "part of the input" in capsys.readouterr().err
