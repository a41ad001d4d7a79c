"""A source opened for sampling, and the other ways in to the readers."""

import math
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ufldl_core import progress
from ufldl_core.data.arrays import ArrayInfo, StoredArray, as_one_vector
from ufldl_core.data.files import File, reading
from ufldl_core.data.given import Items, Source, stored
from ufldl_core.data.layout.axes import arrange
from ufldl_core.data.limits import require_memory
from ufldl_core.data.readers import named_as_image
from ufldl_core.data.sources import IMAGES, Contents, Damaged, absolute, choose, survey
from ufldl_core.data.stacks import Shape, Stack, fingerprint
from ufldl_core.data.transparency import without_alpha
from ufldl_core.errors import DataError, SettingError
from ufldl_core.settings import Settings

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
    by_name: tuple[Stack, ...] = field(repr=False)  # the same, with each folder's alphabetical
    damaged: tuple[Damaged, ...] = ()  # those of the `skipped` that leave a gap among the items

    @property
    def kind(self) -> str:
        """files, array, or samples for the sample photographs."""
        return "files" if self.paths else "samples" if self.stacks[0].file else "array"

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
        first, layout = self.stacks[0], self.reading.get("layout", "hw")
        sizes = {stack.sample_shape.extent for stack in self.stacks}
        size = sizes.pop() if len(sizes) == 1 else "various sizes"
        kinds = " and ".join(sorted(set(map(_kind, self.stacks))))
        noun = "vector" if first.vectors else f"{kinds} {'image' if first.image_file else 'item'}"
        parts = [f"{self.count:,} {noun}{'s' if self.count > 1 else ''} of {size}"]
        if layout in ("rows", "columns"):
            parts.append(f"one per {layout[:-1]}")
        elif layout != "hw":
            parts.append(f"axes ({', '.join(layout)})")
        parts += [self.reading[k] for k in ("colour_order", "pixel_order") if k in self.reading]
        if (label := self.reading.get("label_column", "none")) != "none":
            parts.append(f"labels in the {label} column")
        if self.reading.get("alpha") == "blend":
            parts.append("transparency as a viewer shows it")
        return ", ".join(parts)

    def fingerprint(self) -> str:
        """A hash of the content, the same wherever the files are and whatever `file_order`."""
        return fingerprint(self.by_name)


def _kind(stack: Stack) -> str:
    channels = stack.shape[2]
    return "grey" if channels == 1 else "colour" if stack.is_rgb else f"{channels}-channel"


def list_arrays(path: str | Path) -> list[ArrayInfo]:
    """The arrays in a file, zip or folder. Image files hold none."""
    try:
        return survey(absolute(path), Settings()).listing()
    except SettingError:
        return []  # a lone table, whose ambiguity `open_dataset` reports


def open_dataset(source: Source, settings: Settings) -> Dataset:
    """Open files and folders, arrays, or with an empty sequence the sample photographs."""
    if isinstance(source, np.ndarray | Items):
        arrays = stored(source)
        contents = [Contents(array.name, arrays=[array]) for array in arrays]
        return _join("Array", (), contents, settings.with_user_values(variable=None))
    if not source:
        photographs = [survey(path, settings) for path in sample_photographs()]
        return _join("Sample photographs", (), photographs, settings)

    paths = tuple(dict.fromkeys(map(absolute, source)))
    found: list[Contents] = []
    skipped, damaged = [], []
    for done, path in enumerate(paths):
        progress.report("Opening files", done / len(paths))
        try:
            found.append(survey(path, settings))
        except DataError as error:
            if not path.exists():
                raise
            skipped.append(str(error))
            if named_as_image(File.on_disk(path, path.name)):
                before = sum(len(contents.images) for contents in found)
                damaged.append(Damaged(before, str(path), str(error)))
    # Files picked in bulk include strays, but an array left out would be most of the data.
    if skipped and not any(contents.images for contents in found):
        raise DataError(skipped[0])
    found[0].skipped[:0] = skipped
    name = paths[0].name + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")
    dataset = _join(name, paths, found, settings)
    in_order = sorted([*dataset.damaged, *damaged], key=lambda each: each.position)
    return replace(dataset, damaged=tuple(in_order))


