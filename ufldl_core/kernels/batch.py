"""What a kernel passes over. This module loads without Numba."""

from typing import NamedTuple, Self

import numpy as np


class Batch(NamedTuple):
    """Some rows of `patches`, each with its weight in the mean over all of them."""

    patches: np.ndarray
    rows: np.ndarray
    sample_weight: np.ndarray
    gradient_weight: np.ndarray | None = None  # if the rows pull otherwise than they count

    @classmethod
    def evenly(cls, patches: np.ndarray, rows: np.ndarray | None = None) -> Self:
        """The given rows, or all, with equal weights."""
        rows = np.arange(len(patches)) if rows is None else rows
        return cls(patches, rows, np.full(len(rows), 1 / len(rows), patches.dtype))
