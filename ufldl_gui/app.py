"""`ufldl-gui`: starts the window."""

import argparse
import signal
import sys
from importlib.resources import files
from pathlib import Path

from platformdirs import user_data_path
from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication


def configure(application: QApplication) -> None:
    application.setOrganizationName("ufldl-studio")
    application.setApplicationName("ufldl-studio")
    application.setStyle("Fusion")  # the one style that takes both palettes on every system
    application.setWindowIcon(QIcon(str(files("_ufldl_resources") / "icons" / "app.svg")))
    _collect_garbage_here(application)
    # Every event waits this long for the interpreter while a worker compiles or imports.
    sys.setswitchinterval(0.0005)


def _collect_garbage_here(application: QApplication) -> None:
    """Otherwise a worker may collect a discarded plot item, and destroy it off this thread."""
    from pyqtgraph.util.garbage_collector import GarbageCollector

    collector = GarbageCollector(interval=0.5)
    application.aboutToQuit.connect(lambda: collector.timer.stop())  # which also keeps it alive


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="ufldl-gui", description="Watch image features being learned."
    )
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="DATA | RUN", help="files or a folder to open"
    )
    paths = parser.parse_args().paths
    application = QApplication(sys.argv[:1])
    configure(application)

    from ufldl_gui.main_window import MainWindow

    window = MainWindow(user_data_path("ufldl-studio", appauthor=False) / "unsaved")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    window.begin(paths)
    return application.exec()
