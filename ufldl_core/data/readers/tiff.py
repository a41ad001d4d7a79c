"""TIFF through tifffile: which pages make a picture, and which pictures make a clip."""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import IO, Any, NamedTuple

import numpy as np

from ufldl_core.data.files import File
from ufldl_core.data.limits import MOST_LIKELY_CHANNELS
from ufldl_core.data.readers import images
from ufldl_core.data.readers.tiff_chain import NOT_DATA, pictures_among, truncated, whole_pages
from ufldl_core.data.readers.tiff_pages import Form, converted, form_of, samples
from ufldl_core.data.stacks import Stack
from ufldl_core.data.transparency import ends_in_alpha

MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

# Damage is reported as one refusal, which tifffile's own log would repeat on standard error.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class _Plane(NamedTuple):
    """The page whose directory is at `offset`, or the one so many `further` in its data."""

    number: int
    offset: int
    further: int = 0


@dataclass(frozen=True)
class _Clip:
    """Pictures of one form, each made of planes: its channels, or else its rows."""

    form: Form
    pictures: list[list[_Plane]]
    planes_are_rows: bool = False


def read(file: File, pages: str) -> list[Stack]:
    """One stack for each clip, or run of like pages. `pages` is the setting `tiff_pages`."""
    from tifffile import TiffFile

    open_stream = file.random_access()
    # An OME file may name others, which are data of their own in a folder.
    with open_stream() as stream, TiffFile(stream, name=file.name, _multifile=False) as tiff:
        form = partial(form_of, name=file.name, imagej=tiff.is_imagej, as_tagged=pages != "auto")
        chain = whole_pages(tiff, file.name)
        clips = _described_clips(tiff, chain, form) if pages == "auto" else []
        clips = clips or _runs(pictures_among(chain, pages), form)
        planes = sum(len(picture) for clip in clips for picture in clip.pictures)
        if planes < (tiff.imagej_metadata or {}).get("images", 1):
            raise truncated(file.name)
        tags_are_guesses = tiff.is_shaped and pages == "auto"
    # A packed file stays unpacked in memory only if it will be visited for page after page.
    opener = open_stream if planes > 1 else None
    stacks, first = [], 0
    for clip in clips:
        stack = _stack(file, opener, clip, first)
        # Given four planes of anything, tifffile writes them as red, green, blue and alpha.
        if tags_are_guesses and stack.alpha and stack.shape[2] == 4 and not ends_in_alpha(stack):
            stack = replace(stack, alpha="")
        stacks.append(stack)
        first += stack.count
    return stacks


def _runs(pages: list[Any], form: Callable[[Any], Form]) -> list[_Clip]:
    return [_Clip(key, [[_plane(page)] for page in run]) for key, run in groupby(pages, form)]


def _plane(page: Any) -> _Plane:
    return _Plane(page.index if isinstance(page.index, int) else 0, page.offset)


def _described_clips(tiff: Any, chain: list[Any], form: Callable[[Any], Form]) -> list[_Clip]:
    """The clips that ImageJ, OME or tifffile describe. None, if each page stands alone."""
    if not (tiff.is_imagej or tiff.is_ome or tiff.is_shaped):
        return []
    if len(chain) > 1 and all(page.is_shaped for page in chain):  # each describes itself
        return []
    every = [each for each in tiff.series if not each.keyframe.subfiletype & NOT_DATA]
    if all(series.size == series.keyframe.size for series in every):
        return []
    clips: list[_Clip] = []
    for series in every:
        planes = _planes(series, tiff)
        if not planes:
            return []
        clips += _clips(series, planes, form(series.keyframe))
    return clips


def _planes(series: Any, tiff: Any) -> list[_Plane]:
    """The series' planes in order. None, if some are in other files."""
    key = series.keyframe
    count = series.size // key.size
    if len(tiff.pages) < count and series.dataoffset is not None:  # one directory for them all
        if series.dataoffset + count * key.nbytes > tiff.filehandle.size:
            raise truncated(tiff.filename)
        return [_plane(key)._replace(further=number) for number in range(count)]
    pages = list(series.pages)
    return list(map(_plane, pages)) if len(pages) == count and None not in pages else []


