"""Files that people take for data, each refused with what it really is and what to do."""

import re

from ufldl_core.data.files import File
from ufldl_core.data.readers import images
from ufldl_core.data.readers.benchmark_sets import VAN_HATEREN_SUFFIXES
from ufldl_core.errors import DataError

_PICKLE = (
    "a Python pickle, which is never opened as it can run code. Save the array with numpy.save, "
    "or for CIFAR download the binary version (.bin)"
)
_SPREADSHEET = "a spreadsheet. Save the sheet as CSV"
_EXPORT = "Export it as JPEG, PNG or TIFF"
_RAW = (".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".dng")

FOREIGN_PICTURES = {
    **dict.fromkeys((".heic", ".heif"), f"a HEIC photograph, which cannot be decoded. {_EXPORT}"),
    **dict.fromkeys(_RAW, f"a camera's raw file, which has to be developed. {_EXPORT}"),
    **{
        suffix: f"a picture in a format ({suffix}) that cannot be decoded. {_EXPORT}"
        for suffix in (".avif", ".jxl", ".jp2", ".exr", ".psd", ".svg", ".dcm", ".czi", ".nd2")
    },
    **dict.fromkeys(
        (".mp4", ".mov", ".avi", ".mkv", ".webm"),
        "a video. Save its frames as numbered images, for example with ffmpeg",
    ),
}

# Patterns long enough that raw pixels cannot match them.
_BY_CONTENT = {
    rb"\Z": "empty. Download or save it again",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with `git lfs pull`",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|\?xml|!--)": (
        "a web page (HTML), not the data. Download it again from the file's direct or raw link"
    ),
    rb"Octave-1-[LB]": "in Octave's binary format. In Octave, save it again with `save -v7`",
    rb"(?s).{257}ustar": "a tar archive. Unpack it, and open the folder",
    rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07|\xfd7zXZ\0|BZh\d1AY&SY": (
        "an archive other than zip or gzip. Unpack it first"
    ),
    rb"(?s).{4}ftyp(hei[cx]|mif1)": FOREIGN_PICTURES[".heic"],
    rb"\xd0\xcf\x11\xe0\xa1\xb1": "an Office document. Save the sheet as CSV",
}
_PICKLE_START = rb"\x80[\x02-\x05][\x95}\](c]|\([dl]p\d|cnumpy\."
_BY_SUFFIX = {
    **dict.fromkeys((".pkl", ".pickle", ".joblib", ".pt", ".pth"), _PICKLE),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), _SPREADSHEET),
}


def refuse_impostor(file: File, head: bytes) -> None:
    """Raise a `DataError` if the file's first bytes or its name show it to be no data."""
    found = next((what for start, what in _BY_CONTENT.items() if re.match(start, head)), None)
    # Phones and browsers save a JPEG under the name of the HEIC that it came from.
    if head and not head.startswith(images.MAGIC):
        found = FOREIGN_PICTURES.get(file.suffix, found)
    raw_pixels = file.suffix in (".bin", *VAN_HATEREN_SUFFIXES)
    if not raw_pixels and re.match(_PICKLE_START, head):
        found = _PICKLE
    if found := found or _BY_SUFFIX.get(file.suffix):
        raise DataError(f"{file.name} is {found}.")
