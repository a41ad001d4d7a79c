import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QAbstractButton, QComboBox, QDockWidget, QMainWindow, QToolBar

import ufldl_core
from ufldl_gui.controllers.opening import recent
from ufldl_gui.controllers.workspaces import CELLS, PLACES, WORKSPACES

RELEASE = Path(__file__).parents[1] / "core" / "fixtures" / "release-0.1.0"


def in_sight(window):
    return {name for name, panel in window.navigation.panels.items() if panel.isVisible()}


def test_the_table_is_sound():
    assert {place.workspace for place in PLACES} <= set(WORKSPACES)
    assert max(Counter((place.workspace, place.name) for place in PLACES).values()) == 1
    assert len({place.panel for place in PLACES}) == len({place.name for place in PLACES})
    for workspace in {place.workspace for place in PLACES}:
        cells = {place.cell for place in PLACES if place.workspace == workspace}
        assert "middle" in cells
        assert cells <= set(CELLS)
        assert len(cells) <= 5


def test_only_the_panels_in_sight_are_made(launch):
    window = launch().window
    assert set(window.navigation.panels) == in_sight(window)
    assert {"settings", "curves", "patches"} < in_sight(window)


@pytest.mark.slow
def test_a_panel_that_is_made_late_shows_the_run_and_the_selection(user):
    user.train()
    user.click_tile(3)
    assert "population" not in user.window.navigation.panels
    user.commands.view.workspaces["Measuring"].trigger()
    user.settle()
    assert {"basis", "population", "inspector"} <= in_sight(user.window)
    assert len(user.window.population.fits.x) == 16
    assert user.window.inspector.text.text().startswith("Feature 3.")
    user.commands.view.workspaces["Training"].trigger()
    assert {"settings", "basis", "inspector"} <= in_sight(user.window)


@pytest.mark.slow
def test_a_new_run_brings_back_the_curves_that_a_tile_had_covered(user):
    user.train(max_iterations=3)
    user.click_tile(3)
    assert "inspector" in in_sight(user.window)
    user.train()
    assert "curves" in in_sight(user.window)


@pytest.mark.slow
def test_every_view_says_how_to_read_it(user):
    silent = {panel.objectName() for panel in user.panels if not panel.caption.text}
    assert silent == {"settings", "runs"}
    caption = user.look_at(user.window.patches).caption
    assert caption.isVisible()
    user.commands.view.captions.trigger()
    assert not caption.isVisible()


@pytest.mark.slow
def test_selecting_several_runs_compares_them_and_one_goes_back(user):
    user.train()
    user.train(seed=1)
    user.select_runs(0, 1)
    assert user.commands.view.workspaces["Comparing"].isChecked()
    user.select_runs(0)
    assert user.commands.view.workspaces["Training"].isChecked()
    user.commands.view.workspaces["Comparing"].trigger()
    user.select_runs(1)
    assert user.window.compare.isVisible()


@pytest.mark.slow
def test_tab_visits_every_control_in_sight_from_left_to_right(user):
    user.train()
    window, visited = user.window, []
    user.look_at(window.population)
    user.look_at(window.curves)
    user.until(window.isActiveWindow)
    window.navigation.go_to("settings")
    for _ in range(60):
        user.qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        visited.append(window.focusWidget())
    for panel in (window.settings, window.basis, window.curves):
        controls = panel.findChildren(QComboBox) + panel.findChildren(QAbstractButton)
        assert {each for each in controls if each.isVisible() and each.isEnabled()} <= set(visited)
    assert not set(visited) & set(window.population.findChildren(QComboBox))
    stops = [
        visited.index(each) for each in (window.runs.list, window.basis.grid, window.curves.axis)
    ]
    assert stops == sorted(stops)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "height"), [("Normal", 660), ("Largest", 690)])
def test_every_panel_fits_a_projector(user, size, height):
    usual = user.window.summary.text.font().pointSizeF()
    user.train()
    user.click_tile(0)
    user.commands.set_look("text_size", size)
    user.look_at(user.window.curves)
    user.session.failed.emit(ufldl_core.UfldlError("A banner takes room too."))
    user.settle()
    assert user.window.minimumSizeHint().height() <= height
    user.window.problems.hide()
    for place in PLACES:
        user.window.navigation.layout.choose(place)
        user.look_at(user.window.navigation.panel(place.name))
        smallest = user.window.minimumSizeHint()
        assert smallest.width() <= 1280, place
        assert smallest.height() <= height, place
    assert (user.window.summary.text.font().pointSizeF() > 1.4 * usual) == (size == "Largest")


