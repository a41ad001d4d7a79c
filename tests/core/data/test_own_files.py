"""Saving beside one's data: nothing of the user's is lost, and nothing of ours becomes data."""

import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import ufldl_core
from tests import corpus
from tests.core.small_runs import save_patches, ufldl
from tests.paths import RELEASE
from ufldl_core.data import open_dataset, read_image
from ufldl_core.data.own_files import mark_picture, write_array
from ufldl_core.errors import DataError, UfldlError
from ufldl_core.export import FORMATS, export_run
from ufldl_core.export.picture import save_picture
from ufldl_core.output import protect_inputs, writing
from ufldl_core.settings import Settings
from ufldl_core.sweep import is_sweep, run_sweep

SMALL = {"patch_size": 4, "features": 4, "patches": 500, "max_iterations": 2}


def opened(*paths):
    return open_dataset(list(paths), Settings())


@pytest.fixture
def photos(tmp_path):
    return corpus.write(corpus.pictures("photographs", 3, 48), tmp_path / "photos")


@pytest.fixture
def arrays(tmp_path):
    (tmp_path / "arrays").mkdir()
    return save_patches(tmp_path / "arrays" / "data.npy").parent


@pytest.mark.parametrize("how", ["file", "folder", "hard", "chain"])
def test_a_photograph_is_kept_by_whatever_link_it_is_reached(how, photos, tmp_path, symlink):
    data, original = tmp_path / "data", photos / "0000.png"
    data.mkdir()
    link = data / "sub" / original.name if how == "folder" else data / "link.png"
    if how == "folder":
        symlink(link.parent, photos)
    elif how == "hard":
        link.hardlink_to(original)
    elif how == "chain":
        symlink(tmp_path / "between.png", original)
        symlink(link, Path("../between.png"))
    else:
        symlink(link, original)
    run, before = ufldl_core.train(data, **SMALL), original.read_bytes()
    for target in (link, original):
        with pytest.raises(UfldlError, match="part of the input"):
            export_run(run, target, overwrite=True)
        with pytest.raises(UfldlError, match="part of the input"):
            run.save(target, overwrite=True)
    assert link.read_bytes() == original.read_bytes() == before
    export_run(run, shutil.copy(original, tmp_path / "copy.png"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["photos", "arrays"])
def test_exports_are_left_out_and_can_be_replaced(kind, request):
    data = request.getfixturevalue(kind)
    run, before = ufldl_core.train(data, **SMALL), opened(data).fingerprint()
    run.save(data / "run.npz")
    for _ in range(2):
        written = [export_run(run, data / f"out{extension}")[0] for extension in FORMATS]
        written += export_run(run, data / "tile.tif", tiles=True)
    assert opened(data).fingerprint() == before
    (note,) = opened(data).skipped
    assert f"and {len(written) - 2} more" in note
    assert ufldl_core.resume(data / "run.npz", max_iterations=3).iteration == 3
    assert opened(data / "out.png").count == 1
    with pytest.raises(UfldlError, match="part of the input"):
        protect_inputs(data / "out.png", [data / "out.png"])


def test_files_that_only_resemble_exports_are_kept(photos):
    picture = Image.fromarray(corpus.pictures("text", 1, 48)[0])
    picture.save(photos / "contact-sheet.png")
    picture.save(photos / "notes.gif", comment="UFLDL Studio")
    picture.save(photos / "notes.tif", description="For UFLDL Studio")
    savemat(photos / "mine.mat", {"weightMatrix": np.eye(4)})
    (photos / "summary.csv").write_text("iteration,cost\n1,2\n")
    assert opened(photos).count == 6
    for path in photos.iterdir():
        with pytest.raises(UfldlError, match="part of the input"):
            protect_inputs(path, [photos])


def test_the_files_of_the_first_release_are_known(photos, tmp_path):
    shutil.copytree(RELEASE / "sweep", photos / "sweep")
    for name in ("ica.mat", "preset.toml", "ica.npz"):
        protect_inputs(shutil.copy(RELEASE / name, photos), [photos])
    assert opened(photos).count == 3
    with pytest.raises(DataError, match="UFLDL Studio"):
        opened(photos / "sweep")


def test_a_run_that_learned_from_an_export_still_resumes(photos):
    export_run(ufldl_core.train(photos, **SMALL), photos / "grid.png")
    run = ufldl_core.train(sorted(photos.iterdir()), **SMALL)  # as release 0.1.0 read the folder
    run = replace(run, origin=replace(run.origin, paths=(str(photos),)))
    assert ufldl_core.resume(run, max_iterations=3).iteration == 3


def test_a_zip_of_the_folder_reads_alike(photos, tmp_path):
    export_run(ufldl_core.train(photos, **SMALL), photos / "grid.png")
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        for path in photos.iterdir():
            archive.write(path, path.name)
    assert opened(tmp_path / "photos.zip").count == 3


def test_saved_patches_are_the_data_of_a_folder_that_has_no_other(arrays, tmp_path):
    cut = tmp_path / "cut"
    cut.mkdir()
    (cut / "README.txt").write_text("Patches for the course.\n")
    for folder in (arrays, cut):
        assert ufldl("patches", arrays, "--patches", 100, "--out", folder / "patches.npy") == 0
    assert (opened(arrays).count, opened(cut).count) == (600, 100)
    protect_inputs(arrays / "patches.npy", [arrays])
    with pytest.raises(UfldlError, match="part of the input"):
        protect_inputs(cut / "patches.npy", [cut])


@pytest.mark.parametrize("index", [np.s_[:], np.s_[::2, ::-1], np.s_[:0]])
@pytest.mark.parametrize("order", "CF")
def test_a_marked_array_is_an_ordinary_npy(order, index, tmp_path):
    array = np.arange(24, dtype=">f4").reshape(2, 3, 4).copy(order)[index]
    with writing(tmp_path / "a.npy") as file:
        write_array(file, array)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), array, strict=True)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg", ".bmp", ".webp", ".pgm"])
