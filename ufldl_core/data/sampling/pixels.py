"""Bringing items to one type, unit, colour and scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ufldl_core.data.sampling.defects import grid_of, usual_ranges
from ufldl_core.data.sampling.scrambling import scramble_phases
from ufldl_core.data.sampling.units import TYPE_WHITES, float_white, measure_ranges
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings

_NARROW = ("bool", "uint8", "int8", "uint16", "int16", "float16", "float32")
_LARGE_OFFSET = 256  # times the range: float32 would keep fewer than 16 bits of that


def not_finite(name: str) -> DataError:
    """The refusal of data that holds NaN or Inf."""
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
    compares_depths: bool = False  # whether pictures may differ in depth within one type
    peak: float | None = None  # of all the floats together; None judges each block by its own
    dtype: type[np.floating] = np.float32
    scrambles: bool = False  # the phases of whole items
    movie: bool = False

    @classmethod
    def plan(
        cls, stacks: Sequence[Stack], grey: bool, settings: Settings, notes: list[str]
    ) -> Self:
        """The conversion that suits all of `stacks`."""
        colours = {stack.shape[2] for stack in stacks}
        channels = 1 if grey else max(colours)
        if channels > min(colours):
            if colours != {1, 3}:
                counts = " and ".join(map(str, sorted(colours)))
                raise DataError(
                    f"The images have {counts} channels, so they cannot share patches. Use one "
                    "kind at a time, or --colour grey."
                )
            notes.append("Some images are grey; they are used as colour with equal channels.")
        whites = {TYPE_WHITES.get(stack.depth) for stack in stacks if stack.depth}
        white = None
        if len(whites) > 1:
            white = 255 if 255 in whites else max(filter(None, whites))
            notes.append(f"The files differ in bit depth, so all are scaled to 0..{white}.")
        plain = cls(channels, settings.downscale, white, settings.intensity == "log")
        if settings.phases == "scramble":
            plain = replace(plain, scrambles=True, movie=settings.frames > 1)
            notes.append("This is a control: the phases are scrambled, so no edges are left.")
        if settings.cleaning == "none":
            return plain
        plain = replace(plain, compares_depths=any(stack.depth != "uint8" for stack in stacks))
        known = TYPE_WHITES if white or plain.log else _NARROW
        unknown = [stack for stack in stacks if stack.depth not in known]
        if not (ranges := measure_ranges(unknown)):
            return plain
        offset = any(0 < _LARGE_OFFSET * each.width < abs(each.low) for each in ranges)
        offset = offset and any(stack.depth not in _NARROW for stack in unknown)
        peak = max(each.high for each in ranges)
        return replace(plain, peak=peak, dtype=np.float64 if offset else np.float32)

    def gain(self, stack: Stack, items: np.ndarray) -> float:
        """The factor to the common unit. Floats state none, so their peak has to suggest it."""
        if stack.depth in TYPE_WHITES:
            return self.white / TYPE_WHITES[stack.depth] if self.white else 1
        if not (self.white or self.log):
            return 1
        if self.peak is None:
            own = float_white(float(items.max()))
        elif self.white and stack.count == 1:  # Among mixed files, each has a unit of its own.
            own = float_white(max(each.high for each in usual_ranges(grid_of(items))))
        else:
            own = float_white(self.peak)
        # Between 0 and 1, log(1 + value) would be all but straight.
        return (self.white or max(own, 255)) / own

    def rescale(self, values: np.ndarray, factors: np.ndarray) -> np.ndarray:
        """Converted values, as they would be had the gain been `factors` times as large."""
        return np.log1p(np.expm1(values) * factors) if self.log else values * factors

    def values(self, items: np.ndarray, gain: float) -> np.ndarray:
        """(..., c) pixels as C-ordered floats, in the common unit and colour."""
        with np.errstate(over="ignore", invalid="ignore"):  # the samplers refuse NaN and Inf
            if items.shape[-1] > self.channels and items.shape[-1] != 3:
                items = items.mean(axis=-1, keepdims=True, dtype=self.dtype)
            elif items.shape[-1] > self.channels:
                # ITU-R 601 luma, arranged so that equal channels come out exactly.
                red, green, blue = (items[..., [c]].astype(self.dtype) for c in range(3))
                for channel, weight in ((red, 0.299), (blue, 0.114)):
                    channel -= green
                    channel *= weight
                green += red
                green += blue
                items = green
            elif items.shape[-1] < self.channels:
                items = items.repeat(self.channels, axis=-1)
            items = np.ascontiguousarray(items, self.dtype)
            items = items if gain == 1 else items * np.float32(gain)
            return np.log1p(np.maximum(items, 0)) if self.log else items

    def whole(self, stack: Stack, items: np.ndarray) -> np.ndarray:
        """(n, h, w, c) items converted, downscaled and, for a control, scrambled."""
        items = self._downscaled(stack, self.values(items, self.gain(stack, items)))
        return scramble_phases(items, together=self.movie) if self.scrambles else items

    def _downscaled(self, stack: Stack, items: np.ndarray) -> np.ndarray:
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
        small: np.ndarray = np.empty((len(items), height, width, self.channels), self.dtype)
        for index, channel in np.ndindex(len(items), self.channels):
            plane = items[index, :, :, channel]
            # Pillow works in float32, which has no room for a large offset.
            offset = 0 if self.dtype is np.float32 else np.fmin.reduce(plane, axis=None)
            picture = Image.fromarray((plane - offset).astype(np.float32) if offset else plane)
            small[index, :, :, channel] = picture.resize((width, height), kernel, covered)
            small[index, :, :, channel] += offset
        return small
