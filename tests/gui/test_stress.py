"""Random actions at the real window. UFLDL_STRESS_ACTIONS sets how many, and _SEED which."""

import os
import random
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QInputDialog, QMenu, QMessageBox

import ufldl_core
from ufldl_core.settings import presets
from ufldl_gui.controllers.workspaces import PLACES
from ufldl_gui.dialogs.exporting import ExportDialog
from ufldl_gui.dialogs.importing import ImportDialog
from ufldl_gui.state.session import State
from ufldl_gui.widgets.canvas import ARROWS, Canvas

ACTIONS = int(os.environ.get("UFLDL_STRESS_ACTIONS", "300"))
SEED = int(os.environ.get("UFLDL_STRESS_SEED", "0"))
EXCUSED = {"File > Quit": "`reopen` closes the window in the same way, and then opens another."}
VALUES = {
    "features": [9, 16, 16, 25, 0, "many"],
    "sparsity": [0.05, 0.3, 2, -1, "0.2,0.4"],
    "seed": [0, 1, 2, "0, 1"],
    "active": ["none", "none", "none", 3, 99],
    "whitening": ["auto", "auto", "none", "pca", "frequency"],
    "max_iterations": [3, 40, 200],
    "tolerance": ["auto", 0.01, "0.01, auto"],
}
SOLUTION = """
def orthonormalICACost(W, visibleSize, numFeatures, patches, epsilon):
    roots, m = ((W @ patches) ** 2 + epsilon) ** 0.5, patches.shape[1]
    return roots.sum() / m, (W @ patches / roots) @ patches.T / m
"""


def submenu(action):
    """As `action.menu()`, after which PySide6 6.8 deletes the menu with the action's wrapper."""
    owner = action.parent()
    return owner if isinstance(owner, QMenu) and owner.menuAction() is action else None


def menu_entries(menu, path=""):
    """Every entry by its place, such as "View > Theme > Dark". The recent files count as one."""
    entries = {}
    for action in menu.actions():
        name = path + action.text().replace("&", "")
        if (inner := submenu(action)) and inner.actions():
            entries |= menu_entries(inner, f"{name} > ")
        elif not action.isSeparator():
            entries[name] = action
    return entries


