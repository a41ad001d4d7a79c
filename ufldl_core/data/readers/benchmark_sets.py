"""The raw formats of the field's standard sets: MNIST idx, CIFAR, STL-10 and van Hateren."""

import math
import struct
from collections.abc import Callable

import numpy as np

from ufldl_core.data.arrays import StoredArray, mapper
from ufldl_core.data.files import File
from ufldl_core.data.stacks import Stack, spread
from ufldl_core.errors import DataError

VAN_HATEREN_SUFFIXES = (".iml", ".imc")

_VAN_HATEREN_SHAPE = (1024, 1536, 1)
_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
# A record is its labels, then three planes: (classes of each label, side, column-major).
_BIN_RECORDS = {
    "CIFAR-10": ((10,), 32, False),
    "CIFAR-100": ((20, 100), 32, False),
    "STL-10": ((), 96, True),
}


def is_idx(head: bytes) -> bool:
    """Whether these first bytes are those of MNIST's format."""
    return len(head) > 3 and head[:2] == b"\0\0" and head[2] in _IDX_TYPES and head[3] > 0


def read_idx(file: File, head: bytes) -> StoredArray:
    """The array in a file of MNIST's format, mapped where it lies on disk."""
    dtype, axes = np.dtype(_IDX_TYPES[head[2]]), head[3]
    shape = struct.unpack_from(f">{axes}I", head, 4)
    values = mapper(file, dtype, shape, offset=4 + 4 * axes)
    known = {"layout": "nhw"} if axes == 3 else {}
    return StoredArray("", shape, dtype.name, lambda key: values()[key], known=known)


def read_bin(file: File) -> StoredArray:
    """CIFAR or STL-10, which have no header: told apart by their size and their labels."""
    whole = mapper(file, np.dtype(np.uint8))
    for classes, side, by_column in _BIN_RECORDS.values():
        count, rest = divmod(whole().size, len(classes) + 3 * side**2)
        if count and not rest and (array := _records(whole, count, classes, side, by_column)):
            return array
    raise DataError(
        f"{file.name} is not a whole CIFAR-10, CIFAR-100 or STL-10 image file. If it is one, it "
        "is truncated: download it again. Save other raw data as .npy."
    )


def _records(
    whole: Callable[[], np.ndarray],
    count: int,
    classes: tuple[int, ...],
    side: int,
    by_column: bool,
) -> StoredArray | None:
    labels = whole().reshape(count, -1)[spread(count, 256), : len(classes)]
    if (labels >= classes).any():
        return None

    def images() -> np.ndarray:
        planes = whole().reshape(count, -1)[:, len(classes) :].reshape(count, 3, side, side)
        return planes.swapaxes(2, 3) if by_column else planes

    return StoredArray(
        "",
        (count, 3, side, side),
        "uint8",
        lambda key: images()[key],
        known={"layout": "nchw"},
        labels=(lambda: whole().reshape(count, -1)[:, len(classes) - 1]) if classes else None,
    )


def read_van_hateren(file: File) -> Stack:
    """One linear image of 1024 x 1536, which has no header."""
    size = len(file.read()) if file.gzipped else file.size
    expected = 2 * math.prod(_VAN_HATEREN_SHAPE)
    if size != expected:
        raise DataError(
            f"{file.name} has {size:,} bytes where a van Hateren image has {expected:,}. "
            "If it is truncated, download it again."
        )

    def fetch(indices: np.ndarray) -> np.ndarray:
        return mapper(file, np.dtype(">u2"), _VAN_HATEREN_SHAPE)()

    return Stack(file.name, 1, _VAN_HATEREN_SHAPE, fetch, "uint16", file)