def sample_photographs() -> list[Path]:
    """The files that are used where no data is given."""
    package = find_spec("skimage")  # found without the cost of importing it
    if package is None or package.origin is None:
        raise DataError("The sample photographs come with scikit-image. Install it.")
    return [Path(package.origin).parent / "data" / name for name in _PHOTOGRAPHS]


def _join(name: str, paths: tuple[Path, ...], found: list[Contents], settings: Settings) -> Dataset:
    stacks: list[Stack] = []
    by_name: list[Stack] = []
    damaged: list[Damaged] = []
    readings: list[dict[str, str]] = []
    for contents in found:
        own, how = _stacks(contents, settings)
        if any(stack.alpha for stack in own):
            treatment = "blend" if settings.alpha == "auto" else settings.alpha
            how = [each | {"alpha": treatment} for each in how]
        own = [without_alpha(stack, settings.alpha) for stack in own]
        damaged += [
            each._replace(position=len(stacks) + each.position) for each in contents.damaged
        ]
        stacks += own
        by_name += sorted(own, key=lambda stack: stack.file)
        readings += how
    shared = {k: v for k, v in readings[0].items() if all(r.get(k) == v for r in readings)}
    skipped = tuple(reason for contents in found for reason in contents.skipped)
    return Dataset(name, paths, shared, skipped, tuple(stacks), tuple(by_name), tuple(damaged))


def _stacks(contents: Contents, settings: Settings) -> tuple[list[Stack], list[dict[str, str]]]:
    """The items that are meant, and the reading settings that each array or the images came to."""
    if settings.item_type == "vectors" and all(array.problem for array in contents.arrays):
        arrays = list(map(as_one_vector, contents.arrays))
        alike = len({array.shape for array in arrays if not array.problem}) == 1
        contents = replace(contents, arrays=arrays, series=alike)
    images, arrays = choose(contents, settings.variable)
    if images:
        if settings.item_type == "vectors":
            raise SettingError(
                f"{contents.name} holds images, and vectors are the rows or columns of a matrix. "
                "Use --item-type pictures.",
                "item_type",
            )
        how = {"variable": IMAGES} if contents.arrays else {}
        if any(stack.measured and stack.shape[2] > 1 for stack in images):
            how["tiff_pages"] = settings.tiff_pages
        return images, [how]

    named = {}
    if arrays[0].name != contents.name:
        variable = arrays[0].name if len(arrays) == 1 else settings.variable
        named = {"variable": variable} if variable else {}
    stacks, readings = [], []
    for part in (part for array in arrays for part in _parts(array, settings)):
        progress.report()
        with reading(part.name):
            clips, how = arrange(part, settings)
        clips[0].read(np.arange(1))  # so that a file that cannot be read is refused here
        stacks += clips
        decimal = {"decimal": part.known["decimal"]} if "decimal" in part.known else {}
        readings.append(named | how | decimal)
    return stacks, readings


def _parts(array: StoredArray, settings: Settings) -> list[StoredArray]:
    """The array, or its cells. Matrices of differing shape in a cell array are whole images."""
    matrices = [part.shape for part in array.parts if len(part.shape) == 2]
    oblong = any(max(shape) > 4 * min(shape) for shape in matrices)
    if oblong or settings.item_shape:
        return list(array.parts) or [array]
    whole = [replace(p, known={"layout": "hw"}) if len(p.shape) == 2 else p for p in array.parts]
    return whole or [array]


def read_items(path: str | Path, settings: Settings) -> np.ndarray:
    """Every item in a file, in order, as float64: (k, h, w, c), or (k, n) for plain vectors."""
    dataset = open_dataset([path], settings)
    if dataset.item_shape is None:
        raise DataError(f"The items in {dataset.name} differ in size. Save them at one size.")
    require_memory(16 * dataset.count * math.prod(dataset.item_shape), dataset.name)
    stacks = [stack.read(np.arange(stack.count)) for stack in dataset.stacks]
    items = np.ascontiguousarray(np.concatenate(stacks, dtype=np.float64))
    if not np.isfinite(items).all():
        raise DataError(
            f"{dataset.name} holds NaN or Inf. Replace them, for example with numpy.nan_to_num."
        )
    return items.reshape(-1, *dataset.stacks[0].sample_shape)
