"""Whole images in their order, prepared as a run's own were before they were cut."""

import math
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ufldl_core import whitening as white
from ufldl_core.analysis.new_data import open_for
from ufldl_core.analysis.units import check_scale, require_like_run, rescaled
from ufldl_core.data import Data
from ufldl_core.data.sampling.sample import plan_conversion
from ufldl_core.data.sampling.whole_set import locate, with_stand_ins
from ufldl_core.data.sampling.windows import Windows
from ufldl_core.data.stacks import Stack, spread
from ufldl_core.errors import DataError
from ufldl_core.progress import report
from ufldl_core.runs.run import Run

_BLOCK_VALUES = 1 << 20
_PROBED = 16  # images, for their units


class Block(NamedTuple):
    """Some images of one size, each (n, H, W, c)."""

    at: np.ndarray  # (n,): their positions among the rows that were asked for
    read: np.ndarray
    filtered: np.ndarray  # as the whitening takes them


class Images:
    """The images of `data` in the run's colour, scale and units. They are read when asked for.

    An image that is damaged, or smaller than a patch, keeps its row and is listed in `failures`.
    With `mirrored`, a frequency filter sees each image's mirror images beyond its edges.
    """

    def __init__(
        self,
        run: Run,
        data: Data,
        scale: float | None = None,
        *,
        mirrored: bool = False,
        **settings: Any,
    ) -> None:
        check_scale(scale)
        if run.settings.frames > 1:
            raise DataError("This run's features are movies. Recognition takes still pictures.")
        self.dataset, self.settings, self.own, ready_cut = open_for(run, data, settings)
        self.shape, self.notes = run.shape, list[str]()
        self.stacks = with_stand_ins(self.dataset)
        self.failures: dict[int, str] = {}
        self._scale, self._filter = scale, white.image_filter(run.whitening.method)
        if self._filter and mirrored:
            self._filter = self._filter._replace(apply=white.filter_mirrored)
        self._conversion = plan_conversion(self.dataset, self.settings, ready_cut, self.notes)
        self._starts = np.cumsum([0, *(stack.count for stack in self.stacks)])
        if scale is None and not self.own and not self._filter and len(some := self._probe()):
            require_like_run(run, some, self.dataset)

    def __len__(self) -> int:
        return int(self._starts[-1])

    @property
    def border(self) -> int:
        """The pixels at each edge that the run's filter spoils."""
        return self._filter.border if self._filter else 0

    @property
    def places(self) -> dict[str, np.ndarray]:
        """Each row's `file`, the `array` within it, and the `item` within that."""
        owners = np.arange(len(self.stacks)).repeat(np.diff(self._starts))
        corners = np.zeros((2, len(self)), int)
        rows = np.column_stack([owners, np.arange(len(self)) - self._starts[owners], *corners])
        found = locate(self.stacks, rows)
        return {name: found[name] for name in ("file", "array", "item")}

    def blocks(self, rows: np.ndarray, most: int = sys.maxsize) -> Iterator[Block]:
        """The usable images among `rows`, which rise, at `most` so many at a time."""
        owners = np.searchsorted(self._starts, rows, "right") - 1
        for owner, start, count in zip(
            *np.unique(owners, return_index=True, return_counts=True), strict=True
        ):
            stack = self.stacks[owner]
            size = min(most, _BLOCK_VALUES // math.prod(stack.shape) + 1)
            for first in range(start, start + count, size):
                report()
                at = np.arange(first, min(first + size, start + count))
                yield from self._read(stack, at, rows[at], int(self._starts[owner]))

    def small(self, rows: np.ndarray, side: int = 32) -> np.ndarray:
        """The images `rows` as (n, h, w, c): as they are if small and alike, or else as squares."""
        from skimage.transform import resize_local_mean

        sizes = {stack.size(self.settings.downscale) for stack in self.stacks}
        size = sizes.pop() if len(sizes) == 1 else (0, 0)
        if not self.shape.is_vector and not 0 < max(size) <= 2 * side:
            size = (side, side)
        small = np.zeros((len(rows), *size, self.shape.channels), np.float32)
        for at, read, _ in self.blocks(rows):
            if read.shape[1:3] == size:
                small[at] = read
            else:
                small[at] = [resize_local_mean(each, size, channel_axis=2) for each in read]
        return small

    def describe_failures(self) -> str:
        """How many images could not be used so far, and why the first."""
        first = min(self.failures)
        return (
            f"{len(self.failures):,} of the {len(self):,} images of {self.dataset.name} cannot be "
            f"used. The first is row {first}: {self.failures[first]}"
        )

    def _read(self, stack: Stack, at: np.ndarray, rows: np.ndarray, first: int) -> Iterator[Block]:
        try:
            yield Block(at, *self._prepare(stack, rows - first))
        except DataError as error:
            if len(at) == 1:
                self.failures[int(rows[0])] = str(error)
                return
            for half in np.array_split(np.arange(len(at)), 2):  # to find which are at fault
                yield from self._read(stack, at[half], rows[half], first)

    def _prepare(self, stack: Stack, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        height, width = stack.size(self.settings.downscale)
        if height < self.shape.height or width < self.shape.width:
            raise DataError(f"{stack.name} is smaller than a patch of {self.shape.extent}.")
        windows = Windows(stack, items, self._conversion, self.settings, self._filter, sys.maxsize)
        read, filtered = windows.whole_images()
        if (holes := np.isnan(read)).any():
            if holes.all(axis=(1, 2, 3)).any():
                raise DataError(f"An image in {stack.name} holds nothing but no-data values.")
            read = np.where(holes, np.nanmedian(read, axis=(1, 2), keepdims=True), read)
            filtered = np.where(holes, 0, filtered) if self._filter else read
            if (note := "No-data pixels count as their image's median.") not in self.notes:
                self.notes.append(note)
        if self._scale is not None and not self._filter:
            read = filtered = rescaled(read, self._scale, self.settings)
        shape = (*read.shape[:3], self.shape.channels)
        return np.broadcast_to(read, shape), np.broadcast_to(filtered, shape)

    def _probe(self) -> np.ndarray:
        """Patches from all over a few images."""
        size, patches = (self.shape.height, self.shape.width), []
        for block in self.blocks(spread(len(self), _PROBED)):
            windows = np.lib.stride_tricks.sliding_window_view(block.read, size, axis=(1, 2))
            tops, lefts = (spread(length, 8) for length in windows.shape[1:3])
            some = np.moveaxis(windows[:, tops[:, None], lefts], 3, -1)
            patches += list(some.reshape(-1, *self.shape))
        return np.array(patches)
