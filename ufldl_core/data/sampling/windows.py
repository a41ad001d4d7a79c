"""The patches at given positions in a few images."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ufldl_core.data.sampling.cleaning import Damage, bridge_holes, mend
from ufldl_core.data.sampling.clips import find_cuts
from ufldl_core.data.sampling.defects import find_defects, grid_of, is_suspect, usual_ranges
from ufldl_core.data.sampling.pixels import Conversion, not_finite
from ufldl_core.data.stacks import Stack
from ufldl_core.settings import Settings

Positions = tuple[np.ndarray, np.ndarray, np.ndarray]  # image, top, left

_CONTRAST_GRID = 256  # an image's standard deviation is measured on this many rows and columns
_SPARSE_SHARE = 0.004  # of a mapped image's pixels: cutting fewer leaves most of it unread


class ImageFilter(NamedTuple):
    """What is done to whole images before they are cut."""

    apply: Callable[[np.ndarray], np.ndarray]  # to a whole (h, w, c) float image
    border: int  # pixels at the edges that it spoils, and that no patch is cut from


class Windows:
    """Images that are converted whole only where needed, or where that is quicker.

    Otherwise just the patches are converted, so that a photograph never exists as floats and a
    mapped file is read only where it is cut. Likewise, the images are searched for defects only
    once a suspect value turns up. `indices` are the items, or for movies the first frames.
    """

    def __init__(
        self,
        stack: Stack,
        indices: np.ndarray,
        conversion: Conversion,
        settings: Settings,
        image_filter: ImageFilter | None,
        expected: int,
    ) -> None:
        self.damage: Damage | None = None
        self._name, self._conversion, self._filter = stack.name, conversion, image_filter
        self._side, self._skip_flat = settings.patch_size, settings.skip_flat
        self._frames, self._cleans = settings.frames, settings.cleaning == "auto"
        spans = indices[:, None] + np.arange(self._frames)
        needed = np.unique(spans) if self._frames > 1 else indices
        self._spans = np.searchsorted(needed, spans)
        self._images = stack.read(needed)
        share = expected * self._frames * self._side**2 / self._images[..., 0].size
        whole = share > 1 or image_filter or conversion.downscale > 1 or conversion.scrambles
        self._thorough = whole or stack.image_file or share > _SPARSE_SHARE

        self._unexamined, self._unbroken = self._cleans, None
        if self._cleans:
            grid = np.array(grid_of(self._images))
            self._ranges = usual_ranges(grid)
            self._examine_if_suspect(self._images if self._thorough else grid)
            grid = grid_of(self._images) if self.damage else grid
        if self._cleans and self._frames > 1:
            self._unbroken = ~find_cuts(self._images)[self._spans[:, 1:]].any(axis=1)
        self._unexamined &= not self._thorough
        if conversion.compares_depths:
            levels = _levels(self._images if self._thorough else grid, grid)
            self.levels = levels[:, self._spans[:, 0]]
        self.gain = self._gain = conversion.gain(stack, self._images)
        if whole:
            self._images, self._gain = conversion.whole(stack, self._images), 1.0
            self._conversion = replace(conversion, log=False)  # which is done, like the gain
        if image_filter:
            self._require_finite(self._images)
            self._filtered = self._apply(image_filter)

    def whole_images(self) -> tuple[np.ndarray, np.ndarray]:
        """Before and after the filter, with NaN in any holes. Every patch must be `expected`."""
        return self._images, self._filtered if self._filter else self._images

    def raw_patches(self, where: Positions) -> np.ndarray:
        """The patches before any filter. Those that touch a hole hold NaN."""
        stored = self._cut(self._images, where)
        if self._examine_if_suspect(stored):
            stored = self._cut(self._images, where)
        patches = self._conversion.values(stored, self._gain)
        self._require_finite(patches)
        return patches

    def filtered_patches(self, where: Positions, raw: np.ndarray) -> np.ndarray:
        """The same patches after the filter."""
        return self._cut(self._filtered, where) if self._filter else raw

    def usable(self, raw: np.ndarray, image: np.ndarray) -> np.ndarray:
        """Which patches to keep. Judged before the filter, which rings into flat areas."""
        # Two corners settle it for nearly all patches.
        pixels = raw.reshape(len(raw), -1, raw.shape[-1])
        keep = pixels[:, 0, 0] != pixels[:, -1, 0]
        doubtful = np.flatnonzero(~keep)
        keep[doubtful] = _varies(raw[doubtful])
        if self.damage and self.damage.avoided:
            keep &= ~np.isnan(pixels).any(axis=(1, 2))
        if self._unbroken is not None:
            keep &= self._unbroken[image]
        if self._skip_flat:
            keep &= contrast(raw) >= self._skip_flat * self._contrast[self._spans[image, 0]]
        return keep

    @cached_property
    def all_constant(self) -> bool:
        """Whether no patch could vary."""
        return not _varies(self._images if self._frames == 1 else self._images[None]).any()

    def _examine_if_suspect(self, stored: np.ndarray) -> bool:
        """Clean the images, once, if any of these values calls for it. True if they changed."""
        if not (self._unexamined and is_suspect(stored, self._ranges)):
            return False
        self._unexamined = False
        if (bad := find_defects(self._images, self._ranges)).any():
            self._images, self.damage = mend(self._name, self._images, bad)
        return self.damage is not None

    def _cut(self, images: np.ndarray, where: Positions) -> np.ndarray:
        if self._frames == 1:
            return cut_windows(images, where, self._side)
        image, top, left = where
        each = self._spans[image].ravel(), top.repeat(self._frames), left.repeat(self._frames)
        patches = cut_windows(images, each, self._side)
        return patches.reshape(-1, self._frames, *patches.shape[1:])

    @cached_property
    def _contrast(self) -> np.ndarray:
        down, across = (max(1, length // _CONTRAST_GRID) for length in self._images.shape[1:3])
        self._examine_if_suspect(self._images[:, ::down, ::across])
        grid = self._conversion.values(self._images[:, ::down, ::across], self._gain)
        self._require_finite(grid)
        if not self.damage:
            return contrast(grid)
        known = (each[~np.isnan(each).any(axis=2)] for each in grid)
        return np.array([contrast(each[None])[0] if len(each) else 0 for each in known])

    def _apply(self, image_filter: ImageFilter) -> np.ndarray:
        filtered = np.zeros_like(self._images)
        for index in np.flatnonzero(_varies(self._images)):
            image = self._images[index]
            if self.damage and np.isnan(image).any():
                image = bridge_holes(image, image_filter.border)
            filtered[index] = image_filter.apply(image)
        return filtered

    def _require_finite(self, values: np.ndarray) -> None:
        if not self._cleans and not np.isfinite(values).all():
            raise not_finite(self._name)


def contrast(items: np.ndarray) -> np.ndarray:
    """Each (..., c) item's standard deviation about its own mean colour."""
    within = tuple(range(1, items.ndim - 1))
    return np.sqrt(items.var(axis=within, dtype=np.float64).mean(axis=1))


