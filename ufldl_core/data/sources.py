"""What a path holds, and which of it the user means."""

import os
import re
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ufldl_core import progress
from ufldl_core.data import readers
from ufldl_core.data.arrays import ArrayInfo, StoredArray
from ufldl_core.data.files import File, in_folder, in_zip, natural_key, reading
from ufldl_core.data.own_files import SOFTWARE, sort_files
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import DataError, SettingError, UfldlError
from ufldl_core.settings import Settings

IMAGES = "images"  # the name by which a zip's image files are chosen over its arrays
_MOST_NAMED = 12


class Damaged(NamedTuple):
    """A file that is named as data, and cannot be opened."""

    position: int  # how many stacks come before it
    file: str
    reason: str


@dataclass
class Contents:
    """The images and arrays that one path holds, and what was left out."""

    name: str
    images: list[Stack] = field(default_factory=list)
    arrays: list[StoredArray] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    damaged: list[Damaged] = field(default_factory=list)
    own: list[File] = field(default_factory=list)  # this program's files, which were left out
    series: bool = False  # whether the arrays are numbered files that belong together

    def listing(self) -> list[ArrayInfo]:
        """The choices for `variable`."""
        found = [array.info for array in self.arrays]
        if self.images and any(info.usable for info in found):
            count = sum(stack.count for stack in self.images)
            found.insert(0, ArrayInfo(IMAGES, (count,), "image files", True))
        return found


