import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.io import savemat

from tests.core.data.scenes import chosen, items_in, matlab_columns, sampled, scene, scenes
from ufldl_core.data import limits, list_arrays, open_dataset, require_memory, sample_patches
from ufldl_core.errors import DataError, SettingError


@pytest.fixture
def album(tmp_path):
    folder = tmp_path / "Fotos ü"
    (folder / "deep" / "er").mkdir(parents=True)
    Image.fromarray(scene(40, 50, 3)).save(folder / "colour.PNG")
    Image.fromarray(scene(30, 30, seed=1)[..., 0]).save(folder / "deep" / "er" / "grey.bmp")
    Image.fromarray(scene(5, 5)[..., 0]).save(folder / "icon.png")
    Image.fromarray(scene(90, 90, 3)).save(folder / "cut.jpg")
    (folder / "cut.jpg").write_bytes((folder / "cut.jpg").read_bytes()[:-500])
    (folder / "fake.jpg").write_text("not a picture")
    (folder / "labels.csv").write_text("1,2,3,4\n5,6,7,9\n")
    (folder / "Thumbs.db").write_bytes(b"\1\2")
    (folder / "._colour.PNG").write_bytes(b"\0\5")
    return folder


def zipped(folder):
    return shutil.make_archive(str(folder), "zip", folder)


def test_a_mixed_folder_is_used_and_what_was_skipped_is_told(album):
    dataset = open_dataset([album], chosen())
    assert (dataset.name, dataset.paths, dataset.item_shape) == (album.name, (album,), None)
    assert [text.split()[0] for text in dataset.skipped] == ["fake.jpg", "labels.csv", "Thumbs.db"]
    sample = sampled(album, patches=1500)
    assert sample.patches.shape == (1500, 8, 8, 3)
    assert len(np.unique(sample.patches, axis=0)) == 1500
    for word in ("fake.jpg", "Thumbs.db", "icon.png", "cut.jpg", "grey"):
        assert word in " ".join(sample.notes)


def test_a_zip_equals_its_folder(album):
    archive = zipped(album)
    assert_array_equal(sampled(archive, patches=500).patches, sampled(album, patches=500).patches)


def test_a_zip_of_an_exercise_lists_its_arrays(tmp_path):
    folder, patches = tmp_path / "exercise", scenes(70, 8, 8)
    folder.mkdir()
    savemat(folder / "patches.mat", {"patches": matlab_columns(patches)})
    (folder / "train.m").write_text("load patches")
    (folder / "README.txt").write_text("Run train.m")
    assert_array_equal(items_in(zipped(folder)), patches)

    np.savez(folder / "more.npz", pictures=scenes(2, 30, 30))
    Image.fromarray(scene(channels=3)).save(folder / "figure.png")
    archive = zipped(folder)
    names = ["images", "more.npz/pictures", "patches.mat/patches"]
    assert [info.name for info in list_arrays(archive)] == names
    with pytest.raises(SettingError, match="variable"):
        items_in(archive)
    for variable in ("patches", "patches.mat", "patches.mat/patches"):
        assert_array_equal(items_in(archive, variable=variable), patches)
    assert_array_equal(items_in(archive, variable="images")[0], scene(channels=3))


def test_numbered_array_files_are_joined_and_others_ask(tmp_path):
    images = scenes(3, 30, 40)
    np.save(tmp_path / "frame1.npy", images[0])
    np.save(tmp_path / "frame2.npy", images[1])
    assert_array_equal(items_in(tmp_path), images[:2])
    np.save(tmp_path / "whitened.npy", images[2])
    with pytest.raises(SettingError, match="variable"):
        items_in(tmp_path)
    assert_array_equal(items_in(tmp_path, variable="*.npy"), images)


def test_mixed_bit_depths_come_out_in_one_unit(tmp_path):
    patch = scene(8, 8)[..., 0]
    Image.fromarray(patch).save(tmp_path / "8.png")
    Image.fromarray(patch.astype(np.uint16) * 257).save(tmp_path / "16.png")
    tifffile.imwrite(tmp_path / "float.tif", patch / 255)
    sample = sampled(tmp_path)
    assert_allclose(sample.patches[..., 0], [patch] * 3, rtol=1e-6)
    assert "0..255" in sample.notes[0]
    assert sampled(tmp_path, patch_size=4, patches=3).value_range[1] <= patch.max() + 0.01


