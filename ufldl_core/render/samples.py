"""Samples of any shape as pictures: vectors as curves, movies as strips, channels in a block."""

from math import isqrt

import numpy as np

from ufldl_core.data import SampleShape

_CURVE_HEIGHT, _CURVE_WIDTHS = 41, (48, 128)  # pixels; odd, so that zero has a row of its own
_PAPER, _AXIS, _INK = 245, 205, 20
_GAP_GREY = 72  # between one sample's frames or channels


def _planes(shape: SampleShape) -> tuple[int, int]:
    """The rows and columns of a frame's channels. Three channels are one picture, in colour."""
    count = 1 if shape.channels == 3 else shape.channels
    columns = isqrt(count)
    return -(-count // columns), columns


def tile_size(shape: SampleShape) -> tuple[int, int]:
    """The height and width of a sample's picture."""
    if shape.is_vector:
        return _CURVE_HEIGHT, int(np.clip(shape.size, *_CURVE_WIDTHS))
    rows, columns = _planes(shape)
    return rows * (shape.height + 1) - 1, shape.frames * columns * (shape.width + 1) - 1


def as_pictures(levels: np.ndarray) -> np.ndarray:
    """uint8 samples (k, ...) as pictures (k, H, W, 1 or 3). Grey and RGB ones stay as they are."""
    shape = SampleShape(levels.shape[1:])
    if shape.is_vector:
        return _curves(levels, tile_size(shape)[1])
    if shape.is_picture and _planes(shape) == (1, 1):
        return levels
    count, (rows, columns), colours = len(levels), _planes(shape), 3 if shape.channels == 3 else 1
    cells = levels.reshape(count, shape.frames, shape.height, shape.width, -1)
    spare = rows * columns * colours - shape.channels
    cells = np.pad(cells, [(0, 0), (0, 0), (0, 1), (0, 1), (0, spare)], constant_values=_GAP_GREY)
    cells = cells.reshape(*cells.shape[:4], rows, columns, colours).transpose(0, 4, 2, 1, 5, 3, 6)
    height, width = tile_size(shape)
    return cells.reshape(count, height + 1, width + 1, colours)[:, :-1, :-1]


def as_frames(levels: np.ndarray) -> np.ndarray:
    """As `as_pictures`, but movies keep their frames apart: (k, frames, H, W, 1 or 3)."""
    if levels.ndim != 5:
        return as_pictures(levels)
    frames = as_pictures(levels.reshape(-1, *levels.shape[2:]))
    return frames.reshape(*levels.shape[:2], *frames.shape[1:])


def _curves(levels: np.ndarray, width: int) -> np.ndarray:
    """Each column is inked over the range that the curve passes through within it."""
    length = levels.shape[1]
    heights = (255 - levels.astype(np.float32)) * ((_CURVE_HEIGHT - 3) / 255) + 1
    each = -(-length // width)
    places = np.linspace(0, length - 1, width * each + 1)
    before = places.astype(int).clip(max=max(length - 2, 0))
    after = np.minimum(before + 1, length - 1)
    fine = heights[:, before] + (places - before) * (heights[:, after] - heights[:, before])
    spans = np.lib.stride_tricks.sliding_window_view(fine, each + 1, axis=1)[:, ::each]
    rows = np.arange(_CURVE_HEIGHT, dtype=np.float32)[:, None]
    distance = np.maximum(spans.min(axis=2)[:, None] - rows, rows - spans.max(axis=2)[:, None])
    paper = np.where(rows == _CURVE_HEIGHT // 2, _AXIS, _PAPER)
    return (_INK + (paper - _INK) * distance.clip(0, 1)).astype(np.uint8)[..., None]
