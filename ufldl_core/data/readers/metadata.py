"""What an image file says beside its pixels, and a copy of it should say too."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from xml.etree import ElementTree

from ufldl_core.data.files import File, reading
from ufldl_core.data.readers import images, tiff
from ufldl_core.errors import DataError

# EXIF's tags for who, when and with what. The others of a TIFF describe how its pixels are stored.
TEXT_TAGS = (271, 272, 306, 315, 33432)  # make, model, date, artist, copyright
SOFTWARE_TAG = 305
_EXPOSURE, _GPS = DIRECTORY_TAGS = (34665, 34853)
_DESCRIPTIVE_TAGS = (*TEXT_TAGS, SOFTWARE_TAG)
_INCHES = {2: 1.0, 3: 1 / 2.54}  # in each of TIFF's resolution units


@dataclass(frozen=True, eq=False, kw_only=True)
class Metadata:
    """Each is None where the file has none. All describe the picture once it is upright.

    `exif` is as Pillow's `save` takes it. `dpi` is (across, down). `pixel_size` is (width,
    height, unit) in the specimen, from ImageJ or OME.
    """

    icc_profile: bytes | None = None
    exif: bytes | None = None
    dpi: tuple[float, float] | None = None
    pixel_size: tuple[float, float, str] | None = None


def read_metadata(file: File) -> Metadata:
    """The metadata of an image file of any format."""
    with reading(file.name):
        is_tiff = file.head().startswith(tiff.MAGIC)
        found, orientation = Metadata(), 1
        # Pillow cannot open every TIFF that tifffile can, nor van Hateren's files.
        with suppress(DataError), images.opened(file, (*images.FORMATS, "TIFF")) as image:
            orientation = image.getexif().get(images.ORIENTATION_TAG, 1)
            dpi = tuple(map(float, image.info.get("dpi", (0, 0))))
            found = Metadata(
                icc_profile=image.info.get("icc_profile"),
                exif=_exif(image),
                dpi=(dpi[0], dpi[1]) if min(dpi) > 0 else None,
            )
        if is_tiff:
            found = _with_tiff_tags(found, file)
    # CMYK and Lab have become RGB, which their profiles do not describe.
    if not found.icc_profile or found.icc_profile[16:20] not in (b"RGB ", b"GRAY"):
        found = replace(found, icc_profile=None)
    if orientation in images.TURNED:
        size = found.pixel_size and (found.pixel_size[1], found.pixel_size[0], found.pixel_size[2])
        found = replace(found, dpi=found.dpi and found.dpi[::-1], pixel_size=size)
    return found


def _exif(image: Any) -> bytes | None:
    from PIL import Image

    stored, kept = image.getexif(), Image.Exif()
    for tag in stored:
        if tag in DIRECTORY_TAGS:
            kept[tag] = stored.get_ifd(tag)
        elif tag in _DESCRIPTIVE_TAGS or (image.format != "TIFF" and tag != images.ORIENTATION_TAG):
            kept[tag] = stored[tag]
    interoperability = 40965  # an offset into the old file, unless it is replaced by its content
    if interoperability in kept.get(_EXPOSURE, ()):
        kept[_EXPOSURE][interoperability] = stored.get_ifd(interoperability)
    return kept.tobytes() if kept else None


def _with_tiff_tags(found: Metadata, file: File) -> Metadata:
    from tifffile import TiffFile

    with file.random_access()() as stream, TiffFile(stream, name=file.name) as opened:
        page = opened.pages.first
        (across, down), unit = page.resolution, int(page.resolutionunit)
        dpi = size = None
        if "XResolution" in page.tags and min(across, down) > 0:
            if unit in _INCHES:
                dpi = (across / _INCHES[unit], down / _INCHES[unit])
            if name := (opened.imagej_metadata or {}).get("unit"):
                size = (1 / across, 1 / down, str(name))
        if opened.ome_metadata:
            size = _ome_pixel_size(opened.ome_metadata)
        return replace(found, icc_profile=page.iccprofile, dpi=dpi, pixel_size=size)


def _ome_pixel_size(xml: str) -> tuple[float, float, str] | None:
    with suppress(ElementTree.ParseError, KeyError, ValueError):
        for pixels in ElementTree.fromstring(xml).iterfind(".//{*}Pixels"):
            width, height = (float(pixels.attrib[f"PhysicalSize{axis}"]) for axis in "XY")
            return width, height, pixels.get("PhysicalSizeXUnit", "µm")
    return None
