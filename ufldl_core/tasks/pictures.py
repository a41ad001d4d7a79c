"""What counts as a picture: its shape, its alpha and its full scale."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ufldl_core.data import read_image
from ufldl_core.data.readers.images import upright
from ufldl_core.errors import DataError
from ufldl_core.progress import report

Picture = np.ndarray | str | os.PathLike[str]

_STRIP_VALUES = 1 << 19
_HEADROOM = 4  # noise carries a float picture past its white


def load_picture(image: Picture) -> np.ndarray:
    """An array as it is, or a file's picture with its alpha: (h, w) if grey, else (h, w, c)."""
    if isinstance(image, str | os.PathLike):
        path = Path(image).expanduser()
        image = read_image(path)
        if (alpha := _alpha(path, image)) is not None:
            image = np.dstack([image, alpha])
        return image[..., 0] if image.shape[2] == 1 else image
    image = np.asarray(image)
    if image.dtype.kind not in "buif":
        raise DataError(f"A picture must hold real numbers, and this holds {image.dtype}.")
    if image.ndim not in (2, 3) or image.size == 0 or np.atleast_3d(image).shape[2] > 4:
        raise DataError(
            f"An array of shape {image.shape} is not a picture. Give height x width, or "
            "height x width x channels: grey or RGB, with or without alpha."
        )
    return image


def _alpha(path: Path, image: np.ndarray) -> np.ndarray | None:
    """The transparency that `read_image` left out of a PNG, WebP, GIF or TIFF, if it has any."""
    from imagecodecs import png_decode, tiff_decode
    from PIL import ExifTags, Image
    from PIL.ImageOps import exif_transpose

    try:
        with Image.open(path, formats=("PNG", "WEBP", "GIF", "TIFF")) as file:
            if not file.has_transparency_data:
                return None
            if image.dtype == np.uint8:
                return _unless_opaque(np.asarray(exif_transpose(file).convert("RGBA"))[..., 3])
            decode = png_decode if file.format == "PNG" else tiff_decode  # Pillow cuts to 8 bits
            layers = decode(path.read_bytes())
            layers = upright(layers, file.getexif().get(ExifTags.Base.Orientation, 1))
    except OSError:
        return None  # an array, an archive or a format that has no alpha
    return _unless_opaque(layers[..., -1]) if layers.shape[:2] == image.shape[:2] else None


def _unless_opaque(alpha: np.ndarray) -> np.ndarray | None:
    """Many programs add an alpha that hides nothing, and it would only rule out JPEG."""
    opaque = np.iinfo(alpha.dtype).max if alpha.dtype.kind == "u" else full_scale(alpha)
    return None if alpha.min() == opaque else alpha


def colours(image: np.ndarray) -> np.ndarray:
    """A view (h, w, 1 or 3) of a picture without its alpha."""
    image = np.atleast_3d(image)
    return image[..., : 3 if image.shape[2] >= 3 else 1]


def value_range(image: np.ndarray) -> tuple[float, float]:
    """The least and greatest value. NaN and Inf are refused."""
    ends = np.array([(image[rows].min(), image[rows].max()) for rows in strips(image)], float)
    if not np.isfinite(ends).all():
        raise DataError(
            "The picture holds NaN or Inf. Replace them, for example with numpy.nan_to_num."
        )
    return float(ends.min()), float(ends.max())


def full_scale(image: np.ndarray) -> float:
    """The value of white, as the type and the peak suggest it. 16 bits often hold 10 to 14."""
    if image.dtype == np.uint8:
        return 255.0
    peak = max(map(abs, value_range(colours(image))))
    if image.dtype.kind == "u" and image.dtype.itemsize == 2:
        return next(2.0**bits - 1 for bits in (8, 10, 12, 14, 16) if peak < 2**bits)
    whites = (255.0, 65535.0) if image.dtype.kind in "iu" else (1.0, 255.0, 65535.0)
    return next((white for white in whites if peak <= _HEADROOM * white), peak)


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
