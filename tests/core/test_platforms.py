"""What goes wrong on Windows and macOS, brought about on any system."""

import errno
import itertools
import os
import runpy
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import ufldl_core
from tests.core.small_runs import assert_same_run, save_patches, small_patches, ufldl
from ufldl_core import kernels, output
from ufldl_core.errors import FileLocked
from ufldl_core.runs import driver
from ufldl_core.shell import command_line, expand_wildcards

SMALL = {"features": 4, "max_iterations": 6}
only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows itself")


def refuse(monkeypatch, owner, name, when):
    """Make a function raise as Windows does, when `when(*arguments)` holds."""
    real = getattr(owner, name)

    def refusing(*arguments, **keywords):
        if when(*arguments):
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(*arguments, **keywords)

    monkeypatch.setattr(owner, name, refusing)


def lock(monkeypatch, path, during):
    """`path` cannot be replaced at the attempts whose numbers are in `during`."""
    attempts = itertools.count()
    refuse(monkeypatch, Path, "replace", lambda _, to: to == path and next(attempts) in during)


def test_a_save_waits_for_a_brief_lock(tmp_path, monkeypatch):
    (path := tmp_path / "table.csv").write_bytes(b"old")
    lock(monkeypatch, path, during=range(3))
    with output.writing(path) as file:
        file.write(b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]


def test_a_lasting_lock_is_named_and_nothing_changes(tmp_path, monkeypatch):
    (path := tmp_path / "table.csv").write_bytes(b"old")
    monkeypatch.setattr(output, "LOCK_SECONDS", 0.1)
    lock(monkeypatch, path, during=range(10**6))
    with pytest.raises(FileLocked, match="open in another program"), output.writing(path) as file:
        file.write(b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.fixture
def hurried(monkeypatch):
    """A checkpoint at every step, and no waiting for locks."""
    monkeypatch.setattr(driver, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(output, "LOCK_SECONDS", 0)


def test_training_outlasts_locked_checkpoints(tmp_path, monkeypatch, hurried):
    lock(monkeypatch, path := tmp_path / "run.npz", during=[2, 3, 4])
    driver.finish(ufldl_core.start(small_patches(), **SMALL), path)
    assert_same_run(ufldl_core.open_run(path), ufldl_core.train(small_patches(), **SMALL))
    assert list(tmp_path.iterdir()) == [path]


def test_a_run_whose_file_stays_locked_is_saved_beside_it(tmp_path, monkeypatch, hurried):
    (tmp_path / "run-2.npz").write_bytes(b"the user's")
    lock(monkeypatch, path := tmp_path / "run.npz", during=range(1, 10**6))
    with pytest.raises(FileLocked, match=r"saved as .*run-3\.npz"):
        driver.finish(ufldl_core.start(small_patches(), **SMALL), path)
    whole = ufldl_core.train(small_patches(), **SMALL)
    assert_same_run(ufldl_core.open_run(tmp_path / "run-3.npz"), whole)
    assert (tmp_path / "run-2.npz").read_bytes() == b"the user's"


def test_an_unreadable_checkpoint_is_not_taken_for_data(tmp_path, monkeypatch, hurried):
    save_patches(tmp_path / "data.npy")
    training, path = ufldl_core.start(tmp_path, **SMALL), tmp_path / "run.npz"
    refuse(monkeypatch, Path, "open", lambda file, *_: file == path and training.run.iteration == 2)
    driver.finish(training, path)
    assert ufldl_core.open_run(path).iteration == 6


@only_on_windows
def test_a_save_waits_for_a_real_reader(tmp_path):
    (path := tmp_path / "table.csv").write_bytes(b"old")
    threading.Timer(0.3, path.open("rb").close).start()
    with output.writing(path) as file:
        file.write(b"new")
    assert path.read_bytes() == b"new"


def test_a_forbidden_folder_is_refused_at_the_first_try(tmp_path, monkeypatch, capsys):
    tries = []

    def forbidden(path, *_):
        tries.extend([path] if Path(path).is_relative_to(tmp_path) else [])
        assert len(tries) < 2
        return Path(path).is_relative_to(tmp_path)

    # On Windows, tempfile believes os.access, which knows nothing of a folder's access list.
    windows = type(os)("os")
    vars(windows).update(vars(os), name="nt", open=lambda *arguments: os.open(*arguments))
    monkeypatch.setattr(tempfile, "_os", windows)
    refuse(monkeypatch, os, "open", forbidden)
    assert ufldl("train", "--out", tmp_path / "run.npz") == 1
    assert "run.npz: Access is denied" in capsys.readouterr().err


def test_wildcards_that_the_shell_left_are_expanded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "scans [2020]").mkdir()
    paths = [save_patches(folder / f"{name}.npy", seed=seed) for seed, name in enumerate("ab")]
    (folder / "._a.npy").write_bytes(b"Finder's")
    assert ufldl("train", "scans [2020]/*.npy", "--preset", "pca", "--out", "run.npz") == 0
    assert list(ufldl_core.open_run("run.npz").origin.paths) == list(map(str, paths))
    assert expand_wildcards([folder / "?.npy", Path("*.jpg")]) == [*paths, Path("*.jpg")]


@pytest.mark.skipif(sys.platform == "win32", reason="No name holds a * on Windows.")
def test_a_name_with_a_star_is_no_wildcard(tmp_path):
    for name in ("a*", "ab"):
        (tmp_path / name).touch()
    assert expand_wildcards([tmp_path / "a*"]) == [tmp_path / "a*"]


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("run.npz", "run.npz"),
        (r"C:\Users\Zoë O'Neil\R&D", '''"C:\\Users\\Zoë O'Neil\\R&D"'''),
        ("D:\\", '"D:\\\\"'),
        (r"\\server\c$\a,b", r'"\\server\c$\a,b"'),
        ("it's $(calc).png", "'it''s $(calc).png'"),
        ("", '""'),
    ],
)
def test_words_are_quoted_for_windows(word, quoted, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line(["ufldl", word], ["ufldl"]) == f"ufldl {quoted} && ufldl"


def test_the_systems_own_shell_gives_the_words_back():
    words = ["a b", "R&D (1)", "O'Neil", "D:\\", "a,b;c=d", "100%", "^|<>", "--flag=-0.5", ""]
    echo = [sys.executable, "-c", "import sys; print(sys.argv[1:])"]
    said = subprocess.check_output(command_line(echo + words, echo), shell=True, text=True)
    assert said.splitlines() == [str(words), "[]"]


def test_accelerate_is_limited_before_numpy_loads(monkeypatch):
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    program = """
import os, sys
def note(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        print(os.environ["VECLIB_MAXIMUM_THREADS"], flush=True)
        os._exit(0)
sys.addaudithook(note)
from ufldl_core.cli import main
main(["summary", "run.npz"])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


@pytest.mark.parametrize("system", ["win32", "darwin"])
def test_idle_threads_sleep_where_openmp_is_not_gnus(system, monkeypatch):
    source = kernels.compiler.__file__
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr("numba.core.event.register", lambda *_: None)
    runpy.run_path(source)
    assert os.environ["OMP_WAIT_POLICY"] == "PASSIVE"


def test_kernels_run_on_a_blas_that_cannot_be_limited(monkeypatch):
    expected = ufldl_core.train(small_patches(), **SMALL).weights
    monkeypatch.setattr(kernels.threads, "_blas", lambda: ThreadpoolController().select(prefix=[]))
    weights = ufldl_core.train(small_patches(), **SMALL).weights
    np.testing.assert_allclose(weights, expected, atol=1e-4)