@pytest.mark.slow
def test_a_panel_takes_the_keyboard_fills_the_window_and_gives_it_back(user):
    user.train()
    window, width = user.window, user.window.curves.width
    user.until(window.isActiveWindow)
    before = width()
    window.navigation.go_to("curves")
    assert window.curves.axis.hasFocus()
    user.command("enlarge")
    user.until(lambda: width() > 0.85 * window.width())
    assert in_sight(window) == {"curves"}
    user.qtbot.keyClick(window.curves.axis, Qt.Key.Key_Escape)
    user.until(lambda: width() == before)
    assert window.basis.isVisible()


def test_titles_have_their_room_from_the_start(launch):
    user = launch()
    for workspace in WORKSPACES:
        cells = user.window.navigation.layout.cells.values()
        for titles in [cell.titles for cell in cells if cell.isVisible()]:
            user.until(lambda bar=titles: bar.height() > bar.fontMetrics().height())
        user.window.navigation.layout.switch(workspace)


def test_the_panel_whose_title_was_clicked_is_the_one_enlarged(user):
    window = user.window
    titles = window.navigation.layout.cells["lower right"].titles
    user.until(window.isActiveWindow)
    window.navigation.go_to("runs")
    user.click(titles, titles.tabRect(1).center())
    user.command("enlarge")
    assert in_sight(window) == {"summary"}


@pytest.mark.slow
def test_a_detached_panel_stays_live_beside_any_workspace_and_comes_back(user):
    window = user.window
    user.until(window.isActiveWindow)
    window.navigation.go_to("patches")
    user.commands.view.detach.trigger()
    frame = window.patches.window()
    assert (frame is window, frame.windowTitle()) == (False, "Patches")
    user.look_at(window.compare)
    frame.activateWindow()
    user.until(frame.isActiveWindow)
    user.fill(max_iterations=3)
    user.settle()
    user.qtbot.keyClick(frame, Qt.Key.Key_R, Qt.KeyboardModifier.ControlModifier)
    user.settle()
    assert window.patches.owner.text().startswith("Run 1")
    frame.close()
    assert window.patches.window() is window
    assert window.patches.isVisible()


def test_a_recent_entry_keeps_all_of_its_files(user):
    stored = Path(QSettings().fileName())
    stored.parent.mkdir(parents=True, exist_ok=True)
    stored.write_text("[General]\nrecent=@String(/a.png\\0/b.png)\n")  # as the last launch left it
    assert recent() == [[Path("/a.png"), Path("/b.png")]]


@pytest.mark.slow
def test_sizes_and_theme_are_remembered(launch, user):
    user.window.resize(1280, 720)
    user.settle()
    usual = user.window.settings.width()
    user.window.navigation.layout.moveSplitter(usual + 40, 1)
    wider = user.window.settings.width()
    assert wider > usual
    user.commands.set_look("theme", "Dark")
    user.quit()
    again = launch()
    window = again.window
    window.resize(1280, 720)
    again.settle()
    assert window.settings.width() == pytest.approx(wider, abs=2)
    assert window.palette().color(QPalette.ColorRole.Window).lightness() < 80
    assert window.curves.cost.backgroundBrush().color().lightness() < 80
    assert window.offers.text.palette().windowText().color().lightness() > 200
    window.navigation.layout.reset()
    assert window.settings.width() == pytest.approx(usual, abs=2)


@pytest.mark.slow
def test_a_layout_of_the_first_release_does_no_harm(launch):
    usual = in_sight(launch().window)
    old = QMainWindow()
    old.addToolBar("Toolbar").setObjectName("toolbar")
    for title in ("Settings", "Runs", "Curves"):
        dock = QDockWidget(title, objectName=title)
        old.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        dock.hide()
    QSettings().setValue("layout", old.saveState())
    old.deleteLater()
    window = launch().window
    assert in_sight(window) == usual
    assert all(bar.isVisible() for bar in window.findChildren(QToolBar))


@pytest.mark.slow
def test_an_unsaved_run_of_the_first_release_is_offered_and_resumes(launch, tmp_path, monkeypatch):
    shutil.copytree(RELEASE / "unsaved", tmp_path / "unsaved")
    monkeypatch.chdir(RELEASE)
    stored = ufldl_core.open_run(next(RELEASE.glob("unsaved/*/*.npz")))
    user = launch()
    assert user.window.offers.text.text() == "One unsaved run was kept from last time."
    user.click(user.window.offers.buttons[0])
    user.settle()
    np.testing.assert_array_equal(user.run.weights, stored.weights)
    user.command("pause")
    user.settle()
    assert user.run.stop_reason, user.problem
    assert user.run.iteration > stored.iteration
    np.testing.assert_array_equal(
        user.run.history["cost"][: stored.iteration], stored.history["cost"]
    )
