"""The scenes of a run's data, read from its files and prepared as its patches were."""

import re
import sys
from functools import cached_property
from math import isqrt

import numpy as np

from ufldl_core import whitening as white
from ufldl_core.data import Dataset, open_dataset
from ufldl_core.data.sampling.pixels import Conversion
from ufldl_core.data.sampling.windows import Windows
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import UfldlError
from ufldl_core.render.samples import tile_size
from ufldl_core.runs.preparation import Prepared
from ufldl_core.runs.run import Run
from ufldl_core.scenes.scene import Photograph, Scene, Sheet
from ufldl_core.settings import Settings

LARGEST_SCENE = 768 * 512  # pixels: a larger picture is seen in parts, at its own scale
_SHEET_VALUES, _SHEET_SAMPLES = 40_000, (16, 144)


class Album:
    """The whole pictures that patches were cut from or, failing those, sheets of the patches.

    Parameters
    ----------
    data : Run or Prepared
        Its files are opened when a scene is first asked for.

    Examples
    --------
    >>> import ufldl_core
    >>> album = Album(ufldl_core.train(preset="pca", patches=2000, colour="grey"))
    >>> len(album), album.scene(0).title, album.scene(0).read.shape
    (4, 'astronaut.png', (512, 512, 1))
    """

    def __init__(self, data: Run | Prepared) -> None:
        self._data, self._filter = data, white.image_filter(data.whitening.method)
        values = dict(data.settings) if isinstance(data, Run) else data.resolved
        self._settings = Settings().with_user_values(**values)
        self._why_not = ""  # whole pictures are shown

    def __len__(self) -> int:
        if self._stacks:
            return sum(stack.count for stack in self._stacks)
        if self._crops is not None:
            return len(self._crops)
        return max(1, len(self._data.evaluation) // (self._sheet_size or 1))

    def parts(self, number: int) -> int:
        """How many scenes one picture makes. Part 0 is at its middle."""
        return len(self._windows(self._item(number)[0])) if self._stacks else 1

    def scene(self, number: int, part: int = 0) -> Scene:
        """One picture, one part of a large one, or one sheet."""
        if not self._stacks:
            return self._sheet(number) if self._crops is None else self._crop(number, self._crops)
        stack, index = self._item(number)
        settings, windows = self._settings, self._windows(stack)
        conversion = Conversion.plan(self._stacks, self._data.shape.channels == 1, settings, [])
        whole = Windows(stack, np.array([index]), conversion, settings, self._filter, sys.maxsize)
        shown, filtered = (each[0][windows[part]].copy() for each in whole.whole_images())
        if (holes := np.isnan(shown)).any():
            shown[holes], filtered[holes] = 0 if holes.all() else np.nanmedian(shown), 0
        title = stack.name + (f", item {index + 1:,}" if stack.count > 1 else "")
        title += ", in parts" if len(windows) > 1 else ""
        return Photograph(title, self._data.shape, shown, filtered if self._filter else shown)

    @property
    def _border(self) -> int:
        return self._filter.border if self._filter else 0

    @cached_property
    def _stacks(self) -> list[Stack]:
        """Those with room for more than one patch."""
        shape, origin = self._data.shape, self._data.origin
        drawable = shape.is_picture and shape.channels in (1, 3)
        # Ready-cut patches would gain nothing from reading their file again.
        if not drawable or re.search(rf" of {shape.extent}\b", origin.summary):
            return []
        if not (dataset := self._open()):
            return []
        downscale, side = self._settings.downscale, shape.width + 2 * self._border
        sizes = ((stack, stack.size(downscale)) for stack in dataset.stacks)
        return [stack for stack, size in sizes if min(size) >= side and max(size) > side]

    def _open(self) -> Dataset | None:
        origin = self._data.origin
        if not origin.paths and origin.kind != "samples":
            self._why_not = "the run keeps no whole pictures"
            return None
        try:
            dataset = open_dataset(origin.paths, self._settings)
            if dataset.fingerprint() == origin.fingerprint:
                return dataset
            self._why_not = "its files have changed"
        except UfldlError:
            self._why_not = "its files cannot be read"
        return None

    def _item(self, number: int) -> tuple[Stack, int]:
        for stack in self._stacks:
            if number < stack.count:
                return stack, number
            number -= stack.count
        raise IndexError("There is no such picture.")

    def _windows(self, stack: Stack) -> list[tuple[slice, slice]]:
        """Parts of equal size that cover a picture, less the border that the filter spoils."""
        border = self._border
        height, width = (side - 2 * border for side in stack.size(self._settings.downscale))
        tall = min(height, max(512, LARGEST_SCENE // width))
        wide = min(width, LARGEST_SCENE // tall)
        tops, lefts = (
            np.linspace(0, whole - side, -(-whole // side)).astype(int) + border
            for whole, side in ((height, tall), (width, wide))
        )
        windows = [np.s_[top : top + tall, left : left + wide] for top in tops for left in lefts]
        middle = len(tops) // 2 * len(lefts) + len(lefts) // 2
        return windows[middle:] + windows[:middle]

    @property
    def _crops(self) -> np.ndarray | None:
        return self._data.crops if self._data.shape.channels in (1, 3) else None

    def _crop(self, number: int, crops: np.ndarray) -> Photograph:
        """A stored crop, put together from its patches."""
        data, (side, _, channels) = self._data, self._data.shape
        across = crops.shape[1] // side
        read, filtered = (
            each.reshape(len(crops), across, across, *data.shape)[number]
            .swapaxes(1, 2)
            .reshape(across * side, across * side, channels)
            for each in (data.unfiltered, data.evaluation)
        )
        title = f"A crop of {data.origin.name}" + (f" ({self._why_not})" if self._why_not else "")
        return Photograph(title, data.shape, read, filtered if self._filter else read)

    @cached_property
    def _sheet_size(self) -> int:
        shape = self._data.shape
        most = 36 if shape.is_vector else np.clip(_SHEET_VALUES // shape.size, *_SHEET_SAMPLES)
        return isqrt(min(most, len(self._data.evaluation))) ** 2

    def _sheet(self, number: int) -> Sheet:
        data, count = self._data, self._sheet_size
        if not count:
            raise UfldlError("This basis came without data, so there is no picture to show.")
        height, width = tile_size(data.shape)
        whole = (each for each in range(1, count + 1) if count % each == 0)
        # The squarest sheet.
        columns = min(whole, key=lambda each: abs(np.log(each**2 * width / count / height)))
        some, grid = np.s_[number * count : (number + 1) * count], (count // columns, columns)
        read, filtered = (
            each[some].reshape(*grid, *data.shape) for each in (data.unfiltered, data.evaluation)
        )
        title = f"{count} {'samples' if data.shape.is_vector else 'patches'} of {data.origin.name}"
        title += f" ({self._why_not})" if self._why_not else ""
        return Sheet(title, data.shape, read, filtered if self._filter else read)