def test_a_damaged_file_among_ready_cut_ones_is_left_out(tmp_path):
    patches = scenes(6, 16, 16, 3)
    for number, patch in enumerate(patches):
        Image.fromarray(patch).save(tmp_path / f"{number}.bmp")
    (tmp_path / "2.bmp").write_bytes((tmp_path / "2.bmp").read_bytes()[:-99])
    sample = sampled(tmp_path)
    assert_array_equal(sample.patches, np.delete(patches, 2, axis=0))
    assert "2.bmp" in sample.notes[-1]


def test_the_fingerprint_follows_content_and_not_place(album, tmp_path):
    def fingerprint(source):
        return open_dataset(source, chosen()).fingerprint()

    moved = shutil.copytree(album, tmp_path / "elsewhere")
    assert fingerprint([moved]) == fingerprint([album])
    Image.fromarray(scene(30, 30, seed=2)[..., 0]).save(moved / "deep" / "er" / "grey.bmp")
    assert fingerprint([moved]) != fingerprint([album])
    images = scenes(3, 30, 30)
    before = fingerprint(images)
    images[1, 2, 3] += 1
    assert fingerprint(images) != before


def test_no_file_stays_open(album, tmp_path):
    np.save(tmp_path / "x.npy", scenes(3, 30, 30))
    datasets = [open_dataset([path], chosen()) for path in (zipped(album), tmp_path / "x.npy")]
    assert all(dataset.fingerprint() for dataset in datasets)
    assert not [file for file in psutil.Process().open_files() if str(tmp_path) in file.path]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a file system with sparse files")
def test_a_huge_npy_is_read_only_where_sampled(tmp_path):
    np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, (400_000_000, 64))
    assert sampled(tmp_path / "x.npy", patches=20).patches.shape == (20, 8, 8, 1)
    (tmp_path / "x.npy").unlink()


def test_threads_can_share_one_zip(tmp_path):
    for number, image in enumerate(scenes(40, 30, 30)):
        Image.fromarray(image[..., 0]).save(tmp_path / f"{number}.bmp")
    settings = chosen(patches=900, threads=4)
    dataset = open_dataset([zipped(tmp_path)], settings)
    truth = sampled(tmp_path, patches=900).patches
    with ThreadPoolExecutor(4) as pool:
        for sample in pool.map(sample_patches, [dataset] * 4, [settings] * 4):
            assert_array_equal(sample.patches, truth)


def test_missing_and_empty_sources(tmp_path):
    with pytest.raises(DataError, match="no file or folder"):
        open_dataset([tmp_path / "absent.mat"], chosen())
    with pytest.raises(DataError, match="empty"):
        open_dataset([tmp_path], chosen())
    with pytest.raises(DataError, match="empty"):
        open_dataset(np.empty((0, 64)), chosen())


def test_a_member_past_the_unpacked_limit_is_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive, archive.open("x.npy", "w") as member:
        np.save(member, scenes(5, 100, 100))
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(DataError, match=r"50\.1 kB.*limit of 10 kB"):
        open_dataset([tmp_path / "x.zip"], chosen())


def test_a_need_past_free_memory_is_refused_with_its_size():
    with pytest.raises(DataError, match=r"the codes: 5,000\.0 TB is needed"):
        require_memory(5e15, "the codes")


def test_the_sample_photographs_are_in_colour():
    sample = sampled([], patches=2000)
    assert sample.notes == []
    assert np.std(sample.patches[..., 0] - sample.patches[..., 2]) > 10


def test_importing_loads_no_heavy_library():
    heavy = {"scipy", "PIL", "h5py", "skimage", "tifffile", "imagecodecs", "numba", "PySide6"}
    code = "import sys, ufldl_core.data; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not heavy & set(loaded.stdout.split())
