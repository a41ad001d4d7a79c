"""The class of each item, from wherever its format keeps it, or from a file of labels."""

import csv
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from ufldl_core.data.arrays import StoredArray
from ufldl_core.data.files import File, reading
from ufldl_core.data.readers import TEXT_SUFFIXES, npy, text
from ufldl_core.data.sources import absolute, survey
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings

Labels = str | os.PathLike[str] | Iterable[Any] | None

_TITLE = re.compile(r"labels?|class(es)?|targets?|category|y|gnd", re.IGNORECASE)
_MISSING = ("", "nan", "NaN", "None", "<NA>", "NA", "N/A", "n/a", "#N/A")
_FILE_NAME = re.compile(r".\.[A-Za-z]{3,4}$")
_MOST_PREAMBLE = 10  # lines above a header
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
# From the name of MNIST's images and of STL-10's to that of their labels.
_SIBLINGS = ((r"images(.)idx3", r"labels\1idx1"), (r"_X\.bin", "_y.bin"))
# The files that name CIFAR's and STL-10's classes, each with the label of its first line.
_CLASS_NAMES = {"batches.meta.txt": 0, "fine_label_names.txt": 0, "class_names.txt": 1}


def find_labels(
    stacks: Sequence[Stack],
    given: Labels = None,
    flag: str = "--labels",
    classes: Collection[str] = (),
) -> np.ndarray:
    """One label for each item, as text. `given` is a file or the labels; `flag` asks for them.

    A lone folder is a class only if it is one of the known `classes`.
    """
    count = sum(stack.count for stack in stacks)
    if given is None:
        name, labels = "The data", _by_convention(stacks, flag, classes)
    elif isinstance(given, str | os.PathLike):
        name, labels = Path(given).name, _read_file(absolute(Path(given)), stacks)
    else:
        name, labels = flag, np.asarray(given if hasattr(given, "__array__") else list(given))
    return _as_text(labels, count, name)


def _as_text(values: np.ndarray, count: int, name: str) -> np.ndarray:
    """Whole numbers are spelled alike however they were stored, and one-hot rows are counted."""
    if values.ndim == 2 and min(values.shape) > 1:
        values = values.T if len(values) != count == values.shape[1] else values
        if not (np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all()):
            raise DataError(f"{name} holds a matrix, where one label for each image is needed.")
        values = values.argmax(axis=1)
    if values.size != count:
        raise DataError(
            f"{name} has {values.size:,} labels for {count:,} images. There must be one for each, "
            "in the same order."
        )
    kinds, members = np.unique(values.ravel().astype(str), return_inverse=True)
    spelled = np.array([re.sub(r"^(-?\d+)[.,]0*$", r"\1", _plain(kind)) for kind in kinds])[members]
    if len(missing := np.flatnonzero(np.isin(spelled, _MISSING))):
        raise DataError(f"{name} has no label for image {missing[0]}. Label it, or leave it out.")
    return spelled


def _plain(label: str) -> str:
    """As numpy.savetxt writes 3, it is 3.000000000000000000e+00."""
    label = _composed(label.strip())
    return repr(float(label)) if re.fullmatch(r"-?\d(\.\d+)?[eE][+-]\d+", label) else label


def _composed(name: str) -> str:
    """macOS spells an accent apart from its letter in the names of files."""
    return unicodedata.normalize("NFC", name)


def _by_convention(stacks: Sequence[Stack], flag: str, classes: Collection[str]) -> np.ndarray:
    own = [None if stack.image_file else _own_labels(stack) for stack in stacks]
    if all(each is not None for each in own):
        return np.concatenate([each for each in own if each is not None])
    if folders := _class_folders(stacks, classes):
        return np.repeat(folders, [stack.count for stack in stacks])
    name = next(stack.name for stack, each in zip(stacks, own, strict=True) if each is None)
    raise DataError(
        f"No labels were found for {name}. Put each class in a folder of its own, or give {flag}."
    )


def _own_labels(stack: Stack) -> np.ndarray | None:
    """Those that are stored with the items, or beside them under the format's usual name."""
    path, labels = Path(stack.file), None
    if stack.labels:
        with reading(stack.name):
            labels = _as_text(stack.labels(), stack.count, stack.name)
    elif not path.is_file():
        return None
    for pattern, replacement in _SIBLINGS:
        name = re.sub(pattern, replacement, path.name).removesuffix(".gz")
        for sibling in (name, f"{name}.gz") if re.search(pattern, path.name) else ():
            if path.with_name(sibling).is_file():
                labels = _as_text(
                    _read_file(path.with_name(sibling), [stack]), stack.count, sibling
                )
    if labels is None:
        return _beside(stack, path)
    return _named(labels, path.parent) if path.suffix == ".bin" else labels


def _beside(stack: Stack, path: Path) -> np.ndarray | None:
    """A variable in the same file that is named as labels: y for X, and y_test for x_test."""

    def words(name: str) -> set[str]:
        return set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))

    found = [
        array
        for array in _vectors(path)
        if any(map(_TITLE.fullmatch, words(array.name)))
        and words(array.name) & _SPLITS == words(stack.name.removeprefix(path.name)) & _SPLITS
    ]
    return _as_text(_values(found[0]), stack.count, found[0].name) if len(found) == 1 else None


def _named(labels: np.ndarray, folder: Path) -> np.ndarray:
    """CIFAR and STL-10 come with a list of their classes' names."""
    for file, first in _CLASS_NAMES.items():
        with suppress(OSError, ValueError, IndexError):
            names = (folder / file).read_text("utf-8-sig").split()
            return np.array(names)[labels.astype(int) - first]
    return labels


