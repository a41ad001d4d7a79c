"""The group matrix V: which features share a term of the penalty."""

from dataclasses import dataclass, field, replace
from functools import reduce
from math import isqrt
from typing import ClassVar

import numpy as np

from ufldl_core.immutable import Immutable
from ufldl_core.settings import Settings


@dataclass(frozen=True, eq=False)
class Groups:
    """V = I: each of the `features` stands alone. Subclasses are the other arrangements."""

    features: int
    given: np.ndarray | None = field(default=None, kw_only=True)  # the user's own V
    adjective: ClassVar[str] = ""  # for a model that has such groups

    @property
    def grouped(self) -> bool:
        """Whether features share terms. Their order then means something, and is never sorted."""
        return bool(self.adjective)

    @property
    def description(self) -> str:
        """The groups in a few words."""
        return ""

    @property
    def factors(self) -> list[np.ndarray]:
        """Sparse matrices whose product is V, the first applied first. The identity has none."""
        return []

    @property
    def matrix(self) -> np.ndarray:
        """V itself: (groups, features)."""
        if self.given is not None:
            return self.given
        return reduce(np.matmul, reversed(self.factors or [np.eye(self.features)])).astype(float)

    @property
    def strength(self) -> float:
        """Roughly how many times more the penalty pulls on a feature than it would alone."""
        return 1.0

    @property
    def columns(self) -> int:
        """The width of the features' grid."""
        return isqrt(self.features - 1) + 1

    def members(self, feature: int) -> list[int]:
        """The feature's own group."""
        return [feature]


@dataclass(frozen=True, eq=False)
class Torus(Groups):
    """One group for each `pool` x `pool` window on a square grid that wraps round."""

    pool: int
    adjective = "topographic"

    @property
    def description(self) -> str:
        return f"groups of {self.pool} × {self.pool}"

    @property
    def strength(self) -> float:
        return self.pool

    @property
    def factors(self) -> list[np.ndarray]:
        same = np.eye(self.columns, dtype=np.float32)
        band = np.sum([np.roll(same, shift, axis=1) for shift in range(self.pool)], axis=0)
        return [np.kron(same, band), np.kron(band, same)]  # along rows, then along columns

    def members(self, feature: int) -> list[int]:
        side, window = self.columns, np.arange(self.pool) - (self.pool - 1) // 2
        rows, columns = ((at + window) % side for at in divmod(feature, side))
        return (rows[:, None] * side + columns).ravel().tolist()


@dataclass(frozen=True, eq=False)
class Subspaces(Groups):
    """Disjoint groups of `pool` features."""

    pool: int
    adjective = "subspace"

    @property
    def description(self) -> str:
        return f"groups of {self.pool}"

    @property
    def strength(self) -> float:
        return self.pool

    @property
    def factors(self) -> list[np.ndarray]:
        return [np.repeat(np.eye(self.features // self.pool, dtype=np.float32), self.pool, axis=1)]

    @property
    def columns(self) -> int:
        return (isqrt(self.features - 1) // self.pool + 1) * self.pool  # no group spans two rows

    def members(self, feature: int) -> list[int]:
        first = feature - feature % self.pool
        return list(range(first, first + self.pool))


@dataclass(frozen=True, eq=False)
class GroupMatrix(Groups, Immutable):
    """Any non-negative `values` (groups, features)."""

    values: np.ndarray
    adjective = "grouped"

    @property
    def description(self) -> str:
        return f"{len(self.values):,} given groups"

    @property
    def strength(self) -> float:
        return float(np.sqrt(self.values).sum(axis=0).max())

    @property
    def factors(self) -> list[np.ndarray]:
        return [self.values]

    def members(self, feature: int) -> list[int]:
        own = self.values[self.values[:, feature].argmax()]
        return np.flatnonzero(own).tolist() if own[feature] else [feature]


def make_groups(settings: Settings) -> Groups:
    """The groups that the settings ask for."""
    if settings.pool == 1:
        return Groups(settings.features)
    return (Torus if settings.groups == "torus" else Subspaces)(settings.features, settings.pool)


def recognise_groups(matrix: np.ndarray) -> Groups:
    """The groups of any V. One that is a torus, as in the exercise, is known as that."""
    count, features = matrix.shape
    size, side = np.count_nonzero(matrix[0]), isqrt(features)
    usual: Groups | None = None
    if count == features and size == 1:
        usual = Groups(features)
    elif count == features == side**2 and size:
        usual = Torus(features, isqrt(size))
    elif count * size == features:
        usual = Subspaces(features, int(size))
    if usual and sorted(map(bytes, usual.matrix)) == sorted(map(bytes, matrix.astype(float))):
        return replace(usual, given=matrix)
    return GroupMatrix(features, matrix, given=matrix)
