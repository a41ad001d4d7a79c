from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QMenuBar,
    QSlider,
    QToolBar,
)

from ufldl_core.settings import presets
from ufldl_gui.dialogs.help import HelpDialog
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.widgets.plots import Plot


@pytest.mark.slow
def test_a_clicked_tile_is_inspected_and_the_arrow_keys_move_on(user):
    run, inspector = user.train("topographic", features=25), user.window.inspector
    user.click_tile(7)
    user.look_at(inspector)
    assert inspector.text.text().startswith("Feature 7.")
    assert "The 9 outlined features" in inspector.text.text()
    user.qtbot.keyClick(user.window.basis.grid, Qt.Key.Key_Down)
    user.settle()
    assert (
        np.corrcoef(inspector.pictures[0].tiles.ravel(), run.weight_tiles[12].ravel())[0, 1] > 0.999
    )
    user.qtbot.keyClick(inspector.number, Qt.Key.Key_Up)
    user.settle()
    assert inspector.text.text().startswith("Feature 13.")


@pytest.mark.slow
def test_the_population_sorts_and_colours_the_grid(user):
    run, population = user.train(), user.look_at(user.window.population)
    user.pick(population.sort, "orientation")
    user.settle()
    order = np.argsort(
        np.where(population.fits.good, population.fits.orientation, np.nan), kind="stable"
    )
    assert user.likeness_on_screen(run.weight_tiles[order]) > 0.99
    user.click_tile(0)
    assert user.window.view_state.feature == order[0]
    user.pick(population.colour, "phase")
    user.settle()
    assert user.window.basis.grid.tiles.shape[3] == 3

    run = user.train("topographic", features=25)
    user.pick(population.colour, "none")
    user.settle()
    assert not population.sort.isEnabled()
    assert user.likeness_on_screen(run.weight_tiles) > 0.99


@pytest.mark.slow
def test_ringachs_plot_has_equal_axes_and_keeps_outliers_at_its_edge(user):
    user.train()
    population = user.look_at(user.window.population)
    same = np.ones(16)
    length = np.r_[np.linspace(4, 6, 15), 900]
    values = {"width": same, "length": length, "frequency": same / 4, "r_squared": same}
    population.present((replace(population.fits, **values, at_limit=same < 0), None))
    box, dots = population.plots["nx", "ny"].item.vb, population.points["nx", "ny"].data
    across, up = box.viewPixelSize()
    assert across == pytest.approx(up, rel=0.02)
    np.testing.assert_allclose(dots["y"], np.minimum(length / 4, 1.5))
    assert list(dots["symbol"]) == 15 * ["o"] + ["t1"]


@pytest.mark.slow
def test_the_colour_key_has_room_of_its_own(user):
    user.train()
    population = user.look_at(user.window.population)
    user.pick(population.colour, "phase")
    user.settle()
    key, basis = user.window.basis.key, user.window.basis
    assert key.isVisible()
    assert key.height() >= key.fontMetrics().height()
    others = [*basis.findChildren(QAbstractButton), basis.grid]
    assert not [each for each in others if each.geometry().intersects(key.geometry())]


@pytest.mark.slow
def test_every_plot_names_its_horizontal_axis(user):
    plots = [plot for panel in user.panels for plot in panel.findChildren(Plot)]
    assert len(plots) > 8
    unnamed = [plot.accessibleName() for plot in plots if not plot.axes["bottom"].labelText]
    assert unnamed == []


def test_the_presets_lie_under_their_families(user):
    choice, listed, family = user.window.settings.preset, {}, None
    for place in range(choice.count()):
        if name := choice.itemData(place):
            listed[name] = family
        else:
            family = choice.itemText(place)
    assert listed == {name: preset["about"]["family"] for name, preset in presets().items()}
    user.qtbot.keyClick(choice, Qt.Key.Key_Up)  # A heading cannot be picked.
    assert choice.currentData() == user.session.settings_model.preset == "sparse"


@pytest.mark.slow
def test_every_empty_panel_says_what_to_do(user):
    for panel in [each for each in user.panels if isinstance(each, LivePanel)]:
        hint = user.look_at(panel).placeholder.hint.text()
        if panel.objectName() not in ("data", "patches", "whitening", "plane"):  # They need no run.
            assert any(verb in hint for verb in ("Train", "Click", "Select")), panel


@pytest.mark.slow
def test_every_control_has_a_name_and_takes_the_keyboard(user):
    kinds = (QAbstractButton, QComboBox, QLineEdit, QSlider, QAbstractSpinBox, QAbstractItemView)
    controls = [
        each for panel in user.panels for kind in kinds for each in panel.findChildren(kind)
    ]
    # The parts of a list or a spin box are reached through it.
    controls = [each for each in controls if each.window() is user.window]
    controls = [each for each in controls if not isinstance(each.parent(), QAbstractSpinBox)]
    assert len(controls) > 45
    for control in controls:
        assert control.accessibleName(), control
        assert control.focusPolicy().value & Qt.FocusPolicy.TabFocus.value, control.accessibleName()
    menus = user.window.findChild(QMenuBar).findChildren(type(user.commands.recent))
    in_menus = {action for menu in menus for action in menu.actions()}
    for bar in user.window.findChildren(QToolBar):
        assert {each for each in bar.actions() if each.text()} <= in_menus


@pytest.mark.slow
def test_patches_and_whitening_follow_the_run_and_then_the_form(user):
    window = user.window
    user.train("sparse")
    raw = user.look_at(window.patches).raw.tiles
    user.train("ica", whitening="none")
    panel = user.look_at(window.whitening)
    assert panel.owner.text() == "Run 2: Sample photographs"
    np.testing.assert_allclose(panel.curves[0].yData, panel.curves[1].yData)
    user.select_runs(0)
    assert panel.text.text().startswith("Frequency filter")
    assert panel.curves[1].yData[5] > 10 * panel.curves[0].yData[5]
    np.testing.assert_array_equal(user.look_at(window.patches).raw.tiles, raw)
    user.fill(whitening="zca")
    user.look_at(panel)
    assert panel.owner.text() == "For the next run: Sample photographs"
    np.testing.assert_allclose(panel.curves[1].yData, 1)


@pytest.mark.slow
def test_another_run_is_not_washed_by_a_panel_out_of_sight(user):
    user.train()
    user.pick(user.look_at(user.window.population).colour, "orientation")
    user.look_at(user.window.curves)
    assert user.likeness_on_screen(user.train(seed=1).weight_tiles) > 0.99


@pytest.mark.slow
def test_a_right_click_acts_on_the_run_under_it(user):
    for sparsity in (0.1, 0.2, 0.4):
        user.train(sparsity=sparsity)
    user.select_runs(0, 1, 2)
    runs = user.window.runs
    runs.list.customContextMenuRequested.emit(runs.list.visualItemRect(runs.list.item(1)).center())
    runs.menu.close()
    user.command("reuse")
    assert user.field("sparsity").editor.text() == "0.2"
    assert len(runs.selected) == 3


@pytest.mark.parametrize(("page", "word"), [(0, "Train"), (1, "torus"), (2, "Ringach")])
def test_the_help_has_its_pages(user, page, word):
    user.command("help")
    assert word in user.dialog(HelpDialog).pages.widget(page).toPlainText()