def _levels(images: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """(3, n): each image's least and greatest value, and the ninth decile of its `grid`."""
    low, high = (end.reduce(images, axis=(1, 2, 3)) for end in (np.fmin, np.fmax))
    ordered = np.sort(grid.reshape(len(grid), -1).astype(np.float64))  # NaN comes last
    decile = np.count_nonzero(~np.isnan(ordered), axis=1) * 9 // 10
    return np.array([low, high, ordered[np.arange(len(grid)), decile]], np.float64)


def _varies(items: np.ndarray) -> np.ndarray:
    first = items[(slice(None), *[slice(1)] * (items.ndim - 2))]
    return (items != first).any(axis=tuple(range(1, items.ndim)))


def cut_windows(images: np.ndarray, where: Positions, side: int) -> np.ndarray:
    """The squares (m, side, side, c) at these positions in `images` (n, H, W, c)."""
    count, height, width, channels = images.shape
    if not images.flags.c_contiguous:
        return np.moveaxis(sliding_window_view(images, (side, side), axis=(1, 2))[where], 1, 3)
    # Copying each line of a patch as one opaque element is several times quicker.
    line = np.dtype((np.void, side * channels * images.itemsize))
    shape = (count, height - side + 1, width - side + 1, side)
    row, pixel = width * channels * images.itemsize, channels * images.itemsize
    lines = np.ndarray(shape, line, images, strides=(height * row, row, pixel, row))
    return lines[where].view(images.dtype).reshape(-1, side, side, channels)