def _clips(series: Any, planes: list[_Plane], form: Form) -> Iterator[_Clip]:
    """Channels are joined and time runs within a clip. Any other axis runs over clips."""
    shape = list(series.shape)
    while math.prod(shape) > len(planes):
        shape.pop()
    while shape and shape[-1] == 1:
        shape.pop()
    axes = list(series.axes[: len(shape)])
    _, width, channels = form.shape
    # Told of no axes, tifffile calls that of an ImageJ stack channels.
    long = len(planes) > MOST_LIKELY_CHANNELS or planes[-1].further
    if axes == ["C"] and long and (series.parent.imagej_metadata or {}).get("ImageJ") == "1.11a":
        axes = ["T"]
    unnamed = bool(axes) and axes[-1] == "Q" and channels == 1
    # An array (..., h, w, c) that was not declared as colour is written as h pages of w x c.
    rows = unnamed and width <= MOST_LIKELY_CHANNELS < min(shape[-1], form.shape[0])
    if rows or (unnamed and len(axes) > 1 and shape[-1] <= MOST_LIKELY_CHANNELS):
        axes[-1] = "C"
    grid = np.arange(len(planes)).reshape(shape)
    for name in "TC":
        if name in axes:
            grid = np.moveaxis(grid, axes.index(name), -1)
            axes.append(axes.pop(axes.index(name)))
    if "C" not in axes or form.alpha:
        grid = grid[..., None]
    grid = grid[None] if grid.ndim == 1 else grid
    for clip in grid.reshape(-1, *grid.shape[-2:]).tolist():
        yield _Clip(form, [[planes[index] for index in picture] for picture in clip], rows)


def _stack(file: File, opener: Callable[[], IO[bytes]] | None, clip: _Clip, first: int) -> Stack:
    height, width, channels = clip.form.shape
    planes, alpha = len(clip.pictures[0]), clip.form.alpha
    shape, measured = (height, width, channels * planes), clip.form.measured
    if clip.planes_are_rows:
        shape, measured, alpha = (planes, height, width), False, "straight" if width == 4 else ""
    return Stack(
        file.name,
        len(clip.pictures),
        shape,
        partial(_fetch, file, opener, clip),
        clip.form.depth,
        file,
        first=first,
        alpha=alpha,
        measured=measured,
    )


def _fetch(
    file: File, open_stream: Callable[[], IO[bytes]] | None, clip: _Clip, indices: np.ndarray
) -> np.ndarray:
    from tifffile import TiffFile

    decoded = []
    open_stream = open_stream or file.random_access()
    with open_stream() as stream, TiffFile(stream, name=file.name, _multifile=False) as tiff:
        for index in indices:
            planes = [_decode(file, tiff, plane, clip.form) for plane in clip.pictures[index]]
            if clip.planes_are_rows:
                decoded.append(np.stack(planes)[..., 0])
            else:
                decoded.append(planes[0] if len(planes) == 1 else np.dstack(planes))
    return decoded[0][None] if len(decoded) == 1 else np.stack(decoded)


def _decode(file: File, tiff: Any, plane: _Plane, form: Form) -> np.ndarray:
    from tifffile import TiffPage

    if form.conversion == "pillow":
        with images.opened(file, ("TIFF",)) as image:  # Pillow turns it upright itself
            image.seek(plane.number)
            return images.as_array(image.convert("RGB"), 3)
    tiff.filehandle.seek(plane.offset)  # straight there, not along the chain of pages
    page = TiffPage(tiff, plane.number)
    page.dataoffsets = tuple(start + plane.further * page.nbytes for start in page.dataoffsets)
    return converted(samples(page), page, form)
