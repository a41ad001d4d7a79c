"""The grid, or one tile, as PNG or TIFF."""

from typing import TYPE_CHECKING, BinaryIO

from ufldl_core.data.own_files import SOFTWARE
from ufldl_core.export.captions import with_key
from ufldl_core.export.rendering import RunRendering

if TYPE_CHECKING:
    from PIL.Image import Image


def draw_grid(rendering: RunRendering, frame: int | None = None) -> "Image":
    """The picture, with its colour key unless it is a single tile."""
    colour_by = rendering.style.colour_by if rendering.tile is None else "none"
    return with_key(rendering.picture(frame), colour_by)


def write_png(rendering: RunRendering, file: BinaryIO) -> None:
    """With the description in a text chunk."""
    from PIL import PngImagePlugin

    text = PngImagePlugin.PngInfo()
    text.add_text("Software", SOFTWARE)
    text.add_text("Description", rendering.description())
    draw_grid(rendering).save(file, "PNG", pnginfo=text)


def write_tiff(rendering: RunRendering, file: BinaryIO) -> None:
    """Losslessly compressed, with the description in its tag."""
    tags = {"software": SOFTWARE, "description": rendering.description()}
    draw_grid(rendering).save(file, "TIFF", compression="tiff_lzw", **tags)
