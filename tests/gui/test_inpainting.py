import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

pytestmark = pytest.mark.slow


def drag(view, *points):
    """Drag through these (x, y) pixels of the picture."""
    places = [
        view.mapFromScene(view.box.mapViewToScene(QPointF(x + 0.5, y + 0.5))) for x, y in points
    ]
    QTest.mousePress(view.viewport(), Qt.MouseButton.LeftButton, pos=places[0])
    for place in places[1:]:
        QTest.mouseMove(view.viewport(), place)
    QTest.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, pos=places[-1])


def test_two_quick_dabs_both_paint(user):
    panel = user.look_at(user.window.inpaint)
    user.click(panel.sample)
    user.settle()
    user.click(panel.clear)
    place = panel.canvas.rect().center()
    QTest.mouseDClick(panel.canvas.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert panel.marks.any()


def test_a_scratch_is_painted_over_filled_and_saved(user, tmp_path):
    clean = np.tile(np.array([40, 40, 40, 200, 200, 200], np.uint8), (64, 14))
    scratched = clean.copy()
    scratched[30:32, 10:70] = 255
    Image.fromarray(scratched).save(tmp_path / "old.png")
    panel = user.look_at(user.window.inpaint)
    panel.take_files([tmp_path / "old.png"])
    user.settle()
    user.click(panel.start)
    user.settle()
    assert "No pixel is marked" in user.problem

    panel.brush.setValue(5)
    drag(panel.canvas, (9, 30), (70, 30))
    drag(panel.canvas, (20, 55), (-5, 55))
    user.pick(panel.tool, "erase")
    drag(panel.canvas, (25, 55), (-5, 55))
    assert np.flatnonzero(panel.marks[0].any(axis=1)).tolist() == [28, 29, 30, 31, 32]
    user.click(panel.start)
    user.settle()
    user.click(panel.save)
    user.choose_file(tmp_path / "new.png")
    user.settle()
    with Image.open(tmp_path / "new.png") as saved:
        np.testing.assert_allclose(np.asarray(saved, float), clean, atol=12)


def test_a_stack_takes_its_mask_from_nan_or_a_file(user, tmp_path):
    stack = np.add.outer([0.0, 50, 100], np.add.outer(np.arange(40), np.arange(48)))
    damaged, mask = stack.copy(), np.eye(40, 48, dtype=bool)
    damaged[1, 20, 5:9] = np.nan
    np.save(tmp_path / "stack.npy", damaged[..., None])
    Image.fromarray(mask).save(tmp_path / "mask.png")
    panel = user.look_at(user.window.inpaint)
    panel.open(tmp_path / "stack.npy")
    user.settle()
    assert (panel.page.maximum(), panel.marks.sum()) == (3, 4)
    user.click(panel.load)
    user.choose_file(tmp_path / "mask.png")
    user.settle()
    np.testing.assert_array_equal(panel.marks, mask | np.isnan(damaged))
    user.click(panel.start)
    user.click(panel.cancel)
    user.settle()
    assert panel.result is None
    user.click(panel.start)
    user.settle()
    np.testing.assert_allclose(panel.result, stack, atol=1)


def test_the_arrow_keys_paint(user, tmp_path):
    np.save(tmp_path / "picture.npy", np.random.default_rng(0).random((41, 41)))
    panel = user.look_at(user.window.inpaint)
    panel.open(tmp_path / "picture.npy")
    user.settle()
    user.qtbot.keyClick(panel.canvas, Qt.Key.Key_Up)
    assert not panel.marks.any()
    user.qtbot.keyClick(panel.canvas, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    _, rows, columns = np.nonzero(panel.marks)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (10, 16, 17, 30)
