"""`ufldl-gui`: starts the window. Qt is imported late, once it is known that it can be."""

import argparse
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from platformdirs import user_data_path

from ufldl_core.cli.signals import STOP_SIGNALS
from ufldl_core.environment import limit_accelerate
from ufldl_core.errors import UfldlError
from ufldl_core.kernels.head_start import give_head_start
from ufldl_core.shell import expand_wildcards
from ufldl_gui.libraries import find_obstacle

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from ufldl_core.data import Data
    from ufldl_core.runs.run import Run
    from ufldl_gui.main_window import MainWindow


def configure(application: "QApplication") -> None:
    """Give the application its names and its icon."""
    from PySide6.QtGui import QIcon

    from ufldl_gui.garbage import Collector
    from ufldl_gui.launcher import ICON

    application.setOrganizationName("ufldl-studio")
    application.setApplicationName("ufldl-studio")
    application.setDesktopFileName("ufldl-studio")
    application.setStyle("Fusion")  # the one style that takes both palettes on every system
    application.setWindowIcon(QIcon(ICON))
    Collector(application)
    # Every event waits this long for the interpreter while a worker compiles or imports.
    # Windows counts whole milliseconds, and would spin on less.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0005)


def main() -> int:
    """Open the window, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="ufldl-gui", description="Watch image features being learned."
    )
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="DATA | RUN", help="files or a folder to open"
    )
    paths = expand_wildcards(parser.parse_args().paths)
    limit_accelerate()
    give_head_start()
    try:
        window = _make_window()
    except UfldlError as error:
        parser.exit(1, f"ufldl-gui: {error}\n")
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    def close_unasked() -> None:
        window.session.stop()  # Nobody may be there to answer for a sweep.
        window.close()

    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: QTimer.singleShot(0, close_unasked))
    window.begin(paths)
    return QApplication.exec()


@contextmanager
def _restoring_collection() -> Iterator[None]:
    """Around a window whose program goes on afterwards, with no event loop to collect in."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.unfreeze()
        if was_enabled:
            gc.enable()


@_restoring_collection()
def watch(
    data: "Data | None" = None, preset: str | Path | None = None, **settings: Any
) -> "Run | None":
    """Train in the window, and wait until it is closed.

    The parameters are those of `ufldl_core.train`, so `model` may be a `CustomModel`.

    Returns
    -------
    The run that was on screen at the end, if any.

    Examples
    --------
    >>> run = watch("photos/", "topographic", features=144)  # doctest: +SKIP
    """
    from ufldl_core.export.recipes import nearest_preset
    from ufldl_core.runs.planning import plan_run

    plan = plan_run(data, preset, settings)
    window = _make_window()
    from PySide6.QtCore import QEventLoop, Qt

    session, closed = window.session, QEventLoop()
    window.begin([])
    session.settings_model.given = plan.given
    session.settings_model.use(*nearest_preset(plan.settings))
    session.patch_loader.load(plan.source, session.settings_model.only("reading", "sampling"))
    session.train()
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    window.destroyed.connect(closed.quit)
    closed.exec()
    return session.run


def _make_window() -> "MainWindow":
    if obstacle := find_obstacle():
        raise UfldlError(obstacle)
    from PySide6.QtWidgets import QApplication

    if QApplication.instance() is None:
        QApplication(sys.argv[:1])
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if application.applicationName() != "ufldl-studio":
        configure(application)
    from ufldl_gui.main_window import MainWindow

    return MainWindow(user_data_path("ufldl-studio", appauthor=False) / "unsaved")
