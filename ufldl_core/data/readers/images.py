"""Image formats other than TIFF, through Pillow, with the 16-bit colour that it would cut to 8."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from ufldl_core.data.files import File
from ufldl_core.data.limits import MAX_PIXELS, require_pixels
from ufldl_core.data.stacks import Stack
from ufldl_core.data.transparency import blended
from ufldl_core.errors import DataError

SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".bmp",
    ".webp",
    ".gif",
    ".pbm",
    ".pgm",
    ".ppm",
    ".pnm",
    ".pfm",
)
MAGIC = (b"\x89PNG\r\n", b"\xff\xd8\xff\xe0", b"\xff\xd8\xff\xe1", b"GIF87a", b"GIF89a")

FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "GIF", "PPM")
ORIENTATION_TAG, TURNED = 274, (5, 6, 7, 8)

_GREY_DEPTHS = {"1": "uint8", "L": "uint8", "LA": "uint8", "F": "float32"}
_MOST_TEXT = 1 << 28
_JPEG_END = b"\xff\xd9"
_PNG_DEPTH, _PNG_COLOUR_TYPE = 24, 25  # offsets in the file


def upright(image: np.ndarray, orientation: int) -> np.ndarray:
    """A view of an (h, w, c) image as its EXIF orientation says that it should be seen."""
    if orientation in TURNED:
        image = image.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        image = image[::-1]
    return image[:, ::-1] if orientation in (2, 3, 6, 7) else image


def upright_size(height: int, width: int, orientation: int) -> tuple[int, int]:
    """Height and width once the EXIF orientation is applied."""
    return (width, height) if orientation in TURNED else (height, width)


@contextmanager
def opened(file: File, formats: tuple[str, ...] = FORMATS) -> Iterator[Any]:
    """The file as a Pillow image, with Pillow's refusals in our words."""
    from PIL import Image, PngImagePlugin

    # Editors leave megabytes of their own history in a PNG's text.
    PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, _MOST_TEXT)
    PngImagePlugin.MAX_TEXT_MEMORY = max(PngImagePlugin.MAX_TEXT_MEMORY, _MOST_TEXT)
    if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is below what cameras now produce
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    try:
        with file.open() as stream, Image.open(stream, formats=formats) as image:
            yield image
    except Image.UnidentifiedImageError:
        raise DataError(
            f"{file.name} is damaged, or is not the image that its name suggests. "
            "Download it again, or save it as PNG or TIFF."
        ) from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise DataError(
            f"{file.name} is past the limit of {MAX_PIXELS // 10**6} megapixels. "
            "Split it into tiles."
        ) from None


def read(file: File, head: bytes) -> Stack:
    """The file's frames, from its header alone. They are decoded on demand."""
    from PIL import Image

    with opened(file) as image:
        require_pixels(image.height, image.width, file.name)
        # The PNG plug-in's own `getexif` decodes the whole image to look behind it.
        orientation = Image.Image.getexif(image).get(ORIENTATION_TAG, 1)
        size = upright_size(image.height, image.width, orientation)
        # The further frames of a JPEG are previews and depth maps.
        count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        channels, depth, decode = 3, "uint8", _decode
        if image.format == "PNG" and head[_PNG_DEPTH] == 16:
            channels = 3 if head[_PNG_COLOUR_TYPE] & 2 else 1
            count, depth, decode = 1, "uint16", _decode_deep_png
        elif image.format == "PPM" and image.mode == "RGB" and _ppm_white(image) > 255:
            depth, decode = "uint16", _decode_deep_ppm
        elif image.mode in _GREY_DEPTHS or image.mode.startswith("I"):
            channels, depth = 1, _GREY_DEPTHS.get(image.mode, "uint16")
        elif image.mode == "P" and count == 1 and _grey_palette(image):
            channels = 1
        if image.format == "JPEG" and image.mode != "CMYK":
            decode = _decode_jpeg
        alpha = "straight" if image.has_transparency_data else ""
        if alpha:
            channels += 1

    def fetch(indices: np.ndarray) -> np.ndarray:
        frames = map(partial(upright, orientation=orientation), decode(file, indices, channels))
        return next(frames)[None] if len(indices) == 1 else np.stack(list(frames))

    return Stack(file.name, count, (*size, channels), fetch, depth, file, alpha=alpha)


def _grey_palette(image: Any) -> bool:
    layout, colours = image.palette.getdata()
    stride = len(layout)
    return bool(colours[0::stride] == colours[1::stride] == colours[2::stride])


def _ppm_white(image: Any) -> int:
    decoder, _, _, arguments = image.tile[0]
    return 255 if decoder == "raw" else int(arguments[-1])


def _decode(file: File, frames: np.ndarray, channels: int) -> list[np.ndarray]:
    decoded = []
    with opened(file) as image:
        for frame in frames:
            if frame:
                image.seek(int(frame))
            decoded.append(as_array(image, channels))
    return decoded


def as_array(image: Any, channels: int) -> np.ndarray:
    """A Pillow image as (h, w, c). The second of two channels, or the fourth of four, is alpha."""
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.uint16)[..., None]
    wanted = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}[channels]
    if image.mode in ("F", wanted):
        return np.atleast_3d(np.asarray(image))
    rgba = np.asarray(image.convert("RGBA"))
    return rgba[..., ::3] if channels == 2 else rgba[..., :channels]


def from_pillow(image: Any) -> np.ndarray:
    """An open Pillow image as a viewer shows it, (h, w, c)."""
    from PIL.ImageOps import exif_transpose

    image = exif_transpose(image)
    if image.mode.startswith("I"):
        return np.atleast_3d(np.asarray(image))
    channels = 1 if image.mode in _GREY_DEPTHS else 3
    if not image.has_transparency_data:
        return as_array(image, channels)
    values = as_array(image, channels + 1)
    return blended(values[None])[0]


def _decode_jpeg(file: File, frames: np.ndarray, channels: int) -> list[np.ndarray]:
    """The same pixels as Pillow's, without the two copies that take longer than decoding."""
    from imagecodecs import jpeg8_decode

    content = file.read()
    if not content.endswith(_JPEG_END):  # libjpeg would pad a truncated file; Pillow refuses it
        return _decode(file, frames, channels)
    return [np.atleast_3d(jpeg8_decode(content))]


def _decode_deep_png(file: File, frames: np.ndarray, channels: int) -> list[np.ndarray]:
    from imagecodecs import png_decode

    return [np.atleast_3d(png_decode(file.read()))[..., :channels]]


def _decode_deep_ppm(file: File, frames: np.ndarray, channels: int) -> list[np.ndarray]:
    """Pillow parses the header. Values are stretched to 16 bits, as it does for grey."""
    with opened(file) as image:
        decoder, _, offset, _ = image.tile[0]
        white, shape = _ppm_white(image), (image.height, image.width, channels)
    body = file.read()[offset:]
    count = shape[0] * shape[1] * channels
    if decoder == "ppm_plain":
        values = np.array(body.split()[:count], np.uint16)
    else:
        values = np.frombuffer(body, ">u2", count)
    stretched = np.minimum(values, white) * np.float32(65535 / white)
    return [stretched.round().astype(np.uint16).reshape(shape)]
