"""Saving a picture at its own bit depth, in the format that the file's extension names."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ufldl_core.data.own_files import mark_picture, write_array
from ufldl_core.data.readers.metadata import Metadata
from ufldl_core.errors import UfldlError
from ufldl_core.export.picture_metadata import encode_tiff, profile_for, with_png_chunks
from ufldl_core.output import writing
from ufldl_core.tasks.pictures import Original, load_picture, pages

_KINDS = {1: "grey", 2: "grey with alpha", 3: "colour", 4: "colour with alpha"}


def _encode_png(stack: np.ndarray, metadata: Metadata) -> bytes:
    from imagecodecs import png_encode  # Pillow would cut 16-bit colour to 8

    channels = stack.shape[3]
    content = png_encode(stack[0, ..., 0] if channels == 1 else stack[0])
    return with_png_chunks(bytes(content), metadata, channels)


def _encode_netpbm(stack: np.ndarray, metadata: Metadata) -> bytes:
    height, width, channels = stack.shape[1:]
    header = f"{'P5' if channels == 1 else 'P6'}\n{width} {height}\n{np.iinfo(stack.dtype).max}\n"
    return header.encode() + stack.astype(stack.dtype.newbyteorder(">")).tobytes()


def _encode_with_pillow(name: str, stack: np.ndarray, metadata: Metadata, **options: Any) -> bytes:
    from PIL import Image

    channels, file = stack.shape[3], io.BytesIO()
    profile = profile_for(metadata, 3 if name == "WEBP" else channels)  # it has no grey
    kept = {"icc_profile": profile, "exif": metadata.exif, "dpi": metadata.dpi}
    options |= {key: value for key, value in kept.items() if value}
    try:
        Image.fromarray(stack[0, ..., 0] if channels == 1 else stack[0]).save(file, name, **options)
    except ValueError as error:  # more EXIF data than a JPEG has room for
        raise UfldlError(f"Cannot save as {name}: {error}. Use .png or .tif.") from error
    return file.getvalue()


class _Format(NamedTuple):
    suffixes: tuple[str, ...]
    encode: Callable[[np.ndarray, Metadata], bytes] | None  # of (n, h, w, c); .npy is streamed
    types: tuple[str, ...] = ()  # none means any
    channels: tuple[int, ...] = (1, 2, 3, 4)
    longest_side: float = np.inf
    stacks: bool = False

    def holds(self, image: np.ndarray) -> bool:
        count, height, width, channels = pages(image).shape
        return (
            (not self.types or image.dtype.name in self.types)
            and channels in self.channels
            and max(height, width) <= self.longest_side
            and (self.stacks or count == 1)
        )


_SHALLOW, _DEEP = ("uint8",), ("uint8", "uint16")
_encode_jpeg = partial(_encode_with_pillow, "JPEG", quality=95, subsampling=0)
_encode_webp = partial(_encode_with_pillow, "WEBP", lossless=True, exact=True)
_FORMATS = (
    _Format((".png",), _encode_png, _DEEP, longest_side=1_000_000),
    _Format((".tif", ".tiff"), encode_tiff, stacks=True),
    _Format((".npy",), None, stacks=True),
    _Format((".jpg", ".jpeg"), _encode_jpeg, _SHALLOW, (1, 3), 65_500),
    _Format((".bmp",), partial(_encode_with_pillow, "BMP"), _SHALLOW, (1, 3)),
    _Format((".webp",), _encode_webp, _SHALLOW, longest_side=16_383),
    _Format((".pgm",), _encode_netpbm, _DEEP, (1,)),
    _Format((".ppm",), _encode_netpbm, _DEEP, (3,)),
)


def picture_suffixes(image: np.ndarray) -> list[str]:
    """One extension for each format that can hold the picture, the most usual first."""
    return [each.suffixes[0] for each in _FORMATS if each.holds(image)]


def _format(image: np.ndarray, path: Path) -> _Format:
    suffix = path.suffix.lower()
    named = next((each for each in _FORMATS if suffix in each.suffixes), None)
    if named and named.holds(image):
        return named
    count, height, width, channels = pages(image).shape
    about = f"{height:,} x {width:,}, {image.dtype.name}, {_KINDS[channels]}"
    what = "this picture" if count == 1 else f"these {count:,} pages"
    reason = f"{suffix} cannot hold {what} ({about})"
    if named is None:
        reason = "its extension names no format that pictures are saved in"
    *others, last = picture_suffixes(image)
    raise UfldlError(f"Cannot write {path}: {reason}. Use {', '.join(others)} or {last}.")


def check_picture_path(image: np.ndarray, path: str | Path) -> None:
    """Refuse now a format that cannot hold a picture of this shape and type."""
    _format(load_picture(image), Path(path))


def save_picture(image: np.ndarray, path: str | Path, original: Original | None = None) -> None:
    """Write a picture's or a stack's values as they are. Only JPEG changes them.

    The file keeps what its format can of the `original`'s profile, EXIF data and pixel size.
    """
    encode = _format(load_picture(image), Path(path)).encode
    image = np.ascontiguousarray(image, image.dtype.newbyteorder("="))
    with writing(path) as file:
        if encode is None:
            write_array(file, image)
            return
        content = encode(pages(image), original.metadata if original else Metadata())
        if original and original.path.exists():
            content = mark_picture(content, original.path)
        file.write(content)
