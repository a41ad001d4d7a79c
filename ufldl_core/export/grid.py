"""The grid, or one tile, as PNG or TIFF."""

from typing import BinaryIO

from ufldl_core.export.rendering import SOFTWARE, Subject


def write_png(subject: Subject, file: BinaryIO) -> None:
    from PIL import Image, PngImagePlugin

    text = PngImagePlugin.PngInfo()
    text.add_text("Software", SOFTWARE)
    text.add_text("Description", subject.description())
    Image.fromarray(subject.picture()).save(file, "PNG", pnginfo=text)


def write_tiff(subject: Subject, file: BinaryIO) -> None:
    from PIL import Image

    tags = {"software": SOFTWARE, "description": subject.description()}
    Image.fromarray(subject.picture()).save(file, "TIFF", compression="tiff_lzw", **tags)
