"""The columns of a matrix that hold labels, where no title names them."""

import numpy as np

from ufldl_core.data.arrays import StoredArray, normalised
from ufldl_core.data.layout.evidence import some_items
from ufldl_core.errors import SettingError
from ufldl_core.settings import Settings

_MOST_CLASSES = 1000


def one_hot_labels(array: StoredArray, settings: Settings) -> list[tuple[str, int]]:
    """Each end and width at which columns hold a single 1 in every row, and otherwise 0.

    Blank pixels beside them fit as well, so there may be several widths, the narrowest first.
    """
    vectors, found = some_items(array, "rows"), []
    for end, columns in (("last", vectors[:, ::-1]), ("first", vectors)):
        if settings.label_column not in ("auto", end):
            continue
        columns = columns[:, : min(_MOST_CLASSES, vectors.shape[1] - 2)]
        binary = np.logical_and.accumulate(((columns == 0) | (columns == 1)).all(axis=0))
        ones = np.cumsum(columns[:, binary] == 1, axis=1)
        widths = np.flatnonzero((ones == 1).all(axis=0)) + 1
        found += [(end, int(width)) for width in widths if width > 1]
    return found


def label_end(array: StoredArray, vectors: np.ndarray) -> str:
    """Which end column is the labels: whole numbers that ignore the pixel beside them."""
    with np.errstate(invalid="ignore"):
        whole = np.all(vectors[:, [0, -1]] % 1 == 0, axis=0) if vectors.dtype != bool else [1, 1]
    ends = normalised(vectors[:, [0, 1, -1, -2]])
    first, last = np.mean((ends[:, ::2] - ends[:, 1::2]) ** 2, axis=0) * whole
    if max(first, last) > 3 * min(first, last):
        return "first" if first > last else "last"
    raise SettingError(
        f"{array.name} has one column more than its items have pixels, and the values do not "
        "show which. Use --label-column first or --label-column last, or --item-type vectors if "
        "they are not pictures.",
        "label_column",
    )
