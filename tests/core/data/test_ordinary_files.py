"""Files and Python values that are common, but are not the plainest form of their data."""

import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, PngImagePlugin
from scipy import sparse
from scipy.io import savemat

import ufldl_core
from tests.core.data.scenes import chosen, items_in, matlab_columns, save_v73, scene, scenes
from ufldl_core.data import open_dataset, read_image
from ufldl_core.errors import DataError

PATCHES = scenes(90, 8, 8)
INKED = np.where(PATCHES > 120, PATCHES - 120.0, 0)


def matlab_string(name):
    """A variable as MATLAB stores a string or a table: an object with no shape."""

    def element(kind, payload):
        return struct.pack("<II", kind, len(payload)) + payload + bytes(-len(payload) % 8)

    def flags(kind):
        return element(6, struct.pack("<II", kind, 0))

    handle = flags(13) + element(5, struct.pack("<ii", 1, 1)) + element(1, b"")
    handle += element(6, struct.pack("<I", 1))
    names = b"".join(element(1, word) for word in (name, b"MCOS", b"string"))
    return element(14, flags(17) + names + element(14, handle))


def test_a_mat_file_that_also_holds_strings(tmp_path):
    path = tmp_path / "a.mat"
    savemat(path, {"x": matlab_columns(PATCHES)})
    content, strings = path.read_bytes(), matlab_string(b"title") + matlab_string(b"author")
    path.write_bytes(content[:128] + strings + content[128:])
    assert_array_equal(items_in(path), PATCHES)
    path.write_bytes(content[:128] + strings)
    with pytest.raises(DataError, match="table2array"):
        items_in(path)


@pytest.mark.parametrize("form", ["7", "7.3", "octave", "csr", "coo"])
def test_a_sparse_matrix_is_read(tmp_path, form):
    path, matrix = tmp_path / "a.mat", sparse.csc_array(matlab_columns(INKED))
    if form == "7":
        savemat(path, {"x": matrix})
    elif form == "7.3":
        save_v73(path, {"x": {"data": matrix.data, "ir": matrix.indices, "jc": matrix.indptr}})
        with h5py.File(path, "r+") as root:
            root["x"].attrs.update(MATLAB_sparse=64, MATLAB_class=np.bytes_("double"))
    elif form == "octave":
        listed = matrix.tocoo()
        header = f"name: x\ntype: sparse matrix\nnnz: {matrix.nnz}\nrows: 64\ncolumns: 90"
        np.savetxt(path, np.c_[listed.row + 1, listed.col + 1, listed.data], "%d", header=header)
    else:
        rows = sparse.csr_array(INKED.reshape(90, 64)).asformat(form)
        sparse.save_npz(path := tmp_path / "a.npz", rows)
        assert_array_equal(ufldl_core.load_patches(rows), INKED)
    assert_array_equal(items_in(path), INKED)


def test_a_sparse_matrix_beside_full_data_is_not_the_data(tmp_path):
    savemat(tmp_path / "a.mat", {"x": matlab_columns(PATCHES), "groups": sparse.eye(9).tocsc()})
    assert_array_equal(items_in(tmp_path / "a.mat"), PATCHES)


@pytest.mark.parametrize("end", ["first", "last"])
@pytest.mark.parametrize("classes", [2, 10, 17])  # 64 + 17 values would make a square too
@pytest.mark.parametrize("binary", [False, True])
def test_one_hot_labels_are_left_out(tmp_path, end, classes, binary):
    images = scenes(300, 8, 8) > 128 if binary else scenes(300, 8, 8)
    parts = [images.reshape(300, 64), np.eye(classes)[np.sort(np.arange(300) % classes)]]
    np.savetxt(tmp_path / "a.data", np.hstack(parts if end == "last" else parts[::-1]), "%d")
    assert_array_equal(items_in(tmp_path / "a.data"), images)
    assert_array_equal(items_in(tmp_path / "a.data", label_column=end), images)


