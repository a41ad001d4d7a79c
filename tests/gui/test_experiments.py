"""Sweeps, stability, names and figures, without the shell."""

import numpy as np
import pytest
from PySide6.QtWidgets import QInputDialog

import ufldl_core
from ufldl_core.analysis.stability import measure_stability
from ufldl_gui.dialogs.exporting import ExportDialog
from ufldl_gui.state.labels import Traits, tell_apart
from ufldl_gui.state.session import State
from ufldl_gui.widgets.plots import Plot
from ufldl_gui.widgets.several import SeveralDialog

pytestmark = pytest.mark.slow


def listed(user):
    runs = user.window.runs.list
    return [runs.item(row).text().removeprefix("• ").split("\n")[0] for row in range(runs.count())]


def test_lists_queue_every_combination_and_seeds_give_a_stability(user):
    user.train(sparsity="0.2, 0.5", seed="0,1", max_iterations=8)
    assert (
        user.window.settings.plan.text() == "Train makes 4 runs: sparsity 0.2 | 0.5 × seed 0 | 1."
    )
    pairs = [(sparsity, seed) for seed in (0, 1) for sparsity in (0.2, 0.5)]
    assert listed(user) == [f"{n}. λ = {a}, seed {b}" for n, (a, b) in enumerate(pairs, 1)]
    small = {"patch_size": 5, "patches": 4000, "features": 16, "max_iterations": 8}
    runs = [ufldl_core.train(**small, sparsity=0.5, seed=seed) for seed in (0, 1)]
    np.testing.assert_array_equal(user.run.weights, runs[1].weights)

    user.pick(user.look_at(user.window.population).sort, "stability")
    user.settle()
    order = np.argsort(measure_stability(runs[1], runs))
    assert user.likeness_on_screen(user.run.weight_tiles[order]) > 0.99
    user.command("copy")
    user.click(user.window.population.figure)
    dialog = user.dialog(ExportDialog)
    assert dialog.editors["sort_by"].currentData() == "stability"
    assert dialog.figure.chosen == ["tuning", "centres", "shapes"]
    dialog.figure.shape_limit.setText("wide")
    assert not dialog.ok.isEnabled()
    dialog.reject()


def test_a_sweep_pauses_waits_for_its_run_and_stops(user):
    user.train(max_iterations=2)
    user.fill(seed="1, 2, 3", max_iterations=30)
    user.start_slowly(pace=3)
    user.command("pause")
    user.select_runs(0)
    user.until(lambda: "select run 2, and Resume" in user.window.statusBar().state.text())
    user.select_runs(1)
    user.command("step")
    user.settle()
    user.command("pause")
    user.session.pace = None
    user.session.library.changed.connect(
        lambda: setattr(user.session, "pace", 3 if len(listed(user)) > 2 else None)
    )
    user.until(
        lambda: (
            "Sweep, run 2 of 3" in user.window.statusBar().state.text() and len(listed(user)) > 2
        )
    )
    user.command("stop")
    user.settle()
    assert (len(listed(user)), user.session.state, user.session.sweep) == (3, State.IDLE, None)


def test_choices_are_swept_and_a_failure_stops_no_other_run(user):
    editor = user.field("model").editor
    user.pick(editor, "several")
    editor.activated.emit(editor.currentIndex())
    dialog = user.dialog(SeveralDialog)
    dialog.boxes["ica"].setChecked(True)
    dialog.accept()
    assert editor.currentText() == "ica, sparse"
    user.train(features=30, max_iterations=2)  # more than ICA can have of 25 pixels
    assert listed(user) == ["1. Sparse coding"]
    assert user.problem.startswith("1 of the sweep's 2 runs failed. The first: Features cannot be")


@pytest.mark.slow
def test_an_empty_number_is_typed_and_listed_as_the_auto_that_its_field_shows(user):
    assert user.field("tolerance").editor.placeholderText() == "auto"
    user.train("ica", tolerance="Auto, 0.01", max_iterations=2)
    assert listed(user) == ["1. tolerance auto", "2. tolerance 0.01"]


