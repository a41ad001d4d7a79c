"""The patches at given positions in a few images."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ufldl_core.data.sampling.pixels import Conversion, not_finite
from ufldl_core.data.stacks import Stack
from ufldl_core.settings import Settings

Positions = tuple[np.ndarray, np.ndarray, np.ndarray]  # image, top, left

_CONTRAST_GRID = 256  # an image's standard deviation is measured on this many rows and columns


class ImageFilter(NamedTuple):
    apply: Callable[[np.ndarray], np.ndarray]  # to a whole (h, w, c) float32 image
    border: int  # pixels at the edges that it spoils, and that no patch is cut from


class Windows:
    """Images that are converted whole only where needed, or where that is quicker.

    Otherwise just the patches are converted, so that a photograph never exists as floats and a
    mapped file is read only where it is cut.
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
        self._name, self._conversion, self._filter = stack.name, conversion, image_filter
        self._side, self._skip_flat = settings.patch_size, settings.skip_flat
        self._images = stack.read(indices)
        dense = expected * self._side**2 > self._images[..., 0].size
        if dense or image_filter or conversion.downscale > 1:
            self._images, self._gain = conversion.whole(stack, self._images), 1.0
            self._conversion = replace(conversion, log=False)  # which is done, like the gain
        else:
            self._gain = conversion.gain(stack, self._images)
        if image_filter:
            self._require_finite(self._images)

    def raw_patches(self, where: Positions) -> np.ndarray:
        patches = self._conversion.values(_gather(self._images, where, self._side), self._gain)
        self._require_finite(patches)
        return patches

    def filtered_patches(self, where: Positions, raw: np.ndarray) -> np.ndarray:
        return _gather(self._filtered, where, self._side) if self._filter else raw

    def lively(self, raw: np.ndarray, image: np.ndarray) -> np.ndarray:
        """Which patches to keep. Judged before the filter, which rings into flat areas."""
        # Two corners settle it for nearly all patches.
        keep = raw[:, 0, 0, 0] != raw[:, -1, -1, 0]
        doubtful = np.flatnonzero(~keep)
        keep[doubtful] = _varies(raw[doubtful])
        if self._skip_flat:
            keep &= contrast(raw) >= self._skip_flat * self._contrast[image]
        return keep

    @cached_property
    def all_constant(self) -> bool:
        return not _varies(self._images).any()

    @cached_property
    def _contrast(self) -> np.ndarray:
        down, across = (max(1, length // _CONTRAST_GRID) for length in self._images.shape[1:3])
        grid = self._conversion.values(self._images[:, ::down, ::across], self._gain)
        self._require_finite(grid)
        return contrast(grid)

    @cached_property
    def _filtered(self) -> np.ndarray:
        assert self._filter
        filtered = self._images.copy()
        for index in np.flatnonzero(_varies(self._images)):
            filtered[index] = self._filter.apply(filtered[index])
        return filtered

    def _require_finite(self, values: np.ndarray) -> None:
        if not np.isfinite(values).all():
            raise not_finite(self._name)


def contrast(items: np.ndarray) -> np.ndarray:
    """Each (h, w, c) item's standard deviation about its own mean colour."""
    return np.sqrt(items.var(axis=(1, 2), dtype=np.float64).mean(axis=1))


def _varies(items: np.ndarray) -> np.ndarray:
    return (items != items[:, :1, :1]).any(axis=(1, 2, 3))


def _gather(images: np.ndarray, where: Positions, side: int) -> np.ndarray:
    count, height, width, channels = images.shape
    if not images.flags.c_contiguous:
        return np.moveaxis(sliding_window_view(images, (side, side), axis=(1, 2))[where], 1, 3)
    # Copying each line of a patch as one opaque element is several times quicker.
    line = np.dtype((np.void, side * channels * images.itemsize))
    shape = (count, height - side + 1, width - side + 1, side)
    row, pixel = width * channels * images.itemsize, channels * images.itemsize
    lines = np.ndarray(shape, line, images, strides=(height * row, row, pixel, row))
    return lines[where].view(images.dtype).reshape(-1, side, side, channels)
