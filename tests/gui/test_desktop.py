"""The window as a citizen of each system: its keys, its launcher entry and its libraries."""

import configparser
import ctypes
import gc
import plistlib
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from PIL import Image
from PySide6.QtCore import QFileInfo, QTranslator
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from ufldl_gui import app, launcher, libraries
from ufldl_gui.dialogs.help import HelpDialog
from ufldl_gui.garbage import Collector
from ufldl_gui.widgets import keys

not_on_windows = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX system")
only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere Qt brings its own.")


class GermanKeys(QTranslator):
    """Like macOS, it makes the native name of a key differ from the portable one."""

    def isEmpty(self):
        return False

    def translate(self, context, text, *_):
        return "Strg" if (context, text) == ("QShortcut", "Ctrl") else text


@pytest.mark.skipif(sys.platform == "darwin", reason="Its symbols are not translated.")
def test_hints_name_the_native_keys(qapp, launch):
    qapp.installTranslator(translator := GermanKeys())
    try:
        user = launch()
        user.command("help")
        start = user.dialog(HelpDialog).pages.widget(0).toPlainText()
        tips = [action.toolTip() for action in user.window.findChildren(QAction)]
        user.quit()
    finally:
        qapp.removeTranslator(translator)
    assert "Strg+R" in start
    assert "Strg-click" in start
    assert "Train (Strg+R)" in tips
    assert "Ctrl" not in " ".join([start, *tips])


def test_a_mac_gets_keys_that_it_has(launch, monkeypatch):
    monkeypatch.setattr(keys, "sys", type("Mac", (), {"platform": "darwin"}))
    user = launch()
    taken = [action.shortcut().toString() for action in user.window.findChildren(QAction)]
    taken = list(filter(None, taken))
    assert len(set(taken)) == len(taken)
    assert not {"Del", "F11", "Ctrl+M", "Ctrl+H"} & set(taken)
    assert user.commands.remove.shortcut().toString() == "Ctrl+Backspace"


def test_only_quit_and_about_move_to_the_application_menu(user):
    menus = user.window.menuBar().findChildren(QMenu)
    entries = {each for menu in menus for each in menu.actions() if each.text()}
    entries -= {menu.menuAction() for menu in menus}
    roles = {each.iconText(): each.menuRole().name for each in entries}
    moved = {text: role for text, role in roles.items() if role != "NoRole"}
    assert moved == {"Quit": "QuitRole", "About": "AboutRole"}


def test_the_switch_interval_is_not_zero_on_windows(qapp, monkeypatch):
    before = sys.getswitchinterval()
    monkeypatch.setattr("ufldl_gui.garbage.Collector", lambda _: None)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        app.configure(qapp)
    milliseconds = round(1e6 * sys.getswitchinterval()) // 1000
    sys.setswitchinterval(before)
    assert milliseconds == 1


@pytest.fixture
def program(tmp_path, monkeypatch):
    """A stand-in for ufldl-gui with an awkward name, and a launcher that is not the user's."""
    path = tmp_path / "Zoë's 100% $HOME" / "ufldl-gui"
    path.parent.mkdir()
    path.write_text("#!/bin/sh\necho started\n")
    path.chmod(0o755)
    monkeypatch.setattr(launcher, "_find_program", lambda: path)
    monkeypatch.setattr(launcher, "_applications_folder", lambda: tmp_path / "menu")
    return path


def test_the_menu_adds_one_entry_however_often_it_is_asked(user, program, tmp_path):
    for _ in range(2):
        user.command("add_to_launcher")
    assert not user.problem
    assert len(list((tmp_path / "menu").iterdir())) == 1


def test_a_launcher_that_cannot_be_written_is_reported(user, program, tmp_path):
    (tmp_path / "menu").touch()
    user.command("add_to_launcher")
    assert "Cannot write" in user.problem


@not_on_windows
def test_the_desktop_entry_is_quoted_as_its_standard_says(program, tmp_path):
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(launcher._write_entry(tmp_path, program), "utf-8")
    fields = entry["Desktop Entry"]
    assert fields["Exec"] == rf'''"{tmp_path}/Zoë's 100%% \\$HOME/ufldl-gui" %F'''
    assert Path(fields["Icon"]).is_file()


@not_on_windows
def test_the_bundle_starts_the_program(program, tmp_path):
    contents = launcher._write_bundle(tmp_path, program) / "Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    script = contents / "MacOS" / about["CFBundleExecutable"]
    assert subprocess.check_output([script]) == b"started\n"
    with Image.open(contents / "Resources" / about["CFBundleIconFile"]) as icon:
        assert icon.convert("RGB").getpixel((512, 512)) == (0x1D, 0x21, 0x26)


def test_the_shortcut_leads_to_the_program(program, tmp_path):
    link = launcher._write_shortcut(tmp_path, program)
    assert Path(QFileInfo(str(link)).symLinkTarget()) == program


@only_on_linux
def test_a_missing_library_is_named_with_its_package():
    program = """
import ctypes, sys
def load(name, *_, real=ctypes.CDLL):
    return real("no such library" if name == "libEGL.so.1" else "libm.so.6")
ctypes.CDLL = load
sys.modules["PySide6"] = None
import runpy
runpy.run_module("ufldl_gui", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("ufldl-gui: Qt needs libEGL.so.1 from")
    assert done.stderr.endswith("sudo apt-get install libegl1\n")


@only_on_linux
@pytest.mark.parametrize(
    ("absent", "variables", "said"),
    [
        (("libqxcb.so", "cursor.so.0"), {"DISPLAY": ":0"}, "apt-get install libxcb-cursor0"),
        (("libqxcb.so", "cursor.so.0"), {"WAYLAND_DISPLAY": "wayland-0"}, "None"),
        (("libqxcb.so",), {"DISPLAY": ":0"}, "Qt cannot be loaded"),
        (("cursor.so.0",), {"DISPLAY": ":0"}, "None"),  # a Qt that has its own copy
        ((), {}, "There is no display"),
    ],
)
def test_only_what_stops_this_window_is_an_obstacle(absent, variables, said, monkeypatch):
    def load(name):
        if name.endswith(absent):
            raise OSError(name)

    monkeypatch.setattr(ctypes, "CDLL", load)
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert said in str(libraries.find_obstacle())


def test_cycles_are_collected_and_modules_are_set_aside(qapp, monkeypatch):
    class Knot:
        pass

    collector = qapp.findChild(Collector)
    monkeypatch.setitem(sys.modules, "just_imported", sys)
    collector.collect()
    assert len(gc.get_objects()) < 1000 < gc.get_freeze_count()
    knots = [Knot() for _ in range(2 * gc.get_threshold()[0])]
    knots[0].itself, witness = knots[0], weakref.ref(knots[0])
    del knots[0]
    collector.collect()
    assert witness() is None
