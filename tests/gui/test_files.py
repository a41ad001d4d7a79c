import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import QFileDialog, QLineEdit, QListView
from scipy.io import savemat

import ufldl_core
from tests import corpus
from ufldl_gui.controllers.opening import recent
from ufldl_gui.dialogs.exporting import ExportDialog
from ufldl_gui.dialogs.importing import ImportDialog
from ufldl_gui.dialogs.pickers import Pickers


@pytest.fixture(scope="module")
def patches():
    return ufldl_core.load_patches(patch_size=4, patches=800)


def drop(window, path):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(path))])
    buttons, keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, content, buttons, keys))


@pytest.mark.slow
def test_the_dialog_lists_arrays_and_previews_each_layout(user, patches, tmp_path):
    name = "&amp;two.mat" if sys.platform == "win32" else "<b>two.mat"  # text, and no markup
    path, columns = tmp_path / name, patches.transpose(0, 3, 2, 1).reshape(800, -1).T
    savemat(path, {"train": columns, "test": columns[:, :500], "note": "hello"})
    drop(user.window, path)
    dialog = user.dialog(ImportDialog)
    user.until(lambda: "train" in dialog.placeholder.hint.text() and dialog.arrays.isVisible())
    assert not dialog.ok.isEnabled()
    dialog.arrays.setCurrentItem(dialog.arrays.findItems("test", Qt.MatchFlag.MatchExactly)[0])
    user.until(dialog.ok.isEnabled)
    assert "500 patches (4 x 4, colour) need 96 kB" in dialog.facts.text()
    upright = dialog.grid.tiles
    assert np.corrcoef(upright.ravel(), patches[:144].ravel())[0, 1] > 0.999

    user.enter(dialog.reading.by_name["pixel_order"].editor, "row-major")
    user.until(dialog.ok.isEnabled)
    np.testing.assert_array_equal(dialog.grid.tiles, upright.transpose(0, 2, 1, 3))
    user.click(dialog.ok)
    assert user.train(features=9).settings.pixel_order == "row-major"
    assert recent() == [[path]]
    assert "Rank 48 of 48" in user.look_at(user.window.whitening).text.text()


@pytest.mark.slow
def test_a_bad_file_is_explained_and_loses_nothing(user, tmp_path):
    run = user.train()
    (tmp_path / "page.mat").write_text("<!DOCTYPE html><html>Not found</html>")
    drop(user.window, tmp_path / "page.mat")
    dialog = user.dialog(ImportDialog)
    user.until(lambda: "page.mat" in dialog.placeholder.hint.text())
    assert not dialog.ok.isEnabled()
    dialog.reject()
    user.window.opening.open([tmp_path / "page.mat"], ask=False)
    user.until(lambda: "page.mat" in user.problem)
    assert user.run is run
    np.testing.assert_array_equal(user.train().weights, run.weights)


@pytest.mark.slow
def test_save_open_and_resume_with_moved_data(launch, patches, tmp_path):
    np.save(tmp_path / "a.npy", patches)
    first = launch(tmp_path / "a.npy")
    first.settle()
    first.start_slowly(10)
    first.command("stop")
    first.command("save")
    first.choose_file(tmp_path / "mine")
    first.settle()
    first.quit()
    (tmp_path / "a.npy").rename(tmp_path / "b.npy")

    user = launch(tmp_path / "mine.npz")
    user.settle()
    assert not user.window.offers.isVisible()
    assert user.likeness_on_screen(user.run.weight_tiles) > 0.99
    user.command("pause")
    user.until(lambda: "Point to the data" in user.problem)
    user.click(user.window.problems.buttons[0])
    user.choose_file(tmp_path / "b.npy")
    user.settle()
    np.testing.assert_array_equal(user.run.weights, ufldl_core.train(patches).weights)


