"""Each row of codes belongs to one known patch, whatever is wrong with the others."""

import csv
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import ufldl_core
from tests import corpus
from ufldl_core import encode, encode_with_places
from ufldl_core.cli import main
from ufldl_core.errors import DataError, MissingData

PICTURES = corpus.pictures("photographs")
PATCHES = ufldl_core.load_patches(PICTURES, patches=600)[..., 0].astype(np.uint8)


@pytest.fixture(scope="module")
def run():
    return ufldl_core.train(PATCHES, "pca", features=9)


def codes_of(run, patches):
    return run.whitening.apply(np.asarray(patches, float)) @ run.weights.T


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(1, 13)]
    for path, patch in zip(paths, PATCHES, strict=False):
        Image.fromarray(patch).save(path)
    return paths


@pytest.mark.parametrize("kept", [0, 20, 60])  # bytes: nothing, part of the header, all of it
@pytest.mark.parametrize("listed", [False, True])
def test_a_damaged_file_keeps_its_row(run, files, kept, listed):
    for damaged in (files[0], files[9]):
        damaged.write_bytes(damaged.read_bytes()[:kept])
    truth, data = codes_of(run, PATCHES[:12]), files if listed else files[0].parent
    truth[[0, 9]] = np.nan
    with pytest.warns(UserWarning, match=r"2 of the 12 rows are NaN.*1\.png"):
        assert_allclose(encode(run, data), truth, atol=1e-3)
    assert encode_with_places(run, data).places["file"].tolist() == list(map(str, files))


def test_a_damaged_part_of_a_series_is_refused(run, tmp_path):
    for number in (1, 2, 3):
        np.save(tmp_path / f"part{number}.npy", PATCHES[:100])
    (tmp_path / "part2.npy").write_bytes(b"\x93NUMPY")
    with pytest.raises(DataError, match=r"part2\.npy.*rows after it"):
        encode(run, tmp_path)


def test_a_patch_without_data_keeps_its_row(run):
    data = PATCHES[:50].astype(float)
    data[3, 2, 2], data[40, 0, 0] = np.nan, -9999
    truth = codes_of(run, data)
    truth[40] = np.nan
    assert_allclose(encode_with_places(run, data).codes, truth, atol=1e-3)


@pytest.mark.parametrize("data", [PICTURES, PATCHES], ids=["sampled", "ready-cut"])
def test_the_command_line_tells_each_rows_place(run, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run.save("run.npz")
    np.save("a.npy", data[:4])
    np.savez("b.npz", rest=data[4:])
    command = "encode run.npz a.npy b.npz --layout nhw --patches 99 --out c.npy --places p.csv"
    assert main(command.split()) == 0
    rows, patches = list(csv.DictReader(Path("p.csv").read_text().splitlines())), []
    for row in rows:
        array = {("a.npy", ""): data[:4], ("b.npz", "rest"): data[4:]}[
            Path(row["file"]).name, row["array"]
        ]
        patches.append(array[int(row["item"]), int(row["top"]) :, int(row["left"]) :][:8, :8])
    assert [int(row["row"]) for row in rows] == list(range(99))
    assert_allclose(np.load("c.npy"), codes_of(run, patches), atol=1e-3)


@pytest.mark.parametrize("shape", [(8, 8), (8, 8, 1), (1, 8, 8), (1, 8, 8, 1), (64,), (1, 64)])
def test_one_patch(run, shape, tmp_path):
    patch, truth = PATCHES[0].reshape(shape), codes_of(run, PATCHES[:1])
    assert_allclose(encode(run, patch), truth, atol=1e-3)
    if len(shape) > 1 and 64 not in shape:
        np.save(tmp_path / "patch.npy", patch)
        assert_allclose(encode(run, tmp_path / "patch.npy"), truth, atol=1e-3)


@pytest.mark.parametrize("count", [1, 100])
@pytest.mark.parametrize("unit", [np.uint8(1), 1.0, 1 / 255])
@pytest.mark.parametrize("intensity", ["plain", "log"])
def test_dark_patches_are_not_in_other_units(count, unit, intensity):
    run = ufldl_core.train(PATCHES * unit, "pca", features=9, intensity=intensity)
    dark = PATCHES[:count] // 100 + np.eye(8, dtype=np.uint8) * 2
    truth = codes_of(run, np.log1p(dark, dtype=float) if intensity == "log" else dark * unit)
    assert_allclose(encode(run, dark * unit), truth, atol=1e-3)
    if unit == 1 and intensity == "plain":
        with pytest.raises(DataError, match="other units"):
            encode(run, PATCHES[:count] / 255)


def test_without_data_a_run_encodes_its_own(run, files, tmp_path):
    own = ufldl_core.train(tmp_path, "pca", features=4)
    assert_allclose(encode(own), codes_of(own, PATCHES[:12]), atol=1e-3)
    with pytest.raises(MissingData, match="no data files"):
        encode(run)


def test_the_runs_own_array_is_read_as_it_was_in_training():
    columns = PATCHES.transpose(2, 1, 0).reshape(64, -1)
    run = ufldl_core.train(columns, "pca", features=9, layout="columns", pixel_order="column-major")
    assert_allclose(encode(run, columns), codes_of(run, PATCHES), atol=1e-3)
