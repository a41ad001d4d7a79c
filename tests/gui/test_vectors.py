"""The window on samples that are not grey or colour pictures."""

import numpy as np
import pytest

from tests.core.data.scenes import scenes
from tests.core.test_vectors import SPECTRA
from ufldl_core.render.samples import tile_size
from ufldl_gui.dialogs.importing import ImportDialog
from ufldl_gui.dialogs.pickers import DATA_FILES


def test_the_open_dialog_offers_what_the_readers_read():
    assert {"*.gif", "*.pfm", "*.data", "*.JPEG", "*.zip"} <= set(DATA_FILES[0].split())


@pytest.mark.slow
def test_the_import_dialog_asks_what_a_matrix_holds(launch, tmp_path):
    user = launch()
    np.save(tmp_path / "spectra.npy", SPECTRA)
    user.command("open")
    user.choose_file(tmp_path / "spectra.npy")
    dialog = user.dialog(ImportDialog)
    user.until(lambda: "Item type: vectors" in dialog.placeholder.hint.text())
    assert dialog.reading.by_name["item_type"].editor.isVisible()
    user.enter(dialog.reading.by_name["item_type"].editor, "vectors")
    user.until(dialog.ok.isEnabled)
    assert "3,000 vectors of 24 values" in dialog.facts.text()
    assert not dialog.sampling.by_name["patch_size"].editor.isVisible()
    user.click(dialog.ok)
    user.settle()
    assert not user.field("patch_size").editor.isVisible()


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(24,), (4, 4, 6)], ids=["vectors", "channels"])
def test_every_panel_shows_them(launch, tmp_path, shape):
    user, vectors = launch(), len(shape) == 1
    np.save(tmp_path / "data.npy", SPECTRA if vectors else scenes(2, 50, 60, 6))
    values = {"item_type": "vectors"} if vectors else {"patch_size": 4, "patches": 1000}
    user.open_data(tmp_path / "data.npy", **values)
    for preset in ("ica", "sparse"):
        run = user.train(preset, features=8, max_iterations=20)
    assert run.shape == shape
    user.look_at(user.window.basis)
    assert user.window.basis.grid.tiles.shape[1:3] == tile_size(run.shape)
    user.click_tile(2)
    inspector = user.look_at(user.window.navigation.panel("inspector"))
    assert "kurtosis" in inspector.text.text()
    assert ("Orientation" in inspector.text.text()) != vectors
    assert ("samples" in inspector.caption.text) == vectors
    titles = user.window.navigation.layout.cells["lower right"].titles
    assert titles.tabText(0) == ("Samples" if vectors else "Patches")
    assert "patch" in user.window.denoise.caption.text
    user.select_runs(0, 1)
    user.look_at_every_panel()