@pytest.mark.slow
def test_a_dot_in_a_name_is_no_extension(user, tmp_path, monkeypatch):
    run = user.train()
    user.command("save")
    user.choose_file(tmp_path / "lambda_0.1")
    user.settle()
    other = user.train(seed=1)
    for agreed, expected in ((False, run), (True, other)):
        monkeypatch.setattr("ufldl_gui.dialogs.pickers.confirmed", lambda *_, yes=agreed: yes)
        user.command("save_as")
        user.choose_file(tmp_path / "lambda_0.1")
        user.settle()
        saved = ufldl_core.open_run(tmp_path / "lambda_0.1.npz")
        np.testing.assert_array_equal(saved.weights, expected.weights)
    assert [entry.saved for entry in user.session.library.entries] == [False, True]


@pytest.mark.parametrize("name", ["data.npy", "data.npz"])
@pytest.mark.slow
def test_nothing_is_written_over_another_runs_data(launch, patches, tmp_path, monkeypatch, name):
    path = tmp_path / name
    (np.save if path.suffix == ".npy" else np.savez)(path, patches)
    before, user = path.read_bytes(), launch(path)
    user.settle()
    user.train(features=9)
    user.window.opening.open_samples()
    user.train(patches=2000)
    monkeypatch.setattr(Pickers, "save_file", lambda *arguments: arguments[-1](path))
    if path.suffix == ".npz":
        user.command("save")
    else:
        user.command("export")
        dialog = user.dialog(ExportDialog)
        user.pick(dialog.format, ".npy")
        dialog.accept()
    user.until(lambda: "part of the input" in user.problem)
    assert path.read_bytes() == before


@pytest.mark.slow
def test_a_restored_run_brings_back_its_data_on_request(launch, patches, tmp_path, monkeypatch):
    np.save(tmp_path / "a.npy", patches)
    first = launch(tmp_path / "a.npy")
    first.settle()
    run = first.train("ica", features=9, colour="grey")
    first.quit()

    user = launch()
    restore, discard, _ = user.window.offers.buttons
    monkeypatch.setattr("ufldl_gui.controllers.opening.confirmed", lambda *_: False)
    user.click(discard)
    assert user.window.offers.isVisible()
    user.click(restore)
    user.settle()
    assert user.look_at(user.window.patches).owner.text() == "Run 1: a.npy"
    user.click(user.window.settings.reuse)
    assert user.train(features=4).title == "Sparse coding on a.npy"
    assert not user.window.settings.reuse.isVisible()
    user.select_runs(0)
    user.command("reuse")
    np.testing.assert_array_equal(user.train().weights, run.weights)


@pytest.mark.slow
def test_without_a_safety_copy_quitting_asks_first(user, tmp_path, monkeypatch):
    user.session.library.recovery.folder = tmp_path / "missing"
    user.train()
    assert "no safety copy" in user.problem
    monkeypatch.setattr("ufldl_gui.main_window.confirmed", lambda *_: False)
    assert not user.window.close()
    user.command("save")
    user.choose_file(tmp_path / "kept.npz")
    user.settle()
    user.quit()
    assert ufldl_core.open_run(tmp_path / "kept.npz").stop_reason


@pytest.mark.slow
def test_old_runs_leave_memory_and_come_back_whole(user):
    weights = [user.train(seed=seed).weights for seed in range(5)]
    assert [entry.run is None for entry in user.session.library.entries] == [True] * 2 + [False] * 3
    user.select_runs(0)
    np.testing.assert_array_equal(user.run.weights, weights[0])


@pytest.mark.slow
def test_an_imported_basis_is_matched_up_to_order_and_sign(user, tmp_path):
    run = user.train()
    np.save(tmp_path / "theirs.npy", -run.weight_tiles[::-1])
    user.import_basis(tmp_path / "theirs.npy")
    user.select_runs(0, 1)
    compare = user.look_at(user.window.compare)
    assert "Similarity 1.00" in compare.captions[1].text()
    np.testing.assert_allclose(compare.grids[1].tiles, compare.grids[0].tiles, atol=1)


