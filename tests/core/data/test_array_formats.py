import gzip
import pickle
import struct

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

import ufldl_core
from tests.core.data.scenes import (
    chosen,
    items_in,
    matlab_columns,
    sampled,
    save_v73,
    scene,
    scenes,
)
from ufldl_core.data import list_arrays, open_dataset
from ufldl_core.errors import DataError, SettingError

PATCHES = scenes(90, 8, 8)
COLUMNS = matlab_columns(PATCHES).astype(float)
ROWS = PATCHES.reshape(90, 64)


def octave_matrix(name, values):
    if values.ndim == 2:
        rows = "".join(" " + " ".join(map(str, row)) + "\n" for row in values)
        size = f"# rows: {len(values)}\n# columns: {values.shape[1]}\n"
        return f"# name: {name}\n# type: matrix\n{size}{rows}\n\n"
    size = f"# ndims: {values.ndim}\n {' '.join(map(str, values.shape))}\n"
    column = "".join(f" {value}\n" for value in values.ravel(order="F"))
    return f"# name: {name}\n# type: uint8 matrix\n{size}{column}\n\n"


def save_hdf5(stream, values, **storage):
    with h5py.File(stream, "w") as root:
        root.create_dataset("group/values", data=values, **storage)


def idx(images):
    return b"\0\0\x08\x03" + struct.pack(">3I", *images.shape[:3]) + images.tobytes()


WRITERS = {
    "v4.mat": lambda stream: savemat(stream, {"x": COLUMNS}, format="4"),
    "v6.MAT": lambda stream: savemat(stream, {"x": COLUMNS, "count": 90, "note": "text"}),
    "v7.mat": lambda stream: savemat(stream, {"x": COLUMNS}, do_compression=True),
    "ascii.mat": lambda stream: np.savetxt(stream, COLUMNS, "%16.7e", delimiter=""),
    "octave.mat": lambda stream: stream.write(octave_matrix("x", COLUMNS).encode()),
    "données 图.NPY": lambda stream: np.save(stream, ROWS),
    "fortran.npy": lambda stream: np.save(stream, np.asfortranarray(ROWS, ">f4")),
    "packed.npz": lambda stream: np.savez_compressed(stream, x=ROWS, labels=np.arange(90)),
    "plain.h5": lambda stream: save_hdf5(stream, ROWS),
    "chunked.hdf5": lambda stream: save_hdf5(stream, PATCHES, compression="gzip"),
    "images-idx3-ubyte": lambda stream: stream.write(idx(PATCHES)),
}


def written(folder, name):
    with (folder / name).open("w+b") as stream:
        WRITERS[name](stream)
    return folder / name


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_items_gzipped_or_not(tmp_path, name):
    path = written(tmp_path, name)
    assert_array_equal(items_in(path), PATCHES)
    packed = tmp_path / f"{name}.GZ"
    packed.write_bytes(gzip.compress(path.read_bytes()))
    assert_array_equal(items_in(packed), PATCHES)


@pytest.mark.parametrize("name", WRITERS)
def test_a_truncated_download_is_refused(tmp_path, name):
    path = written(tmp_path, name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 - 40])
    with pytest.raises(DataError, match="truncated"):
        sampled(path)


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip", "chunks": True}])
@pytest.mark.parametrize(
    "values", [COLUMNS, np.moveaxis(scenes(5, 300, 400)[..., 0], 0, 2)], ids=["patches", "images"]
)
def test_v7_and_v73_give_the_same_patches(tmp_path, values, storage):
    savemat(tmp_path / "7.mat", {"x": values})
    save_v73(tmp_path / "73.mat", {"x": values}, **storage)
    old, new = (sampled(tmp_path / name, patches=50) for name in ("7.mat", "73.mat"))
    assert_array_equal(old.patches, new.patches)


@pytest.mark.parametrize("chunks", [(1, 20, 30), (7, 5, 5), (600, 4, 4)])
@pytest.mark.parametrize("patches", [5, 300])
def test_chunking_does_not_change_the_patches(tmp_path, chunks, patches):
    images = scenes(600, 20, 30)[..., 0]
    save_hdf5(tmp_path / "x.h5", images, chunks=chunks, compression="lzf")
    stored, held = (sampled(source, patches=patches) for source in (tmp_path / "x.h5", images))
    assert_array_equal(stored.patches, held.patches)


