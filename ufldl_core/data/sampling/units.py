"""The unit that values are in, which files seldom state."""

from collections.abc import Sequence

import numpy as np

from ufldl_core import progress
from ufldl_core.data.sampling.defects import Range, grid_of, usual_ranges
from ufldl_core.data.stacks import Stack, spread
from ufldl_core.errors import DataError

TYPE_WHITES = {"bool": 1, "uint8": 255, "uint16": 65535}

_CAMERA_WHITES = np.array([1, *(2.0**bits - 1 for bits in range(8, 33, 2))])
_MEASURED = 8  # files, and images in each


def float_white(peak: float) -> int:
    """What white is among floats that reach `peak`: 1, 255 or 65535, with room for highlights."""
    return next((white for white in (1, 255) if peak <= 4 * white), 65535)


def camera_white(peak: float) -> float:
    """The top of the fewest of 8, 10, 12, ... bits that hold `peak`, or 1 for values up to 1."""
    return float(_CAMERA_WHITES[np.searchsorted(_CAMERA_WHITES[:-1], peak)])


def measure_ranges(stacks: Sequence[Stack]) -> list[Range]:
    """The usual ranges in a few parts of these stacks. They do not depend on the seed."""
    ranges = []
    for stack in (stacks[index] for index in spread(len(stacks), _MEASURED)):
        progress.report()
        pixels = stack.shape[0] * stack.shape[1]
        chosen = spread(stack.count, max(2**16 // pixels, _MEASURED // len(stacks), 1))
        for part in np.array_split(chosen, min(len(chosen), len(chosen) * pixels // 2**16 + 1)):
            try:
                ranges += usual_ranges(grid_of(stack.read(part)))
            except DataError:
                continue  # Sampling reports it.
    return ranges
