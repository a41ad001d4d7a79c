"""The passes behind whitening: mean and covariance in float64, and an affine map in place."""

from typing import Any

import numpy as np

from ufldl_core.immutable import writable
from ufldl_core.kernels.arrays import add_squares, dot, empty
from ufldl_core.kernels.chunks import blocks, lane_count, span
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange

_CHUNK = 256


@serial
def _shifted(patches: np.ndarray, shift: np.ndarray, dtype: Any) -> np.ndarray:
    chunk = empty(patches.shape, dtype)
    for i in range(len(chunk)):
        for j in range(len(shift)):
            chunk[i, j] = patches[i, j] - shift[j]
    return chunk


@parallel
def _moments(
    patches: np.ndarray, shift: np.ndarray, sums: np.ndarray, products: np.ndarray
) -> None:
    """About `shift`, each lane adds Σ x to `sums`, and Σ x xᵀ to the lower half of `products`."""
    for lane in prange(len(sums)):
        first, last = span(len(patches), len(sums), lane)
        for start in range(first, last, _CHUNK):
            chunk = _shifted(patches[start : min(start + _CHUNK, last)], shift, np.float64)
            for i in range(len(chunk)):
                for j in range(len(shift)):
                    sums[lane, j] += chunk[i, j]
            add_squares(products[lane], chunk)


@parallel
def _transform(patches: np.ndarray, mean: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    for index in prange(-(-len(patches) // _CHUNK)):
        start = index * _CHUNK
        chunk = _shifted(patches[start : start + _CHUNK], mean, np.float32)
        dot(chunk, matrix.T, out[start : start + _CHUNK])


def mean_and_covariance(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean row of `patches` (m, p), and XᵀX/m about it."""
    count, width = patches.shape
    # Summing about a rough mean keeps a large offset from cancelling the variance away.
    shift = patches[:: max(1, count // 256)].mean(axis=0, dtype=np.float64)
    lanes = lane_count(count, 8 * _CHUNK, 8 * width**2)
    sums, products = np.zeros((lanes, width)), np.zeros((lanes, width, width))
    for block in blocks(count, 2 * width**2, "Measuring the covariance"):
        _moments(patches[block], shift, sums, products)
    offset, lower = sums.sum(axis=0) / count, products.sum(axis=0) / count
    return shift + offset, lower + np.tril(lower, -1).T - np.outer(offset, offset)


def transform_in_place(patches: np.ndarray, mean: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(patches - mean) @ matrix.T, written over the start of `patches`, which it destroys.

    The result is float32, so float64 patches are centred first, into new memory.
    """
    if patches.dtype != np.float32:
        centred = np.empty(patches.shape, np.float32)
        patches, mean = np.subtract(patches, mean, out=centred), np.zeros_like(mean)
    count, width = len(patches), len(matrix)
    matrix = np.ascontiguousarray(matrix, np.float32)
    result = patches.reshape(-1)[: count * width].reshape(count, width)
    for block in blocks(count, 2 * max(matrix.size, 64 * patches.shape[1]), "Whitening"):
        # Narrower rows would land on patches that another thread has yet to read.
        out = result[block] if width == patches.shape[1] else np.empty_like(result[block])
        _transform(patches[block], writable(mean), matrix, out)
        result[block] = out
    return result
