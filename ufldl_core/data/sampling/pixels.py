"""Bringing items to one type, unit, colour and scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ufldl_core.data.stacks import Stack
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings

_WHITE = {"bool": 1, "uint8": 255, "uint16": 65535}


def not_finite(name: str) -> DataError:
    return DataError(
        f"{name} holds NaN or Inf, or values too large for float32. Replace them, for example "
        "with numpy.nan_to_num, or remove those items."
    )


@dataclass(frozen=True)
class Conversion:
    """What is done to every item. `white` is the common unit where the files' own differ."""

    channels: int
    downscale: float
    white: int | None
    log: bool

    @classmethod
    def plan(
        cls, stacks: Sequence[Stack], grey: bool, settings: Settings, notes: list[str]
    ) -> Self:
        colours = {stack.shape[2] for stack in stacks}
        channels = 1 if grey else max(colours)
        if channels > min(colours):
            notes.append("Some images are grey; they are used as colour with equal channels.")
        whites = {_WHITE.get(stack.depth) for stack in stacks if stack.depth}
        white = None
        if len(whites) > 1:
            white = 255 if 255 in whites else max(filter(None, whites))
            notes.append(f"The files differ in bit depth, so all are scaled to 0..{white}.")
        return cls(channels, settings.downscale, white, settings.intensity == "log")

    def gain(self, stack: Stack, items: np.ndarray) -> float:
        """The factor to the common unit. Floats state none, so their peak has to suggest it."""
        if stack.depth in _WHITE:
            return self.white / _WHITE[stack.depth] if self.white else 1
        if not (self.white or self.log):
            return 1
        peak = float(items.max())
        own = next((white for white in (1, 255) if peak <= 4 * white), 65535)
        # Between 0 and 1, log(1 + value) would be all but straight.
        return (self.white or max(own, 255)) / own

    def values(self, items: np.ndarray, gain: float) -> np.ndarray:
        """(..., c) pixels as C-ordered float32, in the common unit and colour."""
        with np.errstate(over="ignore", invalid="ignore"):  # the samplers refuse NaN and Inf
            if items.shape[-1] > self.channels:
                # ITU-R 601 luma, arranged so that equal channels come out exactly.
                red, green, blue = (items[..., [c]].astype(np.float32) for c in range(3))
                for channel, weight in ((red, 0.299), (blue, 0.114)):
                    channel -= green
                    channel *= weight
                green += red
                green += blue
                items = green
            elif items.shape[-1] < self.channels:
                items = items.repeat(self.channels, axis=-1)
            items = np.ascontiguousarray(items, np.float32)
            items = items if gain == 1 else items * np.float32(gain)
            return np.log1p(np.maximum(items, 0)) if self.log else items

    def whole(self, stack: Stack, items: np.ndarray) -> np.ndarray:
        """(n, h, w, c) items converted and downscaled."""
        items = self.values(items, self.gain(stack, items))
        if self.downscale == 1:
            return items
        from PIL import Image

        height, width = stack.size(self.downscale)
        covered = (
            0,
            0,
            min(width * self.downscale, stack.shape[1]),
            min(height * self.downscale, stack.shape[0]),
        )
        # A box is the exact mean of whole pixels, but weighs them unevenly at other factors.
        kernel = Image.Resampling.BOX if self.downscale % 1 == 0 else Image.Resampling.BILINEAR
        small = np.empty((len(items), height, width, self.channels), np.float32)
        for index, channel in np.ndindex(len(items), self.channels):
            plane = Image.fromarray(items[index, :, :, channel])
            small[index, :, :, channel] = np.asarray(plane.resize((width, height), kernel, covered))
        return small
