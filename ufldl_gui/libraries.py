"""The system's libraries that Qt needs on Linux, and that pip cannot install.

`run` reads this file before anything is installed, on a Python as old as 3.9.
"""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path

# Each library, with its package on Debian and Ubuntu.
FOR_QT = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
FOR_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def find_missing(libraries: dict[str, str]) -> dict[str, str]:
    """Those of the `libraries` that cannot be loaded."""
    missing = {}
    for library, package in libraries.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing[library] = package
    return missing


def find_obstacle() -> str | None:
    """Why no window can open, and the remedy. Qt itself would abort, or blame the wrong library."""
    if sys.platform != "linux":
        return None
    chosen = os.environ.get("QT_QPA_PLATFORM")
    on_x11 = chosen == "xcb" if chosen else not os.environ.get("WAYLAND_DISPLAY")
    try:
        _load_qt(on_x11)
    except (ImportError, OSError) as error:
        if not (missing := find_missing(FOR_QT | FOR_X11 if on_x11 else FOR_QT)):
            return f"Qt cannot be loaded: {error}"
        return (
            f"Qt needs {', '.join(missing)} from the system. On Debian or Ubuntu, run:\n"
            f"  sudo apt-get install {' '.join(missing.values())}"
        )
    if on_x11 and not os.environ.get("DISPLAY"):
        return "There is no display. Connect with ssh -X, or use ufldl, which needs none."
    return None


def _load_qt(on_x11: bool) -> None:
    from PySide6 import QtCore, QtWidgets  # noqa: F401

    plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
    if on_x11 and (plugin := Path(plugins, "platforms", "libqxcb.so")).exists():
        ctypes.CDLL(str(plugin))
