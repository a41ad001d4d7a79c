"""The grid, or one tile, as PNG or TIFF."""

from typing import BinaryIO

from ufldl_core.data.own_files import SOFTWARE
from ufldl_core.export.rendering import RunRendering


def write_png(rendering: RunRendering, file: BinaryIO) -> None:
    from PIL import Image, PngImagePlugin

    text = PngImagePlugin.PngInfo()
    text.add_text("Software", SOFTWARE)
    text.add_text("Description", rendering.description())
    Image.fromarray(rendering.picture()).save(file, "PNG", pnginfo=text)


def write_tiff(rendering: RunRendering, file: BinaryIO) -> None:
    from PIL import Image

    tags = {"software": SOFTWARE, "description": rendering.description()}
    Image.fromarray(rendering.picture()).save(file, "TIFF", compression="tiff_lzw", **tags)
