"""Which pixels are missing, and filling them smoothly."""

import os

import numpy as np

from ufldl_core.errors import DataError
from ufldl_core.progress import report
from ufldl_core.tasks.pictures import ImageLike, colours, load_picture, pages

_PAINTED = 0.1  # of a mask file's peak: a soft brush's edge counts, and JPEG's ripples do not
_SWEEPS = 8


def alpha_of(stack: np.ndarray) -> np.ndarray | None:
    """A view of the alpha of (..., c) pixels, if they have any."""
    return stack[..., -1] if stack.shape[-1] in (2, 4) else None


def find_missing(image: np.ndarray, mask: ImageLike | None = None) -> np.ndarray:
    """(n, h, w): the pixels that hold NaN, and those in `mask` or else the transparent ones."""
    stack = pages(image)
    missing = np.array([~np.isfinite(colours(page)).all(axis=2) for page in stack])
    if mask is not None:
        return missing | read_mask(mask, missing.shape)
    alpha = alpha_of(stack)
    return missing if alpha is None else missing | (alpha == 0)


def read_mask(mask: ImageLike, shape: tuple[int, ...]) -> np.ndarray:
    """A mask for (n, h, w) pages: an array's non-zero values, or what is painted in a file."""
    if isinstance(mask, np.ndarray) and mask.shape in (shape, shape[1:]):
        return np.broadcast_to(mask != 0, shape)
    layers = pages(load_picture(mask))
    if layers.shape[1:3] != shape[1:] or len(layers) not in (1, shape[0]):
        sizes = (" x ".join(map(str, each[each[0] == 1 :])) for each in (layers.shape[:3], shape))
        raise DataError("The mask is {}, and the picture {}. Make them one size.".format(*sizes))
    if not isinstance(mask, str | os.PathLike):
        return np.broadcast_to(np.array([colours(page).any(axis=2) for page in layers]), shape)
    paint = alpha_of(layers)  # strokes on a transparent layer may have any colour
    paint = np.abs(np.nan_to_num(layers, nan=1)).max(axis=3) if paint is None else paint
    return np.broadcast_to(paint > _PAINTED * paint.max(), shape)


def scribble(height: int, width: int) -> np.ndarray:
    """A mask to try inpainting on: lines of text, and a scratch across them."""
    from PIL import Image, ImageDraw, ImageFont

    sheet = Image.new("L", (width, height))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(20)
    for top in range(8, height, 40):
        words = "Each patch is a sum of a few features. " * (width // 300 + 2)
        pen.text((-(3 * top % 200), top), words, fill=255, font=font)
    pen.line((0, height // 6, width, height * 5 // 6), fill=255, width=3)
    return np.array(sheet) > 64


def fill_smoothly(plane: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """A float plane whose missing values are a membrane stretched over the holes.

    Laplace's equation is relaxed from coarse to fine, so the time does not depend on the holes.
    """
    from scipy.ndimage import uniform_filter

    if not missing.any():
        return plane
    counts = _sum_squares((~missing).astype(plane.dtype))
    coarse = _sum_squares(np.where(missing, 0, plane)) / np.maximum(counts, 1)
    guess = fill_smoothly(coarse, counts == 0).repeat(2, axis=0).repeat(2, axis=1)
    plane = np.where(missing, guess[: len(plane), : plane.shape[1]], plane)
    for _ in range(_SWEEPS):
        report()
        np.copyto(plane, uniform_filter(plane, 3, mode="nearest"), where=missing)
    return plane


def _sum_squares(plane: np.ndarray) -> np.ndarray:
    """The sums over squares of 2 x 2."""
    even = np.pad(plane, [(0, length % 2) for length in plane.shape])
    return even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2]