def test_a_list_that_begins_with_auto_goes_with_its_preset(user):
    user.fill(tolerance="auto, 0.01")
    assert user.session.settings_model.lists == {"tolerance": [None, 0.01]}
    user.pick(user.window.settings.preset, "rica")
    assert not user.session.settings_model.lists


def test_a_decimal_comma_is_no_list(user):
    user.fill(sparsity="0,3", patches="4,000")
    assert "cannot be 0,3" in user.field("sparsity").message.text()
    assert not user.session.settings_model.lists


def test_a_name_is_kept_in_the_unsaved_copy_and_in_the_file(launch, user, tmp_path):
    user.train(active=4, max_iterations=8)
    user.until(lambda: "Active features: " in user.window.statusBar().state.text())
    user.command("rename")
    dialog = user.dialog(QInputDialog)
    dialog.setTextValue("<b>Fig. 2</b> 稀疏")
    dialog.accept()
    user.quit()
    user = launch()
    user.click(user.window.offers.buttons[0])
    user.settle()
    assert listed(user) == ["1. <b>Fig. 2</b> 稀疏"]
    user.command("save_as")
    user.choose_file(tmp_path / "mine.npz")
    user.settle()
    assert ufldl_core.open_run(tmp_path / "mine.npz").title == "<b>Fig. 2</b> 稀疏"


def test_the_textbook_map_is_explained_where_it_is_picked_and_seen(user):
    user.train("topographic-textbook", features=16, batch_size=100, max_iterations=1)
    assert "do not give UFLDL's picture" in user.window.settings._about.text()
    assert "do not give UFLDL's picture" in user.window.basis.caption.text
    user.train("sparse", features=16, max_iterations=1)
    assert user.window.basis.caption.text.startswith("Each tile is a feature")


def test_a_lesson_without_a_run_has_the_window_to_itself(user):
    window = user.window
    for lesson, alone in ((window.plane, True), (window.why_sparse, False)):
        user.look_at(lesson)
        assert [each.isVisible() for each in (window.basis, window.timeline)] == [not alone] * 2
    assert window.width() / 6 < window.basis.width() < window.width() / 2


def test_runs_on_other_data_do_not_lengthen_each_others_labels():
    values = [("a", 8, 0.1), ("a", 8, 0.3), ("b", 16, 0.3)]
    runs = [Traits("ICA", data, {"patch_size": n, "sparsity": x}, "") for data, n, x in values]
    assert [told for told, _ in tell_apart(runs)] == ["λ = 0.1, on a", "λ = 0.3, on a", "on b"]


def test_a_long_legend_stays_inside_its_plot(qtbot):
    plot = Plot("Steps", legend=2)
    plot.show()
    for name in ("learning rate, then accepted step", "basis change"):
        plot.line("r", name)
    for width in (600, 250, 600, 250, 450):
        plot.resize(width, 200)
        qtbot.wait(10)
    assert 0 <= plot.legend.geometry().left() < plot.legend.geometry().right() <= 450
    plot.deleteLater()  # as the window does; pyqtgraph's own close() deletes the items twice


@pytest.mark.parametrize("agrees", [False, True])
def test_quitting_asks_before_it_drops_a_sweep(user, monkeypatch, agrees):
    asked = []
    monkeypatch.setattr(
        "ufldl_gui.main_window.confirmed", lambda _, text, verb: asked.append(text) or agrees
    )
    user.fill(seed="1, 2, 3")
    user.start_slowly(pace=3)
    assert user.window.runs.list.item(0).text().endswith("training…")
    assert user.window.close() == agrees
    assert asked == ["The sweep has 2 more to train. Quitting keeps only those begun."]
    assert (user.session.state is State.RUNNING) != agrees


def test_the_comparison_is_as_wide_as_asked(user, tmp_path):
    user.train(seed="0, 1", max_iterations=3)
    user.select_runs(0, 1)
    user.window.compare.inches.setValue(3.5)
    user.click(user.window.compare.export)
    user.choose_file(path := tmp_path / "both.svg")
    user.until(path.exists)
    assert 'width="252pt"' in path.read_text("utf-8")
