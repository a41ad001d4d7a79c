import csv
import json

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

import ufldl_core

pytestmark = pytest.mark.slow


@pytest.fixture
def panel(user):
    user.train("recognition", features=16, patches=4000, max_iterations=5)
    return user.window.navigation.reveal("recognise")


def test_the_sample_fills_every_view(user, panel):
    user.click(panel.start)
    user.settle()
    result, shares = panel.result, panel.accuracy.bars.shares
    assert f"{result.accuracy:.1%}" in panel.headline.text()
    assert shares["This run"] == result.accuracy > shares["Raw pixels"] + 0.3
    assert panel.accuracy.curves["PCA"].yData[-1] == 100 * shares["PCA"]
    assert panel.accuracy.timeline.xData[[0, -1]].tolist() == [0, 5]
    assert panel.telling.tiles.shape == (8, 12, 5, 5, 1)

    panel.tabs.setCurrentIndex(1)
    assert "true class" in panel.caption.text
    user.settle()
    user.click(panel.matrix, panel.matrix.cell_rect(4, 3).center().toPoint())
    user.qtbot.keyClick(panel.matrix, Qt.Key.Key_Right)
    user.settle()
    assert panel.cell.text() == f"Class “gravel”: {result.confusion[4, 4]} of 22 recognised."
    first = result.test.rows[(result.test.labels == 4) & (result.predictions == 4)][0]
    shown, source = panel.behind.tiles, ufldl_core.sample_textures()[0][first]
    assert len(shown) == result.confusion[4, 4]
    assert np.corrcoef(shown[0, ..., 0].ravel(), source.ravel())[0, 1] > 0.99


def test_a_folder_of_classes_is_classified_and_saved(user, panel, tmp_path):
    images, labels = ufldl_core.sample_textures()
    for number in [*range(10), *range(500, 510)]:
        (folder := tmp_path / "set" / labels[number]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(images[number, number % 4 :]).save(folder / f"{number}.png")
    panel.images.activated.emit(panel.images.findText("A folder…"))
    user.choose_file(tmp_path / "set")
    user.click(panel.start)
    user.settle()
    for name in ("report.json", "features.npy"):
        user.click(panel.save)
        user.choose_file(tmp_path / name)
        user.settle()
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["classes"], report["study"]["test_images"]) == (["brick", "gravel"], 4)
    with (tmp_path / "features-places.csv").open() as file:
        assert len(list(csv.DictReader(file))) == len(np.load(tmp_path / "features.npy")) == 20


def test_cancelling_and_missing_labels_leave_it_ready(user, panel):
    user.click(panel.start)
    user.click(panel.cancel)
    user.settle()
    assert panel.result is None
    panel.images.setCurrentIndex(panel.images.findText("The run's own data"))
    user.click(panel.start)
    user.settle()
    assert "No labels were found" in user.problem
    assert panel.start.isEnabled()
