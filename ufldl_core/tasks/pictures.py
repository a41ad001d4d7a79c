"""What counts as a picture or a stack of them: its shape, its alpha and its full scale."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ufldl_core.data import read_frames
from ufldl_core.data.readers.metadata import Metadata
from ufldl_core.data.sampling.units import camera_white, float_white
from ufldl_core.errors import DataError
from ufldl_core.progress import report

ImageLike = np.ndarray | str | os.PathLike[str]

# Brightness, red against blue, green against both. A rotation, so white noise stays white.
_OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
_STRIP_VALUES = 1 << 19
_MOST_CHANNELS = 4
_NARROWEST_PAGE = 16  # a last axis that is shorter, and the shortest, is more likely channels


class Original(NamedTuple):
    """A picture or stack, and what a restored copy of it takes over from its file."""

    image: np.ndarray
    path: Path
    metadata: Metadata


def open_picture(path: str | os.PathLike[str]) -> Original:
    """A file's upright values, shaped as `load_picture` says. Alpha is the last channel.

    Channels that are neither grey nor RGB become pages, as they are in an ImageJ file.
    """
    file = Path(path).expanduser()
    frames = read_frames(file)
    pixels, (height, width, channels) = frames.pixels, frames.pixels.shape[1:]
    if channels not in (1, 3):
        pixels = np.moveaxis(pixels, 3, 1).reshape(-1, height, width, 1)
    elif frames.alpha is not None:
        pixels = np.concatenate([pixels, frames.alpha[..., None]], axis=3)
    image = pixels[0] if len(pixels) == 1 else pixels
    if image.shape[-1] == 1 and (len(pixels) == 1 or width >= _NARROWEST_PAGE):
        image = image[..., 0]
    metadata = Metadata(**{name: getattr(frames, name) for name in vars(Metadata())})
    return Original(image, file, metadata)


def load_picture(image: ImageLike) -> np.ndarray:
    """An array as it is, or a file's values: (h, w) or (h, w, c), after any axis of pages."""
    if isinstance(image, str | os.PathLike):
        return open_picture(image).image
    image = np.asarray(image)
    if image.dtype.kind not in "buif":
        raise DataError(f"A picture must hold real numbers, and this holds {image.dtype}.")
    shape = image.shape
    channels_last = len(shape) == 4 or (
        len(shape) == 3 and shape[2] < min(*shape[:2], _NARROWEST_PAGE)
    )
    too_many = channels_last and shape[-1] > _MOST_CHANNELS
    if len(shape) not in (2, 3, 4) or not image.size or too_many:
        raise DataError(
            f"An array of shape {shape} is not a picture. Give height x width, or height x width "
            "x channels: grey or RGB, with or without alpha. A stack has its pages first."
        )
    return image


def pages(image: np.ndarray) -> np.ndarray:
    """A view (n, h, w, c) of a picture or a stack."""
    if image.ndim == 2 or image.shape[-1] > _MOST_CHANNELS:
        image = image[..., None]
    return image if image.ndim == 4 else image[None]


def colours(image: np.ndarray) -> np.ndarray:
    """A view (h, w, 1 or 3) of one picture without its alpha."""
    image = np.atleast_3d(image)
    return image[..., : 3 if image.shape[2] >= 3 else 1]


def colour_axes(channels: int) -> np.ndarray:
    """The rotation from a picture's 1 or 3 channels to brightness and opponent colours."""
    return _OPPONENT if channels == 3 else np.eye(1)


def value_range(image: np.ndarray) -> tuple[float, float]:
    """The least and greatest value. NaN and Inf are refused."""
    ends = np.array([(image[rows].min(), image[rows].max()) for rows in strips(image)], float)
    if not np.isfinite(ends).all():
        raise DataError("The picture holds NaN or Inf. Fill them in first, by inpainting.")
    return float(ends.min()), float(ends.max())


def full_scale(image: np.ndarray) -> float:
    """The value of white, as the type and the peak suggest it. 16 bits often hold 10 to 14."""
    if image.dtype == np.uint8:
        return 255.0
    peak = max(map(abs, value_range(colours(image))))
    if image.dtype.kind in "iu":
        return camera_white(max(peak, 255))
    white = float_white(peak)
    return float(white) if peak <= 4 * white else peak


def stored_as(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The nearest values that `dtype` holds."""
    if dtype.kind == "f":
        return values.astype(dtype)
    if dtype.kind == "b":
        return values > 0.5
    limits = np.iinfo(dtype)
    # The greatest 64-bit integers round up as floats, and would then overflow.
    highest = np.floor(np.nextafter(limits.max + 1.0, 0))
    return values.round().clip(limits.min, highest).astype(dtype)


def strips(image: np.ndarray, values: int = _STRIP_VALUES) -> Iterator[slice]:
    """Runs of rows, short enough to cancel between and to need little memory."""
    height = max(1, values // image[0].size)
    for top in range(0, len(image), height):
        report()
        yield slice(top, top + height)
