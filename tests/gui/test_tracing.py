"""The objective, the inside of a step, the groups and the curves' marks, in the real window."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

import ufldl_core
from ufldl_core.models.registry import MODELS
from ufldl_gui.widgets.tex import outline_tex

RELEASE = Path(__file__).parents[1] / "core" / "fixtures" / "release-0.1.0"

pytestmark = pytest.mark.slow


def hint(panel):
    return panel.placeholder.hint.text()


def press_step(user):
    user.command("step")
    user.settle()


def show(user, run):
    user.session.show(user.session.library.add(run))
    user.settle()


def test_the_step_on_screen_is_the_one_that_step_then_takes(user):
    user.fill("ica-textbook", patch_size=5, patches=4000, features=16)
    panel, objective = user.look_at(user.window.step), user.window.objective
    assert "press Step" in hint(panel)
    press_step(user)
    assert "stored patches" in objective.caption.text
    for iteration in range(3):
        trace, (size, change) = panel.trace, np.ravel(panel.search.accepted.getData())
        assert trace.iteration == iteration
        press_step(user)
        np.testing.assert_array_equal(user.run.state["weights"], trace.after)
        assert size == user.run.history["step_size"][-1]
    costs = user.run.history["cost"]
    assert change == pytest.approx(costs[2] - costs[1])
    assert objective.view.terms[1][:2] == ("P(Wx)", f"sparsity {costs[2]:#.5g}")
    assert np.ptp(panel.search.grams[0].tiles) > 100 > np.ptp(panel.search.grams[1].tiles)

    user.window.timeline.slider.setValue(1)
    user.settle()
    assert panel.trace.iteration == 1
    assert "snapshot" in panel.title.text()
    assert objective.objective.values == {"sparsity": costs[0]}


def test_a_code_sharpens_under_the_keys_and_its_atoms_select_tiles(user):
    run = user.train(max_iterations=12)
    panel = user.look_at(user.window.step)
    view, codes = panel.inference, panel.trace.inference.codes
    np.testing.assert_array_equal(view.code.codes, codes[-1, 0])
    user.qtbot.keyClick(view.patch, Qt.Key.Key_Up)
    user.qtbot.keyClick(view.stage, Qt.Key.Key_PageDown)
    np.testing.assert_array_equal(view.code.codes, codes[-6, 1])
    errors = codes[:, 1] @ run.weights - panel.trace.inference.patches[1]
    expected = np.sum(errors**2, axis=1) + 0.3 * np.abs(codes[:, 1]).sum(axis=1)
    np.testing.assert_allclose(view.curves[0].getData()[1], expected, rtol=1e-4)
    user.qtbot.keyClick(panel.update_view.grids[0], Qt.Key.Key_Right)
    assert user.window.view_state.feature == np.abs(codes[-1, 1]).argmax()


def test_the_matrix_the_ring_and_the_tiles_are_linked(user):
    user.train("tica", patch_size=6, patches=4000, features=25, max_iterations=2)
    panel, state = user.look_at(user.window.groups), user.window.view_state
    user.click_tile(0)
    assert panel.matrix.column.getRegion() == (-0.5, 0.5)
    row = round(sum(panel.matrix.row.getRegion()) / 2)
    assert np.flatnonzero(panel.matrix.image.image[row]).tolist() == [0, 1, 4, 5, 6, 9, 20, 21, 24]
    middle = panel.torus.cells[1].boundingRect().center()
    user.click(panel.torus, panel.torus.to_screen().map(middle).toPoint())
    assert state.feature == 1
    place = panel.matrix.mapFromScene(panel.matrix.item.vb.mapViewToScene(QPointF(13, 5)))
    user.click(panel.matrix.viewport(), place)
    assert state.feature == 13
    user.qtbot.keyClick(panel.matrix, Qt.Key.Key_Down)
    assert state.feature == 18
    assert "Feature 18" in panel.text.text()
    user.train("sparse", patch_size=5, patches=4000, features=16, max_iterations=2)
    assert "V = I" in user.look_at(panel).text.text()
    assert not panel.torus.isVisible()


def test_runs_with_little_to_show_say_what_to_do(user):
    window = user.window
    panel = user.look_at(window.step)
    show(user, ufldl_core.open_run(RELEASE / "imported.npz"))
    assert "Start from" in hint(panel)
    assert "with data" in hint(window.objective)
    show(user, ufldl_core.open_run(RELEASE / "pca.npz"))
    assert "baseline" in hint(panel)
    assert "topographic preset" in hint(user.look_at(window.groups))
    show(user, ufldl_core.open_run(RELEASE / "sparse-textbook.npz"))  # learned from an array
    assert "not at hand" in user.look_at(panel).title.text()
    assert panel.inference.isVisible()


def test_the_curves_mark_a_stored_run_and_its_step_moves(user):
    curves = user.look_at(user.window.curves)
    show(user, ufldl_core.open_run(RELEASE / "ica-lbfgs.npz"))
    marks = [(place, mark.label) for mark, place in curves.marks.placed]
    assert marks == [(7, "cooling"), (15, "round 2"), (25, "cooling"), (35, "L-BFGS")]
    user.train(max_iterations=20)
    user.until(lambda: curves.marks.labels == [(8, "cooling")])  # once the plot is painted
    expected = 0.52 * np.minimum(1, (86 - np.arange(20)) / 78)
    np.testing.assert_allclose(curves.curves["step_size"].yData, expected)


def test_tex_that_cannot_be_set_is_shown_as_typed():
    assert len(outline_tex(r"\nonsense{$")) > len(outline_tex(r"\lambda")) == 1


def test_every_model_that_learns_is_shown_live_and_rewound(user):
    panel, picture = user.look_at(user.window.step), np.load(RELEASE / "picture.npy")
    small = {"patch_size": 5, "patches": 1200, "features": 9, "max_iterations": 2}
    for model in (each for each in MODELS if "solver" in each.uses):
        show(user, ufldl_core.train(picture, model=model.name, solver=model.variant, **small))
        for iteration in (2, 1, 0):
            user.window.timeline.slider.setValue(iteration)
            user.settle()
            assert (hint(panel), hint(user.window.objective)) == ("", ""), model.title
            assert panel.trace.iteration == iteration


def test_a_solver_that_notes_nothing_shows_what_changes_most(user, monkeypatch):
    monkeypatch.setattr("ufldl_core.solvers.tracing.note", lambda event: None)
    user.train("ica", patch_size=5, patches=4000, features=16, max_iterations=2)
    panel = user.look_at(user.window.step)
    assert not panel.search.isVisible()
    assert not panel.inference.isVisible()
    changes = np.linalg.norm(panel.trace.after - panel.trace.before, axis=1)
    assert panel.update_view.isVisible()
    assert panel.update_view.features == np.argsort(-changes)[:6].tolist()
