"""The code maps of crops and of whole pictures, kept as lists of the codes that are not zero.

There is a code for each pixel and filter. A picture is the sum of its maps, each convolved with
its filter as by `scipy.signal.convolve(..., "same")`, and counts as zero beyond its edges.
This module loads without Numba.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ufldl_core import kernels
from ufldl_core.progress import report

CODE = np.dtype(
    [("picture", "<i4"), ("y", "<i4"), ("x", "<i4"), ("feature", "<i4"), ("value", "<f4")]
)

_BLOCK_PRODUCTS = 1 << 30  # in one survey of the canvases that are coded between two reports
_TILE = 96  # pixels, or 4 filters' sides if that is more
_MARGIN = 1.5  # filters' sides


class Effort(NamedTuple):
    """Coding stops after `rounds`, or when one lowers the cost by less than this share."""

    tolerance: float
    rounds: int
    sweeps: int = 14  # over the working set in a round, at most


EXACT = Effort(1e-4, 200)


class Coded(NamedTuple):
    """Some crops' codes, and what they leave."""

    codes: np.ndarray  # of `CODE`, in order of picture, y and x
    residuals: np.ndarray  # (m, H + side - 1, W + side - 1, c): with what spills over the edges


def overhang(side: int) -> int:
    """How far a filter's upper left pixel lies above, and to the left of, its code."""
    return (side - 1) // 2


class _Canvases:
    """Room for the maps of `count` pictures, in the layout that the kernels take."""

    def __init__(self, filters: np.ndarray, count: int, height: int, width: int) -> None:
        lanes, (features, side, _, channels) = kernels.windows.LANES, filters.shape
        self._size, self._channels, length = (
            (height, width),
            channels,
            (width + side - 1) * channels,
        )
        self._rows = np.zeros((count, height + side - 1, length + lanes), np.float32)
        self.pixels = self._rows[..., :length].reshape(count, height + side - 1, -1, channels)
        self.inside = self.pixels[:, overhang(side) :, overhang(side) :][:, :height, :width]
        across = np.arange(0, side * channels, lanes)
        self._pieces = (np.arange(side)[:, None] * (length + lanes) + across).ravel()
        padded = np.zeros((features, side, lanes * len(across)), np.float32)
        padded[..., : side * channels] = filters.reshape(features, side, -1)
        self._filters = padded.reshape(features, -1)

    def code(self, sparsity: float, effort: Effort, free: np.ndarray | bool = True) -> np.ndarray:
        """The codes, at the places that are `free`. The pixels become the residual."""
        count, room = len(self._rows), 2 * self.pixels[0].size  # a minimum has half as many
        bounds = np.zeros((count, *self._size), np.float32)
        np.copyto(bounds, -np.inf, where=np.logical_not(free))
        listed, values = np.empty((count, room, 2), np.int32), np.empty((count, room), np.float32)
        counts = np.zeros(count, np.int64)
        kernels.convolution.code_canvases(
            self._rows,
            bounds,
            self._filters,
            self._pieces,
            self._channels,
            np.float32(sparsity / 2),
            float(effort.tolerance),
            effort.rounds,
            effort.sweeps,
            listed,
            values,
            counts,
        )
        listed, values = (
            np.concatenate([row[:used] for row, used in zip(each, counts, strict=True)])
            for each in (listed, values)
        )
        codes = np.empty(len(values), CODE)
        codes["picture"], codes["value"] = np.arange(count).repeat(counts), values
        codes["y"], across = np.divmod(listed[:, 0], self._rows.shape[2])
        codes["x"], codes["feature"] = across // self._channels, listed[:, 1]
        return codes.compress(values != 0)

    def subtract(self, codes: np.ndarray) -> None:
        """Take away what the codes stand for, from the first canvas."""
        kernels.convolution.subtract_codes(
            self._rows[:1],
            self._filters,
            self._pieces,
            codes["y"].astype(np.int64) * self._rows.shape[2] + codes["x"] * self._channels,
            codes["feature"].copy(),
            codes["value"].copy(),
        )


def _block_size(filters: np.ndarray, height: int, width: int) -> int:
    return max(2, _BLOCK_PRODUCTS // (max(filters.size, 2048) * height * width))


def code_crops(
    filters: np.ndarray, crops: np.ndarray, sparsity: float, effort: Effort = EXACT
) -> Coded:
    """Minimise ‖Σ a_j ∗ s_j - x‖² + λ‖s‖₁ for each of the `crops` (m, H, W, c).

    The `filters` (k, side, side, c) have unit norm, or are zero.
    """
    codes, residuals, size = [], [], _block_size(filters, *crops.shape[1:3])
    for start in range(0, len(crops), size):
        report("", start / len(crops))
        canvases = _Canvases(filters, *crops[start : start + size].shape[:3])
        canvases.inside[:] = crops[start : start + size]
        codes.append(canvases.code(sparsity, effort))
        codes[-1]["picture"] += start
        residuals.append(canvases.pixels)
    return Coded(np.concatenate(codes), np.concatenate(residuals))


def code_picture(
    filters: np.ndarray, picture: np.ndarray, sparsity: float, effort: Effort = EXACT
) -> np.ndarray:
    """As `code_crops`, for one picture (H, W, c) of any size. It needs one copy, and a few tiles.

    Tiles take four turns, so that those of one turn never touch. Each is coded around the codes
    that are settled, together with a margin of those that are not, which it then forgets.
    """
    side, size = filters.shape[1], np.array(picture.shape[:2])
    tile = -(-size // -(-size // max(_TILE, 4 * side)))
    margin = np.where(tile < size, int(_MARGIN * side), 0)
    grid, (height, width) = -(-size // tile), (tile + 2 * margin).tolist()
    whole = _Canvases(filters, 1, *(grid * tile + 2 * margin).tolist())
    within = tuple(map(slice, margin, margin + size))
    whole.inside[0][within] = picture
    free = np.zeros(whole.inside.shape[1:3], bool)
    free[within] = True
    found, done, step = [], 0, _block_size(filters, height, width)
    for first in product((0, 1), repeat=2):
        turn = tile * np.mgrid[first[0] : grid[0] : 2, first[1] : grid[1] : 2].reshape(2, -1).T
        for start in range(0, len(turn), step):
            report("Coding the picture", done / grid.prod())
            corners = turn[start : start + step]
            tiles = _Canvases(filters, len(corners), height, width)
            for pixels, (top, left) in zip(tiles.pixels, corners, strict=True):
                pixels[:] = whole.pixels[0, top:, left:][: height + side - 1, : width + side - 1]
            places = np.array([free[top:, left:][:height, :width] for top, left in corners])
            codes = tiles.code(sparsity, effort, places)
            spots = np.column_stack([codes["y"], codes["x"]])
            own = ((spots >= margin) & (spots < margin + tile)).all(axis=1)
            codes["y"], codes["x"] = (spots + corners[codes["picture"]]).T
            found.append(codes.compress(own))
            whole.subtract(found[-1])
            for top, left in corners + margin:
                free[top : top + tile[0], left : left + tile[1]] = False
            done += len(corners)
    codes = np.concatenate(found)
    codes["picture"] = 0
    codes["y"] -= margin[0]
    codes["x"] -= margin[1]
    return codes.take(np.argsort(codes["y"] * size[1] + codes["x"], kind="stable"))


def convolve(filters: np.ndarray, codes: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """The picture (H, W, c) of this `size` that one picture's `codes` stand for."""
    canvas = _Canvases(filters, 1, *size[:2])
    canvas.subtract(codes)
    return -canvas.inside[0]
