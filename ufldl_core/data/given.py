"""Data as callers give it in Python, brought to the few forms that can be opened again."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core.data.arrays import StoredArray, in_memory
from ufldl_core.data.limits import require_memory
from ufldl_core.data.readers import images
from ufldl_core.errors import DataError

ARRAY = "The array"


class Items(tuple[Any, ...]):
    """Arrays in memory, each one picture or one stack of them."""

    __slots__ = ()


Source = Sequence[str | Path] | np.ndarray | Items  # no paths mean the sample photographs
Data = str | os.PathLike[str] | np.ndarray | Iterable[Any] | None


def as_source(data: Data) -> Source:
    """Paths, or arrays, from anything that `train` takes as its data.

    Parameters
    ----------
    data
        A path, an array (dense or sparse), a PIL image, or any iterable of one of these kinds.
        None means the sample photographs.

    Examples
    --------
    >>> as_source(name for name in ("a.png", "b.png"))
    ['a.png', 'b.png']
    """
    if data is None:
        return ()
    if isinstance(data, str | os.PathLike):
        return [os.fspath(data)]
    if isinstance(data, Items):
        return data
    if _is_pillow(data):
        return Items([_array(data)])
    if isinstance(data, np.ndarray) and data.dtype.kind == "U":
        data = data.ravel().tolist()
    if hasattr(data, "__array__") or hasattr(data, "toarray"):
        return _array(data)
    if isinstance(data, bytes | dict) or not isinstance(data, Iterable):
        raise DataError(f"The data must be paths, arrays or images, not {type(data).__name__}.")
    members = sorted(data, key=str) if isinstance(data, set | frozenset) else list(data)
    if not members:
        raise DataError(
            "The list of data is empty. If it comes from a pattern, nothing matches that. "
            "Leave the data out to use the sample photographs."
        )
    named = [isinstance(member, str | os.PathLike) for member in members]
    if all(named):
        return members
    if any(named):
        raise DataError("The data mixes paths with arrays or images. Give one kind.")
    arrays = [_array(member) for member in members]
    # Rows, as in a nested list, are a matrix.
    return _array(arrays) if all(array.ndim < 2 for array in arrays) else Items(arrays)


def paths_of(source: Source) -> Sequence[str | Path]:
    """The files and folders of a source: none, if it is in memory."""
    return () if isinstance(source, np.ndarray | Items) else source


def _is_pillow(value: object) -> bool:
    return hasattr(value, "getbands")


def _array(value: Any) -> np.ndarray:
    if _is_pillow(value):
        return images.from_pillow(value)
    if hasattr(value, "toarray"):
        require_memory(math.prod(value.shape) * value.dtype.itemsize, "the sparse matrix in full")
        return value.toarray()
    if np.ma.is_masked(value):
        return value.astype(np.result_type(value.dtype, np.float32)).filled(np.nan)
    try:
        return np.asarray(value)
    except ValueError:
        raise DataError("The rows of the data differ in length. Give them one length.") from None


def stored(source: np.ndarray | Items) -> list[StoredArray]:
    """A source in memory, as a reader would have found it."""
    if isinstance(source, np.ndarray):
        return [in_memory(ARRAY, np.asarray(source))]
    if len(source) > 1 and len({(each.shape, each.dtype) for each in source}) == 1:
        # Joined, so that thousands of patches cost what one stack of them does.
        layout = _picture_layout(source[0].shape)
        if layout:
            return [in_memory(ARRAY, np.stack(source), known={"layout": "n" + layout})]
    arrays = [in_memory(f"Item {number} of the list", each) for number, each in enumerate(source)]
    return [replace(a, known={"layout": _picture_layout(a.shape) or "auto"}) for a in arrays]


def _picture_layout(shape: tuple[int, ...]) -> str:
    """The axes of a list's member, if it is plainly one picture."""
    if len(shape) == 2:
        return "hw"
    if len(shape) == 3 and shape[2] <= 4:
        return "hwc"
    return "chw" if len(shape) == 3 and shape[0] in (1, 3) else ""
