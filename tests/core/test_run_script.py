"""`run`, with the programs that it starts written down and not started."""

import ctypes
import io
import os
import runpy
import shutil
import subprocess
import sys

import pytest

from tests.paths import ROOT

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs apt")


class Clone:
    """A fresh clone, on a system without apt."""

    def __init__(self, folder, monkeypatch):
        (folder / "ufldl_gui").mkdir()
        for name in ("run", "pyproject.toml", "ufldl_gui/libraries.py"):
            shutil.copy(ROOT / name, folder / name)
        self.script, self.failing = runpy.run_path(str(folder / "run")), "nothing"
        monkeypatch.chdir(folder)
        monkeypatch.setattr(os, "environ", {})
        monkeypatch.setattr(shutil, "which", lambda _: None)
        monkeypatch.setattr(subprocess, "call", self._note)
        monkeypatch.setitem(self.script["main"].__globals__, "hand_over", lambda *a: self._note(a))

    def _note(self, command, **_):
        self.started.append(" ".join(map(str, command)))
        if "venv" in command:
            self.script["PYTHON"].parent.mkdir(parents=True, exist_ok=True)
            self.script["PYTHON"].touch()
        return int(self.failing in command)

    def run(self, *words):
        self.started = []
        self.script["main"](list(words))
        return self.started


@pytest.fixture
def clone(tmp_path, monkeypatch):
    return Clone(tmp_path, monkeypatch)


def test_it_installs_once_and_again_when_the_project_changes(clone, tmp_path):
    making, *installing = clone.run("setup")
    assert "pip install" in installing[0]
    assert "-m venv" in making
    assert clone.run("my photos") == ["ufldl_gui my photos"]
    (tmp_path / "pyproject.toml").write_text("")
    assert clone.run("test", "-n", "0") == [*installing, "pytest -n auto --dist loadfile -n 0"]


def test_it_installs_again_in_a_folder_that_has_moved(clone, tmp_path, monkeypatch):
    """The environment names the folder that it takes the packages from."""
    clone.run("setup")
    moved = tmp_path / "moved"
    shutil.copytree(tmp_path / ".venv", moved / ".venv")
    (installing,) = Clone(moved, monkeypatch).run("setup")
    assert "pip install" in installing


@pytest.mark.skipif(sys.platform == "win32", reason="its environments hold no links")
def test_an_environment_whose_python_is_gone_is_made_anew(clone, tmp_path):
    clone.script["PYTHON"].parent.mkdir(parents=True)
    clone.script["PYTHON"].symlink_to(tmp_path / "removed")
    assert "-m venv --clear" in clone.run("setup")[0]


@pytest.mark.parametrize("was_there", [False, True])
def test_a_failed_install_removes_only_an_environment_that_it_made(was_there, clone, tmp_path):
    if was_there:
        (tmp_path / ".venv").mkdir()
    clone.failing = "pip"
    with pytest.raises(SystemExit, match=r"Use Python 3\.11 to"):
        clone.run()
    assert (tmp_path / ".venv").exists() == was_there


@only_on_linux
def test_system_packages_are_installed_only_with_consent(clone, monkeypatch):
    def load(name):
        if name in ("libEGL.so.1", "libxcb-cursor.so.0"):
            raise OSError(name)

    monkeypatch.setattr(ctypes, "CDLL", load)
    monkeypatch.setattr(shutil, "which", str)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(sys, "stdin", io.StringIO("\ny\n"))
    with pytest.raises(SystemExit, match="sudo apt-get install libegl1 libxcb-cursor0"):
        clone.run()
    assert not clone.started
    installing = clone.run("setup")[1]
    assert installing.startswith("sudo ")
    assert "libegl1" in installing
    assert "libxcb" not in installing
