"""Whatever the mouse can do, the keys can."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QMenu,
    QScrollArea,
    QSlider,
    QToolBar,
    QToolTip,
    QWidget,
)

from ufldl_gui.controllers.workspaces import PLACES
from ufldl_gui.state.session import State
from ufldl_gui.widgets.canvas import Canvas

pytestmark = pytest.mark.slow
Key, Held = Qt.Key, Qt.KeyboardModifier
CONTROLS = (
    QAbstractButton
    | QAbstractItemView
    | QAbstractSpinBox
    | QComboBox
    | QLineEdit
    | QScrollArea
    | QSlider
)


@pytest.fixture
def user(user):
    user.until(user.window.isActiveWindow)
    return user


def press(user, key, held=Held.NoModifier):
    user.qtbot.keyClick(QApplication.focusWidget(), key, held)


def needs_the_keyboard(widget):
    is_part = isinstance(widget, QHeaderView) or widget.focusProxy() is not None
    works = isinstance(widget, CONTROLS) or (isinstance(widget, Canvas) and widget.zoomable)
    return works and not is_part and widget.isVisible() and widget.isEnabled()


def tab_round(user):
    visited = []
    while not visited or user.window.focusWidget() not in visited:
        visited.append(user.window.focusWidget())
        press(user, Key.Key_Tab)
    return visited


def check_zooming(user, view):
    view.setFocus()
    press(user, Key.Key_0)
    view.grab()  # pyqtgraph fits as it paints
    whole = view.box.viewRect()
    press(user, Key.Key_Plus)
    near = view.box.viewRect()
    assert near.width() == pytest.approx(whole.width() / 1.5, rel=0.01)
    press(user, Key.Key_Right, Held.ControlModifier)
    assert view.box.viewRect().left() == pytest.approx(near.left() + near.width() / 5)
    press(user, Key.Key_0)
    view.grab()
    assert view.box.viewRect().width() == pytest.approx(whole.width(), rel=0.05)


def test_in_every_panel_tab_reaches_every_control_and_the_keys_zoom_every_view(user):
    window, zoomed = user.window, set()
    user.train(max_iterations=5)
    user.train("topographic", features=16, patch_size=5, patches=4000, max_iterations=5)
    user.click_tile(5)
    for panel in (window.denoise, window.inpaint):
        panel.open_sample()
    for place in PLACES:
        window.navigation.layout.choose(place)
        if place.name == "compare":
            user.select_runs(0, 1)
        panel = user.look_at(window.navigation.panel(place.name))
        window.navigation.go_to(place.name)
        assert panel.isAncestorOf(window.focusWidget()), place
        wanted = list(filter(needs_the_keyboard, panel.findChildren(QWidget)))
        missed = set(wanted) - set(tab_round(user))
        assert not [each.accessibleName() or each for each in missed], place
        for view in wanted:
            if isinstance(view, Canvas) and view.zoomable:
                check_zooming(user, view)
                zoomed.add(place.name)
    assert {"basis", "curves", "picture", "denoise", "inpaint", "compare"} <= zoomed
    assert {window.timeline.slider, user.commands.pace} <= set(tab_round(user))


def test_after_a_change_of_workspace_tab_goes_into_its_panel(user):
    user.window.navigation.go_to("settings")
    press(user, Key.Key_6, Held.ControlModifier)
    press(user, Key.Key_Tab)
    assert user.window.focusWidget().accessibleName() == "Open picture"


def test_space_pauses_again_after_a_new_sparsity_is_typed(user):
    user.start_slowly(pace=3)
    user.command("pause")
    user.field("sparsity").editor.setFocus()
    user.fill(sparsity=0.1)
    user.command("pause")
    assert user.session.state is State.RUNNING
    press(user, Key.Key_Space)
    assert user.session.state is State.PAUSED


def test_the_toolbars_and_the_right_click_hold_nothing_that_the_menus_lack(user):
    window = user.window
    menus = window.menuBar().findChildren(QMenu)
    offered = {action.text() for menu in menus for action in menu.actions()}
    buttons = [action for bar in window.findChildren(QToolBar) for action in bar.actions()]
    assert {each.text() for each in buttons + window.runs.menu.actions()} <= offered


def test_a_zoomed_grid_follows_the_selection_and_linked_pictures_each_other(user):
    user.train(max_iterations=3)
    window, grid = user.window, user.window.basis.grid
    window.navigation.go_to("basis")
    for key in (Key.Key_Right, *[Key.Key_Plus] * 4, Key.Key_Left):
        press(user, key)
    assert window.view_state.feature == 15
    assert grid.box.viewRect().contains(grid.cell_rect(15).center())
    assert not grid.box.viewRect().contains(grid.cell_rect(0).center())
    data = user.look_at(window.data)
    data.white.setFocus()
    data.grab()
    before = data.read.box.viewRect()
    for key in (Key.Key_Plus, Key.Key_Plus, Key.Key_Down):
        press(user, key)
    centres = [view.box.viewRect().center().toTuple() for view in (data.read, data.white)]
    np.testing.assert_allclose(*centres)
    assert centres[0][1] > before.center().y() + 1


def test_the_arrows_go_from_bar_to_bar_of_a_code(user):
    user.train("sparse", features=16, patch_size=5, patches=4000, max_iterations=5)
    plot, picked = user.look_at(user.window.code).plot, []
    plot.show_codes(np.array([0, 1, 0, -2, 0, 3.0]), 3)
    plot.setFocus()
    for key in (Key.Key_Right, Key.Key_Right, Key.Key_Left, Key.Key_Left):
        press(user, key)
        picked.append(user.window.view_state.feature)
    assert picked == [1, 3, 1, 5]


@pytest.mark.parametrize("name", ["runs", "data", "curves"])
def test_a_panel_is_resized(user, name):
    user.window.resize(1500, 900)
    panel = user.look_at(user.window.navigation.panel(name))
    user.window.navigation.go_to(name)
    usual, held = panel.size(), Held.AltModifier | Held.ShiftModifier
    for key in (Key.Key_Right, Key.Key_Up):
        press(user, key, held)
    assert (panel.size() - usual).toTuple() == (40, 0 if name == "data" else 40)
    for key in (Key.Key_Left, Key.Key_Down):
        press(user, key, held)
    assert panel.size() == usual


def test_home_goes_to_the_first_preset_and_a_key_shows_the_tip(user):
    presets = user.window.settings.preset
    user.fill("topographic")
    user.window.navigation.go_to("settings")
    presets.showPopup()
    for key in (Key.Key_Home, Key.Key_Return):
        user.qtbot.keyClick(presets.view(), key)
    assert presets.currentIndex() == 1
    user.until(user.window.isActiveWindow)
    presets.setFocus()
    press(user, Key.Key_F1, Held.ShiftModifier)
    assert QToolTip.text() == presets.toolTip()
