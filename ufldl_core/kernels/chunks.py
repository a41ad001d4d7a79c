"""How a pass over patches is cut up.

A *chunk* of patches stays in cache while all the work on it is done. A *lane* is a fixed share of
a block's chunks with its own partial sums; lanes are added in order, so a result does not depend
on the number of threads. Between *blocks* the caller may cancel.
"""

from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from math import ceil, prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ufldl_core.kernels.arrays import dot, empty
from ufldl_core.kernels.compiler import serial
from ufldl_core.progress import report

INDEX_BITS = np.int32(0xFFF)

_VECTOR = 64
_SIZE_BITS = np.int32(0x7FFFF000)
_LANE_COUNTS = (1, 2, 4, 8, 16, 24, 32, 48)  # which share out evenly over most machines
_PARTIAL_SUM_BYTES = 128 << 20
_LOOK_AHEAD = 6  # rows
_BLOCK_FLOPS = 6e9  # some 30 ms on two cores


def block_size(count: int, flops_per_patch: float) -> int:
    """Patches in a block. All are alike, since a short last one would leave most cores idle."""
    parts = ceil(count / max(128, _BLOCK_FLOPS / flops_per_patch)) or 1
    return 128 * ceil(count / parts / 128) or 1


def blocks(count: int, flops_per_patch: float, stage: str = "") -> Iterator[slice]:
    """Cut `count` patches into blocks short enough to cancel between."""
    size = block_size(count, flops_per_patch)
    for start in range(0, count, size):
        report(stage, start / count)
        yield slice(start, min(start + size, count))


def lane_count(count: int, least: int, partial_bytes: int) -> int:
    """Lanes of about `least` or more of `count` rows, each with partial sums of so many bytes."""
    wanted = max(-(-count // least), min(8, 3 * count // least))  # Eight are worth some waste.
    wanted = min(wanted, max(2, _PARTIAL_SUM_BYTES // partial_bytes))
    return _LANE_COUNTS[max(bisect(_LANE_COUNTS, wanted), 1) - 1]


@lru_cache(256)
def lane_edges(start: int, stop: int, longest: int, unit: int = 1) -> np.ndarray:
    """Where rows that need no partial sums are cut into lanes, at multiples of `unit`.

    They are as few as keep to about `longest`, but at least eight. The result is shared.
    """
    units, wanted = -(-(stop - start) // unit), -(-(stop - start) // longest)
    lanes = min(units, 8 * -(-wanted // 8))
    return np.minimum(start + units * np.arange(lanes + 1) // lanes * unit, stop)


@serial
def span(count: int, parts: int, part: int) -> tuple[int, int]:
    """Start and stop of one of `parts` even parts, cut at multiples of 16 for the vector loops."""
    groups = (count + 15) // 16
    start, stop = groups * part // parts * 16, groups * (part + 1) // parts * 16
    return min(count, start), min(count, stop)


@serial
def chunks_of(lane: int, lanes: int, count: int, chunk: int) -> list[tuple[int, int]]:
    """Start and stop of each of a lane's chunks, which hold about `chunk` patches."""
    each = max(1, round(count / (lanes * chunk)))
    return [span(count, lanes * each, lane * each + index) for index in range(each)]


@serial
def inner(left: np.ndarray, right: np.ndarray) -> np.float32:
    """Of two short float32 vectors, for which a call of BLAS would take longer than the sum."""
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@serial
def ranked(value: np.float32, index: int) -> np.int32:
    """|value| as an integer that sorts alike, with `index` in its `INDEX_BITS`.

    The maximum of these is an argmax and, unlike an argmax, it vectorises.
    """
    return np.int32(np.float32(value).view(np.int32) & _SIZE_BITS | np.int32(index))


def padded_atoms(atoms: np.ndarray) -> np.ndarray:
    """float32 rows, with rows of zeros up to a length that leaves a vector loop no remainder."""
    rows = np.zeros(
        (_VECTOR * max(1, -(-len(atoms) // _VECTOR)), prod(atoms.shape[1:])), np.float32
    )
    rows[: len(atoms)] = atoms.reshape(len(atoms), rows.shape[1])
    return rows


def _emit_prefetch(context: Any, address: Any) -> Any:
    """Start to fetch a cache line. The processor cannot foresee rows that are drawn at random."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = builder.inttoptr(arguments[0], ir.IntType(8).as_pointer()), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, number, number, number])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(prefetch, [pointer, number(0), number(3), number(1)])  # read, keep, data

    return types.void(types.int64), generate


_prefetch: Any = intrinsic(_emit_prefetch)


@serial
def gather(patches: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """patches[rows], as a contiguous chunk."""
    chunk = empty((len(rows), patches.shape[1]), patches.dtype)
    for i in range(len(rows)):
        row, coming = rows[i], rows[min(i + _LOOK_AHEAD, len(rows) - 1)]
        for offset in range(0, patches.strides[0], 64):
            _prefetch(np.int64(patches.ctypes.data) + coming * patches.strides[0] + offset)
        for j in range(patches.shape[1]):
            chunk[i, j] = patches[row, j]
    return chunk


@serial
def add_product(total: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """total += left @ right."""
    product, flat = dot(left, right).ravel(), total.ravel()
    for i in range(len(flat)):
        flat[i] += product[i]


@serial
def copy_rows(source: np.ndarray, target: np.ndarray) -> None:
    """As much of `source` as `target` has room for, which may be nothing."""
    for i in range(target.shape[0]):
        for j in range(target.shape[1]):
            target[i, j] = source[i, j]
