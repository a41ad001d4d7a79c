"""Two dimensions, in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from ufldl_core.analysis.clouds import unit_vectors

pytestmark = pytest.mark.slow


@pytest.fixture
def panel(user):
    return user.look_at(user.window.plane)


def on_screen(panel):
    return np.transpose(panel.view.points.getData())


def drag(user, view, start, end):
    places = [
        view.mapFromScene(view.box.mapViewToScene(QPointF(*point)))
        for point in 3 * unit_vectors((start, end))
    ]
    user.qtbot.mousePress(view.viewport(), Qt.MouseButton.LeftButton, pos=places[0])
    user.qtbot.mouseMove(view.viewport(), places[1])
    user.qtbot.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, pos=places[1])


def test_whitening_is_animated_and_ends_white(user, panel):
    seen = []
    panel.amount.valueChanged.connect(lambda: seen.append(np.cov(on_screen(panel).T)[0, 1]))
    user.click(panel.whiten)
    user.until(lambda: panel.plane.amount == 1)
    assert len(seen) > 1
    assert seen == sorted(seen, reverse=True)
    np.testing.assert_allclose(np.cov(on_screen(panel).T, bias=True), np.eye(2), atol=1e-4)


def test_the_axes_follow_the_mouse_and_the_keys_without_a_worker(user, panel):
    drag(user, panel.view, 240, 200)  # by its far end
    assert panel.view.angles == pytest.approx([20, 110], abs=1)
    user.qtbot.keyClick(panel.view, Qt.Key.Key_PageUp)
    user.qtbot.keyClick(panel.view, Qt.Key.Key_Right)
    assert panel.view.angles == pytest.approx([34, 124], abs=1)
    assert user.session.workers.kernels.idle
    responses = on_screen(panel) @ unit_vectors(panel.view.angles).T
    cost = np.sqrt(0.02 + responses**2).sum(axis=1).mean()
    assert np.ravel(panel.cost.dot.getData()) == pytest.approx(
        [panel.view.angles[0], cost], rel=1e-3
    )
    share = np.mean(np.abs(responses[:, 0]) < 0.1)
    assert panel.shadow.bars.opts["height"][20] == pytest.approx(share / 0.2)


def test_three_atoms_turn_alone_and_find_three_directions(user, panel):
    user.pick(panel.data, "three")
    user.pick(panel.method, "coding")
    panel.amount.setValue(100)
    user.settle()
    user.qtbot.keyClick(panel.view, Qt.Key.Key_Up)
    user.qtbot.keyClick(panel.view, Qt.Key.Key_Left)
    assert panel.view.angles == pytest.approx([60, 86, 110])
    user.settle()
    np.testing.assert_array_equal(panel.cost.costs, panel.plane.costs(1))
    user.click(panel.step)
    user.settle()
    assert len(panel.plane.path) == 1
    user.click(panel.solve)
    user.until(lambda: len(panel.plane.path) >= 16)
    user.look_at(user.window.settings)
    assert panel.solve.text() == "Solve"  # Out of sight, it rests.
    plane = panel.plane
    assert panel.view.angles == pytest.approx(plane.angles)
    while not plane.finished:  # The atoms jitter until the steps have cooled.
        plane = plane.step()
    assert np.sort(plane.angles % 180) == pytest.approx(np.sort(plane.source_angles), abs=5)


def test_pixels_and_files_are_shown_and_a_bad_file_loses_nothing(user, panel, tmp_path):
    user.pick(panel.data, "pixels")
    user.settle()
    assert np.corrcoef(on_screen(panel).T)[0, 1] > 0.8
    random = np.random.default_rng(0)
    np.savetxt(tmp_path / "points.txt", random.normal(size=(2, 45)))
    np.savetxt(tmp_path / "wide.txt", random.normal(size=(5, 45)))
    for name in ("points.txt", "wide.txt"):
        user.click(panel.file)
        user.choose_file(tmp_path / name)
        user.settle()
        assert (panel.data.currentText(), len(on_screen(panel))) == ("points.txt", 45)
    assert "two columns" in panel.problem.text()