@pytest.mark.parametrize("version", ["7", "7.3", "octave"])
def test_cells_and_structs_are_searched(tmp_path, version):
    path = tmp_path / "nested.mat"
    grey, colour = scene(36, 49)[..., 0], scene(30, 20, 3)
    if version == "7":
        cell = np.empty((1, 2), object)
        cell[0, 0], cell[0, 1] = grey, colour
        savemat(path, {"data": {"images": cell, "inner": {"x": COLUMNS}}})
    elif version == "7.3":
        save_v73(path, {"data": {"images": [grey, colour], "inner": {"x": COLUMNS}}})
    else:
        struct_of = "# name: {}\n# type: scalar struct\n# ndims: 2\n 1 1\n# length: {}\n".format
        path.write_text(
            "# Created by Octave 9.2.0\n"
            + struct_of("data", 2)
            + "# name: images\n# type: cell\n# rows: 1\n# columns: 2\n"
            + octave_matrix("<cell-element>", grey)
            + octave_matrix("<cell-element>", colour)
            + struct_of("inner", 1)
            + octave_matrix("x", COLUMNS)
        )
    listed = [(info.name, info.shape) for info in list_arrays(path)]
    assert listed == [("data.images", (1, 2)), ("data.inner.x", (64, 90))]
    with pytest.raises(SettingError, match=r"data\.images.*data\.inner\.x.*variable") as refusal:
        open_dataset([path], chosen())
    assert refusal.value.setting == "variable"
    with pytest.raises(SettingError, match=r"no array y.*data\.images"):
        items_in(path, variable="y")
    assert_array_equal(items_in(path, variable="x"), PATCHES)
    assert_array_equal(items_in(path, variable="data.images{2}")[0], colour)
    images = open_dataset([path], chosen(variable="data.images"))
    assert (images.count, images.item_shape) == (2, None)


@pytest.mark.parametrize("labels", [[9], [19, 99]])
def test_cifar(tmp_path, labels):
    images = scenes(4, 32, 32, 3)
    records = (bytes(labels) + np.moveaxis(image, 2, 0).tobytes() for image in images)
    (tmp_path / "batch.bin").write_bytes(b"".join(records))
    assert_array_equal(items_in(tmp_path / "batch.bin"), images)


def test_stl10(tmp_path):
    images = scenes(3, 96, 96, 3)
    content = b"".join(image.tobytes(order="F") for image in images)
    (tmp_path / "train_X.bin").write_bytes(content)
    assert_array_equal(items_in(tmp_path / "train_X.bin"), images)
    (tmp_path / "train_X.bin").write_bytes(content[:-1])
    with pytest.raises(DataError, match="truncated"):
        items_in(tmp_path / "train_X.bin")


def test_van_hateren(tmp_path):
    image = np.random.default_rng(0).integers(4096, size=(1024, 1536, 1)).astype(">u2")
    (tmp_path / "imk00001.IMC").write_bytes(image.tobytes())
    assert_array_equal(items_in(tmp_path / "imk00001.IMC")[0], image)
    (tmp_path / "short.iml").write_bytes(image[1:].tobytes())
    with pytest.raises(DataError, match="truncated"):
        items_in(tmp_path / "short.iml")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
        (b"\n<!DOCTYPE html>\n<html>404</html>", "web page"),
        (b"Octave-1-L\0\x01\0\0\0x", "save -v7"),
        (pickle.dumps({"data": ROWS}), r"pickle.*numpy\.save"),
        (pickle.dumps({"data": 1}, protocol=0), r"pickle.*numpy\.save"),
    ],
    ids=["empty", "lfs", "html", "octave", "pickle", "old pickle"],
)
def test_an_impostor_is_named(tmp_path, content, message):
    (tmp_path / "IMAGES.mat").write_bytes(content)
    with pytest.raises(DataError, match=message):
        items_in(tmp_path / "IMAGES.mat")


@pytest.mark.parametrize(("save", "name"), [(np.save, "x.npy"), (np.savez, "x.npz")])
def test_an_object_array_is_refused_unopened(tmp_path, save, name):
    class MakesFolder:
        def __reduce__(self):
            return (tmp_path / "unpickled").mkdir, ()

    save(tmp_path / name, np.full((8, 8), MakesFolder()))
    with pytest.raises(DataError, match=r"pickled.*numpy\.save"):
        items_in(tmp_path / name)
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (COLUMNS * 1j, "complex"),
        (np.empty((0, 0)), "empty"),
        (np.arange(64.0), "vector"),
        (np.ones((2,) * 6), "6 axes"),
    ],
)
def test_an_unusable_array_says_why(tmp_path, value, reason):
    savemat(tmp_path / "x.mat", {"x": value})
    (info,) = list_arrays(tmp_path / "x.mat")
    assert not info.usable
    assert reason in info.reason
    with pytest.raises(DataError, match=reason):
        items_in(tmp_path / "x.mat")


def test_octave_text_of_many_pieces_loses_no_value(tmp_path):
    columns = np.random.default_rng(0).normal(size=(16, 3000))
    header = "name: x\ntype: matrix\nrows: 16\ncolumns: 3000"
    np.savetxt(tmp_path / "long.mat", columns, header=header)
    patches = ufldl_core.load_patches(tmp_path / "long.mat", layout="columns")
    np.testing.assert_allclose(patches.transpose(0, 3, 2, 1).reshape(3000, 16), columns.T, 1e-6)
