"""Tiles as one picture. Zero is mid-grey, and a dead tile is flat rather than amplified noise."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ufldl_core.features import is_dead
from ufldl_core.render.samples import as_frames, as_pictures

CONTRASTS = {
    "tile": "Each tile at full contrast",
    "shared": "One scale for all tiles",
    "channel": "Each colour apart, as UFLDL does",
}
MOVIES = {"loops": "Play as loops", "strips": "Lie as strips"}
COLOUR_MAPS = {
    "grey": "gray",
    "blue-red": "RdBu_r",
    "purple-orange": "PuOr_r",
    "viridis": "viridis",
}

_GAP_GREY = 24
_EMPTY_CHANNEL = 1e-4  # of its tile's peak; what it holds is rounding


@dataclass(frozen=True)
class Style:
    """How a grid of tiles is drawn."""

    view: str = "weights"  # one of whitening.VIEWS
    scale: int = 4  # picture pixels for each side of a tile's pixel
    gap: int = 2  # picture pixels between tiles
    contrast: str = "tile"
    colour_map: str = "grey"  # colour tiles keep their own colours
    movies: str = "loops"  # where they can play; a still picture always has strips
    colour_by: str = "none"  # or one of analysis.arrangement.QUANTITIES
    sort_by: str = "none"


def normalise_tiles(
    tiles: np.ndarray, contrast: str = "tile", colour_map: str = "grey", *, play: bool = False
) -> np.ndarray:
    """Features (k, ...) as uint8 pictures. Channels share a scale, which keeps the hues.

    The contrast `channel` gives each its own, which is UFLDL's way and changes them.
    Movies lie as strips or, to `play` them, keep their frames apart.
    """
    flat = np.asarray(tiles, np.float32).reshape(len(tiles), -1)
    peaks = np.maximum(flat.max(axis=1), -flat.min(axis=1))
    top = peaks.max()
    if contrast == "shared":
        peaks[:] = top
    else:
        peaks[is_dead(flat)] = np.inf
    values, peaks = flat[:, :, None], peaks[:, None, None]
    if contrast == "channel" and tiles.ndim > 2:
        values = flat.reshape(len(tiles), -1, tiles.shape[-1])
        own = np.abs(values).max(axis=1, keepdims=True)
        peaks = np.where(own > _EMPTY_CHANNEL * peaks, own, np.float32(np.inf))
    gains = 127 / np.where(peaks > 1e-30, peaks, np.float32(np.inf))
    levels: np.ndarray = (values * gains + 128.5).astype(np.uint8).reshape(tiles.shape)
    levels = as_frames(levels) if play else as_pictures(levels)
    if colour_map == "grey" or levels.shape[-1] == 3 or tiles.ndim == 2:
        return levels
    return palette(colour_map)[levels[..., 0]]


def to_uint8(pixels: np.ndarray, reference: np.ndarray | None = None) -> np.ndarray:
    """Patches or a picture as uint8, from the darkest value of `reference` to its brightest."""
    reference = pixels if reference is None else reference
    low, high = (float(reference.min()), float(reference.max())) if reference.size else (0, 0)
    levels = np.subtract(pixels, low, dtype=np.result_type(pixels, np.float32))
    levels *= 255 / (high - low or 1)
    return levels.clip(0, 255, out=levels).round(out=levels).astype(np.uint8)


def tinted(shades: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Shaded tiles, each washed in its own uint8 RGB colour (k, 3). Mid-grey adds none."""
    brightness = shades.mean(axis=-1, keepdims=True, dtype=np.float32) - 128
    washes = np.expand_dims(colours, tuple(range(1, shades.ndim - 1)))
    return (0.7 * washes + 0.3 * 128 + brightness).clip(0, 255).astype(np.uint8)


@cache
def palette(name: str) -> np.ndarray:
    """One of the `COLOUR_MAPS`, as (256, 3) uint8."""
    from matplotlib import colormaps

    return colormaps[COLOUR_MAPS[name]](np.arange(256), bytes=True)[:, :3]


def make_grid(tiles: np.ndarray, columns: int, scale: int = 1, gap: int = 1) -> np.ndarray:
    """Shaded tiles row by row in a framed grid, (H, W, c), enlarged by nearest neighbour."""
    tiles = as_pictures(tiles)  # Movies lie as strips.
    if scale > 1:
        tiles = tiles.repeat(scale, axis=2).repeat(scale, axis=1)
    count, height, width, channels = tiles.shape
    rows = -(-count // columns)
    size = (rows * (height + gap) + gap, columns * (width + gap) + gap, channels)
    picture = np.full(size, _GAP_GREY, np.uint8)
    cells = picture[gap:, gap:].reshape(rows, height + gap, columns, width + gap, channels)
    row, column = np.divmod(np.arange(count), columns)
    cells[row, :height, column, :width] = tiles
    return picture


def mosaic(tiles: np.ndarray, columns: int, style: Style) -> np.ndarray:
    """Tiles (k, h, w, c) as one uint8 picture (H, W, 1 or 3)."""
    shades = normalise_tiles(tiles, style.contrast, style.colour_map)
    return make_grid(shades, columns, style.scale, style.gap)
