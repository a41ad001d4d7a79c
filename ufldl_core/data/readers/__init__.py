"""One reader per format, and the choice among them: by content first, then by extension."""

import re
from dataclasses import replace

from ufldl_core.data.arrays import StoredArray
from ufldl_core.data.files import File, in_zip, reading
from ufldl_core.data.readers import (
    benchmark_sets,
    hdf5,
    images,
    matlab,
    npy,
    octave,
    text,
    tiff,
)
from ufldl_core.data.readers.impostors import FOREIGN_PICTURES, refuse_impostor
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings

TEXT_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".asc"}
ARRAY_SUFFIXES = {".mat", ".npy", ".npz", ".h5", ".hdf5", ".hdf", ".he5", ".bin", ".idx"}
IMAGE_SUFFIXES = {*images.SUFFIXES, *benchmark_sets.VAN_HATEREN_SUFFIXES, ".tif", ".tiff"}
PACKED_SUFFIXES = {".zip", ".gz"}
_BUILT_ON_ZIP = {".npz", ".xlsx", ".ods", ".pt", ".pth"}
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")


def named_as_image(file: File) -> bool:
    """Whether the extension is a picture's."""
    return file.suffix in IMAGE_SUFFIXES or file.suffix in FOREIGN_PICTURES


def named_as_data(file: File) -> bool:
    """Whether the name is that of a table or an array file."""
    known = file.suffix in TEXT_SUFFIXES | ARRAY_SUFFIXES
    return known or bool(re.search(r"idx\d-ubyte", file.name.lower()))


def is_archive(file: File) -> bool:
    """Whether this is a zip of other files, and not a format that is built on zip."""
    if file.suffix in _BUILT_ON_ZIP or not file.head().startswith(_ZIP_MAGIC):
        return False
    return file.suffix == ".zip" or any(member.suffix != ".npy" for member in in_zip(file))


def read(file: File, settings: Settings) -> tuple[list[Stack], list[StoredArray]]:
    """The images or the arrays in one file. A file's only array may have no name."""
    with reading(file.name):
        file = file.unwrapped()
        head = file.head()
        refuse_impostor(file, head)
        if file.suffix in benchmark_sets.VAN_HATEREN_SUFFIXES:
            return [benchmark_sets.read_van_hateren(file)], []
        if head.startswith(tiff.MAGIC):
            return tiff.read(file, settings.tiff_pages), []
        if named_as_image(file) or head.startswith(images.MAGIC):
            return [images.read(file, head)], []
        return [], _arrays(file, head, settings.decimal)


def _arrays(file: File, head: bytes, decimal: str) -> list[StoredArray]:
    is_text = b"\0" not in head
    if head.startswith(npy.MAGIC):
        return [npy.read(file)]
    if head.startswith(_ZIP_MAGIC) and file.suffix != ".zip":
        return npy.read_npz(file)
    if hdf5.MAGIC in (head[:8], head[512:520]) or file.suffix in (".h5", ".hdf5"):
        return hdf5.read(file, matlab=head.startswith(b"MATLAB"))
    if is_text and octave.is_octave_text(head):
        return octave.read(file)
    if file.suffix == ".bin":
        return [benchmark_sets.read_bin(file)]
    if benchmark_sets.is_idx(head):
        return [benchmark_sets.read_idx(file, head)]
    if head.startswith(b"MATLAB") or (file.suffix == ".mat" and not is_text):
        return matlab.read(file)
    if file.suffix in (".npy", ".npz", ".zip"):
        raise DataError(
            f"{file.name} is damaged, or is not a {file.suffix} file. Download or save it again."
        )
    if is_text or file.suffix in TEXT_SUFFIXES:
        return [replace(text.read(file, decimal), matlab=file.suffix == ".mat")]
    raise DataError(
        f"{file.name} is not in a format that can be read. Use images, .mat, .npy, .npz, HDF5, "
        "CSV, MNIST idx, CIFAR or STL-10 .bin, or a zip of these."
    )