@pytest.mark.slow
def test_denoising_keeps_the_bit_depth(user, tmp_path):
    clean = 20_000 + 20_000 * (np.indices((64, 80)).sum(axis=0) > 70)
    noisy = (clean + np.random.default_rng(0).normal(0, 3000, clean.shape)).astype(np.uint16)
    Image.fromarray(noisy).save(tmp_path / "noisy.png")
    panel = user.look_at(user.window.denoise)
    drop(user.window, tmp_path / "noisy.png")
    user.settle()
    user.click(panel.start)
    user.settle()
    user.click(panel.save)
    user.choose_file(tmp_path / "clean.png")
    user.settle()
    with Image.open(tmp_path / "clean.png") as result:
        assert np.asarray(result).dtype == np.uint16
        assert np.std(np.asarray(result) - clean) < 1200

    panel.lesson.setChecked(True)
    user.click(panel.start)
    user.settle()
    assert [each.text().split(":")[0] for each in panel.captions] == [
        "Clean",
        "Noise of σ = 6425",
        "Learned",
        "DCT",
    ]


@pytest.mark.slow
def test_a_run_that_is_dropped_on_a_task_is_listed(user, tmp_path):
    ufldl_core.train(preset="dct", patches=500, features=9).save(tmp_path / "dct.npz")
    panel = user.look_at(user.window.denoise)
    drop(user.window, tmp_path / "dct.npz")
    user.settle()
    assert (user.problem, panel.original, user.run.settings.model) == ("", None, "dct")


@pytest.mark.slow
def test_the_copied_script_repeats_the_run(user):
    run, clipboard, names = user.train(), QGuiApplication.clipboard(), {}
    user.command("copy_command")
    user.until(lambda: clipboard.text().startswith("ufldl train --preset sparse"))
    user.command("copy_python")
    user.settle()
    exec(clipboard.text(), names)
    np.testing.assert_array_equal(names["run"].weights, run.weights)


def test_enter_on_a_completed_name_opens_the_file(user, patches, tmp_path):
    np.save(tmp_path / "typed.npy", patches)
    user.until(user.window.isActiveWindow)
    user.command("open")
    dialog = user.dialog(QFileDialog)
    dialog.setDirectory(str(tmp_path))
    field = dialog.findChild(QLineEdit, "fileNameEdit")
    user.until(lambda: dialog.findChild(QListView, "listView").model().rowCount())
    dialog.activateWindow()
    user.until(field.hasFocus)
    user.qtbot.keyClicks(field, "typed.npy")
    user.until(field.completer().popup().isVisible)
    user.qtbot.keyClick(field.completer().popup(), Qt.Key.Key_Return)
    # The list is still open as the dialog is destroyed, so the focus moves in the midst of that.
    QGuiApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    user.until(user.dialog(ImportDialog).ok.isEnabled)


@pytest.mark.slow
def test_a_linked_photograph_is_kept_and_an_export_beside_it_is_replaced(
    launch, tmp_path, monkeypatch, symlink
):
    original = corpus.write(corpus.pictures("photographs", 1), tmp_path / "photos") / "0000.png"
    data, before = tmp_path / "data", original.read_bytes()
    data.mkdir()
    symlink(data / "link.png", original)
    user = launch(data)
    user.settle()
    user.train(features=9, patches=2000)

    def export(path):
        monkeypatch.setattr(Pickers, "save_file", lambda *arguments: arguments[-1](path))
        user.command("export")
        user.dialog(ExportDialog).accept()

    export(grid := data / "grid.png")
    user.until(grid.exists)
    first = grid.stat().st_ino
    export(grid)
    user.until(lambda: grid.stat().st_ino != first)
    export(original)
    user.until(lambda: "part of the input" in user.problem)
    assert original.read_bytes() == before


@pytest.mark.slow
def test_the_import_dialog_shows_a_noisy_picture_whole_despite_a_hot_pixel(user, tmp_path):
    ramp = np.tile(np.linspace(0, 4, 90), (60, 1))
    frames = ramp + np.random.default_rng(0).normal(size=(5, 60, 90))
    frames[0, 0, :2] = 1e6, np.nan
    np.save(path := tmp_path / "movie.npy", frames)
    user.window.opening.open([path])
    dialog = user.dialog(ImportDialog)
    user.until(dialog.ok.isEnabled)
    assert dialog.picture.isVisible()
    assert np.corrcoef(dialog.picture.tiles.ravel(), ramp.ravel())[0, 1] > 0.7
    dialog.reject()