def absolute(path: str | Path) -> Path:
    """Not `resolve`: a link's own name carries the extension, and its target may have none."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def survey(path: Path, settings: Settings) -> Contents:
    """Everything in a file, zip or folder, from headers alone where the format allows."""
    contents = Contents(path.name)
    with reading(path.name):
        if path.is_dir():
            _add_data(contents, path, in_folder(path, contents.skipped), settings)
        elif not path.is_file():
            raise DataError(f"There is no file or folder {path}.")
        elif readers.is_archive(file := File.on_disk(path, path.name)):
            _add_data(contents, path, in_zip(file), settings)
        else:
            contents.images, arrays = _read(file, path, settings)
            contents.arrays = [replace(a, name=a.name or file.name) for a in arrays]
    return contents


def _read(file: File, path: Path, settings: Settings) -> tuple[list[Stack], list[StoredArray]]:
    images, arrays = readers.read(file, settings)

    def traced(array: StoredArray) -> StoredArray:
        return replace(array, file=str(path), parts=tuple(map(traced, array.parts)))

    return [replace(stack, file=str(path)) for stack in images], list(map(traced, arrays))


def _add_data(contents: Contents, parent: Path, files: list[File], settings: Settings) -> None:
    """Add the files of a folder or a zip, but for those that this program saved there."""
    data, arrays, contents.own = sort_files(files)
    _add_all(contents, parent, data, settings)
    if contents.images or any(not array.problem for array in contents.arrays):
        contents.own += arrays
    elif arrays:
        _add_all(contents, parent, arrays, settings)
    if names := [file.name for file in contents.own]:
        note = f"{SOFTWARE} wrote {_some(names, ', ', most=3)}. To use one, open it by itself."
        contents.skipped.insert(0, note)


def _add_all(contents: Contents, parent: Path, files: list[File], settings: Settings) -> None:
    in_reach = parent.is_dir()  # so that each can also be opened by itself
    if settings.file_order == "natural":
        files = sorted(files, key=lambda file: natural_key(file.name))
    families: set[tuple[str, str]] = set()
    suffixes: set[str] = set()
    unopened: list[tuple[File, int, str]] = []

    def add(batch: list[File]) -> None:
        for done, file in enumerate(batch):
            progress.report("Opening files", done / len(batch))
            try:
                images, arrays = _read(file, parent / file.name, settings)
            except UfldlError as error:
                contents.skipped.append(str(error))
                unopened.append((file, len(contents.images), str(error)))
                continue
            suffixes.add(file.suffix)
            contents.images += images
            unnumbered = re.sub(r"\d+", "", file.name)
            families.update((unnumbered, array.name) for array in arrays if not array.problem)
            contents.arrays += [
                replace(array, name=f"{file.name}/{array.name}".rstrip("/")) for array in arrays
            ]

    add([file for file in files if readers.named_as_image(file)])
    others = []
    for file in files:
        if readers.named_as_image(file):
            continue
        if not readers.named_as_data(file):
            contents.skipped.append(f"{file.name} is not an image or a data file.")
        elif contents.images and (in_reach or file.suffix in readers.TEXT_SUFFIXES):
            contents.skipped.append(f"{file.name} is not an image. To use it, open it by itself.")
        else:
            others.append(file)
    add(others)
    contents.series = len(families) == 1
    contents.damaged = [
        Damaged(position, str(parent / file.name), reason)
        for file, position, reason in unopened
        if (readers.named_as_image(file) if contents.images else file.suffix in suffixes)
    ]


def choose(contents: Contents, variable: str | None) -> tuple[list[Stack], list[StoredArray]]:
    """The images or the arrays that are meant. Several arrays are joined into one data set."""
    usable = [array for array in contents.arrays if not array.problem]
    # Beside full data, a sparse matrix is labels, a graph or groups.
    usable = [a for a in usable if not a.sparse] or ([] if contents.images else usable)
    if contents.images and (not usable or variable == IMAGES):
        return contents.images, []
    if variable and contents.arrays:
        return [], _named(contents, variable)
    if any(array.name.lower() == "opttheta" for array in contents.arrays):
        raise SettingError(
            f"{contents.name} holds an autoencoder's optTheta, so it is a basis to import and not "
            "data to learn from. To read one of its arrays all the same, name it with --variable.",
            "variable",
        )
    if not usable:
        raise _nothing_usable(contents, contents.arrays)
    if not contents.images and (len(usable) == 1 or contents.series):
        return [], usable
    raise SettingError(
        f"{contents.name} holds several arrays: {_names(contents)}. Choose one with --variable, "
        "which also takes a pattern with * to join several.",
        "variable",
    )


def _named(contents: Contents, variable: str) -> list[StoredArray]:
    """The array of this name, or of this name within a file, or all that match it as a pattern."""
    arrays = contents.arrays
    everything = arrays + [part for array in arrays for part in array.parts]
    found = [array for array in everything if array.name == variable]
    found = found or [a for a in arrays if variable in re.split(r"[/.]", a.name)[-1:]]
    found = found or [a for a in arrays if a.name.startswith(f"{variable}/") and not a.problem]
    if len(found) > 1 and not contents.series:
        names = _some([array.name for array in found], ", ")
        raise SettingError(f"{variable} could be {names}. Give --variable in full.", "variable")
    found = found or [a for a in arrays if fnmatchcase(a.name, variable) and not a.problem]
    if not found:
        if all(array.problem for array in arrays):
            raise _nothing_usable(contents, arrays)
        raise SettingError(
            f"{contents.name} has no array {variable}. With --variable, choose from: "
            f"{_names(contents)}.",
            "variable",
        )
    if unusable := [array for array in found if array.problem]:
        raise _nothing_usable(contents, unusable)
    return found


def _some(texts: list[str], separator: str, most: int = _MOST_NAMED) -> str:
    more = [f"and {len(texts) - most:,} more"] if len(texts) > most else []
    return separator.join(texts[:most] + more)


def _names(contents: Contents) -> str:
    usable = [info for info in contents.listing() if info.usable]
    return _some([f"{i.name} ({' x '.join(map(str, i.shape))})" for i in usable], ", ")


def _nothing_usable(contents: Contents, arrays: list[StoredArray]) -> DataError:
    reasons = [f"{array.name} cannot be used: {array.problem}." for array in arrays]
    if len(arrays) == 1 and arrays[0].name == contents.name:
        return DataError(reasons[0])
    details = _some(reasons + contents.skipped, " ", most=4) or "It is empty."
    return DataError(f"No images or patches can be read from {contents.name}. {details}")
