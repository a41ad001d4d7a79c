"""Convolution, rectification and pooling in one pass, which never holds more than a few windows.

A window is split into an even and an odd half about its vertical axis. The sum of their responses
is the window's own, and the difference is its mirror image's, which so costs no second product.
"""

from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.arrays import dot, zeros
from ufldl_core.kernels.chunks import blocks
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange

_CHUNK = 256  # windows
_PANEL = 128  # filters: a chunk's responses to them stay in the cache
_PART = 16 * _CHUNK  # windows of one picture that a thread takes at a time


class Filters(NamedTuple):
    """Affine filters in panels, as `pack_filters` lays them out."""

    halves: np.ndarray  # (panels, 2, q, width): for the even and the odd half of a window
    offsets: np.ndarray  # (panels, width)
    shape: tuple[int, ...]  # (k, h, w, c)


class Windows(NamedTuple):
    """Where the windows lie, cell by cell, and what each cell counts for in each region."""

    tops: np.ndarray  # (m,)
    lefts: np.ndarray  # (m,)
    cells: np.ndarray  # (m,), rising
    weights: np.ndarray  # (cells, regions)


def pack_filters(filters: np.ndarray, offsets: np.ndarray) -> Filters:
    """`filters` (k, h, w, c) and `offsets` (k,), whose response is filter · window + offset."""
    count, side = len(filters), filters.shape[2]
    half, mirrored = (side + 1) // 2, filters[:, :, ::-1]
    halves = np.stack([filters + mirrored, filters - mirrored])[:, :, :, :half] / 2
    halves[:, :, :, side // 2 :] /= 2  # A middle column is its own mirror image, and is met twice.
    panels = -(-count // _PANEL)
    width = 16 * -(-count // (16 * panels))
    spare = (0, panels * width - count)
    halves = np.pad(halves.reshape(2, count, -1), [(0, 0), spare, (0, 0)])
    return Filters(
        np.ascontiguousarray(
            halves.reshape(2, panels, width, -1).transpose(1, 0, 3, 2), np.float32
        ),
        np.pad(offsets, spare).reshape(panels, width).astype(np.float32),
        filters.shape,
    )


@serial
def _cut(
    picture: np.ndarray,
    corners: np.ndarray,
    pixels: np.ndarray,
    floor: float,
    centred: bool,
    halves: np.ndarray,
) -> None:
    """The even and odd halves of the windows at `corners`, normalised if there is a `floor`.

    `pixels` holds the left half's places, their mirror images, and how many values each pair is.
    """
    size, shares = pixels[2].sum(), pixels[2].astype(np.float32) / np.float32(4)
    for i in range(len(corners)):
        window, even, odd = picture[corners[i] :], halves[0, i], halves[1, i]
        for j in range(len(even)):
            left, right = window[np.uint64(pixels[0, j])], window[np.uint64(pixels[1, j])]
            even[j], odd[j] = left + right, left - right
        if floor > 0:
            total = energy = np.float32(0)
            for j in range(len(even)):
                total += shares[j] * even[j]
            level = np.float32(4 * total / size if centred else 0)
            for j in range(len(even)):
                even[j] -= level
                energy += shares[j] * (even[j] * even[j] + odd[j] * odd[j])
            gain = np.float32(1 / np.sqrt(energy / size + floor))
            for j in range(len(even)):
                even[j] *= gain
                odd[j] *= gain


@serial
def _rectify(
    even: np.ndarray, odd: np.ndarray, sign: float, limits: np.ndarray, sums: np.ndarray
) -> None:
    """Add how far even + sign · odd lies above the upper limit, and below the lower."""
    width, zero = len(even), np.float32(0)
    above, below, upper, lower = sums[:width], sums[width:], limits[0], limits[1]
    for j in range(width):
        response = even[j] + np.float32(sign) * odd[j]
        over, under = response - upper[j], lower[j] - response
        above[j] += over if over > zero else zero
        below[j] += under if under > zero else zero


@parallel
def _pool(
    pictures: np.ndarray,
    corners: np.ndarray,
    cells: np.ndarray,
    weights: np.ndarray,
    pixels: np.ndarray,
    floor: float,
    centred: bool,
    filters: np.ndarray,
    limits: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` (pictures, parts, panels, regions, views · 2 · width)."""
    parts, (panels, _, half, width) = out.shape[1], filters.shape
    views = out.shape[4] // (2 * width)
    each = -(-len(corners) // (parts * _CHUNK))
    for task in prange(len(pictures) * parts):
        picture, part = task // parts, task % parts
        halves = zeros((2, _CHUNK, half), np.float32)
        even, odd = zeros((_CHUNK, width), np.float32), zeros((_CHUNK, width), np.float32)
        sums = zeros((len(weights), 2 * views * width), np.float32)
        for chunk in range(part * each, (part + 1) * each):
            start = len(corners) * chunk // (parts * each)
            count = len(corners) * (chunk + 1) // (parts * each) - start
            first, last = cells[start], cells[start + count - 1] + 1
            _cut(pictures[picture], corners[start : start + count], pixels, floor, centred, halves)
            for panel in range(panels):
                dot(halves[0, :count], filters[panel, 0], even[:count])
                dot(halves[1, :count], filters[panel, 1], odd[:count])
                sums[first:last] = 0
                for i in range(count):
                    for view in range(views):
                        own = sums[cells[start + i], 2 * view * width :]
                        _rectify(even[i], odd[i], 1 - 2 * view, limits[panel], own)
                pooled = dot(weights[first:last].T, sums[first:last]).ravel()
                total = out[picture, part, panel].ravel()
                for j in range(len(total)):
                    total[j] += pooled[j]


def pool_responses(
    pictures: np.ndarray,
    filters: Filters,
    windows: Windows,
    threshold: float,
    *,
    floor: float = 0.0,
    centred: bool = True,
    views: int = 1,
) -> np.ndarray:
    """Weighted sums of max(0, ±response - threshold): (n, views, regions, 2, k) float32.

    `pictures` is (n, H, W, c). With a `floor`, each window is divided by √(its mean square +
    floor), after losing its mean if `centred`. A second view holds the mirrored windows' sums.
    """
    (count, height, side, channels), (panels, width) = filters.shape, filters.offsets.shape
    places = np.arange(height * pictures.shape[2] * channels).reshape(height, -1, channels)
    left, right = places[:, : (side + 1) // 2], places[:, side - 1 :: -1][:, : (side + 1) // 2]
    pixels = np.stack([left, right, 1 + (left != right)]).reshape(3, -1)
    corners = (windows.tops * pictures.shape[2] + windows.lefts) * channels
    limits = np.stack([threshold - filters.offsets, -threshold - filters.offsets], axis=1)
    weights = np.ascontiguousarray(windows.weights, np.float32)
    flat = np.require(pictures.reshape(len(pictures), -1), np.float32, ["C", "W"])
    out = np.zeros((len(flat), panels, weights.shape[1], views * 2 * width), np.float32)
    for block in blocks(len(corners), filters.halves.size / 2):
        parts = -(-len(corners[block]) // _PART)
        sums = np.zeros((len(flat), parts, *out.shape[1:]), np.float32)
        _pool(
            flat,
            corners[block],
            windows.cells[block],
            weights,
            pixels,
            float(floor),
            centred,
            filters.halves,
            limits.astype(np.float32),
            sums,
        )
        out += sums[:, 0] if parts == 1 else sums.sum(axis=1)
    ordered = out.reshape(len(flat), panels, -1, views, 2, width).transpose(0, 3, 2, 4, 1, 5)
    return ordered.reshape(len(flat), views, -1, 2, panels * width)[..., :count]