def _class_folders(stacks: Sequence[Stack], classes: Collection[str]) -> list[str]:
    """Each stack's first folder below the one that they all share."""
    folders = [PurePath(stack.file).parent.parts for stack in stacks]
    depth = len(os.path.commonprefix(folders))  # noqa: RUF071, of parts and not of letters
    if all(len(parts) == depth for parts in folders):
        is_class = depth and _composed(folders[0][-1]) in classes
        return [folders[0][-1]] * len(stacks) if is_class else []
    for stack, parts in zip(stacks, folders, strict=True):
        if len(parts) == depth:
            raise DataError(f"{stack.name} lies outside the classes' folders. Move it into one.")
    names = [parts[depth] for parts in folders]
    if {name.lower() for name in names} <= _SPLITS:
        raise DataError(
            f"The folders {' and '.join(sorted(set(names)))} are not classes. Give the training "
            "folder as the data, and the other as --test."
        )
    return names


def _read_file(path: Path, stacks: Sequence[Stack]) -> np.ndarray:
    if not path.is_file():
        raise DataError(f"There is no file {path}.")
    with reading(path.name):
        file = File.on_disk(path, path.name).unwrapped()
        if file.suffix == ".bin":
            return np.frombuffer(file.read(), np.uint8)
        if file.suffix in TEXT_SUFFIXES:
            return _from_table(file, stacks)
        if file.head().startswith(npy.MAGIC):  # Only here may an array hold text.
            if b"'|O'" in file.head():
                raise DataError(f"{path.name} is pickled, so it is not opened. Save it as text.")
            with file.open() as stream:
                return np.lib.format.read_array(stream, allow_pickle=False)
    arrays, count = _vectors(path), sum(stack.count for stack in stacks)
    fitting = arrays if len(arrays) == 1 else [each for each in arrays if count in each.shape]
    if len(fitting) != 1:
        raise DataError(
            f"{path.name} holds {len(fitting)} lists of {count:,} labels. Save one by itself."
        )
    return _values(fitting[0])


def _vectors(path: Path) -> list[StoredArray]:
    arrays = [array for array in survey(path, Settings()).arrays if not array.defect]
    return [array for array in arrays if sum(length > 1 for length in array.shape) == 1]


def _values(array: StoredArray) -> np.ndarray:
    with reading(array.name):
        return np.asarray(array.read((slice(None),) * len(array.shape))).ravel()


def _from_table(file: File, stacks: Sequence[Stack]) -> np.ndarray:
    """A label in each line: in the items' order, or beside the name of its file."""
    lines = [line for line in text.decode(file).splitlines() if re.match(r'(?!# ).*[^\s",;]', line)]
    cells = [
        [cell.strip('" ') for cell in re.split("[\t;,]", each)] for each in lines[:_MOST_PREAMBLE]
    ]
    # A word that comes again is a class, such as y beside n.
    counts = Counter(cell.strip('" ') for line in lines for cell in re.split("[\t;,]", line))
    headers = [
        n for n, row in enumerate(cells) if any(_TITLE.fullmatch(c) and counts[c] == 1 for c in row)
    ]
    lines = lines[min(headers, default=0) :]
    if len(lines) <= bool(headers) or "\0" in lines[0]:
        raise DataError(f"{file.name} is empty, UTF-16 or binary. Save the labels as CSV UTF-8.")
    spaced = all(re.fullmatch(r"\S+\.\w{3,4} +\S+", line.strip()) for line in lines)
    delimiter = next((each for each in "\t;," if each in lines[0]), " " if spaced else "\t")
    rows = [
        [cell.strip() for cell in row]
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    ]
    titled = [column for column, cell in enumerate(rows[0]) if headers and _TITLE.fullmatch(cell)]
    column = titled[0] if titled else len(rows[0]) - 1
    rows = rows[1:] if titled else rows
    if any(len(row) != len(rows[0]) for row in rows):
        raise DataError(f"The lines of {file.name} differ in their number of columns.")
    table = np.array(rows, str)
    for other in range(len(rows[0])) if stacks[0].image_file and len(rows[0]) > 1 else ():
        # Numbers in the last column are labels, though files may be called 0 and 1.
        if other == column and (titled or not _FILE_NAME.search(rows[-1][other])):
            continue
        if (order := _match_names(table[:, other], stacks, file.name)) is not None:
            labels = table[order, 0 if other == column else column]
            return labels.repeat([stack.count for stack in stacks])
    if titled or table.shape[1] <= 2:
        return table[:, column]
    if len(table) > 1 and not np.char.isdigit(np.char.replace(table, ".", "")).all():
        raise DataError(f"{file.name} has several columns. Give one of them the title label.")
    return table if len(table) == 1 else table.astype(float)


def _match_names(names: np.ndarray, stacks: Sequence[Stack], source: str) -> list[int] | None:
    """The line for each stack, if `names` are ends of their paths, with or without extensions."""
    keys = [PurePath(_composed(name).replace("\\", "/")).as_posix() for name in names.tolist()]
    lines, repeats = {key: line for line, key in enumerate(keys)}, Counter(keys)
    found = []
    for path in (PurePath(_composed(stack.file)) for stack in stacks):
        ends = [PurePath(*path.parts[start:]) for start in range(len(path.parts))]
        spellings = (each.as_posix() for end in ends for each in (end, end.with_suffix("")))
        found.append(next((each for each in spellings if each in lines), None))
    if not any(found) and not _FILE_NAME.search(keys[-1]):
        return None
    uses = Counter(found)
    for stack, key in zip(stacks, found, strict=True):
        if key is None:
            raise DataError(f"{source} has no label for {stack.name}.")
        if repeats[key] > 1 or uses[key] > 1:
            raise DataError(f"In {source}, {key} does not name just one image on just one line.")
    return [lines[key] for key in found if key]
