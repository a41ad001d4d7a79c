"""A TIFF's chain of pages: whether it is whole, and which pages are only copies."""

import struct
from typing import Any

import numpy as np

from ufldl_core import progress
from ufldl_core.data.readers.tiff_pages import is_whole, samples
from ufldl_core.errors import DataError

_REDUCED, _MASK = 0b1, 0b100
NOT_DATA = _REDUCED | _MASK
_DESCRIPTION = 270
_LARGEST_THUMBNAIL = 512


def truncated(name: str) -> DataError:
    """The refusal of a file that lacks some of what it lists."""
    return DataError(f"{name} is truncated or damaged. Download or save it again.")


def whole_pages(tiff: Any, name: str) -> list[Any]:
    """The file's pages, all of which are whole."""
    pages = []
    for page in tiff.pages:
        progress.report()
        pages.append(page.aspage())
    # tifffile stops quietly where the chain of pages leads past the end of the file.
    handle = tiff.filehandle
    handle.seek(tiff.pages.next_page_offset or 0)
    if handle.read(4) != bytes(4) or not all(is_whole(page, handle.size) for page in pages):
        raise truncated(name)
    # OME's description comes last in the file, and tifffile drops a tag that is cut off.
    if _DESCRIPTION in _listed_tags(tiff) and _DESCRIPTION not in pages[0].tags:
        raise truncated(name)
    return pages


def _listed_tags(tiff: Any) -> list[int]:
    sizes, handle = tiff.tiff, tiff.filehandle
    handle.seek(tiff.pages.first.offset)
    (count,) = struct.unpack(sizes.tagnoformat, handle.read(sizes.tagnosize))
    entry = f"{tiff.byteorder}H{sizes.tagsize - 2}x"
    return [code for (code,) in struct.iter_unpack(entry, handle.read(count * sizes.tagsize))]


def pictures_among(chain: list[Any], pages: str) -> list[Any]:
    """The pages that are neither masks nor small copies of others."""
    if pages != "auto":
        return chain[:1] + [page for page in chain[1:] if not page.subfiletype & NOT_DATA]
    found = []
    for page in chain:
        # Where the thumbnail comes first, the picture hangs under it.
        below = [sub.aspage() for sub in page.pages or ()] if page.subfiletype & _REDUCED else []
        found += [each for each in (page, *below) if not each.subfiletype & NOT_DATA]
    if not all(is_whole(page, page.parent.filehandle.size) for page in found):
        raise truncated(chain[0].parent.filename)
    found = found or [max(chain, key=lambda page: page.size)]
    largest = max(found, key=lambda page: page.size)
    # Not every writer flags its thumbnails. One of each size is looked at.
    sizes = {page.shape: page for page in reversed(found)}
    copies = {shape for shape, page in sizes.items() if _is_thumbnail(page, largest)}
    return [page for page in found if page.shape not in copies]


def _is_thumbnail(page: Any, of: Any) -> bool:
    from PIL import Image

    size, scale = (page.imagewidth, page.imagelength), of.imagewidth / page.imagewidth
    if scale < 1.9 or max(size) > _LARGEST_THUMBNAIL or abs(of.imagelength / scale - size[1]) > 1.5:
        return False
    greys = (Image.fromarray(samples(each).mean(axis=2, dtype=np.float32)) for each in (page, of))
    pair = [np.asarray(grey.resize((16, 16), Image.Resampling.BILINEAR)).ravel() for grey in greys]
    return all(each.std() for each in pair) and np.corrcoef(pair)[0, 1] > 0.8
