"""Arrays that cannot be written to, in objects that threads share without copies or locks."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def read_only(value: Any) -> Any:
    """The value with a read-only view for each array in it. The arrays' owners can still write."""
    return _map_arrays(_locked, value)


def writable(value: Any) -> Any:
    """Undo `read_only`, for kernels that only read: Numba would compile them a second time."""
    return _map_arrays(_unlocked, value)


def _locked(array: np.ndarray) -> np.ndarray:
    if array.flags.writeable:
        array = array.view()
        array.flags.writeable = False
    return array


def _unlocked(array: np.ndarray) -> np.ndarray:
    view = array.view()
    try:
        view.flags.writeable = True
    except ValueError:  # its memory is read-only too
        return array.copy("K")
    return view


def _map_arrays(change: Callable[[np.ndarray], np.ndarray], value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return change(value)
    if isinstance(value, dict):
        return {key: _map_arrays(change, each) for key, each in value.items()}
    if type(value) in (tuple, list):
        return type(value)([_map_arrays(change, each) for each in value])
    return value


class Immutable:
    """A base for frozen dataclasses that freezes their arrays too, in copies and pickles also."""

    def __post_init__(self) -> None:
        self.__setstate__(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(read_only(state))


def cached_array(compute: Callable[[T], np.ndarray]) -> "cached_property[np.ndarray]":
    """A `cached_property` whose array is read-only."""
    return cached_property(wraps(compute)(lambda self: _locked(compute(self))))
