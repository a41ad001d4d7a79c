"""A student, a lecturer and a researcher, from start to finish."""

import csv
import subprocess
import sys
import time

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from scipy.io import loadmat, savemat

import ufldl_core
from tests import reference
from ufldl_core.data import read_image, sample_photographs
from ufldl_core.whitening import frequency_filter
from ufldl_gui.dialogs.checks import ChecksDialog


@pytest.fixture(scope="module")
def scenes():
    return np.array(
        [read_image(path)[:256, :256].mean(axis=2) for path in sample_photographs()], np.float32
    )


@pytest.mark.slow
def test_a_student_does_both_exercises(launch, scenes, tmp_path):
    patches = ufldl_core.load_patches(patches=6000) / 255
    columns = patches.transpose(0, 3, 2, 1).reshape(6000, -1).T
    savemat(tmp_path / "stlSampledPatches.mat", {"patches": columns})
    savemat(
        tmp_path / "IMAGES.mat",
        {"IMAGES": np.dstack([frequency_filter(each[..., None]) for each in scenes])},
    )
    user = launch()

    user.open_data(tmp_path / "stlSampledPatches.mat")
    user.fill(patches=6000)  # all of them, as in the exercise, with none held out
    textbook, fast = user.train("ica-textbook", max_iterations=60), user.train("ica")
    assert fast.history["cost"][-1] < textbook.history["cost"][-1] < textbook.history["cost"][0]
    user.export(tmp_path / "ica.mat")
    mat = loadmat(tmp_path / "ica.mat")
    white = mat["ZCAWhite"] @ (columns - mat["meanPatch"])
    assert reference.ica_cost(mat["weightMatrix"], white.T) == pytest.approx(
        fast.history["cost"][-1], rel=1e-4
    )

    user.select_runs(0, 1)
    assert not user.window.compare.remark.isVisible()  # Their costs can be compared.
    user.command("export")
    user.choose_file(tmp_path / "solvers")
    user.settle()
    assert (tmp_path / "solvers.pdf").read_bytes().startswith(b"%PDF")

    user.open_data(tmp_path / "IMAGES.mat")
    user.train("topographic-textbook", max_iterations=5)
    assert list(user.window.curves.curves)[-3:] == ["residual", "sparsity", "weight"]
    run = user.train("topographic")
    assert run.whitening.method == "none"
    assert reference.order(run.weight_tiles) > 0.4
    user.export(tmp_path / "map.svg")
    assert "<image" in (tmp_path / "map.svg").read_text("utf-8")

    user.command("check")
    dialog = user.dialog(ChecksDialog)
    user.settle()
    count = dialog.table.topLevelItemCount()
    assert count > 8
    assert dialog.verdict.text().startswith(f"{count} of {count} checks passed")
    user.click(dialog.copy)
    assert QGuiApplication.clipboard().text().count("passed") == count


@pytest.mark.slow
def test_a_lecturer_steps_rewinds_and_contrasts(launch):
    user = launch()
    user.window.resize(1280, 690)
    user.fill("ica", colour="grey")
    for iteration in range(4):
        user.until(user.commands.step.isEnabled)
        user.command("step")
        user.settle()
        assert user.window.basis.shown.iteration == iteration
    user.qtbot.keyClick(user.window.timeline.slider, Qt.Key.Key_Home)
    user.settle()
    assert user.window.basis.shown.iteration == 0
    user.command("step")  # While rewound, Step and Pause work the replay.
    user.settle()
    assert (user.window.basis.shown.iteration, user.run.iteration) == (1, 3)
    user.command("pause")
    user.until(lambda: user.commands.pause.iconText() == "Resume")
    assert (user.window.view_state.run.iteration, user.run.iteration) == (3, 3)
    user.command("pause")
    user.settle()
    assert "✗" not in user.look_at(user.window.summary).text.toPlainText()

    user.train(whitening="none")
    assert "Set Whitening to auto" in user.window.summary.text.toPlainText()
    user.train("pca")
    user.train("topographic", features=64)
    user.select_runs(0, 2, 3)
    compare = user.window.compare
    assert compare.isVisible()
    assert [len(grid.tiles) for grid in compare.grids] == [64, 64, 64]
    assert "Another model: PCA." in compare.captions[1].text()
    assert "different costs" in compare.remark.text()
    assert user.window.size().toTuple() == (1280, 690)


@pytest.mark.slow
def test_a_researcher_sweeps_compares_and_publishes(launch, scenes, tmp_path):
    (tmp_path / "scans").mkdir()
    for number, scene in enumerate(scenes):
        tifffile.imwrite(tmp_path / "scans" / f"{number}.TIF", (scene * 257).astype(np.uint16))
    sweep = "sweep scans --preset sparse --patches 20000 --features 49"
    sweep += " --sparsity 0.2,0.5 --seed 0,1 --out sweep"
    command = [sys.executable, "-m", "ufldl_core.cli", *sweep.split()]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and len(list(tmp_path.glob("sweep/*.npz"))) < 2:
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "sweep" / "contact-sheet.png").exists()
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    user = launch()
    user.command("open_folder")
    user.choose_file(tmp_path / "sweep")
    user.settle()
    assert user.window.runs.list.count() == 4
    user.select_runs(0, 3)
    assert "Differs: sparsity 0.5, seed 1." in user.window.compare.captions[1].text()
    user.select_runs(3)
    expected = ufldl_core.train(
        tmp_path / "scans", patches=20000, features=49, sparsity=0.5, seed=1
    )
    np.testing.assert_array_equal(user.run.weights, expected.weights)

    user.command("export_fits")
    user.choose_file(tmp_path / "gabors.csv")
    user.export(tmp_path / "figure.pdf")
    user.command("export_fits")
    user.choose_file(tmp_path / "gabors.svg")
    user.until((tmp_path / "gabors.svg").exists)
    user.settle()
    rows = list(csv.DictReader((tmp_path / "gabors.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 49
    assert np.median([float(row["r_squared"]) for row in rows]) > 0.8
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
