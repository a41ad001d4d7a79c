import gzip
import struct

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import ufldl_core
from ufldl_core.data import open_dataset
from ufldl_core.data.labels import find_labels
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings

NUMBERS = np.arange(60) % 3
TEXT = NUMBERS.astype(str).tolist()
WORDS = np.array(["cat", "dog", "émeu"])[NUMBERS].tolist()
IMAGES = ufldl_core.sample_textures()[0][112:172, :8, :8]


def labels_of(*paths, given=None, **settings):
    stacks = open_dataset(paths, Settings().with_user_values(**settings)).stacks
    return find_labels(stacks, given).tolist()


def pictures(folder, names):
    for name, image in zip(names, IMAGES, strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / name)
    return folder


def test_cifar_has_them_in_its_records_and_their_names_beside_it(tmp_path):
    pixels = np.full((60, 3072), 200)
    np.c_[NUMBERS, pixels].astype("u1").tofile(tmp_path / "data_batch_1.bin")
    np.c_[NUMBERS * 0, NUMBERS, pixels].astype("u1").tofile(tmp_path / "train.bin")
    assert labels_of(tmp_path / "data_batch_1.bin", tmp_path / "train.bin") == 2 * TEXT
    (tmp_path / "batches.meta.txt").write_text("cat\ndog\némeu\n\n", "utf-8")
    assert labels_of(tmp_path / "data_batch_1.bin") == WORDS


def test_mnist_and_stl_have_a_sibling_file(tmp_path):
    header = struct.pack(">4I", 0x803, *IMAGES.shape)
    (tmp_path / "t10k-images-idx3-ubyte").write_bytes(header + IMAGES.tobytes())
    content = struct.pack(">2I", 0x801, 60) + NUMBERS.astype("u1").tobytes()
    (tmp_path / "t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(content))
    assert labels_of(tmp_path / "t10k-images-idx3-ubyte") == labels_of(tmp_path) == TEXT

    np.full((3, 3 * 96 * 96), 200, "u1").tofile(tmp_path / "train_X.bin")
    (tmp_path / "train_y.bin").write_bytes(bytes([2, 1, 2]))
    (tmp_path / "class_names.txt").write_text("airplane\nbird\n")
    assert labels_of(tmp_path / "train_X.bin") == ["bird", "airplane", "bird"]
    (tmp_path / "train_y.bin").write_bytes(bytes([2, 1]))
    with pytest.raises(DataError, match="2 labels for 3 images"):
        labels_of(tmp_path / "train_X.bin")


def test_a_label_column_may_be_numbers_words_or_one_hot(tmp_path):
    rows, shape = IMAGES.reshape(60, -1), {"item_shape": "8x8"}
    np.savetxt(tmp_path / "first.csv", np.c_[NUMBERS, rows], delimiter=",")
    assert labels_of(tmp_path / "first.csv", label_column="first", **shape) == TEXT
    np.save(tmp_path / "hot.npy", np.c_[rows, np.eye(3)[NUMBERS]])
    assert labels_of(tmp_path / "hot.npy", **shape) == TEXT
    lines = [["label", *(f"p{each}" for each in range(64)), "source"]]
    lines += [[word, *map(str, row), "web"] for word, row in zip(WORDS, rows, strict=True)]
    (tmp_path / "words.csv").write_text("\n".join(map(",".join, lines)), "utf-8")
    assert labels_of(tmp_path / "words.csv", **shape) == WORDS


def test_a_variable_beside_the_images_is_found_by_its_name(tmp_path):
    savemat(tmp_path / "set.mat", {"X": IMAGES.T, "y": NUMBERS * 1.0, "age": np.arange(60)})
    assert labels_of(tmp_path / "set.mat") == TEXT
    np.savez(tmp_path / "set.npz", x_train=IMAGES, y_train=NUMBERS, y_test=NUMBERS[::-1])
    assert labels_of(tmp_path / "set.npz") == TEXT


def test_each_class_may_have_a_folder(tmp_path):
    pictures(tmp_path, ["cat/1.png", "cat/more/2.png", "dog/images/1.png"])
    assert labels_of(tmp_path) == labels_of(tmp_path / "cat", tmp_path / "dog")
    assert labels_of(tmp_path) == ["cat", "cat", "dog"]
    with pytest.raises(DataError, match=r"stray\.png lies outside"):
        labels_of(pictures(tmp_path, ["stray.png"]))


@pytest.mark.parametrize(
    "content",
    [
        "b\na\nb",
        "\ufeffLabel\r\nb\r\na\r\nb\r\n\r\n",
        "b,a,b\n",
        "Our labels\n,\nfile,label\n1.png,b\n2.png,a\n10.png,b\n",
        "# a comment\nb\na\nb\n",
        "id;class;note\n7;b;x\n8;a;x\n9;b;x\n",
        'file,kind\n10.png,b\n"2.png",a\n1.png,b\nother.png,c\n',
        "2.png a\n1.png b\n10.png b\n",
        "image,label\n2,a\n1,b\n10,b\n",
        "a\tset\\2.png\nb\tset\\1.png\nb\tset\\10.png\n",
    ],
)
def test_a_text_file_lists_them_in_order_or_by_name(content, tmp_path):
    folder = pictures(tmp_path / "set", ["1.png", "2.png", "10.png"])
    (tmp_path / "labels.csv").write_bytes(content.encode())
    assert labels_of(folder, given=tmp_path / "labels.csv") == ["b", "a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\na\nb\n", "4 labels for 3 images"),
        ("1.png,a\n2.png,b\n3.png,a\n", "no label for 10.png"),
        ("1.png,a\n2.png,\n10.png,a\n", "no label for image 1"),
        ("1.png,a\n2.png,b\n10.png,a\n1.png,b\n", "just one line"),
        ("x.jpg,a\ny.jpg,b\nz.jpg,a\n", "no label for 1.png"),
        ("a\nn/a\nb\n", "no label for image 1"),
        ("label\n", "empty"),
    ],
)
def test_a_text_file_that_does_not_fit_is_refused(content, message, tmp_path):
    folder = pictures(tmp_path / "set", ["1.png", "2.png", "10.png"])
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(DataError, match=message):
        labels_of(folder, given=tmp_path / "labels.csv")


def test_an_array_file_may_hold_words_but_is_never_unpickled(tmp_path):
    np.save(images := tmp_path / "images.npy", IMAGES)
    np.save(labels := tmp_path / "labels.npy", WORDS)
    assert labels_of(images, given=labels) == WORDS
    np.save(labels, np.array(WORDS, object))
    with pytest.raises(DataError, match="pickled"):
        labels_of(images, given=labels)


def test_a_lone_folder_is_its_class_however_the_accent_is_spelled(tmp_path):
    pictures(tmp_path, ["e\u0301meu/a.png", "e\u0301meu/b.png"])
    stacks = open_dataset([tmp_path], Settings()).stacks
    assert find_labels(stacks, classes=["cat", "émeu"]).tolist() == ["émeu"] * 2
