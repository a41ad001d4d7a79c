"""One page of a TIFF: what its tags make of its values."""

from typing import Any, NamedTuple

import numpy as np

from ufldl_core.data.limits import require_pixels
from ufldl_core.data.readers import images
from ufldl_core.data.stacks import Shape
from ufldl_core.errors import DataError

_MIN_IS_WHITE, _RGB, _PALETTE, _YCBCR = 0, 2, 3, 6
_UNCOMPRESSED, _JPEG = 1, 7
_ALPHAS = {1: "premultiplied", 2: "straight"}
_STEEPEST_TABLE = 24  # of 255, between neighbouring entries of a display table


class Form(NamedTuple):
    """How a page is decoded. Pages of one form can be items of one stack."""

    shape: Shape
    depth: str
    alpha: str = ""
    measured: bool = False  # whether the channels are other than red, green and blue
    conversion: str = ""  # palette, inverted, or pillow for CMYK, Lab and the like
    orientation: int = 1


def form_of(page: Any, name: str, *, imagej: bool, as_tagged: bool) -> Form:
    """`as_tagged` takes even a display table for the page's colours."""
    require_pixels(page.imagelength, page.imagewidth, name)
    orientation = int(page.tags.valueof("Orientation", 1))
    size = images.upright_size(page.imagelength, page.imagewidth, orientation)
    in_colour = page.photometric == _RGB or (page.photometric, page.compression) == (_YCBCR, _JPEG)
    if page.photometric > _PALETTE and not in_colour:
        return Form((*size, 3), "uint8", conversion="pillow")
    if page.dtype.kind == "c" or page.imagedepth > 1:
        raise DataError(f"{name} holds complex values or a volume. Save it as pages.")

    channels = page.samplesperpixel
    alpha = _ALPHAS.get(page.extrasamples[-1], "") if page.extrasamples else ""
    if page.photometric == _PALETTE and (as_tagged or not _is_display_table(page, imagej)):
        return Form((*size, channels + 2), "uint8", alpha, False, "palette", orientation)
    if not alpha and channels in (2, 4) and (as_tagged or (in_colour and not page.extrasamples)):
        alpha = "straight"
    # In ImageJ, an inverted table is a way of looking like any other.
    inverted = page.photometric == _MIN_IS_WHITE and (as_tagged or not imagej)
    return Form(
        (*size, channels),
        "uint8" if page.bitspersample < 8 else page.dtype.name,
        alpha,
        measured=not (in_colour or as_tagged),
        conversion="inverted" if inverted else "",
        orientation=orientation,
    )


def _palette(page: Any) -> np.ndarray:
    colours = page.colormap.T
    return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)


def _is_display_table(page: Any, imagej: bool) -> bool:
    """Whether a palette runs smoothly, as one that tints intensities does.

    That of a picture reduced to few colours jumps about. The ends may mark saturation.
    """
    if page.bitspersample != 8:
        return page.bitspersample > 8
    steps = np.abs(np.diff(_palette(page)[1:-1].astype(int), axis=0)).max(axis=1)
    if imagej:  # whose tables may be in a few bands
        return bool(np.mean(steps > _STEEPEST_TABLE) < 0.1)
    return bool(steps.max() <= _STEEPEST_TABLE and np.mean(steps > 0) > 0.75)


def is_whole(page: Any, file_size: int) -> bool:
    """Whether all of the page lies within the file. Some decoders would pad it with black."""
    starts, lengths = page.dataoffsets, page.databytecounts
    if page.compression == _UNCOMPRESSED and len(starts) == 1:
        lengths = (min(page.nbytes, *lengths),)  # old writers overstate a lone strip
    ends = [start + length for start, length in zip(starts, lengths, strict=False)]
    return bool(ends) and len(starts) == len(lengths) and max(ends) <= file_size


def samples(page: Any) -> np.ndarray:
    """The page's values as stored, (h, w, c)."""
    # Five axes: separate planes, depth, height, width and interleaved samples.
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)


def converted(image: np.ndarray, page: Any, form: Form) -> np.ndarray:
    """A page's `samples`, upright and in the `form`."""
    if form.conversion == "palette":
        colours = _palette(page)[image[..., 0].astype(np.intp)]
        image = np.dstack([colours, image[..., 1:].astype(np.uint8)])
    else:
        white = 2**page.bitspersample - 1
        if page.bitspersample < 8:
            image, white = image.astype(np.uint8) * np.uint8(255 // white), 255
        if form.conversion == "inverted":
            stored, image = image, white - image if image.dtype.kind == "u" else -image
            if form.alpha:
                image[..., -1] = stored[..., -1]
    return images.upright(image, form.orientation)