def test_a_png_with_megabytes_of_text(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("XML:com.adobe.xmp", "history " * 400_000, zip=True)
    Image.fromarray(scene(channels=3)).save(tmp_path / "a.png", pnginfo=text)
    assert_array_equal(read_image(tmp_path / "a.png"), scene(channels=3))


@pytest.mark.parametrize(("name", "cause"), [("1.HEIC", "HEIC.*JPEG"), ("1.nef", "raw file")])
def test_a_folder_of_pictures_that_cannot_be_decoded_says_so(tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    with pytest.raises(DataError, match=cause):
        items_in(tmp_path)


def test_a_deflate64_zip_is_not_called_damaged(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.png", b"packed")
        archive.filelist[0].compress_type = 9
    with pytest.raises(DataError, match=r"Deflate64.*Unzip"):
        items_in(tmp_path / "a.zip")


def test_hdf5_names_a_missing_filter_and_an_external_link(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as root:
        root.create_dataset("x", (90, 64), "u1", compression=32008, allow_unknown_filter=True)
        root["y"] = h5py.ExternalLink("other.h5", "/values")
    with pytest.raises(DataError, match=r"filter Bitshuffle.*link to /values in other\.h5"):
        items_in(tmp_path / "a.h5")


def test_hdf5_axes_are_taken_from_their_labels(tmp_path):
    stains = scenes(6, 30, 40)[..., 0]
    with h5py.File(tmp_path / "a.h5", "w") as root:
        for axis, label in zip(root.create_dataset("x", data=stains).dims, "cyx", strict=True):
            axis.label = label
    assert_array_equal(items_in(tmp_path / "a.h5")[0], np.moveaxis(stains, 0, 2))


@pytest.fixture
def numbered(tmp_path):
    for number, patch in enumerate(PATCHES[:12]):
        Image.fromarray(patch[..., 0]).save(tmp_path / f"cell {number}.png")
    return tmp_path


def test_files_come_in_natural_order_and_know_where_they_are(numbered):
    paths = [str(numbered / f"cell {number}.png") for number in range(12)]
    natural, other = (
        open_dataset([numbered], chosen(file_order=order)) for order in ("natural", "alphabetical")
    )
    assert [stack.file for stack in natural.stacks] == paths
    assert [stack.file for stack in other.stacks] == sorted(paths)
    assert natural.fingerprint() == other.fingerprint()
    assert_array_equal(items_in(numbered), PATCHES[:12])


@pytest.mark.parametrize(
    "given",
    [
        lambda paths: (path for path in paths),
        lambda paths: map(str, paths),
        lambda paths: np.array(list(map(str, paths))),
        lambda paths: [Image.fromarray(patch[..., 0]) for patch in PATCHES[:12]],
        lambda paths: list(PATCHES[:12]),
        lambda paths: (patch[..., 0] for patch in PATCHES[:12]),
        lambda paths: PATCHES[:12].reshape(12, 64).tolist(),
    ],
    ids=["generator", "map", "array of paths", "pillow", "arrays", "generated arrays", "nested"],
)
def test_python_takes_any_iterable(numbered, given):
    paths = [numbered / f"cell {number}.png" for number in range(12)]
    assert_array_equal(ufldl_core.load_patches(given(paths)), PATCHES[:12])


def test_pictures_in_memory_equal_their_files_and_resume(tmp_path):
    pictures = [scene(40, 50, 3), scene(30, 30, 3, seed=1)]
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    expected = ufldl_core.load_patches(tmp_path, patches=300)
    assert_array_equal(ufldl_core.load_patches(pictures, patches=300), expected)
    with Image.open(tmp_path / "0.png") as image:
        alone = ufldl_core.load_patches(image, patches=300)
    assert_array_equal(alone, ufldl_core.load_patches(tmp_path / "0.png", patches=300))
    run = ufldl_core.train(pictures, "ica", patch_size=3, max_iterations=2)
    assert run.origin.kind == "array"
    assert ufldl_core.resume(run, iter(pictures), max_iterations=3).iteration == 3


@pytest.mark.parametrize("data", [[], (), Path(__file__).parent.glob("*.none")])
def test_an_empty_list_is_not_the_sample_photographs(data):
    with pytest.raises(DataError, match="empty"):
        ufldl_core.train(data)


def test_an_autoencoders_file_is_not_taken_for_data(tmp_path):
    """Its only matrix is the whitening, which is smooth enough to pass for a picture."""
    path = tmp_path / "STL10Features.mat"
    savemat(path, {"optTheta": np.ones((500, 1)), "ZCAWhite": scene(48, 48)[..., 0]})
    with pytest.raises(ufldl_core.UfldlError, match="basis to import"):
        ufldl_core.load_patches(path)
    assert len(ufldl_core.load_patches(path, variable="ZCAWhite", layout="hw", patches=9)) == 9
