import matplotlib
import pytest
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtGui import QFont, QFontDatabase
from PySide6.QtWidgets import QApplication, QMainWindow

from tests.gui.user import User
from ufldl_gui.app import configure


@pytest.fixture(scope="session", autouse=True)
def _application(qapp):
    if not QFontDatabase.families():  # Offscreen on Windows, Qt finds none and draws wide boxes.
        QFontDatabase.addApplicationFont(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf")
        QFont.insertSubstitution(qapp.font().family(), "DejaVu Sans")
    configure(qapp)
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)


@pytest.fixture
def launch(qtbot, tmp_path):
    """Opens windows that share settings and recovery folder, and checks that they end cleanly."""
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "config")
    )
    users = []

    def start(*paths):
        users.append(User(qtbot, tmp_path / "unsaved", list(paths)))
        return users[-1]

    yield start
    for user in users:
        user.quit()
    users.clear()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [each for each in QApplication.topLevelWidgets() if isinstance(each, QMainWindow)]


@pytest.fixture
def user(launch):
    """At a window with a small problem set up."""
    user = launch()
    user.fill(patch_size=5, patches=4000, features=16)
    return user
