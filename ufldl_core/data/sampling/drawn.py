"""Patches as they come from the data, each with the place that it came from."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from ufldl_core.data.sampling.cleaning import Damage


class Patches(NamedTuple):
    """Arrays with a row for each patch."""

    values: np.ndarray
    raw: np.ndarray  # before the image filter; `values` itself unless they are kept apart
    places: np.ndarray  # (m, 4) int32: stack, item, top, left

    @classmethod
    def empty(cls, count: int, shape: tuple[int, ...], dtype: type, keep_raw: bool) -> Self:
        """Room for `count` patches."""
        values: np.ndarray = np.empty((count, *shape), dtype)
        raw = np.empty_like(values) if keep_raw else values
        return cls(values, raw, np.empty((count, 4), np.int32))

    def take(self, rows: np.ndarray | slice) -> "Patches":
        """Some of the patches."""
        values = self.values[rows]
        raw = values if self.raw is self.values else self.raw[rows]
        return Patches(values, raw, self.places[rows])

    def put(self, rows: np.ndarray, others: "Patches") -> None:
        """Write `others` over these rows."""
        self.values[rows], self.places[rows] = others.values, others.places
        if self.raw is not self.values:
            self.raw[rows] = others.raw


class Levels(NamedTuple):
    """How large the stored values of some items are, and the gain that each was given."""

    stack: np.ndarray
    item: np.ndarray
    low: np.ndarray
    high: np.ndarray
    level: np.ndarray  # which most of the item's values are below
    gain: np.ndarray


@dataclass
class Drawn:
    """Patches for training, any spare ones, and what was found on the way."""

    training: Patches
    spare: Patches
    failures: list[str] = field(default_factory=list)  # files that cannot be read
    damage: list[Damage] = field(default_factory=list)
    levels: list[Levels] = field(default_factory=list)
