"""Cutting a picture into overlapping patches, and laying patches over one another again.

Pictures are float32 planes (c, h, w). A patch is named by its *corner*, the flat index of its
first pixel, and is a row that holds one plane after another.
"""

import numpy as np

from ufldl_core.kernels.compiler import parallel
from ufldl_core.kernels.lanes import prange

_CHUNK = 256  # patches


@parallel
def _cut(planes: np.ndarray, corners: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for lane in prange(-(-len(corners) // _CHUNK)):
        for i in range(lane * _CHUNK, min((lane + 1) * _CHUNK, len(corners))):
            for channel in range(len(planes)):
                source, target = planes[channel, corners[i] :], out[i, channel * len(offsets) :]
                total = np.float32(0)
                for pixel in range(len(offsets)):
                    target[pixel] = value = source[offsets[pixel]]
                    total += value
                mean = total / np.float32(len(offsets))
                for pixel in range(len(offsets)):
                    target[pixel] -= mean


@parallel
def _overlay(
    corners: np.ndarray,
    offsets: np.ndarray,
    patches: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add weighted patches to the planes of `sums`, and their weights to its last one."""
    for plane in prange(len(sums)):
        for i in range(len(corners)):
            target, weight = sums[plane, corners[i] :], weights[i]
            if plane == len(sums) - 1:
                for pixel in range(len(offsets)):
                    target[offsets[pixel]] += weight
            else:
                source = patches[i, plane * len(offsets) :]
                for pixel in range(len(offsets)):
                    target[offsets[pixel]] += weight * source[pixel]


def _offsets(planes: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Where a patch's pixels lie in a flat plane, from its corner."""
    rows, columns = np.indices(size)
    return (rows * planes.shape[2] + columns).astype(np.uint64).ravel()


def cut(planes: np.ndarray, corners: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """The patches (m, n) of `size` (h, w), each less its mean in each plane."""
    offsets = _offsets(planes, size)
    patches = np.empty((len(corners), len(planes) * len(offsets)), np.float32)
    _cut(planes.reshape(len(planes), -1), corners, offsets, patches)
    return patches


def overlay(
    patches: np.ndarray,
    weights: np.ndarray,
    corners: np.ndarray,
    size: tuple[int, ...],
    sums: np.ndarray,
) -> None:
    """Add weighted `patches` to `sums` (c + 1, h, w), whose last plane gets the `weights`."""
    _overlay(corners, _offsets(sums, size), patches, weights, sums.reshape(len(sums), -1))
