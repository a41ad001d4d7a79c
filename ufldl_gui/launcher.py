"""An entry in the desktop's launcher: the applications menu, the Start menu or Launchpad."""

import os
import platform
import plistlib
import re
import shlex
import shutil
import sys
import sysconfig
from importlib.metadata import metadata
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QFile, QStandardPaths
from PySide6.QtGui import QIcon

from ufldl_core.errors import UfldlError
from ufldl_core.output import writing

ICON = str(files("_ufldl_resources") / "icons" / "app.svg")
LAUNCHER = {"win32": "the Start menu", "darwin": "Applications"}.get(sys.platform, "the launcher")
_NAME = "UFLDL Studio"


def add_to_launcher() -> Path:
    """Write this user's entry, or renew it, and return where it is."""
    write = {"win32": _write_shortcut, "darwin": _write_bundle}.get(sys.platform, _write_entry)
    folder = _applications_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return write(folder, _find_program())
    except OSError as error:
        raise UfldlError(f"Cannot write in {folder}: {error.strerror or error}.") from error


def _applications_folder() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Applications"
    place = QStandardPaths.StandardLocation.ApplicationsLocation
    return Path(QStandardPaths.writableLocation(place))


def _find_program() -> Path:
    """By its full path: a launcher knows nothing of the environment that is active here."""
    schemes = [sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")]
    folders = os.pathsep.join(sysconfig.get_path("scripts", scheme) for scheme in schemes)
    if not (program := shutil.which("ufldl-gui", path=folders)):
        raise UfldlError("The command ufldl-gui is not installed beside this Python.")
    return Path(program).absolute()


def _write_entry(folder: Path, program: Path) -> Path:
    quoted = re.sub(r'["`$\\]', r"\\\g<0>", str(program)).replace("%", "%%")
    fields = {
        "Type": "Application",
        "Name": _NAME,
        "Comment": metadata("ufldl-studio")["Summary"],
        "Exec": f'"{quoted}" %F',
        "Icon": ICON,
        "Categories": "Science;Education;",
    }
    text = "".join(f"{key}={value}\n" for key, value in fields.items()).replace("\\", "\\\\")
    with writing(path := folder / "ufldl-studio.desktop") as file:
        file.write(os.fsencode(f"[Desktop Entry]\n{text}"))
    return path


def _write_shortcut(folder: Path, program: Path) -> Path:
    path = folder / f"{_NAME}.lnk"
    path.unlink(missing_ok=True)
    if not (target := QFile(str(program))).link(str(path)):
        raise OSError(target.errorString())
    return path


def _write_bundle(folder: Path, program: Path) -> Path:
    from PIL import ImageQt

    contents = folder / f"{_NAME}.app" / "Contents"
    for part in ("MacOS", "Resources"):
        (contents / part).mkdir(parents=True, exist_ok=True)
    with writing(script := contents / "MacOS" / "launch") as file:
        file.write(os.fsencode(f"#!/bin/sh\nexec {shlex.quote(str(program))}\n"))
    script.chmod(0o755)
    with writing(contents / "Resources" / "app.icns") as file:
        ImageQt.fromqpixmap(QIcon(ICON).pixmap(1024)).save(file, "icns")
    about = {
        "CFBundleExecutable": script.name,
        "CFBundleIconFile": "app.icns",
        "CFBundleIdentifier": "ufldl-studio",
        "CFBundleName": _NAME,
        "CFBundlePackageType": "APPL",
        "LSArchitecturePriority": [platform.machine()],  # or a script is started under Rosetta
    }
    with writing(contents / "Info.plist") as file:
        plistlib.dump(about, file)
    return contents.parent
