import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

import ufldl_core
from ufldl_core.models.sparse import SparseCoding
from ufldl_gui.state.session import State

SMALL = {"patch_size": 5, "patches": 4000, "features": 16}


@pytest.mark.slow
def test_one_click_trains_on_the_sample_photographs(launch):
    user = launch()
    run = user.train()
    assert run.stop_reason.startswith("Converged")
    assert user.likeness_on_screen(run.weight_tiles) > 0.99
    np.testing.assert_array_equal(user.window.curves.curves["cost"].yData, run.history["cost"])
    user.until(lambda: user.window.statusBar().state.text() == run.stop_reason)
    assert (
        user.window.patches.raw.tiles.shape
        == user.window.patches.white.tiles.shape
        == (36, 8, 8, 1)
    )


@pytest.mark.slow
def test_the_whole_journey_equals_an_uninterrupted_run(user, tmp_path):
    np.save(tmp_path / "patches.npy", ufldl_core.load_patches(patch_size=4, patches=3000))
    user.open_data(tmp_path / "patches.npy")
    user.fill("ica", features=16)
    user.start_slowly()
    user.export(tmp_path / "early.png", scale=3, gap=1)
    with Image.open(tmp_path / "early.png") as picture:
        assert picture.size == (4 * 13 + 1, 4 * 13 + 1)

    user.window.activateWindow()
    user.until(user.window.isActiveWindow)
    user.qtbot.keyClick(user.window, Qt.Key.Key_Space)
    user.settle()
    assert (user.session.state, user.commands.pause.iconText()) == (State.PAUSED, "Resume")
    paused_at = user.run.iteration
    user.command("step")
    user.command("step")
    user.settle()
    assert user.run.iteration == paused_at + 2

    user.command("stop")
    user.pick(user.commands.pace, None)
    user.command("pause")
    user.settle()
    expected = ufldl_core.train(tmp_path / "patches.npy", "ica", features=16)
    np.testing.assert_array_equal(user.run.weights, expected.weights)


@pytest.mark.parametrize("moment", ["loading", "starting", "training", "paused"])
@pytest.mark.slow
def test_closing_in_any_state_keeps_the_run_for_next_time(launch, moment):
    user = launch()
    user.fill(**SMALL)
    if moment == "starting":
        user.command("train")
    elif moment != "loading":
        user.start_slowly(10)
    if moment == "paused":
        user.command("pause")
    run = user.run
    user.quit()

    again = launch()
    assert again.window.offers.isVisible() == (run is not None)
    if run:
        again.click(again.window.offers.buttons[0])
        again.settle()
        assert again.run.iteration >= run.iteration
        again.command("pause")
        again.settle()
        np.testing.assert_array_equal(again.run.weights, ufldl_core.train(**SMALL).weights)


@pytest.mark.slow
def test_a_second_window_leaves_the_firsts_runs_alone(launch, user):
    user.train()
    user.train(seed=1)
    assert list(user.session.library.recovery.folder.glob("*.npz"))
    assert not launch().window.offers.isVisible()


@pytest.mark.slow
def test_a_wrong_value_is_flagged_beside_its_field(user):
    user.fill(sparsity="lots")
    assert "a number such as 0.5" in user.field("sparsity").message.text()
    assert not user.commands.train.isEnabled()
    user.fill("ica", features=500)
    user.settle()
    assert "Use 1 to 75" in user.field("features").message.text()
    assert not user.commands.train.isEnabled()
    user.fill(features=121)
    user.settle()
    assert not user.field("features").message.isVisible()
    assert "Features: 75 instead of 121" in user.window.settings.notes.text()


@pytest.mark.slow
def test_a_failure_shows_one_message_and_leaves_the_last_result(user, monkeypatch):
    run = user.train()
    monkeypatch.setattr(SparseCoding, "first_weights", lambda _: 1 / 0)
    user.command("train")
    user.settle()
    assert "ZeroDivisionError" in user.problem
    assert (user.run, user.session.state) == (run, State.IDLE)


@pytest.mark.slow
def test_sparsity_changed_while_paused_is_marked_on_the_curve(user):
    user.start_slowly()
    user.command("pause")
    user.settle()
    paused_at = user.run.iteration
    user.fill(sparsity=0.9)
    user.pick(user.commands.pace, None)
    user.command("pause")
    user.settle()
    assert user.run.changes == ((paused_at, "sparsity", 0.3, 0.9),)
    assert (paused_at, "λ = 0.9") in user.window.curves.marks.labels


@pytest.mark.slow
def test_an_edit_that_is_undone_leaves_the_run_finished(user):
    user.train()
    user.fill(sparsity=0.9)
    assert user.commands.pause.isEnabled()
    user.fill("topographic")
    assert not user.commands.pause.isEnabled()


@pytest.mark.slow
def test_the_timeline_and_the_curves_seek(user):
    run, timeline, plot = user.train(), user.window.timeline, user.window.curves.cost
    user.qtbot.keyClick(timeline.slider, Qt.Key.Key_Home)
    user.settle()
    assert user.likeness_on_screen(run.tiles(weights=run.snapshots[0].weights)) > 0.99
    point = plot.item.vb.mapViewToScene(QPointF(20, run.history["cost"][19]))
    user.click(plot.viewport(), plot.mapFromScene(point))
    assert user.window.view_state.cursor == timeline.slider.value() == 20
    user.qtbot.keyClick(timeline.slider, Qt.Key.Key_End)
    user.qtbot.keyClick(timeline.slider, Qt.Key.Key_Left)
    user.click(timeline.play)
    user.until(lambda: user.window.view_state.cursor is None)


@pytest.mark.parametrize("view", ["filters", "basis"])
@pytest.mark.slow
def test_views_and_the_clipboard(user, view):
    run = user.train("ica", features=16)
    user.pick(user.window.basis.view, view)
    user.command("copy")
    user.settle()
    assert user.likeness_on_screen(getattr(run, view)) > 0.99
    assert QApplication.clipboard().image().width() == 4 * (5 * 4 + 2) + 2
    user.command("copy_python")
    user.settle()
    exec(QApplication.clipboard().text(), names := {})
    np.testing.assert_array_equal(names["run"].weights, run.weights)


@pytest.mark.slow
def test_a_new_sparsity_waits_for_a_higher_limit(user):
    user.train(max_iterations=4)
    user.train(max_iterations=5)
    user.fill(sparsity=0.7)
    user.select_runs(0)
    user.select_runs(1)  # The edit waits for its run.
    assert not user.commands.pause.isEnabled()
    user.until(lambda: "Raise it" in user.window.statusBar().state.text())
    user.fill(max_iterations=8)
    user.command("pause")
    user.settle()
    assert (user.run.iteration, user.run.changes[0].after) == (8, 0.7)
