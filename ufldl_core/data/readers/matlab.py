"""MATLAB's v4 to v7 files, which SciPy loads whole. Version 7.3 is HDF5."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import numpy as np

from ufldl_core import progress
from ufldl_core.data.arrays import (
    NOT_NUMBERS,
    StoredArray,
    from_sparse,
    in_memory,
    with_collection,
)
from ufldl_core.data.files import File
from ufldl_core.data.limits import MAX_NESTING, require_unpackable

_NO_ARRAYS = "it holds no numeric array; convert a table with table2array"
_VALUE_BYTES = {"int8": 1, "uint8": 1, "logical": 1, "int16": 2, "uint16": 2, "single": 4}


def read(file: File) -> list[StoredArray]:
    """Every array in the file, those in cells and structs too."""
    from scipy.io import loadmat, whosmat

    with file.random_access()() as stream:
        try:
            listed, streams = whosmat(stream), [stream]
        except TypeError:
            listed, streams = _without_objects(stream)
        dense = [(shape, kind) for _, shape, kind in listed if kind != "sparse"]
        size = sum(math.prod(shape) * _VALUE_BYTES.get(kind, 8) for shape, kind in dense)
        require_unpackable(size, file.name)
        progress.report(f"Reading {file.name}")
        variables = [
            variable for each in streams for variable in loadmat(each, spmatrix=False).items()
        ]
    found = [
        array
        for name, value in variables
        if not name.startswith("__")
        for array in _arrays(name, value, depth=0)
    ]
    return found or [StoredArray("", (), "object", defect=_NO_ARRAYS)]


def _without_objects(stream: IO[bytes]) -> tuple[list[Any], list[IO[bytes]]]:
    """The listing and a stream of each variable but strings and tables, which SciPy cannot list."""
    from scipy.io.matlab import varmats_from_mat, whosmat

    listed, streams = [], []
    for _, alone in varmats_from_mat(stream):
        with suppress(TypeError):
            listed += whosmat(alone)
            streams.append(alone)
    return listed, streams


def _arrays(name: str, value: Any, depth: int) -> Iterator[StoredArray]:
    """The arrays in a variable, named as MATLAB would index them: data.images{3}."""
    if hasattr(value, "toarray"):
        yield from_sparse(name, value, matlab=True)
    elif type(value) is not np.ndarray or depth > MAX_NESTING:
        yield StoredArray(name, (), "object", defect=NOT_NUMBERS)
    elif value.dtype.names:
        for field in value.dtype.names:
            member = value[field].item() if value.size == 1 else value[field]
            yield from _arrays(f"{name}.{field}", member, depth + 1)
    elif value.dtype.hasobject:
        members = (
            array
            for number, cell in enumerate(value.ravel(order="F"), start=1)
            for array in _arrays(f"{name}{{{number}}}", cell, depth + 1)
        )
        yield from with_collection(name, value.shape, members)
    else:
        yield in_memory(name, value, matlab=True)
