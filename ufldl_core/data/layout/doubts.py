"""The matrices that could pass for square patches or one picture, and are asked about."""

import math

import numpy as np

from ufldl_core.data.arrays import StoredArray, window
from ufldl_core.data.layout.evidence import (
    SEAM,
    fold,
    has_seam,
    has_unlike_places,
    is_white,
    roughness,
    standardised,
    steps_by_place,
)
from ufldl_core.data.layout.flattening import MatrixLayout
from ufldl_core.errors import SettingError

_PICTURE_ROUGHNESS = 0.7
_SMALLEST_PICTURE = 16
_LONGEST_PICTURE, _LONGEST_PANORAMA = 4, 20  # as multiples of the height
_SMALLEST_PANORAMA = 100
CLEAR_FOLD = 0.3  # more than the texture of a picture gives
_LIKELIEST_COLOUR_SIDE = 6  # shorter rows of noise divide into three planes only by chance
OR_VECTORS = "--item-type vectors if they are not pictures"


def is_smooth(array: StoredArray) -> bool:
    """Whether the matrix could be one picture."""
    if min(array.shape) < max(_SMALLEST_PICTURE, max(array.shape) / _LONGEST_PANORAMA):
        return False
    probe = window(array, 512, 512)
    return max(roughness(probe, 0), roughness(probe, 1)) < _PICTURE_ROUGHNESS


def require_picture_shape(array: StoredArray, told: bool) -> None:
    """Spectra or electrodes over time are smooth both ways too, but make a narrow strip."""
    short, long = sorted(array.shape)
    if told or long <= _LONGEST_PICTURE * short:
        return
    probe = window(array, 512, 512)
    steps = sorted(np.mean(np.diff(probe, axis=axis) ** 2) for axis in (0, 1))
    if short < _SMALLEST_PANORAMA or steps[1] > 4 * steps[0]:
        raise SettingError(
            f"{array.description} and smooth both ways, as a strip of a picture is, and a series "
            "of spectra or signals too. Use --layout hw if it is one picture, or else "
            "--item-type vectors.",
            "item_type",
        )


def require_pictures(
    array: StoredArray, layout: MatrixLayout, probe: np.ndarray, folded: bool
) -> None:
    """Ask, unless the values bear out pictures, or are white and of a usual size for patches."""
    height, width, channels = layout.shape
    pixels = layout.unlabelled(probe)
    white = is_white(pixels)
    if white and has_unlike_places(pixels):  # whose unequal sizes could pass for a fold
        magnitudes = np.abs(standardised(pixels))
        plausible = any(fold(magnitudes, width, step) for step in {1, channels})
    elif white:
        plausible = folded or channels == 1 or height >= _LIKELIEST_COLOUR_SIDE
    elif folded:
        plausible = any(has_seam(pixels, width, step) for step in {1, channels})
    else:  # Short rows and stripes hardly fold, but step least within a row and little there.
        *within, end = steps_by_place(pixels, width)
        plausible = max(within) < min(end / SEAM, 1.4 * pixels.var())
    if not plausible:
        raise SettingError(
            f"{array.description}. Its {layout.items} could be patches of {height} x {width}"
            f"{' in colour' if channels > 1 else ''}, but their values do not show that. Use "
            f"--item-type pictures if they are, or {OR_VECTORS}.",
            "item_type",
        )


def refuse_oblong_items(array: StoredArray, probes: dict[str, np.ndarray], smooth: bool) -> None:
    """Items that are not square could pass for square ones, and their colours cannot be told."""
    for items, probe in probes.items():
        size = array.shape[items == "rows"]
        root = math.isqrt(size)
        lines = [line for line in range(root // 2 + 1, 2 * root + 1) if size % line == 0]
        square = [n for n in lines if size in (n * n, 3 * n * n) or 3 * size == n * n]
        line = max(square + lines, key=lambda n: fold(probe, n), default=0)
        if (
            line not in square
            and fold(probe, line) > CLEAR_FOLD
            and has_seam(probe, line, sharp=smooth)
        ):
            sides = (line, size // line) if array.matlab else (size // line, line)
            raise SettingError(
                f"The {items} of {array.name} seem to hold items that are not square, perhaps "
                f"{sides[0]}x{sides[1]}. Give their size with --item-shape, or use --layout hw "
                f"if it is one image, or {OR_VECTORS}.",
                "item_shape",
            )
