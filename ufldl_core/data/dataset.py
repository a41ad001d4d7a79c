"""A source opened for sampling, and the other ways in to the readers."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ufldl_core import progress
from ufldl_core.data.arrays import ArrayInfo, StoredArray, in_memory
from ufldl_core.data.files import reading
from ufldl_core.data.layout.axes import arrange
from ufldl_core.data.limits import require_memory
from ufldl_core.data.sampling.pixels import not_finite
from ufldl_core.data.sources import IMAGES, Contents, choose, survey
from ufldl_core.data.stacks import Shape, Stack, fingerprint
from ufldl_core.errors import DataError, SettingError
from ufldl_core.settings import Settings

Source = Sequence[str | Path] | np.ndarray
Data = Source | str | Path  # as callers give it

# Colour photographs inside scikit-image's wheel; docs/data.md credits them.
_PHOTOGRAPHS = ("astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png")


@dataclass(frozen=True)
class Dataset:
    """Items ready to be sampled, from any thread. No file stays open between calls."""

    name: str
    paths: tuple[Path, ...]
    reading: dict[str, str]
    skipped: tuple[str, ...]
    stacks: tuple[Stack, ...] = field(repr=False)

    @property
    def count(self) -> int:
        return sum(stack.count for stack in self.stacks)

    @property
    def item_shape(self) -> Shape | None:
        """The items' (h, w, c), or None if they differ."""
        shapes = {stack.shape for stack in self.stacks}
        return shapes.pop() if len(shapes) == 1 else None

    @property
    def summary(self) -> str:
        """One line on what was read, and how."""
        kinds = sorted({"colour" if stack.shape[2] == 3 else "grey" for stack in self.stacks})
        sizes = {f"{stack.shape[0]} x {stack.shape[1]}" for stack in self.stacks}
        size = sizes.pop() if len(sizes) == 1 else "various sizes"
        layout = self.reading.get("layout", "hw")
        noun = ("image" if self.stacks[0].image_file else "item") + "s" * (self.count > 1)
        parts = [f"{self.count:,} {' and '.join(kinds)} {noun} of {size}"]
        if layout in ("rows", "columns"):
            parts.append(f"one per {layout[:-1]}")
        elif layout != "hw":
            parts.append(f"axes ({', '.join(layout)})")
        parts += [self.reading[k] for k in ("colour_order", "pixel_order") if k in self.reading]
        if (label := self.reading.get("label_column", "none")) != "none":
            parts.append(f"labels in the {label} column")
        return ", ".join(parts)

    def fingerprint(self) -> str:
        """A hash of the content, which does not depend on where the files are."""
        return fingerprint(self.stacks)


def _absolute(path: str | Path) -> Path:
    # Not `resolve`: a link's own name carries the extension, and its target may have none.
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def _survey(path: Path, decimal: str = "auto") -> Contents:
    with reading(path.name):
        return survey(path, decimal)


def list_arrays(path: str | Path) -> list[ArrayInfo]:
    """The arrays in a file, zip or folder. Image files hold none."""
    try:
        return _survey(_absolute(path)).listing()
    except SettingError:
        return []  # a lone table, whose ambiguity `open_dataset` reports


def as_source(data: Data) -> Source:
    return [data] if isinstance(data, str | Path) else data


def open_dataset(source: Source, settings: Settings) -> Dataset:
    """Open files and folders, an array, or with an empty sequence the sample photographs."""
    if isinstance(source, np.ndarray):
        values = np.asarray(source)
        contents = Contents("The array", arrays=[in_memory("The array", values)])
        return _join("Array", (), [contents], settings.with_user_values(variable=None))
    if not source:
        return _join("Sample photographs", (), list(map(_survey, sample_photographs())), settings)
    if not all(isinstance(path, str | os.PathLike) for path in source):
        raise DataError("The data must be a list of paths, or one NumPy array.")

    paths = tuple(dict.fromkeys(map(_absolute, source)))
    found, skipped = [], []
    for done, path in enumerate(paths):
        progress.report("Opening files", done / len(paths))
        try:
            found.append(_survey(path, settings.decimal))
        except DataError as error:
            if not path.exists():
                raise
            skipped.append(str(error))
    # Files picked in bulk include strays, but an array left out would be most of the data.
    if skipped and not any(contents.images for contents in found):
        raise DataError(skipped[0])
    found[0].skipped[:0] = skipped
    name = paths[0].name + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
    return _join(name, paths, found, settings)


