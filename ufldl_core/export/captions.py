"""A picture with words under it, for the frames of an animation and the cells of a sheet."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

BACKGROUND = "#181818"  # the grey between tiles
_NARROWEST = 160  # pixels; a small grid still needs room for its words


def captioned(picture: "Image", lines: Sequence[str]) -> "Image":
    """A copy with a strip of light text below. Its size depends only on the number of lines."""
    from PIL import Image, ImageDraw, ImageFont

    width = max(picture.width, _NARROWEST)
    size = max(12, width // 26)
    leading, margin = size * 4 // 3, size // 3
    height = picture.height + leading * len(lines) + 2 * margin
    result = Image.new(picture.mode, (width, height), BACKGROUND)
    result.paste(picture, ((width - picture.width) // 2, 0))
    draw = ImageDraw.Draw(result)
    for row, line in enumerate(lines):
        length = draw.textlength(line, ImageFont.load_default(size))
        font = ImageFont.load_default(max(6, size * min(1, (width - 3 * margin) / (length or 1))))
        draw.text((margin, picture.height + margin + row * leading), line, "#e8e8e8", font)
    return result
