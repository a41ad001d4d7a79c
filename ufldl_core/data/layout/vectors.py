"""A matrix of plain vectors, such as spectra or windows of sound."""

from dataclasses import replace

import numpy as np

from ufldl_core.data.arrays import Key, StoredArray, as_one_vector
from ufldl_core.data.layout.flattening import MatrixLayout
from ufldl_core.data.layout.labels import one_hot_labels
from ufldl_core.errors import SettingError
from ufldl_core.settings import Settings

_PROBE_SIDE = 256
_SHORTEST_SCALE = 7  # fewer values may run evenly by chance


def vector_layout(array: StoredArray, directions: list[str], settings: Settings) -> MatrixLayout:
    """Vectors outnumber their values, unless the matrix is too near square to tell."""
    rows, columns = array.shape
    items = directions[0] if len(directions) == 1 or rows >= columns else "columns"
    if rows == 1:
        items, directions = "rows", ["rows"]
    usual = items == ("columns" if array.matlab else "rows")
    if len(directions) == 2 and max(array.shape) < (1.5 if usual else 4) * min(array.shape):
        raise SettingError(
            f"{array.description}, so either its rows or its columns could be the vectors. "
            "Use --layout rows or --layout columns.",
            "layout",
        )
    label, width = settings.label_column.replace("auto", "none"), 1
    if items == "rows" and (found := one_hot_labels(array, settings)):
        label, width = found[0]
    size = array.shape[items == "rows"] - (0 if label == "none" else width)
    if size < 2:
        raise SettingError(
            f"The vectors in {array.name} would have one value. Use --label-column none.",
            "label_column",
        )
    return MatrixLayout(items, (1, size, 1), label, label_width=width, vectors=True)


def without_scales(array: StoredArray, settings: Settings) -> StoredArray:
    """The matrix less a first row or column that runs evenly, as wavelengths and times do."""
    if settings.label_column == "none":
        return array
    corner = array.read((slice(0, _PROBE_SIDE), slice(0, _PROBE_SIDE))).astype(np.float64)
    corner = np.nan_to_num(corner, posinf=0, neginf=0) / 4  # whose steps cannot overflow
    top = int(_starts_with_scale(corner[:, 1:]))
    left = int(_starts_with_scale(corner[1:].T) and settings.label_column != "first")
    if not (top or left):
        return array

    def read(key: Key) -> np.ndarray:
        return array.read((_shifted(key[0], top), _shifted(key[1], left)))

    # A spectrum beside its wavelengths is one vector.
    shape = (array.shape[0] - top, array.shape[1] - left)
    return as_one_vector(replace(array, shape=shape, read=read))


def _starts_with_scale(lines: np.ndarray) -> bool:
    if len(lines) < 2 or lines.shape[1] < _SHORTEST_SCALE:
        return False
    steps = np.diff(lines)
    steps *= np.sign(steps[:, :1])
    even = steps.max(axis=1) < 1.5 * steps.min(axis=1)
    return bool(even[0] and even[1:].mean() < 0.02)


def _shifted(part: slice | np.ndarray, by: int) -> slice | np.ndarray:
    if isinstance(part, slice):
        return slice((part.start or 0) + by, part.stop and part.stop + by)
    return part + by
