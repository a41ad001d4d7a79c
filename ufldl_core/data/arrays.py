"""An array as a reader finds it: its shape and type now, its values on demand."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from ufldl_core.data.files import File
from ufldl_core.data.limits import MAX_AXES, require_memory
from ufldl_core.data.sampling.defects import usual_ranges
from ufldl_core.errors import DataError

# One entry per axis. At most one is an array, of increasing indices.
Key = tuple[slice | np.ndarray, ...]

# By the number of axes: n items, t time, h height, w width, c channels.
LAYOUTS = {
    2: ("rows", "columns", "hw"),
    3: ("nhw", "hwn", "hwc", "chw"),
    4: ("nhwc", "nchw", "hwcn", "nthw"),
    5: ("nthwc",),
}

COMPLEX = "it is complex; save its real part or its magnitude"
NOT_NUMBERS = "it does not hold numbers"
EMPTY = "it is empty"


@dataclass(frozen=True)
class ArrayInfo:
    """What a file holds under one name, and if that cannot be learned from, the `reason`."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    usable: bool
    reason: str = ""


def _no_values(key: Key) -> np.ndarray:
    raise DataError("This entry holds no values.")


@dataclass(frozen=True)
class StoredArray:
    """A named array, with axes in the order in which its author saw them.

    `matlab` selects MATLAB's conventions. `known` holds the reading settings that the format
    itself fixes. A cell array of images has them as its `parts`, and no values of its own.
    """

    name: str
    shape: tuple[int, ...]
    dtype: str
    read: Callable[[Key], np.ndarray] = _no_values
    matlab: bool = False
    known: dict[str, str] = field(default_factory=dict)
    parts: tuple["StoredArray", ...] = ()
    defect: str = ""
    file: str = ""  # as a `Stack` has it
    sparse: bool = False
    labels: Callable[[], np.ndarray] | None = None  # as a `Stack` has them

    @property
    def problem(self) -> str:
        """Why this cannot be images or patches. Empty if it can."""
        if self.defect or self.parts:
            return self.defect
        if math.prod(self.shape) == 0:
            return EMPTY
        if len(self.shape) > MAX_AXES:
            return f"it has {len(self.shape)} axes, past the limit of {MAX_AXES}; reshape it"
        if sum(length > 1 for length in self.shape) < 2 and "item_type" not in self.known:
            return "it is a single number or a vector; cut a signal into windows, one in each row"
        return ""

    @property
    def description(self) -> str:
        """The start of a sentence on its shape: X is 64 x 20,000."""
        return f"{self.name} is {' x '.join(f'{length:,}' for length in self.shape)}"

    @property
    def info(self) -> ArrayInfo:
        """What a listing shows of it."""
        return ArrayInfo(self.name, self.shape, self.dtype, not self.problem, self.problem)


def as_one_vector(array: StoredArray) -> StoredArray:
    """An array with one long axis as a matrix of one row, and any other as it is."""
    if array.defect or sum(length > 1 for length in array.shape) != 1:
        return array
    everything = (slice(None),) * len(array.shape)
    return replace(
        array,
        shape=(1, math.prod(array.shape)),
        read=lambda key: array.read(everything).reshape(1, -1)[key],
        known={"item_type": "vectors", "layout": "rows"},
    )


def type_defect(dtype: np.dtype) -> str:
    """Why values of this type cannot be pixels. Empty if they can."""
    if dtype.hasobject:
        return (
            "it holds pickled Python objects, which are never opened as they can run code; "
            "save a numeric array with numpy.save"
        )
    if dtype.kind == "c" or dtype.names == ("real", "imag"):
        return COMPLEX
    return "" if dtype.kind in "buif" else NOT_NUMBERS


def in_memory(name: str, values: np.ndarray, **details: Any) -> StoredArray:
    """An array that has been read already. `details` are fields of `StoredArray`."""
    defect = type_defect(values.dtype)
    return StoredArray(
        name, values.shape, values.dtype.name, values.__getitem__, defect=defect, **details
    )


def from_sparse(name: str, matrix: Any, matlab: bool = False) -> StoredArray:
    """A SciPy sparse matrix, of which only what is read is ever made full."""

    @cache
    def rows() -> Any:
        compressed = matrix.tocsr() if matrix.format in ("coo", "dia") else matrix
        compressed.check_format()  # SciPy's own loops trust the indices
        return compressed.tocsr()

    def read(key: Key) -> np.ndarray:
        part = rows()[key[0]][:, key[1]]
        require_memory(math.prod(part.shape) * part.dtype.itemsize, f"{name or 'it'} in full")
        return part.toarray()

    defect = type_defect(matrix.dtype)
    return StoredArray(
        name, matrix.shape, matrix.dtype.name, read, matlab, defect=defect, sparse=True
    )


def mapper(
    file: File,
    dtype: np.dtype,
    shape: tuple[int, ...] | None = None,
    offset: int = 0,
    fortran: bool = False,
) -> Callable[[], np.ndarray]:
    """An opener of a file's raw values, by default all: mapped afresh, or else unpacked once."""
    content = b"" if file.path else file.read()
    size = file.size if file.path else len(content)
    shape = (size // dtype.itemsize,) if shape is None else shape
    needed = offset + math.prod(shape) * dtype.itemsize
    if size < needed:
        raise DataError(
            f"{file.name} is truncated: it has {size:,} of {needed:,} bytes. "
            "Download or save it again."
        )

    def values() -> np.ndarray:
        buffer = np.memmap(file.path, mode="r", shape=needed) if file.path else content
        return np.ndarray(shape, dtype, buffer, offset, order="F" if fortran else "C")

    return values


def with_collection(
    name: str, shape: tuple[int, ...], members: Iterable[StoredArray]
) -> list[StoredArray]:
    """The arrays in a cell array, as one entry where each of them is an image or a stack."""
    found = list(members)
    filled = [member for member in found if member.problem != EMPTY]
    if len(filled) > 1 and all(m.name.endswith("}") and not m.problem for m in filled):
        parts = tuple(part for member in filled for part in member.parts or (member,))
        return [StoredArray(name, shape, "cell", matlab=True, parts=parts)]
    return found or [StoredArray(name, shape, "cell", defect=EMPTY)]


def window(array: StoredArray, *lengths: int) -> np.ndarray:
    """The central block of at most these lengths as float64, within ±1, for judging a layout."""
    starts = [max(0, (full - n) // 2) for full, n in zip(array.shape, lengths, strict=True)]
    key = tuple(slice(start, start + n) for start, n in zip(starts, lengths, strict=True))
    return normalised(array.read(key))


def normalised(values: np.ndarray) -> np.ndarray:
    """Finite float64 values within ±1, whose squares can neither overflow nor vanish.

    One hot pixel or no-data value would outweigh all the evidence, so those are cut down.
    """
    usual = usual_ranges(values.reshape(-1, 1))[0]
    with np.errstate(invalid="ignore"):
        finite = np.nan_to_num(values.astype(np.float64), nan=usual.low, posinf=0, neginf=0)
    if usual.width:
        finite = finite.clip(usual.low - usual.width, usual.high + usual.width)
    return finite / (np.abs(finite).max() or 1)
