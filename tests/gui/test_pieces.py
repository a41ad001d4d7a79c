"""The user's own pieces, in the window."""

import gc

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import ufldl_core
import ufldl_gui
from tests import reference
from tests.core.models.test_custom import PATCHES, SETTINGS, smooth_l1
from ufldl_gui.main_window import MainWindow

pytestmark = pytest.mark.slow


def test_a_group_matrix_is_picked_and_a_wrong_one_is_flagged(user, tmp_path):
    groups = np.random.default_rng(0).random((5, 16))
    np.save(tmp_path / "v.npy", groups)
    np.save(tmp_path / "negative.npy", -groups)
    field = user.field("group_matrix")
    field.browse.trigger()
    user.choose_file(tmp_path / "negative.npy")
    user.settle()
    assert "no negative" in field.message.text()
    field.browse.trigger()
    user.choose_file(tmp_path / "v.npy")
    user.settle()
    run = user.train(penalty="cauchy", max_iterations=5)
    np.testing.assert_array_equal(run.groups.matrix, groups)

    (tmp_path / "v.npy").unlink()
    user.command("reuse")
    user.settle()
    np.testing.assert_array_equal(user.train().weights, run.weights)


def test_an_imported_basis_is_measured_and_trained_on(user, tmp_path):
    weights = reference.orthonormal(np.random.default_rng(0).normal(size=(16, 25)))
    np.save(tmp_path / "theirs.npy", weights.reshape(16, 5, 5, 1))
    imported = ufldl_core.import_basis(tmp_path / "theirs.npy")
    user.session.show(user.session.library.add(imported))
    user.command("measure")
    user.settle()
    run = user.run
    assert (run.title, run.settings.model) == ("theirs.npy on Sample photographs", "ica")
    cost = reference.ica_cost(weights, run.whitening.apply(run.evaluation))
    assert ufldl_core.held_out_cost(run)["sparsity"] == pytest.approx(cost, rel=1e-4)
    user.look_at_every_panel()

    user.fill("ica", features=16)
    user.command("train_on")
    user.settle()
    np.testing.assert_allclose(user.run.at(0).weights, weights, atol=1e-2)
    assert "Start from" in user.window.settings.folded.text()
    assert ufldl_core.held_out_cost(user.run)["sparsity"] < cost


def test_a_model_of_ones_own_is_watched(launch, tmp_path, monkeypatch):
    monkeypatch.setattr("ufldl_gui.app.user_data_path", lambda *_, **__: tmp_path)
    model = ufldl_core.CustomModel("mine", smooth_l1, "orthonormal")
    values = SETTINGS | {"model": model, "max_iterations": 6}

    def close_when_done():
        for window in QApplication.topLevelWidgets():
            if isinstance(window, MainWindow):
                run, shown = window.session.run, window.basis.shown
                if window.problems.isVisible() or (run and run.stop_reason and shown is run):
                    window.close()

    timer = QTimer(interval=20)
    timer.timeout.connect(close_when_done)
    timer.start()
    gc.enable()  # as in a script
    run = ufldl_gui.watch(PATCHES, **values)
    collects_again = gc.isenabled() and not gc.get_freeze_count()
    gc.disable()
    assert collects_again
    timer.stop()
    np.testing.assert_array_equal(run.weights, ufldl_core.train(PATCHES, **values).weights)