def sample_photographs() -> list[Path]:
    package = find_spec("skimage")  # found without the cost of importing it
    if package is None or package.origin is None:
        raise DataError("The sample photographs come with scikit-image. Install it.")
    return [Path(package.origin).parent / "data" / name for name in _PHOTOGRAPHS]


def _join(name: str, paths: tuple[Path, ...], found: list[Contents], settings: Settings) -> Dataset:
    stacks: list[Stack] = []
    readings: list[dict[str, str]] = []
    for contents in found:
        images, arrays = choose(contents, settings.variable)
        stacks += images
        named = {}
        if images and contents.arrays:
            named = {"variable": IMAGES}
        elif arrays and arrays[0].name != contents.name:
            variable = arrays[0].name if len(arrays) == 1 else settings.variable
            named = {"variable": variable} if variable else {}
        readings += [named] * bool(images)
        for part in (part for array in arrays for part in _parts(array, settings)):
            progress.report()
            with reading(part.name):
                stack, how = arrange(part, settings)
            stack.read(np.arange(1))  # so that a file that cannot be read is refused here
            stacks.append(stack)
            decimal = {"decimal": part.known["decimal"]} if "decimal" in part.known else {}
            readings.append(named | how | decimal)
    shared = {k: v for k, v in readings[0].items() if all(r.get(k) == v for r in readings)}
    skipped = tuple(reason for contents in found for reason in contents.skipped)
    return Dataset(name, paths, shared, skipped, tuple(stacks))


def _parts(array: StoredArray, settings: Settings) -> list[StoredArray]:
    """The array, or its cells. Matrices of differing shape in a cell array are whole images."""
    matrices = [part.shape for part in array.parts if len(part.shape) == 2]
    oblong = any(max(shape) > 4 * min(shape) for shape in matrices)
    if oblong or settings.item_shape:
        return list(array.parts) or [array]
    whole = [replace(p, known={"layout": "hw"}) if len(p.shape) == 2 else p for p in array.parts]
    return whole or [array]


def read_items(path: str | Path, settings: Settings) -> np.ndarray:
    """Every item in a file, in order, as (k, h, w, c) float64."""
    dataset = open_dataset([path], settings)
    if dataset.item_shape is None:
        raise DataError(f"The items in {dataset.name} differ in size. Save them at one size.")
    require_memory(16 * dataset.count * math.prod(dataset.item_shape), dataset.name)
    stacks = [stack.read(np.arange(stack.count)) for stack in dataset.stacks]
    items = np.ascontiguousarray(np.concatenate(stacks, dtype=np.float64))
    if not np.isfinite(items).all():
        raise not_finite(dataset.name)
    return items


def read_image(path: str | Path) -> np.ndarray:
    """The one image in a file, as (h, w, c) in the file's own type; c is 1 or 3."""
    contents = _survey(_absolute(path))
    stacks, arrays = choose(contents, None)
    for array in (part for whole in arrays for part in whole.parts or (whole,)):
        layout = "hw" if len(array.shape) == 2 else "auto"
        with reading(contents.name):
            stacks.append(arrange(array, Settings().with_user_values(layout=layout))[0])
    if (count := sum(stack.count for stack in stacks)) > 1:
        raise DataError(f"{contents.name} holds {count:,} images. Save the one you want by itself.")
    image = stacks[0].read(np.arange(1))[0]
    if not np.isfinite(image).all():
        raise not_finite(contents.name)
    return np.array(image, image.dtype.newbyteorder("="), order="C")
