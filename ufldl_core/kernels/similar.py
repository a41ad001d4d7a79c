"""Coding similar patches together: block matching, and a ridge regression within each group.

Pictures are float32 planes (c, h, w) in units of the noise's standard deviation. Let the rows of Y
be a group of k noisy patches of n pixels, and X the same patches of a guide, an earlier estimate.
The group's estimate is

    X Xᵀ (X Xᵀ + λ n I)⁻¹  Y  (Xᵀ X + λ k I)⁻¹ Xᵀ X

The left factor rebuilds each patch from the others, as in NL-Ridge (Herbreteau and Kervrann, 2022).
The right one shrinks all of them onto the few directions that they share, as in NL-Bayes (Lebrun,
Buades and Morel, 2013).
"""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from numba import get_num_threads

from ufldl_core.kernels.arrays import dot, empty, zeros
from ufldl_core.kernels.chunks import ranked
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange
from ufldl_core.progress import report

_CHUNK = 128  # the side of the square of patches' corners that one thread works through
_PRECISION = np.float32(1e-6)  # of a Gram matrix's trace: float32 would lose a smaller ridge


class Grouping(NamedTuple):
    """The settings of one pass."""

    side: int  # of a patch
    size: int  # of a group, in patches
    stride: int  # between the patches that may lead a group
    enough: int  # a patch that is in so many groups leads none
    ridge: float  # λ
    blend: float = 0.0  # the share of the noisy picture in X, which brings lost detail back
    match: float = 0.0  # its share in the picture that is searched
    window: int = 48  # the side of the square that is searched; at most 64


@serial
def _distances(
    plane: np.ndarray, patch: np.ndarray, top: int, left: int, distances: np.ndarray
) -> None:
    """Squared distances from `patch` to those whose corners lie in a window from (top, left)."""
    height, width = patch.shape
    for y in range(len(distances)):
        out = distances[y]
        for x in range(len(out)):
            out[x] = 0
        for i in range(height):
            for j in range(0, width, 2):  # in pairs, which halves the loads and stores of `out`
                other = min(j + 1, width - 1)
                first, second = plane[top + y + i, left + j :], plane[top + y + i, left + other :]
                a, b = patch[i, j], patch[i, other]
                for x in range(len(out)):
                    out[x] += (first[x] - a) ** 2 + (second[x] - b) ** 2


@serial
def _nearest(distances: np.ndarray, own: int, chosen: np.ndarray) -> None:
    """Fill `chosen` with the indices of the least distances, `own` among them whatever the ties.

    Bisection on a threshold vectorises, and so beats a heap or a partition.
    """
    keys = distances.view(np.int32)
    for i in range(len(keys)):
        keys[i] = ranked(distances[i], i)
    keys[own] = -1
    low, high = -2, 1 << 31
    while True:
        threshold, count = np.int32((low + high) >> 1), np.int32(0)
        for i in range(len(keys)):
            count = np.int32(count + (keys[i] <= threshold))
        if count == len(chosen):
            break
        low, high = (int(threshold), high) if count < len(chosen) else (low, int(threshold))
    found = 0
    for i in range(len(keys)):
        if keys[i] <= threshold:
            chosen[found] = i
            found += 1


@serial
def _to_projector(gram: np.ndarray, ridge: np.float32, row: np.ndarray) -> None:
    """Turn G into G (G + ridge I)⁻¹. Gauss-Jordan beats LAPACK's overheads at this size."""
    size, trace = len(gram), np.float32(0)
    for i in range(size):
        trace += gram[i, i]
    for i in range(size):
        gram[i, i] += max(ridge, _PRECISION * trace)
    for pivot in range(size):
        scale = np.float32(1) / gram[pivot, pivot]
        for j in range(size):
            row[j] = gram[pivot, j] * scale
        row[pivot] = scale
        for i in range(size):
            factor = gram[i, pivot]
            for j in range(size):
                gram[i, j] -= factor * row[j]
            gram[i, pivot] = -factor * scale
        for j in range(size):
            gram[pivot, j] = row[j]
    for i in range(size):
        for j in range(size):
            gram[i, j] *= -ridge
        gram[i, i] += 1