class Monkey:
    def __init__(self, launch, folder):
        self.launch, self.folder, self.random = launch, folder, random.Random(SEED)
        np.save(folder / "patches.npy", ufldl_core.load_patches(patch_size=4, patches=1500))
        np.save(folder / "picture.npy", ufldl_core.load_patches(patch_size=56, patches=2)[0])
        np.savetxt(folder / "points.txt", np.random.default_rng(0).laplace(size=(2, 45)))
        tiles = ufldl_core.sample_textures()[0][::20, :10, :10].reshape(-1, 100)
        np.savetxt(folder / "set.csv", np.c_[np.arange(45) // 15, tiles], delimiter=",")
        (folder / "broken.mat").write_bytes(b"MATLAB 5.0")
        np.save(folder / "basis.npy", np.eye(16).reshape(16, 4, 4, 1))
        np.savetxt(folder / "spectra.csv", np.random.default_rng(0).laplace(size=(2000, 16)))
        (folder / "mine.py").write_text(SOLUTION)
        self.frames = self.files = 0
        self.fired = set()
        self.answerer = QTimer(interval=5, timeout=self._answer)
        self.answerer.start()
        self._begin()

    def _begin(self):
        self.user = user = self.launch(self.folder / "patches.npy")
        self.window = user.window
        user.session.failed.connect(self._check_failure)
        self.entries = menu_entries(self.window.menuBar())
        present = self.window.basis.present

        def checked(result):
            # A run is known by its seed and its random start; an imported one, by its weights.
            assert result[0].settings.seed == user.run.settings.seed
            starts = ((run.snapshots or [run])[0].weights for run in (result[0], user.run))
            np.testing.assert_array_equal(*starts)
            self.frames += 1
            present(result)

        self.window.basis.present = checked

    def _check_failure(self, error):
        assert "unexpected" not in str(error)

    def _answer(self):
        """A message box has an event loop of its own, which only a timer can end."""
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            self.random.choice(box.buttons()).click()

    def _dismiss(self):
        for dialog in self.window.findChildren(QDialog):
            if dialog.isVisible():
                dialog.reject()

    def _try(self, name):
        if enabled := getattr(self.user.commands, name).isEnabled():
            self.user.command(name)
        return enabled

    def _new_file(self, suffix):
        self.files += 1
        return self.folder / f"{self.files}{suffix}"

    def act(self):
        weights = {
            self.control: 30,
            self.change_setting: 8,
            self.change_preset: 6,
            self.scrub: 6,
            self.look: 12,
            self.explore: 8,
            self.trace: 5,
            self.play_in_the_plane: 4,
            self.select: 5,
            self.open: 3,
            self.export: 2,
            self.save: 1,
            self.rename: 1,
            self.lay_out_a_figure: 1,
            self.denoise: 2,
            self.recognise: 2,
            self.inpaint: 2,
            self.press_a_button: 4,
            self.check_a_solution: 1,
            self.import_a_basis: 1,
            self.open_vectors: 0.5,
            self.use_the_menus: 8,
            self.press_keys: 4,
            self.reopen: 0.5,
        }
        self.random.choices(list(weights), list(weights.values()))[0]()
        self.user.qtbot.wait(self.random.choice([1, 1, 5, 30]))
        if self.random.random() < 0.04:
            self.watch()

    def watch(self):
        """Without a little patience, a slow machine would hardly get to show a run."""
        self.user.fill(self.random.choice(["ica", "sparse"]), features=16, max_iterations=3)
        self.user.pick(self.user.commands.pace, None)
        self.user.session.stop()
        self.user.session.patch_loader.load([self.folder / "patches.npy"], {})
        self.user.settle()
        self._try("train")
        self.user.look_at(self.window.basis)

    def control(self):
        self._try(self.random.choice(["train", "train", "pause", "pause", "step", "stop", "copy"]))
        if self.random.random() < 0.1:
            self._try(self.random.choice(["reuse", "enlarge", "train_on", "measure"]))

    def change_setting(self):
        name = self.random.choice(list(VALUES))
        self.user.fill(**{name: self.random.choice(VALUES[name])})

    def change_preset(self):
        self.user.fill(self.random.choice(list(presets())), features=16, patch_size=4, patches=1500)
        self.user.pick(self.user.commands.pace, self.random.choice([None, None, 100, 10]))

    def scrub(self):
        timeline = self.window.timeline
        timeline.slider.setValue(self.random.randint(0, timeline.slider.maximum()))
        if self.user.run and self.random.random() < 0.3:
            timeline.toggle()

    def look(self):
        window = self.window
        window.navigation.reveal(self.random.choice(PLACES).name)
        if self.random.random() < 0.3:
            self.random.choice(list(window.commands.view.workspaces.values())).trigger()
        combo = self.random.choice(
            [
                window.basis.view,
                window.basis.contrast,
                window.population.colour,
                window.population.sort,
                window.curves.axis,
            ]
        )
        combo.setCurrentIndex(self.random.randrange(combo.count()))
        if window.basis.grid.isVisible() and window.basis.grid.tiles is not None:
            self.user.click_tile(self.random.randrange(len(window.basis.grid.tiles)))

    def explore(self):
        window, choose = self.window, self.random.choice
        picture, qtbot = window.navigation.reveal("picture"), self.user.qtbot
        view = choose([picture.original.view, picture.rebuilt.view])
        for _ in range(4):
            point = QPoint(
                self.random.randrange(view.width()), self.random.randrange(view.height())
            )
            slider = choose([picture.rebuilt.slider, window.rebuild.slider])
            choose(
                [
                    partial(qtbot.mouseMove, view.viewport(), point),
                    partial(self.user.click, view.viewport(), point),
                    partial(qtbot.keyClick, view, choose(list(ARROWS))),
                    partial(slider.setValue, self.random.randint(0, slider.maximum())),
                    partial(view.zoom, choose([None, 3])),
                    partial(picture.original.stage.setCurrentIndex, choose([0, 1])),
                    partial(window.navigation.enlarge, choose(["picture", "code"])),
                    picture.original.pager.number.stepUp,
                    picture.rebuilt.reset.click,
                ]
            )()
            qtbot.wait(1)

    def _somewhere(self, widget):
        return QPoint(self.random.randrange(widget.width()), self.random.randrange(widget.height()))

    def trace(self):
        window, choose, qtbot = self.window, self.random.choice, self.user.qtbot
        window.navigation.reveal(choose(["step", "groups"]))
        step, groups = window.step, window.groups
        for _ in range(3):
            slider = choose([step.inference.stage, step.inference.patch, window.timeline.slider])
            view = choose([groups.matrix, step.inference.code, *step.update_view.grids])
            target = choose([view.viewport(), groups.torus])
            choose(
                [
                    partial(slider.setValue, self.random.randint(0, slider.maximum())),
                    partial(self.user.click, target, self._somewhere(target)),
                    partial(qtbot.keyClick, view, choose(list(ARROWS))),
                    partial(self._try, "step"),
                ]
            )()
            qtbot.wait(choose([1, 10]))

    def play_in_the_plane(self):
        plane, choose = self.window.navigation.reveal("plane"), self.random.choice
        canvas, qtbot = plane.view.viewport(), self.user.qtbot
        for _ in range(5):
            combo, button = choose([plane.data, plane.method]), Qt.MouseButton.LeftButton
            choose(
                [
                    partial(combo.setCurrentIndex, self.random.randrange(combo.count())),
                    partial(plane.amount.setValue, self.random.randint(0, 100)),
                    choose([plane.whiten, plane.step, plane.solve, plane.scatter]).click,
                    partial(qtbot.keyClick, plane.view, choose(list(ARROWS))),
                    partial(plane.open, self.folder / choose(["points.txt", "broken.mat"])),
                ]
            )()
            if self.random.random() < 0.3:
                qtbot.mousePress(canvas, button, pos=self._somewhere(canvas))
                qtbot.mouseMove(canvas, self._somewhere(canvas))
                qtbot.mouseRelease(canvas, button)
            qtbot.wait(choose([1, 10]))

    def select(self):
        runs, entries = self.window.runs.list, self.user.session.library.entries
        if entries and self.random.random() < 0.3:
            self.user.session.remove([self.random.choice(entries)])
        elif entries:
            if self.random.random() < 0.6:
                runs.clearSelection()
            runs.item(self.random.randrange(runs.count())).setSelected(True)

    def open(self):
        path = self.random.choice(
            [*self.folder.glob("p*.npy"), self.folder / "broken.mat", *self.folder.glob("*.npz")][
                :5
            ]
        )
        ask = path.suffix != ".npz" and self.random.random() < 0.3
        self.window.opening.open([path], ask=ask)
        if ask:
            dialog = self.user.dialog(ImportDialog)
            self.user.qtbot.wait(self.random.choice([1, 60]))
            dialog.accept() if dialog.ok.isEnabled() else dialog.reject()

    def export(self):
        if self.user.run:
            of_training = [] if self.user.run.imported else [".csv", ".toml"]
            self.user.export(self._new_file(self.random.choice([".png", ".mat", *of_training])))

    def lay_out_a_figure(self):
        if self.user.run:
            self.window.saving.export(["grid"])
            dialog = self.user.dialog(ExportDialog)
            self.random.choice(list(dialog.figure.panels.values())).toggle()
            dialog.figure.limits["x_limits"][0].setText(self.random.choice(["", "2", "x"]))
            self.user.qtbot.wait(self.random.choice([1, 60]))
            dialog.reject()

    def rename(self):
        if self._try("rename"):
            dialog = self.user.dialog(QInputDialog)
            dialog.setTextValue(self.random.choice(["", "a/b", "<i>λ"]))
            dialog.accept()

    def save(self):
        if self._try("save_as"):
            self.user.choose_file(self._new_file(".npz"))

    def denoise(self):
        panel = self.window.denoise
        buttons = [each for each in (panel.start, panel.cancel) if each.isEnabled()]
        buttons[0].click() if buttons else panel.open(self.folder / "picture.npy")

    def recognise(self):
        panel, choose = self.window.navigation.reveal("recognise"), self.random.choice
        for _ in range(4):
            choose(
                [
                    choose([panel.start, panel.start, panel.cancel]).click,
                    partial(panel.take_files, [self.folder / choose(["set.csv", "broken.mat"])]),
                    partial(panel.tabs.setCurrentIndex, choose([0, 1, 2])),
                    partial(self.user.click, panel.matrix, self._somewhere(panel.matrix)),
                    partial(self.user.qtbot.keyClick, panel.matrix, choose(list(ARROWS))),
                ]
            )()
            self.user.qtbot.wait(choose([1, 20]))

    def inpaint(self):
        panel, choose = self.window.navigation.reveal("inpaint"), self.random.choice
        canvas, shift = panel.canvas, Qt.KeyboardModifier.ShiftModifier
        if panel.original is None:
            panel.open(self.folder / "picture.npy")
        for _ in range(4):
            choose(
                [
                    choose([panel.start, panel.cancel, panel.scatter, panel.clear]).click,
                    partial(panel.tool.setCurrentIndex, choose([0, 1, 2])),
                    partial(panel.atoms.setCurrentIndex, choose([0, 1])),
                    partial(self.user.click, canvas.viewport(), self._somewhere(canvas)),
                    partial(self.user.qtbot.keyClick, canvas, choose(list(ARROWS)), shift),
                ]
            )()
            self.user.qtbot.wait(choose([1, 20]))

    def press_a_button(self):
        buttons = {"summary": "follow", "why_sparse": "control", "settings": "more"}
        panel, name = self.random.choice(list(buttons.items()))
        button = getattr(self.window.navigation.reveal(panel), name)
        self.user.qtbot.wait(self.random.choice([1, 100]))
        if button.isVisible():
            button.click()

    def check_a_solution(self):
        panel = self.window.navigation.reveal("solution")
        if self.random.random() < 0.2:
            panel.template.click()
            self.user.choose_file(self._new_file(self.random.choice([".py", ".m"])))
        elif panel.train.isEnabled() and self.random.random() < 0.7:
            panel.train.click()
        else:
            panel.check(self.folder / self.random.choice(["mine.py", "mine.py", "broken.mat"]))
            if self.random.random() < 0.3:
                panel.cancel.click()

    def import_a_basis(self):
        self.user.command("import_basis")
        self.user.choose_file(self.folder / "basis.npy")
        dialog = self.user.dialog(ImportDialog)
        self.user.qtbot.wait(self.random.choice([1, 100]))
        dialog.accept() if dialog.ok.isEnabled() else dialog.reject()
        self.user.qtbot.wait(30)
        self._try(self.random.choice(["measure", "train_on"]))

    def open_vectors(self):
        self.user.session.patch_loader.load([self.folder / "spectra.csv"], {"item_type": "vectors"})

    def use_the_menus(self):
        self.fire(self.random.choice([name for name in self.entries if name not in EXCUSED]))

    def fire(self, name):
        action = self.entries[name]
        if menu := submenu(action):
            menu.aboutToShow.emit()
            action = self.random.choice(menu.actions())
        if action.isEnabled():
            self.fired.add(name)
            action.trigger()
            self.user.qtbot.wait(self.random.choice([1, 30]))
            self._dismiss()

    def fire_the_rest(self):
        """Set the stage for each entry that chance has missed, or has only found disabled."""
        for name in [name for name in self.entries if name not in self.fired | set(EXCUSED)]:
            self.fire(name)
            for set_the_stage in (self.watch, self.keep_training, self.import_and_wait):
                if name not in self.fired:
                    set_the_stage()
                    self.fire(name)

    def keep_training(self):
        self.user.fill("ica")
        self.user.fill("sparse", features=16, max_iterations=200)  # A change clears bad values.
        self.user.start_slowly(pace=10)

    def import_and_wait(self):
        self.user.session.stop()
        self.user.command("import_basis")
        self.user.choose_file(self.folder / "basis.npy")
        dialog = self.user.dialog(ImportDialog)
        self.user.until(dialog.ok.isEnabled)
        dialog.accept()
        self.user.settle()

    def press_keys(self):
        window, choose, held = self.window, self.random.choice, Qt.KeyboardModifier
        window.navigation.go_to(choose(PLACES).name)
        for _ in range(8):
            key = choose([*ARROWS, Qt.Key.Key_Tab, Qt.Key.Key_Plus, Qt.Key.Key_Minus, Qt.Key.Key_0])
            focus = window.focusWidget()
            if isinstance(focus, Canvas) or key == Qt.Key.Key_Tab:
                self.user.qtbot.keyClick(
                    focus, key, choose([held.NoModifier, held.ControlModifier])
                )

    def reopen(self):
        self.user.quit()
        self._begin()
        if self.window.offers.isVisible():
            self.user.click(self.random.choice(self.window.offers.buttons))


@pytest.mark.slow
def test_random_actions(launch, tmp_path, monkeypatch):
    monkeypatch.setattr("ufldl_gui.launcher._applications_folder", lambda: tmp_path / "launcher")
    monkeypatch.setattr("ufldl_gui.launcher._find_program", lambda: Path(sys.executable))
    monkey = Monkey(launch, tmp_path)
    for _ in range(ACTIONS):
        monkey.act()
    monkey.fire_the_rest()
    assert set(monkey.entries) - monkey.fired == set(EXCUSED)
    assert any((tmp_path / "launcher").iterdir())
    user = monkey.user
    user.session.stop()
    user.settle()
    assert user.session.state is State.IDLE
    assert monkey.frames > ACTIONS / 20
    assert not [each for each in user.window.findChildren(QDialog) if each.isVisible()]


@pytest.mark.skipif(sys.platform == "darwin", reason="pip's Numba has no OpenMP on macOS")
@pytest.mark.slow
def test_the_same_under_openmp():
    command = [sys.executable, "-m", "pytest", "-q", f"{__file__}::test_random_actions"]
    result = subprocess.run(
        command, env=os.environ | {"NUMBA_THREADING_LAYER": "omp"}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
