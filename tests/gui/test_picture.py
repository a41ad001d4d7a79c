import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

import ufldl_core
from ufldl_core.analysis.encoding import encode_patches
from ufldl_core.data import read_image, sample_photographs
from ufldl_core.runs.imported import import_basis
from ufldl_core.scenes.codes import rebuild_scene


@pytest.fixture
def explorer(user):
    user.train(max_iterations=20)
    user.look_at(user.window.picture)
    return user


def over(view, y, x):
    return view.mapFromScene(view.box.mapViewToScene(QPointF(x, y)))


def codes_under_the_pointer(user, run):
    exploration = user.window.view_state.exploration
    top, left = exploration.place
    return encode_patches(
        run, exploration.page.scene.filtered[None, top : top + 5, left : left + 5]
    )[0]


def likeness(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.mark.slow
def test_the_window_opens_on_a_photograph_and_then_shows_what_is_new(launch, tmp_path):
    user = launch()
    user.settle()
    data = user.window.data
    assert data.isVisible()
    user.qtbot.keyClick(data.pager.number, Qt.Key.Key_Up)
    user.settle()
    assert data.pager.title.text() == "chelsea.png"
    grey = read_image(sample_photographs()[1])[4:-4, 4:-4] @ [0.299, 0.587, 0.114]
    assert likeness(data.read.image.image, grey) > 0.999
    white = data.white.image.image
    assert likeness(white[4:], white[:-4]) < 0.3 < 0.8 < likeness(grey[4:], grey[:-4])

    user.train(features=16, patches=2000, max_iterations=3)
    user.fill(patch_size=6)
    user.settle()
    assert user.window.basis.isVisible()
    np.save(tmp_path / "patches.npy", ufldl_core.load_patches(patch_size=6, patches=900))
    user.open_data(tmp_path / "patches.npy")
    assert data.isVisible()
    assert data.pager.title.text().endswith(" patches of patches.npy")


@pytest.mark.slow
def test_pointing_shows_the_sum_the_bars_and_the_lit_tiles(explorer):
    user, window = explorer, explorer.window
    view, exploration = window.picture.original.view, window.view_state.exploration
    assert np.count_nonzero(window.code.codes) >= 3  # It opens on a patch with something in it.
    window.navigation.zoom(3)
    y, x = np.add(exploration.place, (14, -9))
    user.qtbot.mouseMove(view.viewport(), over(view, y + 2.5, x + 2.5))
    user.settle()
    assert exploration.place == pytest.approx((y, x), abs=1)
    user.qtbot.keyClick(view, Qt.Key.Key_Up)
    user.qtbot.keyClick(view, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    user.settle()
    assert exploration.place == pytest.approx((y - 5, x + 1), abs=1)

    codes = codes_under_the_pointer(user, user.run)
    np.testing.assert_array_equal(window.code.codes, codes)
    np.testing.assert_array_equal(window.basis.grid.lit > 0, codes != 0)
    strongest, term = np.abs(codes).argmax(), window.rebuild.equation.terms[3]
    assert (term.feature, float(term.text.replace("−", "-"))) == pytest.approx(
        (strongest, codes[strongest]), abs=0.006
    )
    assert likeness(term.picture, user.run.weight_tiles[strongest]) > 0.99
    user.click(window.rebuild.equation, window.rebuild.equation.tile_areas()[3].center())
    assert window.view_state.feature == strongest
    user.look_at(window.curves)
    assert window.basis.grid.lit is None


@pytest.mark.slow
def test_a_click_pins_the_pointer_and_another_lets_it_go(explorer):
    view, exploration = explorer.window.picture.rebuilt.view, explorer.window.view_state.exploration
    for pinned in (True, False):
        explorer.click(view.viewport(), over(view, 100, 100))
        place = exploration.place
        explorer.qtbot.mouseMove(view.viewport(), over(view, 300, 200 if pinned else 300))
        assert (exploration.place == place) == pinned


@pytest.mark.slow
def test_the_slider_adds_the_tiles_one_by_one(explorer):
    panel = explorer.window.rebuild
    count = panel.slider.maximum()
    assert panel.text.text().startswith(f"{count} of {count} tiles explain 9")
    explorer.qtbot.keyClick(panel.slider, Qt.Key.Key_Home)
    explorer.settle()
    assert panel.text.text() == f"0 of {count} tiles explain 0%"
    assert all(term.faded for term in panel.equation.terms[3:])


@pytest.mark.slow
def test_a_tile_shows_where_it_responds(explorer):
    original, run = explorer.window.picture.original, explorer.run
    explorer.click_tile(6)
    explorer.settle()
    windows = np.lib.stride_tricks.sliding_window_view(original.view.shown.filtered[:60], (5, 5, 1))
    expected = np.abs(run.whitening.apply(windows.reshape(-1, 25)) @ run.weights[6])
    assert likeness(original.view.responses.image[:56], expected) > 0.95
    original.mapped.click()
    explorer.settle()
    assert not original.view.responses.isVisible()


@pytest.mark.slow
def test_lambda_and_the_timeline_move_everything_and_leave_the_run_alone(explorer):
    user, window, run = explorer, explorer.window, explorer.run
    rebuilt, own = window.picture.rebuilt, window.code.codes
    sharp = rebuilt.view.image.image
    assert rebuilt.value.text() == "λ = 0.3"
    user.qtbot.keyClick(rebuilt.slider, Qt.Key.Key_End)
    user.settle()
    assert rebuilt.text.text() == "0.0 tiles a patch: 0%"
    assert not window.code.codes.any()
    read = window.picture.original.view.image.image
    assert 1 - likeness(rebuilt.view.image.image, read) > 2 * (1 - likeness(sharp, read))
    user.click(rebuilt.reset)
    user.settle()
    np.testing.assert_array_equal(window.code.codes, own)
    user.qtbot.keyClick(window.timeline.slider, Qt.Key.Key_Home)
    user.settle()
    np.testing.assert_array_equal(window.code.codes, codes_under_the_pointer(user, run.at(0)))
    assert not np.array_equal(rebuilt.view.image.image, sharp)
    assert (user.run, user.session.changes) == (run, {})


@pytest.mark.slow
def test_the_picture_follows_training_without_changing_its_result(user):
    user.look_at(user.window.picture)
    assert user.window.picture.original.view.shown.title == "astronaut.png"
    user.fill(max_iterations=30)
    user.start_slowly(100)
    user.window.view_state.exploration.tune(1.0)
    user.window.view_state.exploration.tune(None)
    user.settle()
    assert user.window.picture.isVisible()
    np.testing.assert_array_equal(user.window.code.codes, codes_under_the_pointer(user, user.run))
    alone = ufldl_core.train(patch_size=5, patches=4000, features=16, max_iterations=30)
    np.testing.assert_array_equal(user.run.weights, alone.weights)


@pytest.mark.slow
def test_a_slow_encoder_is_shown_in_stages_that_end_in_the_whole(explorer, monkeypatch):
    monkeypatch.setattr("ufldl_gui.panels.picture._STAGE", 0)
    rebuilt, frames = explorer.window.picture.rebuilt, []
    rebuilt.view.image.sigImageChanged.connect(lambda: frames.append(rebuilt.text.text()))
    explorer.window.view_state.exploration.tune(1.0)
    explorer.settle()
    whole = rebuild_scene(explorer.run, rebuilt.view.shown, 1.0)
    assert frames.count("…") == 31
    assert rebuilt.text.text().startswith(f"{whole.active:.1f} tiles")
    assert likeness(rebuilt.view.image.image, whole.values) > 0.9999


@pytest.mark.slow
def test_the_next_runs_data_and_the_shown_runs_can_be_in_sight_together(explorer):
    window = explorer.window
    explorer.until(window.isActiveWindow)
    window.navigation.go_to("data")
    window.navigation.detach()
    explorer.fill(patch_size=7)
    explorer.look_at(window.picture)
    assert window.data.read.shown.shape == (7, 7, 1)
    assert window.picture.original.view.shown.shape == (5, 5, 1)


@pytest.mark.slow
def test_a_basis_without_data_says_why_there_is_no_picture(explorer, tmp_path):
    np.save(tmp_path / "theirs.npy", explorer.run.weight_tiles)
    explorer.session.show(explorer.session.library.add(import_basis(tmp_path / "theirs.npy")))
    explorer.settle()
    for panel in (explorer.window.picture.original, explorer.window.code):
        assert "came without data" in panel.placeholder.hint.text()
    assert explorer.window.basis.grid.lit is None
