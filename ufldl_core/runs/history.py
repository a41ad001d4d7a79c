"""What a run remembers of its past: a row of figures per iteration, and some snapshots."""

from dataclasses import dataclass, field

import numpy as np

from ufldl_core.immutable import Immutable

FIGURES = ("cost", "step_size", "seconds", "change")  # every other column is a term of the cost

_SNAPSHOT_BYTES = 48 << 20
_MOST_SNAPSHOTS = 200

History = dict[str, np.ndarray]


class Recorder:
    """Appends rows in constant time. A history that it has handed out never changes."""

    def __init__(self, past: History) -> None:
        self._columns, self._length = dict(past), len(past["cost"])

    def append(self, row: dict[str, float]) -> History:
        for name, value in row.items():
            column = self._columns.get(name, np.zeros(0))
            if len(column) <= self._length:
                self._columns[name] = column = np.pad(column, (0, self._length + 64))
            column[self._length] = value
        self._length += 1
        return {name: column[: self._length] for name, column in self._columns.items()}


@dataclass(frozen=True, eq=False)
class Snapshot(Immutable):
    """What was learned by an iteration, in float16, which is plenty to look at."""

    iteration: int
    weights: np.ndarray
    parameters: dict[str, np.ndarray] = field(default_factory=dict)  # the model's others


def with_snapshot(
    snapshots: tuple[Snapshot, ...], iteration: int, weights: np.ndarray, **parameters: np.ndarray
) -> tuple[Snapshot, ...]:
    """Snapshots that are dense early and sparse late, in bounded memory.

    An iteration is kept if it has few significant binary digits, so each doubling of the run's
    length gets as many snapshots as the one before. When they are too many, a digit goes.
    """
    size = weights.size + sum(each.size for each in parameters.values())
    room = min(_MOST_SNAPSHOTS, _SNAPSHOT_BYTES // (2 * size))
    digits = 7
    while digits > 1 and _count(iteration, digits) > room:
        digits -= 1
    if significant_bits(iteration) <= digits:
        others = {name: _rounded(each) for name, each in parameters.items()}
        snapshots = (*snapshots, Snapshot(iteration, _rounded(weights), others))
    if len(snapshots) > room:
        snapshots = tuple(each for each in snapshots if significant_bits(each.iteration) <= digits)
    return snapshots


def _rounded(array: np.ndarray) -> np.ndarray:
    return array.clip(-6e4, 6e4).astype(np.float16)


def significant_bits(number: int) -> int:
    """How many binary digits a number has, less the zeros at its end."""
    return len(f"{number:b}".rstrip("0"))


def _count(last: int, digits: int) -> int:
    """How many of 0..last have at most so many significant digits."""
    shift = max(0, last.bit_length() - digits)
    return (last >> shift) + 1 + (shift << (digits - 1))


def thinned(length: int, most: int = 600) -> np.ndarray:
    """Rows that show the shape of a long history: evenly spread, and all of the earliest."""
    if length <= most:
        return np.arange(length)
    spread = np.concatenate([np.linspace(1, length, most // 2), np.geomspace(1, length, most // 2)])
    return np.unique(spread.round().astype(np.int64)) - 1
