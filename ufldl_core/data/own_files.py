"""The files that this program wrote, told from data by their content.

People save beside their data, so a folder's reader leaves these out, and a new export may replace
them. Each mark is one that its format allows, and that is lost when an array is saved anew.
"""

import io
import re
import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ufldl_core import progress
from ufldl_core.data.files import File

SOFTWARE = "UFLDL Studio"
SUMMARY, CONTACT_SHEET = "summary.csv", "contact-sheet.png"

_NPY_HEADER = 448  # bytes. A .npy has no place for a name, but its header may be padded at will.
_NEAR, _FAR = 1 << 12, 1 << 17  # bytes that are searched at each end of a picture, and of the rest
_NAME = SOFTWARE.encode()
_TIFF = rb'\{"data": ".*' + _NAME + rb"\0"  # the description, then the software
_SUMMARY = rb"\A(\w+,)*iterations,seconds,cost,(\w+,)*status,reason,file\r?\n"
_RESULTS = {
    ".png": rb"tEXtSoftware\0" + _NAME,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".gif": rb'!\xfe.\{"data": ".*"iteration": ',
    ".svg": rb"<dc:title>" + _NAME + rb"</dc:title>",
    ".pdf": rb"/Creator\s\(" + _NAME + rb"\)",
    ".toml": rb'\n\[about\]\ntitle = "[^\n]*"\nchosen = \[',
    ".npz": rb"\APK.{28}format_version\.npy",
    ".json": rb'\A\{\n  "software": "' + _NAME,
    ".csv": b"|".join(
        [
            rb"\Aiteration,cost,step_size,seconds,change\b",  # a history
            rb"\A(\w+,)*index,row,column,x,y,orientation,frequency,",  # Gabor fits
            rb"\Arow,file,array,item(,top,left)?(,height,width)?\r?\n",  # the places of rows
            _SUMMARY,
        ]
    ),
}
_PICTURES = (".png", ".tif", ".tiff", ".gif", ".jpg", ".jpeg", ".bmp", ".webp", ".pgm", ".ppm")
_MADE_FROM = _NAME + b" made this from "


class Sorted(NamedTuple):
    """A folder's files."""

    data: list[File]
    arrays: list[File]  # patches, codes or tiles: the data only of a folder that holds no other
    results: list[File]


_taken_as_data = ContextVar("taken_as_data", default=False)


@contextmanager
def taken_as_data() -> Iterator[None]:
    """Read folders as release 0.1.0 did, to resume a run that learned from an export."""
    token = _taken_as_data.set(True)
    try:
        yield
    finally:
        _taken_as_data.reset(token)


def sort_files(files: list[File]) -> Sorted:
    """Set this program's files apart. A restored picture is data unless its original is there."""
    if _taken_as_data.get():
        return Sorted(files, [], [])
    found = Sorted([], [], [])
    present = Counter(_identity(file.name, file.size) for file in files)
    for done, file in enumerate(files):
        progress.report("Listing files", done / len(files))
        ends = _ends(file)
        original = ends.partition(_MADE_FROM)[2][:8]
        itself = original == _identity(file.name, file.size)  # of one name and size, by chance
        if present[original] > itself or _is_result(file, ends):
            found.results.append(file)
        else:
            (found.arrays if is_own_array(ends) else found.data).append(file)
    return found


def is_result(path: Path) -> bool:
    """Whether this is a run, or a picture, figure, table or preset of one."""
    if not path.is_file():
        return False
    file = File.on_disk(path, path.name)
    return _is_result(file, _ends(file))


def is_overview(path: Path) -> bool:
    """Whether this is a sweep's summary or contact sheet, and no other table or picture."""
    if not is_result(path):
        return False
    ends = _ends(File.on_disk(path, path.name))
    return bool(re.match(_SUMMARY, ends)) if path.suffix == ".csv" else b"Description" not in ends


def _ends(file: File) -> bytes:
    """Where marks are: the start and, if it can be reached without unpacking, the end."""
    if file.suffix not in (*_RESULTS, *_PICTURES, ".mat", ".npy"):
        return b""
    length = _FAR if file.suffix in (".svg", ".pdf") else _NEAR
    try:
        with file.open_stored() as stream:
            start = stream.read(length)
            if not file.path:
                return start
            stream.seek(max(len(start), file.size - length))
            return start + stream.read(length)
    except Exception:  # Its reader will say what is wrong with it.
        return b""


def _is_result(file: File, ends: bytes) -> bool:
    if file.suffix == ".mat":
        return _is_exported_mat(file, ends)
    if _MADE_FROM in ends or file.suffix not in _RESULTS:
        return False
    return bool(re.search(_RESULTS[file.suffix], ends, re.DOTALL)) or _is_bare_sheet(file, ends)


def _is_exported_mat(file: File, ends: bytes) -> bool:
    if b"weightMatrix" not in ends[:256]:
        return False
    from scipy.io import whosmat

    try:
        with file.open_stored() as stream:
            return "runSettings" in [name for name, _, _ in whosmat(stream)]
    except Exception:
        return False


def _is_bare_sheet(file: File, ends: bytes) -> bool:
    """Release 0.1.0 wrote a contact sheet with no metadata at all, beside its summary."""
    if not file.path or file.path.name != CONTACT_SHEET or ends[37:41] != b"IDAT":
        return False
    return is_overview(file.path.with_name(SUMMARY))


def is_own_array(ends: bytes) -> bool:
    """Whether a file that starts so is a .npy that `write_array` wrote."""
    return ends.startswith(_npy_start())


def _npy_start() -> bytes:
    return np.lib.format.magic(1, 0) + struct.pack("<H", _NPY_HEADER - 10)


def write_array(file: BinaryIO, array: np.ndarray) -> None:
    """Write a .npy that `sort_files` will know."""
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    file.write((_npy_start() + header.getvalue()[10:-1]).ljust(_NPY_HEADER - 1) + b"\n")
    (array.T if np.isfortran(array) else array).tofile(file)


def _identity(name: str, size: int) -> bytes:
    """Finds a file again among its neighbours, without giving its name away."""
    return b"%08x" % zlib.crc32(f"{name.rpartition('/')[2]!a}{size}".encode())


def png_chunk(body: bytes) -> bytes:
    """A chunk's type and data, between their length and their checksum."""
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def mark_picture(content: bytes, original: Path) -> bytes:
    """An encoded picture, with a comment on which file it was restored from."""
    mark = _MADE_FROM + _identity(original.name, original.stat().st_size)
    if content.startswith(b"\x89PNG"):
        return content[:-12] + png_chunk(b"tEXtComment\0" + mark) + content[-12:]
    if content.startswith(b"\xff\xd8"):
        return content[:-2] + b"\xff\xfe" + struct.pack(">H", len(mark) + 2) + mark + content[-2:]
    if content.startswith((b"P5\n", b"P6\n")):
        return content[:3] + b"# " + mark + content[2:]
    return content + mark  # TIFF, BMP and WebP say where their own content ends
