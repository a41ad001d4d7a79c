"""Plain vectors and pictures of many channels, from the file to every export."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose

import ufldl_core
from tests.core.data.scenes import scenes
from ufldl_core.analysis.gabor import fit_gabors
from ufldl_core.cli import main
from ufldl_core.render.samples import as_pictures
from ufldl_core.runs.preview import preview_data
from ufldl_core.settings import make_settings

RNG = np.random.default_rng(0)
PEAKS = np.exp(-((np.arange(24) - np.linspace(2, 21, 8)[:, None]) ** 2) / 4)
SPECTRA = (RNG.laplace(size=(3000, 8)) * (RNG.random((3000, 8)) < 0.3)) @ PEAKS


def test_ica_finds_the_peaks_that_spectra_are_made_of():
    run = ufldl_core.train(SPECTRA.T, "ica", item_type="vectors")
    found, planted = (a / np.linalg.norm(a, axis=1, keepdims=True) for a in (run.basis, PEAKS))
    assert run.shape == (24,)
    assert np.abs(found @ planted.T).max(axis=0).min() > 0.99
    assert_allclose(ufldl_core.decode(run, ufldl_core.encode(run, SPECTRA.T)), SPECTRA, atol=1e-3)
    for few in (SPECTRA[:5], SPECTRA[:1], SPECTRA[:24]):
        assert_allclose(ufldl_core.decode(run, ufldl_core.encode(run, few)), few, atol=1e-3)


def test_a_presets_values_adapt_to_vectors_and_the_users_do_not():
    vectors = RNG.laplace(size=(500, 5))
    settings = ufldl_core.start(vectors, "topographic", item_type="vectors").run.settings
    assert (settings.features, settings.remove_mean) == (9, False)
    run = ufldl_core.start(vectors, item_type="vectors", features=30, remove_mean=True).run
    assert (run.settings.features, run.whitening.rank) == (30, 4)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(24,), (3, 3, 6)], ids=["vectors", "channels"])
def test_every_command(tmp_path, monkeypatch, capsys, shape):
    monkeypatch.chdir(tmp_path)
    if len(shape) == 1:
        name, flags = "data.csv", "--item-type vectors"
        np.savetxt(name, SPECTRA[:600] + RNG.normal(0, 0.02, (600, 24)), "%.4f", ",")
    else:
        name, flags = "data.tif", "--patch-size 3 --patches 600"
        stains = np.moveaxis(scenes(2, 50, 60, 6), 3, 1)
        tifffile.imwrite(name, stains, imagej=True, metadata={"axes": "TCYX"})
    flags += " --features 8 --max-iterations 3"
    for command in (
        f"train {name} {flags} --out run.npz",
        "resume run.npz --max-iterations 5",
        f"encode run.npz {name} --out codes.npy",
        "summary run.npz",
        "analyze run.npz --out table.csv",
        *(f"export run.npz --out out.{kind}" for kind in ("png", "svg", "gif", "mat", "npy")),
        f"summary out.mat --data {name}",
        f"summary out.npy --data {name}",
        "compare run.npz out.mat out.npy --out both.png",
        f"sweep {name} {flags} --sparsity 0.2,0.4 --out sweep",
        "analyze sweep --out all.csv",
    ):
        assert main(command.split()) == 0, command
    assert capsys.readouterr().out.count("Similarity: 1.0000") == 2
    assert np.load("out.npy").shape == (8, *shape)
    assert np.load("codes.npy").shape == (600, 8)


def test_a_basis_of_vectors_has_a_feature_in_each_row_however_few(tmp_path):
    np.save(tmp_path / "peaks.npy", PEAKS)
    basis = ufldl_core.import_basis(tmp_path / "peaks.npy", item_type="vectors")
    assert_allclose(basis.weight_tiles, PEAKS)
    assert set(ufldl_core.analyze(basis)) >= {"norm", "nearest"}
    with pytest.raises(ufldl_core.UfldlError, match="plain vectors"):
        fit_gabors(basis.weight_tiles)


@pytest.mark.parametrize("scales", [[], [np.arange(400, 640, 10)]], ids=["alone", "wavelengths"])
def test_a_folder_of_one_spectrum_in_each_file(tmp_path, scales):
    for number, spectrum in enumerate(SPECTRA[:12]):
        np.savetxt(tmp_path / f"{number}.txt", np.transpose([*scales, spectrum]))
    assert_allclose(ufldl_core.load_patches(tmp_path, item_type="vectors"), SPECTRA[:12], atol=1e-6)


@pytest.mark.parametrize("place", [0, 3, 24])
def test_a_column_of_times_is_left_out_wherever_it_is(tmp_path, place):
    titles = np.insert([f"Electrode {name}" for name in range(24)], place, "Time (s)")
    table = np.insert(SPECTRA[:50], place, np.sort(RNG.random(50)), axis=1)
    np.savetxt(tmp_path / "eeg.csv", table, delimiter=",", header=",".join(titles), comments="")
    read = ufldl_core.load_patches(tmp_path / "eeg.csv", item_type="vectors")
    assert_allclose(read, SPECTRA[:50], atol=1e-6)


def test_a_presets_patches_shrink_for_a_hyperspectral_cube():
    cube = scenes(1, 30, 30, 170)[0]
    assert preview_data(cube, make_settings(layout="hwc")).patches.shape[1:] == (3, 3, 170)
    with pytest.raises(ufldl_core.UfldlError, match="5,000 values"):
        ufldl_core.train(RNG.normal(size=(9, 5000)), item_type="vectors", layout="rows")


def test_a_tile_shows_its_channels_in_a_block():
    levels = scenes(2, 3, 4, 5)
    pictures = as_pictures(levels)
    assert pictures.shape == (2, 11, 9, 1)
    for channel, (top, left) in enumerate([(0, 0), (0, 5), (4, 0), (4, 5), (8, 0)]):
        assert_allclose(pictures[:, top : top + 3, left : left + 4, 0], levels[..., channel])
