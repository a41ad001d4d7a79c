"""A picture with words under it, for the frames of an animation and the cells of a sheet."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from ufldl_core.analysis.arrangement import QUANTITIES
from ufldl_core.export.fonts import split_by_font

if TYPE_CHECKING:
    from PIL.Image import Image

BACKGROUND = "#181818"  # the grey between tiles
_NARROWEST = 160  # pixels; a small grid still needs room for its words


def captioned(picture: "Image", lines: Sequence[str]) -> "Image":
    """A copy with a strip of light text below. Its size depends only on the number of lines."""
    from PIL import Image, ImageDraw

    width = max(picture.width, _NARROWEST)
    size = max(12, width // 26)
    leading, margin = size * 4 // 3, size // 3
    height = picture.height + leading * len(lines) + 2 * margin
    result = Image.new(picture.mode, (width, height), BACKGROUND)
    result.paste(picture, ((width - picture.width) // 2, 0))
    draw = ImageDraw.Draw(result)
    for row, line in enumerate(lines):
        length = sum(font.getlength(piece) for piece, font in _pieces(line, size))
        fitted = max(6, size * min(1, (width - 3 * margin) / (length or 1)))
        left, baseline = float(margin), picture.height + margin + row * leading + size
        for piece, font in _pieces(line, fitted):
            draw.text((left, baseline), piece, "#e8e8e8", font, anchor="ls")
            left += font.getlength(piece)
    return result


def with_key(picture: np.ndarray, colour_by: str) -> "Image":
    """A grid, above the scale of what it is coloured by, if anything."""
    from PIL import Image

    if colour_by == "none":
        return Image.fromarray(picture)
    quantity, width = QUANTITIES[colour_by], picture.shape[1]
    ramp = quantity.colours[np.linspace(0, 255, width).round().astype(int)]
    keyed = np.concatenate([picture, np.broadcast_to(ramp, (max(6, width // 40), width, 3))])
    return captioned(Image.fromarray(keyed), [f"{quantity.title}, from 0 to {quantity.top:g}"])


def _pieces(line: str, size: float) -> list[tuple[str, Any]]:
    """The line in pieces that one font can draw, each with that font."""
    from PIL import ImageFont

    if line.isascii():
        return [(" ".join(line.splitlines()), ImageFont.load_default(size))]
    return [
        ("".join(character for character, _ in pairs), ImageFont.truetype(file, size))
        for file, pairs in groupby(split_by_font(line), key=itemgetter(1))
    ]
