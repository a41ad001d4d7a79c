"""Passes that sum nothing: each lane writes rows of its own, so there can be many lanes."""

import numpy as np

from ufldl_core.kernels.compiler import serial

_LANES = 8


def lane_edges(block: slice, longest: int, unit: int) -> np.ndarray:
    """Where `block` is cut, at multiples of `unit`, into eight lanes or a multiple of eight."""
    count = block.stop - block.start
    units = -(-count // unit)
    lanes = min(units, _LANES * -(-count // (_LANES * longest)))
    return block.start + np.minimum(units * np.arange(lanes + 1) // lanes * unit, count)


@serial
def copy_rows(source: np.ndarray, target: np.ndarray) -> None:
    """As much of `source` as `target` has room for, which may be nothing."""
    for i in range(target.shape[0]):
        for j in range(target.shape[1]):
            target[i, j] = source[i, j]
