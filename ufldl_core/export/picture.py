"""Saving a picture at its own bit depth, in the format that the file's extension names."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ufldl_core.errors import UfldlError
from ufldl_core.output import writing
from ufldl_core.tasks.pictures import load_picture

_KINDS = {1: "grey", 2: "grey with alpha", 3: "colour", 4: "colour with alpha"}


def _write_npy(file: BinaryIO, image: np.ndarray) -> None:
    np.save(file, image)


def _write_png(file: BinaryIO, image: np.ndarray) -> None:
    from imagecodecs import png_encode  # Pillow would cut 16-bit colour to 8

    file.write(png_encode(image))


def _write_tiff(file: BinaryIO, image: np.ndarray) -> None:
    from tifffile import imwrite

    channels = np.atleast_3d(image).shape[2]
    imwrite(
        file,
        image,
        photometric="rgb" if channels >= 3 else "minisblack",
        planarconfig="contig" if channels > 1 else None,
        extrasamples=["unassalpha"] if channels in (2, 4) else None,
        metadata=None,
    )


def _write_netpbm(file: BinaryIO, image: np.ndarray) -> None:
    magic, white = "P5" if image.ndim == 2 else "P6", np.iinfo(image.dtype).max
    file.write(f"{magic}\n{image.shape[1]} {image.shape[0]}\n{white}\n".encode())
    file.write(image.astype(image.dtype.newbyteorder(">")).tobytes())


def _write_with_pillow(name: str, file: BinaryIO, image: np.ndarray, **options: Any) -> None:
    from PIL import Image

    Image.fromarray(image).save(file, name, **options)


class _Format(NamedTuple):
    suffixes: tuple[str, ...]
    write: Callable[[BinaryIO, np.ndarray], None]
    types: tuple[str, ...] = ()  # none means any
    channels: tuple[int, ...] = (1, 2, 3, 4)
    longest_side: float = np.inf

    def holds(self, image: np.ndarray) -> bool:
        return (
            (not self.types or image.dtype.name in self.types)
            and np.atleast_3d(image).shape[2] in self.channels
            and max(image.shape[:2]) <= self.longest_side
        )


_SHALLOW, _DEEP = ("uint8",), ("uint8", "uint16")
_write_jpeg = partial(_write_with_pillow, "JPEG", quality=95, subsampling=0)
_write_webp = partial(_write_with_pillow, "WEBP", lossless=True, exact=True)
_FORMATS = (
    _Format((".png",), _write_png, _DEEP, longest_side=1_000_000),
    _Format((".tif", ".tiff"), _write_tiff),
    _Format((".npy",), _write_npy),
    _Format((".jpg", ".jpeg"), _write_jpeg, _SHALLOW, (1, 3), 65_500),
    _Format((".bmp",), partial(_write_with_pillow, "BMP"), _SHALLOW, (1, 3)),
    _Format((".webp",), _write_webp, _SHALLOW, longest_side=16_383),
    _Format((".pgm",), _write_netpbm, _DEEP, (1,)),
    _Format((".ppm",), _write_netpbm, _DEEP, (3,)),
)


def picture_suffixes(image: np.ndarray) -> list[str]:
    """One extension for each format that can hold the picture, the most usual first."""
    return [each.suffixes[0] for each in _FORMATS if each.holds(image)]


def _format(image: np.ndarray, path: Path) -> _Format:
    suffix = path.suffix.lower()
    named = next((each for each in _FORMATS if suffix in each.suffixes), None)
    if named and named.holds(image):
        return named
    height, width, channels = np.atleast_3d(image).shape
    about = f"{height:,} x {width:,}, {image.dtype.name}, {_KINDS[channels]}"
    reason = f"{suffix} cannot hold this picture ({about})"
    if named is None:
        reason = "its extension names no format that pictures are saved in"
    *others, last = picture_suffixes(image)
    raise UfldlError(f"Cannot write {path}: {reason}. Use {', '.join(others)} or {last}.")


def check_picture_path(image: np.ndarray, path: str | Path) -> None:
    """Refuse now a format that cannot hold a picture of this shape and type."""
    _format(load_picture(image), Path(path))


def save_picture(image: np.ndarray, path: str | Path) -> None:
    """Write (h, w) or (h, w, c) values as they are. Only JPEG changes them."""
    write = _format(load_picture(image), Path(path)).write
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    with writing(path) as file:
        write(file, np.ascontiguousarray(image, image.dtype.newbyteorder("=")))
