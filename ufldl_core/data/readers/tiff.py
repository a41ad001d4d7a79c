"""TIFF at any depth and with any number of pages, through tifffile."""

import logging
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import IO, Any

import numpy as np

from ufldl_core import progress
from ufldl_core.data.files import File
from ufldl_core.data.limits import require_pixels
from ufldl_core.data.readers import images
from ufldl_core.data.stacks import Shape, Stack
from ufldl_core.errors import DataError

MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_MIN_IS_WHITE, _PALETTE, _YCBCR = 0, 3, 6
_JPEG = 7
_THUMBNAIL_OR_MASK = 0b101

# Damage is reported as one refusal, which tifffile's own log would repeat on standard error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read(file: File) -> list[Stack]:
    """One stack for each run of pages that are alike. Thumbnails and masks are left out."""
    from tifffile import TiffFile

    open_stream = file.random_access()
    with open_stream() as stream, TiffFile(stream, name=file.name) as tiff:
        pages = (page.aspage() for page in tiff.pages)
        forms = {
            (number, page.offset): _form(page, file.name)
            for number, page in enumerate(pages)
            if not (number and page.subfiletype & _THUMBNAIL_OR_MASK)
        }
        # tifffile stops quietly where the chain of pages leads past the end of the file.
        stream.seek(tiff.pages.next_page_offset or 0)
        broken = stream.read(4) != bytes(4)
        promised = (tiff.imagej_metadata or {}).get("images", 1)
    if broken or len(forms) < promised:
        raise DataError(
            f"{file.name} lacks some of its pages: it is truncated, or is an ImageJ stack past "
            "4 GB. Download it again, or save it as BigTIFF."
        )
    # A packed file stays unpacked in memory only if it will be visited for page after page.
    opener = open_stream if len(forms) > 1 else None
    stacks = []
    for (shape, depth), run in groupby(forms, key=forms.__getitem__):
        places = list(run)
        fetch = partial(_fetch, file, opener, places, shape[2])
        stacks.append(Stack(file.name, len(places), shape, fetch, depth, file))
    return stacks


def _orientation(page: Any) -> int:
    return int(page.tags.valueof("Orientation", 1))


def _needs_pillow(page: Any) -> bool:
    """Whether the page is in a colour space, such as CMYK or Lab, that tifffile leaves as it is."""
    decoded_as_rgb = page.photometric == _YCBCR and page.compression == _JPEG
    return page.photometric > _PALETTE and not decoded_as_rgb


def _form(page: Any, name: str) -> tuple[Shape, str]:
    progress.report()
    require_pixels(page.imagelength, page.imagewidth, name)
    size = images.upright_size(page.imagelength, page.imagewidth, _orientation(page))
    if _needs_pillow(page) or page.photometric == _PALETTE:
        return (*size, 3), "uint8"
    if page.dtype.kind == "c" or page.samplesperpixel > 4 or page.imagedepth > 1:
        raise DataError(
            f"{name} holds complex values, a volume or more than four channels. "
            "Save it as grey or RGB pages."
        )
    depth = "uint8" if page.bitspersample < 8 else page.dtype.name
    return (*size, 3 if page.samplesperpixel >= 3 else 1), depth


def _fetch(
    file: File,
    open_stream: Callable[[], IO[bytes]] | None,
    places: list[tuple[int, int]],
    channels: int,
    indices: np.ndarray,
) -> np.ndarray:
    from tifffile import TiffFile, TiffPage

    decoded = []
    open_stream = open_stream or file.random_access()
    with open_stream() as stream, TiffFile(stream, name=file.name) as tiff:
        for number, offset in (places[index] for index in indices):
            tiff.filehandle.seek(offset)  # straight there, not along the chain of pages
            page = TiffPage(tiff, number)
            if _needs_pillow(page):
                with images.opened(file, ("TIFF",)) as image:  # Pillow turns it upright itself
                    image.seek(number)
                    decoded.append(images.as_array(image.convert("RGB"), 3))
            else:
                decoded.append(images.upright(_decode(page), _orientation(page))[..., :channels])
    return decoded[0][None] if len(decoded) == 1 else np.stack(decoded)


def _decode(page: Any) -> np.ndarray:
    # Five axes: separate planes, depth, height, width and interleaved samples.
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    image = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)
    if page.photometric == _PALETTE:
        colours = page.colormap.T
        colours = colours >> 8 if colours.max() > 255 else colours
        return colours.astype(np.uint8)[image[..., 0].astype(np.intp)]
    white = 2**page.bitspersample - 1
    if page.bitspersample < 8:
        image, white = image.astype(np.uint8) * np.uint8(255 // white), 255
    if page.photometric == _MIN_IS_WHITE:
        return white - image if image.dtype.kind == "u" else -image
    return image