@serial
def _gather(plane: np.ndarray, corners: np.ndarray, width: int, group: np.ndarray) -> np.float32:
    """Copy patches to the rows of `group`, less their common mean, which is returned."""
    source, target = plane.ravel(), group.ravel()
    at = np.uint64(0)
    for corner in corners:
        for y in range(group.shape[1] // width):
            start = np.uint64(corner + y * plane.shape[1])
            for x in range(np.uint64(width)):
                target[at + x] = source[start + x]
            at += np.uint64(width)
    total = np.float32(0)
    for i in range(len(target)):
        total += target[i]
    mean = total / np.float32(len(target))
    for i in range(len(target)):
        target[i] -= mean
    return mean


@serial
def _scatter(
    group: np.ndarray, mean: np.float32, corners: np.ndarray, width: int, plane: np.ndarray
) -> None:
    source, target = group.ravel(), plane.ravel()
    at = np.uint64(0)
    for corner in corners:
        for y in range(group.shape[1] // width):
            start = np.uint64(corner + y * plane.shape[1])
            for x in range(np.uint64(width)):
                target[start + x] += source[at + x] + mean
            at += np.uint64(width)


@serial
def _filter_chunk(
    layers: np.ndarray,
    leaders: np.ndarray,
    shape: tuple[int, int],
    grouping: Grouping,
    sums: np.ndarray,
) -> None:
    """`layers`: the noisy planes, the guide's, and the one to search. `sums` ends in counts."""
    channels, (height, width), pitch = len(sums) - 1, shape, layers.shape[2]
    tops, lefts = layers.shape[1] - height + 1, pitch - width + 1
    rows, columns = min(grouping.window, tops), min(grouping.window, lefts)
    k, n, ridge = min(grouping.size, rows * columns), height * width, np.float32(grouping.ridge)
    distances, corners = zeros((rows, columns), np.float32), empty(k, np.int64)
    x, y = zeros((k, n), np.float32), zeros((k, n), np.float32)
    product, blank = zeros((k, n), np.float32), zeros((k, n), np.float32)
    patches, pixels = zeros((k, k), np.float32), zeros((n, n), np.float32)
    row = zeros(k + n, np.float32)
    uses = zeros(layers[0].size, np.float32)  # the groups that each patch is in
    for leader in leaders:
        if leader < 0 or uses[leader] >= grouping.enough:
            continue
        at_y, at_x = leader // pitch, leader % pitch
        top = min(max(at_y - rows // 2, 0), tops - rows)
        left = min(max(at_x - columns // 2, 0), lefts - columns)
        patch = layers[-1, at_y : at_y + height, at_x : at_x + width]
        _distances(layers[-1], patch, top, left, distances)
        _nearest(distances.ravel(), (at_y - top) * columns + at_x - left, corners)
        for i in range(k):
            corners[i] = (top + corners[i] // columns) * pitch + left + corners[i] % columns
            uses[corners[i]] += 1
        for channel in range(channels):
            mean = _gather(layers[channel], corners, width, y)
            _gather(layers[channels + channel], corners, width, x)
            _to_projector(dot(x, x.T, patches), ridge * np.float32(n), row)
            _to_projector(dot(x.T, x, pixels), ridge * np.float32(k), row)
            dot(patches, dot(y, pixels, product), y)
            _scatter(y, mean, corners, width, sums[channel])
        _scatter(blank, np.float32(1), corners, width, sums[channels])


@parallel
def _filter_chunks(
    layers: np.ndarray,
    leaders: np.ndarray,
    shape: tuple[int, int],
    grouping: Grouping,
    sums: np.ndarray,
) -> None:
    for chunk in prange(len(layers)):
        _filter_chunk(layers[chunk], leaders[chunk], shape, grouping, sums[chunk])


def starts(length: int, side: int, stride: int, offset: int = 0) -> np.ndarray:
    """Where patches start along one axis, so that they leave no gap and reach both ends."""
    stride = min(stride, side)
    return np.unique(np.r_[0, offset % stride : length - side : stride, length - side])


def _spans(places: np.ndarray, length: int, side: int, window: int) -> tuple[list, int]:
    """Runs of `places`, each with the start of the stretch that its searches cover; its length."""
    count = -(-(length - side + 1) // _CHUNK)
    edges = np.searchsorted(places, np.linspace(0, length - side + 1, count + 1))
    size = min(length, -(-(length - side + 1) // count) + window + side)
    runs = (places[start:stop] for start, stop in pairwise(edges))
    return [(run, min(max(run[0] - window // 2, 0), length - size)) for run in runs], size


def filter_groups(
    noisy: np.ndarray,
    guide: np.ndarray,
    grouping: Grouping,
    *,
    wanted: np.ndarray | None = None,
    offset: int = 0,
) -> np.ndarray:
    """A better estimate than `guide`: the mean over all groups. Patches are matched on plane 0.

    Only patches whose corners are `wanted` (h, w) lead a group, and pixels in no group keep the
    guide's value. `offset` shifts the grid of leaders.
    """
    channels, height, width = noisy.shape
    shape = min(grouping.side, height), min(grouping.side, width)
    (bands, rows), (stretches, columns) = (
        _spans(starts(length, side, grouping.stride, offset), length, side, grouping.window)
        for length, side in zip((height, width), shape, strict=True)
    )
    chunks = []
    for (tops, top), (lefts, left) in product(bands, stretches):
        leaders = (tops[:, None] - top) * columns + lefts - left
        leaders = leaders.ravel() if wanted is None else leaders[wanted[np.ix_(tops, lefts)]]
        if len(leaders):
            chunks.append((np.s_[:, top : top + rows, left : left + columns], leaders))

    sums, step = np.zeros((channels + 1, height, width), np.float32), 2 * get_num_threads()
    for done in range(0, len(chunks), step):
        report("", done / len(chunks))
        block = chunks[done : done + step]
        layers = np.empty((len(block), 2 * channels + 1, rows, columns), np.float32)
        leaders = np.full((len(block), max(len(corners) for _, corners in block)), -1)
        for index, (box, corners) in enumerate(block):
            residual = noisy[box] - guide[box]
            layers[index, :channels] = noisy[box]
            layers[index, channels:-1] = guide[box] + grouping.blend * residual
            layers[index, -1] = guide[box][0] + grouping.match * residual[0]
            leaders[index, : len(corners)] = corners
        parts = np.zeros((len(block), channels + 1, rows, columns), np.float32)
        _filter_chunks(layers, leaders, shape, grouping, parts)
        for (box, _), part in zip(block, parts, strict=True):  # in order, whatever the threads
            sums[box] += part
    estimate, covered = sums[:-1], sums[-1] > 0
    np.divide(estimate, sums[-1], out=estimate, where=covered)
    np.copyto(estimate, guide, where=~covered)
    return estimate
