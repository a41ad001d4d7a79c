"""Works the real window as a person does: by mouse, keys, menus and dialogs."""

import numpy as np
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QListView,
    QToolButton,
)

from ufldl_gui.controllers.workspaces import PLACES
from ufldl_gui.dialogs.exporting import ExportDialog
from ufldl_gui.dialogs.importing import ImportDialog
from ufldl_gui.main_window import MainWindow
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.state.session import State

PATIENCE = 120_000  # ms; kernels may have to compile


class User:
    def __init__(self, qtbot, recovery, paths):
        self.qtbot, self.window = qtbot, MainWindow(recovery)
        self.session, self.commands, self.gone = self.window.session, self.window.commands, False
        self.window.begin(paths)
        self.window.activateWindow()

    @property
    def run(self):
        return self.session.run

    @property
    def problem(self):
        return self.window.problems.text.text() if self.window.problems.isVisible() else ""

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        """Wait until nothing is left to happen."""
        panels = self.window.findChildren(LivePanel)
        self.until(
            lambda: (
                self.session.workers.idle
                and not self.session.patch_loader.loading
                and all(panel.settled for panel in panels)
            )
        )

    def click(self, widget, position=None):
        assert widget.isEnabled()
        self.qtbot.mouseClick(
            widget, Qt.MouseButton.LeftButton, pos=position or widget.rect().center()
        )

    def command(self, name):
        action = getattr(self.commands, name)
        assert action.isEnabled(), name
        buttons = [each for each in action.associatedObjects() if isinstance(each, QToolButton)]
        self.click(buttons[0]) if buttons else action.trigger()

    def pick(self, combo, value):
        assert combo.findData(value) >= 0, value
        combo.setCurrentIndex(combo.findData(value))

    def enter(self, editor, value):
        if isinstance(editor, QComboBox):
            self.pick(editor, value)
        else:
            editor.selectAll()
            self.qtbot.keyClicks(editor, str(value))

    def field(self, name):
        return (self.window.settings.main.by_name | self.window.settings.rest.by_name)[name]

    def fill(self, preset=None, **values):
        if preset:
            self.pick(self.window.settings.preset, preset)
        for name, value in values.items():
            self.enter(self.field(name).editor, value)

    def dialog(self, kind):
        def find():
            return [each for each in self.window.findChildren(kind) if each.isVisible()]

        self.until(find)
        return find()[-1]

    def choose_file(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.setDirectory(str(path.parent))
        dialog.findChild(QListView, "listView").clearSelection()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(path.name)
        dialog.accept()

    def open_data(self, path, **values):
        self.command("open_folder" if path.is_dir() else "open")
        self.choose_file(path)
        self.accept_import(**values)

    def import_basis(self, path):
        self.command("import_basis")
        self.choose_file(path)
        self.accept_import()

    def accept_import(self, **values):
        dialog = self.dialog(ImportDialog)
        for name, value in values.items():
            self.enter((dialog.reading.by_name | dialog.sampling.by_name)[name].editor, value)
        self.until(dialog.ok.isEnabled)
        self.click(dialog.ok)
        self.settle()

    def train(self, preset=None, **values):
        """Train to the end."""
        self.fill(preset, **values)
        self.until(self.commands.train.isEnabled)
        self.command("train")
        self.settle()
        assert self.session.state is State.IDLE
        assert self.run.stop_reason, self.problem
        return self.run

    def start_slowly(self, pace=30):
        self.pick(self.commands.pace, pace)
        before = self.session.entry
        self.command("train")
        self.until(lambda: self.session.entry is not before and self.run.iteration >= 2)

    def export(self, path, **style):
        self.window.navigation.reveal("basis")  # Compare would export itself.
        self.command("export")
        dialog = self.dialog(ExportDialog)
        self.pick(dialog.format, path.suffix)
        for name, value in style.items():
            editor = dialog.editors[name]
            self.pick(editor, value) if isinstance(editor, QComboBox) else editor.setValue(value)
        dialog.accept()
        self.choose_file(path)
        self.until(path.exists)

    def select_runs(self, *rows):
        runs = self.window.runs.list
        for place, row in enumerate(rows):
            modifier = (
                Qt.KeyboardModifier.ControlModifier if place else Qt.KeyboardModifier.NoModifier
            )
            runs.scrollToItem(runs.item(row))
            centre = runs.visualItemRect(runs.item(row)).center()
            self.qtbot.mouseClick(runs.viewport(), Qt.MouseButton.LeftButton, modifier, centre)
        self.settle()

    def click_tile(self, cell):
        grid = self.window.basis.grid
        self.click(
            grid.viewport(),
            grid.mapFromScene(grid.box.mapViewToScene(grid.cell_rect(cell).center())),
        )

    def look_at(self, panel):
        self.window.navigation.reveal(panel.objectName())
        QApplication.processEvents()
        self.settle()
        return panel

    @property
    def panels(self):
        """Every panel, those that have never been in sight too."""
        names = dict.fromkeys(place.name for place in PLACES)
        return [self.window.navigation.panel(name) for name in names]

    def look_at_every_panel(self):
        """None may report a problem, nor show a crash in place of its content."""
        for panel in self.panels:
            self.look_at(panel)
            assert not self.problem, panel.objectName()
            for live in (panel, *panel.findChildren(LivePanel)):
                assert "unexpected" not in live.placeholder.hint.text(), panel.objectName()

    def likeness_on_screen(self, tiles):
        """The least correlation between a tile of the basis grid and its counterpart in `tiles`."""
        shown = self.window.basis.grid.tiles
        return min(
            np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in zip(shown, tiles, strict=True)
        )

    def quit(self):
        if not self.gone:
            self.gone, self.session.sweep = True, None  # or it would ask
            assert self.window.close()
            assert not any(worker.isRunning() for worker in self.session.workers.all)
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
