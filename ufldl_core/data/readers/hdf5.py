"""HDF5, and MATLAB 7.3 on top of it. Values are read only where they are wanted."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import IO, Any

import numpy as np

from ufldl_core import progress
from ufldl_core.data.arrays import (
    EMPTY,
    LAYOUTS,
    NOT_NUMBERS,
    Key,
    StoredArray,
    from_sparse,
    mapper,
    type_defect,
    with_collection,
)
from ufldl_core.data.files import File
from ufldl_core.data.limits import MAX_NESTING, require_unpackable

MAGIC = b"\x89HDF\r\n\x1a\n"

_MATLAB_DATA = ("double", "single", "logical", "int", "uint", "cell", "struct")
_FILTERS = {307: "bzip2", 32001: "Blosc", 32004: "LZ4", 32008: "Bitshuffle", 32015: "Zstandard"}
_AXES = {
    **dict.fromkeys(("n", "t", "time", "frame", "z"), "n"),
    **dict.fromkeys(("y", "row", "height"), "h"),
    **dict.fromkeys(("x", "column", "width"), "w"),
    **dict.fromkeys(("c", "channel", "band"), "c"),
}
_SLAB_BYTES = 150_000_000
_WORTH_READING_THROUGH = 16  # one slice beats picking items when it holds so few times as many


def read(file: File, matlab: bool) -> list[StoredArray]:
    """Every data set in the file. With `matlab`, their axes are reversed."""
    import h5py

    walk = _Walk(file, file.random_access(), matlab)
    with walk.open_stream() as stream, h5py.File(stream) as root:
        return list(walk.arrays("", root, ()))


@dataclass(frozen=True)
class _Walk:
    file: File
    open_stream: Callable[[], IO[bytes]]
    matlab: bool

    def arrays(self, name: str, node: Any, parents: tuple[Any, ...]) -> Iterator[StoredArray]:
        import h5py

        progress.report()
        if node in parents or len(parents) > MAX_NESTING:
            return
        parents = (*parents, node)
        kind = np.asarray(node.attrs.get("MATLAB_class", "double")).astype(str).item()
        if "OCTAVE_NEW_FORMAT" in node.attrs:  # `save -hdf5`, whose axes are reversed too
            yield from replace(self, matlab=True).arrays(name, node["value"], parents)
        elif "MATLAB_sparse" in node.attrs:
            yield self._sparse(name, node)
        elif node.attrs.get("MATLAB_empty"):
            yield StoredArray(name, (0, 0), kind, defect=EMPTY)
        elif not kind.startswith(_MATLAB_DATA):
            yield StoredArray(name, (), kind, defect=NOT_NUMBERS)
        elif isinstance(node, h5py.Group):
            prefix = name and name + ("." if self.matlab else "/")
            for key in node:
                link = node.get(key, getlink=True)
                if isinstance(link, h5py.ExternalLink):  # never followed: it may lead anywhere
                    defect = f"it is a link to {link.path} in {link.filename}; open that file"
                    yield StoredArray(prefix + key, (), "link", defect=defect)
                elif isinstance(link, h5py.HardLink) and key[0] != "#":  # MATLAB's cell contents
                    yield from self.arrays(prefix + key, node[key], parents)
        elif isinstance(node, h5py.Dataset) and self.matlab and h5py.check_ref_dtype(node.dtype):
            members = (
                array
                for number, reference in enumerate(node[()].ravel(), start=1)
                for array in self.arrays(f"{name}{{{number}}}", node.file[reference], parents)
            )
            yield from with_collection(name, node.shape[::-1], members)
        elif isinstance(node, h5py.Dataset):
            yield self._array(name, node)

    def _sparse(self, name: str, group: Any) -> StoredArray:
        from scipy.sparse import csc_array

        shape = (int(group.attrs["MATLAB_sparse"]), len(group["jc"]) - 1)
        defect = type_defect(group["data"].dtype) if "data" in group else EMPTY
        if defect:
            return StoredArray(name, shape, "sparse", defect=defect)
        parts = [group[key] for key in ("data", "ir", "jc")]
        require_unpackable(sum(part.nbytes for part in parts), self.file.name)
        return from_sparse(name, csc_array(tuple(part[()] for part in parts), shape), matlab=True)

    def _array(self, name: str, dataset: Any) -> StoredArray:
        shape = (0,) if dataset.shape is None else dataset.shape
        defect = NOT_NUMBERS if dataset.dtype.hasobject else type_defect(dataset.dtype)
        if dataset.external or dataset.is_virtual:
            defect = "its values lie in other files; open those, or copy them into one"
        defect = defect or _missing_filter(dataset)
        if defect or not math.prod(shape):
            return StoredArray(name, shape, dataset.dtype.name, defect=defect or EMPTY)
        stored = self._reader(dataset)
        if not self.matlab:
            return StoredArray(name, shape, dataset.dtype.name, stored, known=_named_axes(dataset))
        # MATLAB writes its column-major arrays with their axes reversed.
        return StoredArray(
            name, shape[::-1], dataset.dtype.name, lambda key: stored(key[::-1]).T, matlab=True
        )

    def _reader(self, dataset: Any) -> Callable[[Key], np.ndarray]:
        import h5py

        # An unwritten or chunked dataset has no single place in the file.
        offset = dataset.id.get_offset() if dataset.id.get_storage_size() else None
        plain = dataset.id.get_type() == h5py.h5t.py_create(dataset.dtype)
        if self.file.path and offset is not None and plain:
            mapped = mapper(self.file, dataset.dtype, dataset.shape, offset)
            return lambda key: mapped()[key]
        return _ChunkedReader(self.open_stream, dataset)


def _missing_filter(dataset: Any) -> str:
    import h5py

    properties = dataset.id.get_create_plist()
    for code, _, _, name in map(properties.get_filter, range(properties.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            called = _FILTERS.get(code) or name.decode(errors="replace")[:40] or code
            return (
                f"it is compressed with the HDF5 filter {called}, which h5py lacks; save it with "
                "gzip, or point HDF5_PLUGIN_PATH to the filters of the package hdf5plugin"
            )
    return ""


def _named_axes(dataset: Any) -> dict[str, str]:
    """The layout, if the dataset labels its axes as microscopes and xarray do."""
    labels = np.asarray(dataset.attrs.get("DIMENSION_LABELS", ())).ravel().tolist()
    names = [(each.decode() if isinstance(each, bytes) else str(each)).lower() for each in labels]
    layout = "".join(_AXES.get(name.removesuffix("s"), "?") for name in names)
    return {"layout": layout} if layout in LAYOUTS.get(dataset.ndim, ()) else {}


class _ChunkedReader:
    """Reads through h5py, opening the file for each call.

    A compressed chunk often spans dozens of images, which are asked for one after another. So
    the latest slabs of whole chunks are kept, and not unpacked again for each image.
    """

    def __init__(self, open_stream: Callable[[], IO[bytes]], dataset: Any) -> None:
        self._open_stream, self._location = open_stream, dataset.name
        self._shape, self._bytes = dataset.shape, dataset.nbytes
        self._chunks = dataset.chunks if dataset.compression else None
        self._slab = lru_cache(maxsize=2)(self._read_slab)
        self._lock = threading.Lock()

    def __call__(self, key: Key) -> np.ndarray:
        partial = [a for a, part in enumerate(key) if not _is_everything(part)]
        if len(partial) != 1:
            return self._read(key)
        axis = partial[0]
        part = key[axis]
        indices = np.arange(*part.indices(self._shape[axis])) if isinstance(part, slice) else part
        first, last = int(indices[0]), int(indices[-1])
        depth = self._chunks[axis] if self._chunks else 1
        if last - first + 1 < depth <= _SLAB_BYTES * self._shape[axis] / self._bytes:
            numbers, places = np.divmod(indices, depth)
            with self._lock:
                slabs = {n: self._slab(axis, n * depth, depth) for n in np.unique(numbers).tolist()}
            pieces = [slab.take(places[numbers == n], axis) for n, slab in slabs.items()]
            return np.concatenate(pieces, axis)
        if isinstance(part, np.ndarray) and last - first < _WORTH_READING_THROUGH * len(indices):
            return self._read_slab(axis, first, last - first + 1).take(indices - first, axis)
        return self._read(key)

    def _read_slab(self, axis: int, start: int, length: int) -> np.ndarray:
        return self._read((*[slice(None)] * axis, slice(start, start + length)))

    def _read(self, key: Key) -> np.ndarray:
        import h5py

        with self._open_stream() as stream, h5py.File(stream) as root:
            return root[self._location][key]


def _is_everything(part: slice | np.ndarray) -> bool:
    return isinstance(part, slice) and part == slice(None)
