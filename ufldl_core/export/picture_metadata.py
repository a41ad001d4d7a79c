"""Writing a colour profile, EXIF data and the pixel size where the encoders have no way to."""

import io
import struct
import zlib

import numpy as np

from ufldl_core.data.own_files import png_chunk
from ufldl_core.data.readers.metadata import DIRECTORY_TAGS, SOFTWARE_TAG, TEXT_TAGS, Metadata

_PNG_HEADER = 33  # bytes: the signature and IHDR
_INCHES_IN_METRE = 1 / 0.0254
_LONGEST_TIFF = 2**32 - 2**25  # bytes; tifffile writes more as BigTIFF


def profile_for(metadata: Metadata, channels: int) -> bytes | None:
    """The ICC profile, if it is of the right kind for a file with so many channels."""
    profile = metadata.icc_profile
    return profile if profile and (profile[16:20] == b"RGB ") == (channels >= 3) else None


def with_png_chunks(content: bytes, metadata: Metadata, channels: int) -> bytes:
    """An encoded PNG, with the metadata after its header."""
    chunks = []
    if profile := profile_for(metadata, channels):
        chunks.append(b"iCCPICC profile\0\0" + zlib.compress(profile))
    if metadata.exif:
        chunks.append(b"eXIf" + metadata.exif.removeprefix(b"Exif\0\0"))
    if metadata.dpi:
        per_metre = (min(round(dpi * _INCHES_IN_METRE), 2**31 - 1) for dpi in metadata.dpi)
        chunks.append(b"pHYs" + struct.pack(">IIB", *per_metre, 1))
    return b"".join([content[:_PNG_HEADER], *map(png_chunk, chunks), content[_PNG_HEADER:]])


def encode_tiff(stack: np.ndarray, metadata: Metadata) -> bytes:
    """A TIFF of (n, h, w, c) pages. A pixel size in the specimen is written as ImageJ does."""
    from PIL import Image
    from tifffile import imwrite

    count, channels = len(stack), stack.shape[3]
    exif = Image.Exif()
    exif.load(metadata.exif or b"")
    directories = {tag: exif.get_ifd(tag) for tag in DIRECTORY_TAGS if tag in exif}
    if stack.nbytes > _LONGEST_TIFF:
        directories = {}
    tags = [(tag, "s", 0, str(exif[tag]).encode(), True) for tag in TEXT_TAGS if tag in exif]
    resolution, unit, description = metadata.dpi, "inch" if metadata.dpi else "none", None
    if metadata.pixel_size:
        width, height, name = metadata.pixel_size
        name = name.replace("µ", "u").replace("μ", "u").encode("ascii", "backslashreplace").decode()
        resolution, unit = (1 / width, 1 / height), "none"
        description = f"ImageJ=1.11a\nimages={count}\nslices={count}\nunit={name}\n"
    file = io.BytesIO()
    imwrite(
        file,
        stack[..., 0] if channels == 1 else stack,
        photometric="rgb" if channels >= 3 else "minisblack",
        planarconfig="contig" if channels > 1 else None,
        extrasamples=["unassalpha"] if channels in (2, 4) else None,
        byteorder="<",
        iccprofile=profile_for(metadata, channels),
        resolution=resolution,
        resolutionunit=unit,
        description=description,
        software=str(exif.get(SOFTWARE_TAG, "")).encode() or False,
        # tifffile refuses the tags that point to directories, so each has a stand-in for now.
        extratags=[*tags, *((tag - 1, "I", 1, 0, True) for tag in directories)],
        metadata=None,
    )
    for tag, entries in directories.items():
        _append_directory(file, tag, entries)
    return file.getvalue()


def _append_directory(file: io.BytesIO, tag: int, entries: dict[int, object]) -> None:
    """Add an EXIF directory to the end of a TIFF, and turn its stand-in into a pointer to it."""
    from PIL.TiffImagePlugin import ImageFileDirectory_v2
    from tifffile import TiffFile

    file.seek(0)
    with TiffFile(file) as tiff:
        place = tiff.pages.first.tags[tag - 1].offset
    directory = ImageFileDirectory_v2(group=tag)
    directory.update(entries)
    file.write(bytes(file.seek(0, io.SEEK_END) % 2))  # a directory starts at an even offset
    start = file.tell()
    file.write(directory.tobytes(start))
    file.seek(place)
    file.write(struct.pack("<HHII", tag, 4, 1, start))