def test_a_restored_picture_is_data_only_away_from_its_original(suffix, photos, tmp_path):
    original, restored = photos / "0000.png", photos / f"restored{suffix}"
    save_picture(read_image(original), restored)
    pixels = read_image(restored)
    restored.write_bytes(mark_picture(restored.read_bytes(), original))
    np.testing.assert_array_equal(read_image(restored), pixels)
    assert opened(photos).count == 3
    protect_inputs(restored, [photos])

    original.unlink()
    assert opened(photos).count == 3
    with pytest.raises(UfldlError, match="part of the input"):
        protect_inputs(restored, [photos])


@pytest.mark.parametrize("name", ["summary.csv", "contact-sheet.png"])
@pytest.mark.parametrize("exported", [False, True])
def test_a_sweep_keeps_an_overview_that_is_not_its_own(name, exported, photos, tmp_path):
    mine = tmp_path / name
    if exported:
        export_run(ufldl_core.train(photos, **SMALL), mine)
    else:
        mine.write_text("subject,score\nA,1\n")
    before = mine.read_bytes()
    with pytest.raises(UfldlError, match="not written by a sweep"):
        run_sweep(photos, out=tmp_path, seed=[0, 1], **SMALL)
    assert mine.read_bytes() == before
    assert not list(tmp_path.glob("*.npz"))


def test_a_data_folder_with_a_run_and_a_summary_is_no_sweep(photos):
    ufldl_core.train(photos, **SMALL).save(photos / "run.npz")
    (photos / "summary.csv").write_text("subject,score\nA,1\n")
    assert not is_sweep(photos)


@pytest.mark.slow
def test_the_draft_of_a_killed_writer_is_removed_and_a_live_one_stays(tmp_path):
    script = "import os, ufldl_core.output as o\nwith o.writing('a.npz'): os._exit(0)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert len(list(tmp_path.iterdir())) == 1
    old, recent, foreign = ".b.npz.0123abcd.part", ".c.npz.0123abcd.part", ".film.mkv.part"
    for name in (old, recent, foreign):
        (tmp_path / name).touch()
    for name in (old, foreign):
        os.utime(tmp_path / name, (0, 0))
    with writing(tmp_path / "d"), writing(tmp_path / "e"):
        pass
    assert {path.name for path in tmp_path.iterdir()} == {recent, foreign, "d", "e"}
