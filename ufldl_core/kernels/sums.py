"""Sums of arrays on all cores. Beside a pass over patches they are brief, but not on one core."""

from collections.abc import Callable

import numpy as np

from ufldl_core.immutable import writable
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.chunks import block_size, blocks, lane_count, lane_edges
from ufldl_core.kernels.compiler import parallel
from ufldl_core.kernels.lanes import prange

_SHARE = 1 << 16  # values in a lane, at most
_FEW = 1 << 14  # values, which are added sooner than the threads would start


@parallel
def _combine(
    factors: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    transposed: bool,
    edges: np.ndarray,
    out: np.ndarray,
    squares: np.ndarray,
) -> None:
    for lane in prange(len(squares)):
        a, b = factors[0], factors[1]
        for i in range(edges[lane], edges[lane + 1]):
            row, total = out[i], out.dtype.type(0)
            if transposed:
                for j in range(len(row)):
                    row[j] = a * first[i, j] + b * second[j, i]
            else:
                for j in range(len(row)):
                    row[j] = a * first[i, j] + b * second[i, j]
            for j in range(len(row)):
                total += row[j] * row[j]
            squares[lane] += total


def combine(a: float, first: np.ndarray, b: float, second: np.ndarray) -> tuple[np.ndarray, float]:
    """The matrix a · first + b · second, in the precision of `first`, and its Frobenius norm."""
    transposed = not second.flags.c_contiguous
    first = np.ascontiguousarray(first)
    second = np.ascontiguousarray(second.T if transposed else second, first.dtype)
    edges = lane_edges(0, len(first), max(1, _SHARE // first.shape[1]))
    out, squares = np.empty_like(first), np.zeros(len(edges) - 1)
    factors = np.array((a, b), first.dtype)
    _combine(factors, writable(first), writable(second), transposed, edges, out, squares)
    return out, sum(squares.tolist()) ** 0.5


@parallel
def _add_lanes(partial_sums: np.ndarray, edges: np.ndarray, out: np.ndarray) -> None:
    for part in prange(len(edges) - 1):
        total = out[edges[part] : edges[part + 1]]
        total[:] = 0
        for lane in range(len(partial_sums)):
            own = partial_sums[lane, edges[part] : edges[part + 1]]
            for i in range(len(total)):
                total[i] += own[i]


def zeroed_lanes(lanes: int, like: np.ndarray) -> np.ndarray:
    """A partial sum for each lane. The threads clear large ones, as sums of nothing."""
    if like.size < _FEW:
        return np.zeros((lanes, *like.shape), like.dtype)
    sums = np.empty((lanes, *like.shape), like.dtype)
    _add_lanes(np.empty((0, 0), like.dtype), lane_edges(0, sums.size, _SHARE, 16), sums.reshape(-1))
    return sums


def add_lanes(partial_sums: np.ndarray) -> np.ndarray:
    """The sum along the first axis, in its order."""
    if partial_sums[0].size < _FEW:
        return partial_sums.sum(axis=0)
    out = np.empty_like(partial_sums[0])
    edges = lane_edges(0, out.size, _SHARE, 16)
    _add_lanes(partial_sums.reshape(len(partial_sums), -1), edges, out.reshape(-1))
    return out


def sum_over_lanes(
    launch: Callable[..., None],
    batch: Batch,
    like: list[np.ndarray],
    *,
    least: int,
    flops_per_patch: float,
    stage: str = "",
) -> list[np.ndarray]:
    """Sums over a batch, with the shapes in `like`, that do not depend on the number of threads.

    `launch(block, *partial_sums)` adds the batch's rows `block` to one partial sum for each lane,
    which gets at `least` about so many of them.
    """
    count = len(batch.rows)
    in_block = min(count, max(block_size(count, flops_per_patch), 8 * least))
    lanes = lane_count(in_block, least, sum(each.nbytes for each in like))
    partial_sums = [zeroed_lanes(lanes, each) for each in like]
    for block in blocks(count, flops_per_patch, stage):
        launch(block, *partial_sums)
    return [add_lanes(each) for each in partial_sums]
