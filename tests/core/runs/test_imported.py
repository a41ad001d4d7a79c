"""A basis from elsewhere, alone and with data."""

import numpy as np
import pytest
from scipy.io import savemat

import ufldl_core
from tests import reference
from tests.core.analysis.examples import laplace_patches
from tests.paths import RELEASE
from ufldl_core.analysis.evaluation import evaluation_codes
from ufldl_core.analysis.summary import summarise
from ufldl_core.cli import main
from ufldl_core.errors import DataError

SMALL = {"patch_size": 4, "patches": 3000, "features": 12, "max_iterations": 20}


@pytest.mark.parametrize(
    ("preset", "values"),
    [
        ("ica", {}),
        ("ica", {"whitening": "pca", "components": 20}),
        ("sparse", {}),
        ("sparse", {"whitening": "zca", "remove_mean": True, "colour": "keep"}),
        ("rica", {"group_matrix": np.random.default_rng(0).random((5, 12))}),
        ("topographic-textbook", {"features": 16, "batch_size": 300}),
    ],
)
def test_an_exported_mat_brings_its_whitening_and_model_along(preset, values, tmp_path):
    run = ufldl_core.train(preset=preset, **SMALL | values)
    ufldl_core.export_run(run, tmp_path / "basis.mat")
    pictures = ufldl_core.data.sample_photographs()
    codes = ufldl_core.encode(run, pictures[1], patches=50, seed=3)
    alone, full = (
        ufldl_core.import_basis(tmp_path / "basis.mat", each) for each in (None, pictures)
    )
    for back in (alone, full):
        for view in ("weight_tiles", "filters", "basis"):
            np.testing.assert_allclose(
                getattr(back, view), getattr(run, view), rtol=1e-6, atol=1e-7
            )
        again = ufldl_core.encode(back, pictures[1], patches=50, seed=3)
        np.testing.assert_allclose(again, codes, atol=0.02 * np.abs(codes).max())
    assert ufldl_core.held_out_cost(full) == pytest.approx(ufldl_core.held_out_cost(run), rel=1e-3)


def test_a_mat_of_the_first_release_brings_its_whitening_too():
    run, back = (
        ufldl_core.open_run(RELEASE / "ica.npz"),
        ufldl_core.import_basis(RELEASE / "ica.mat"),
    )
    np.testing.assert_allclose(back.filters, run.filters, atol=1e-9)
    run, picture = ufldl_core.open_run(RELEASE / "sparse.npz"), np.load(RELEASE / "picture.npy")
    back = ufldl_core.import_basis(RELEASE / "sparse.mat", picture)
    np.testing.assert_allclose(back.basis, run.basis, rtol=0.05, atol=1e-3)
    assert (back.whitening.method, back.settings.sparsity) == ("frequency", 0.3)


def test_a_students_matrix_is_measured_as_it_is(tmp_path):
    patches = laplace_patches(3000)
    weights = reference.orthonormal(np.random.default_rng(0).normal(size=(10, 16))) * 1.01
    in_matlab = weights.reshape(10, 4, 4).transpose(0, 2, 1).reshape(10, 16)
    savemat(tmp_path / "w.mat", {"weightMatrix": in_matlab})
    run = ufldl_core.import_basis(tmp_path / "w.mat", patches, layout="rows", patches=2500)
    white = run.whitening.apply(run.evaluation)
    assert run.settings.model == "ica"
    np.testing.assert_allclose(run.weights, weights, atol=1e-12)
    np.testing.assert_allclose(evaluation_codes(run), white @ weights.T, atol=1e-4)
    cost = ufldl_core.held_out_cost(run)["sparsity"]
    assert cost == pytest.approx(reference.ica_cost(weights, white), rel=1e-5)
    finding = next(each for each in summarise(run) if each.title == "Orthonormality")
    assert f"{10 * (1.01**2 - 1) ** 2:.1e}" in finding.text
    assert finding.ok is False

    run.save(tmp_path / "run.npz")
    again = ufldl_core.open_run(tmp_path / "run.npz")
    assert (again.title, again.iteration) == ("w.mat on Array", 0)
    np.testing.assert_array_equal(again.weights, run.weights)
    trained = ufldl_core.train(patches, start=again)
    assert ufldl_core.held_out_cost(trained)["sparsity"] < 0.95 * cost


@pytest.mark.parametrize("view", ["weights", "filters", "basis"])
def test_any_view_can_be_imported(view, tmp_path):
    run = ufldl_core.train(preset="ica", **SMALL)
    ufldl_core.export_run(run, tmp_path / "tiles.npy", view=view)
    pictures = ufldl_core.data.sample_photographs()
    back = ufldl_core.import_basis(tmp_path / "tiles.npy", pictures, "ica", view=view, patches=3000)
    np.testing.assert_allclose(back.weights, run.weights, atol=1e-6)


def test_data_in_other_units_than_the_mats_whitening_is_refused(tmp_path):
    patches = laplace_patches(3000)
    ufldl_core.export_run(ufldl_core.train(patches, "ica", max_iterations=2), tmp_path / "w.mat")
    with pytest.raises(DataError, match="255 times as large"):
        ufldl_core.import_basis(tmp_path / "w.mat", 255 * patches)
    assert ufldl_core.import_basis(tmp_path / "w.mat", 255 * patches, "ica").iteration == 0


def test_the_commands_take_a_basis_with_data(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("data.npy", laplace_patches(3000))
    np.save("atoms.npy", np.random.default_rng(0).normal(size=(24, 4, 4, 1)))
    assert main(["summary", "atoms.npy", "--data", "data.npy", "--sparsity", "0.2"]) == 0
    assert "Cost on the evaluation sample" in capsys.readouterr().out
    assert main(["encode", "atoms.npy", "data.npy", "--out", "codes.npy"]) == 0
    assert np.load("codes.npy").shape == (3000, 24)
    assert main(["export", "atoms.npy", "--data", "data.npy", "--out", "atoms.npy"]) == 1
    assert main(["summary", "atoms.npy", "--sparsity", "0.2"]) == 1
    assert "--data" in capsys.readouterr().err


def test_a_colour_basis_is_not_one_of_five_channels(tmp_path):
    np.save(tmp_path / "colour.npy", laplace_patches(9, (4, 4, 3)))
    with pytest.raises(ufldl_core.UfldlError, match="Use a basis and data that match"):
        ufldl_core.import_basis(tmp_path / "colour.npy", laplace_patches(shape=(4, 4, 5)))
