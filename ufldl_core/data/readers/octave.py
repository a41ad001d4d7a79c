"""Octave's default text format, which is often saved under a .mat name.

A file is a list of records, each a header of `# key: value` lines and then its values. A cell
array or a struct is followed by the records of its members.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ufldl_core import progress
from ufldl_core.data.arrays import (
    COMPLEX,
    NOT_NUMBERS,
    StoredArray,
    from_sparse,
    in_memory,
    with_collection,
)
from ufldl_core.data.files import File
from ufldl_core.data.limits import MAX_NESTING
from ufldl_core.data.readers.text import decode

Record = tuple[dict[str, str], str]

_START = re.compile(r"\n(?=[#%] name: )")
_HEADER_LINE = re.compile(r"[#%] (\w+): ([^\n]*)(?:\n|\Z)")
_SPACE, _PIECE_CHARACTERS = re.compile(r"\s"), 1 << 18
_MATRIX = re.compile(r"((float|bool|null_|u?int\d+) ?)?matrix")


def is_octave_text(head: bytes) -> bool:
    """Whether these first bytes hold Octave's header."""
    return bool(re.search(rb"\A[#%] Created by Octave|^[#%] name: .*\n[#%] type: ", head, re.M))


def read(file: File) -> list[StoredArray]:
    """Every array in the file, those in cells and structs too."""
    records = map(_record, _START.split("\n" + decode(file))[1:])
    return [array for record in records for array in _arrays(record[0]["name"], record, records, 0)]


def _record(text: str) -> Record:
    progress.report()
    header, position = {}, 0
    while line := _HEADER_LINE.match(text, position):
        header[line[1]], position = line[2].strip(), line.end()
    return header, text[position:]


def _shape(record: Record) -> tuple[tuple[int, ...], str]:
    """The record's shape, and the text that follows it."""
    header, body = record
    if "ndims" not in header:
        return (int(header["rows"]), int(header["columns"])), body
    lengths, _, rest = body.partition("\n")
    return tuple(map(int, lengths.split())), rest


def _members(count: int, records: Iterator[Record]) -> Iterator[Record]:
    for _ in range(count):
        record = next(records, None)
        if record is None:
            raise ValueError("a cell array or struct ends early")
        yield record


def _arrays(name: str, record: Record, records: Iterator[Record], depth: int) -> list[StoredArray]:
    """The arrays in one variable, taking those of its members from `records`."""
    if depth > MAX_NESTING:
        raise ValueError(f"cells or structs nest more than {MAX_NESTING} deep")
    header, body = record
    kind = header.get("type", "").removeprefix("global ")
    if kind == "cell":
        shape, _ = _shape(record)
        cells = [
            array
            for number, cell in enumerate(_members(math.prod(shape), records), start=1)
            for array in _arrays(f"{name}{{{number}}}", cell, records, depth + 1)
        ]
        return with_collection(name, shape, cells)
    if kind in ("struct", "scalar struct", "class", "function handle"):
        length = re.search(r"[#%] length: (\d+)", body)
        fields = _members(int(length[1] if length else header.get("length", 0)), records)
        return [
            array
            for field in fields
            for array in _arrays(f"{name}.{field[0]['name']}", field, records, depth + 1)
        ]
    if _MATRIX.fullmatch(kind):
        return [in_memory(name, _values(name, record), matlab=True)]
    if "complex" in kind:
        return [StoredArray(name, (), kind, defect=COMPLEX)]
    if kind.startswith("sparse"):
        return [from_sparse(name, _sparse(name, record), matlab=True)]
    if "diagonal" in kind or "permutation" in kind:
        return [StoredArray(name, (), kind, defect=f"it is a {kind}; save full({name})")]
    single = kind.endswith(("scalar", "range", "bool"))
    return [StoredArray(name, (), kind, defect="" if single else NOT_NUMBERS)]


def _values(name: str, record: Record) -> np.ndarray:
    shape, body = _shape(record)
    values = np.concatenate([np.empty(0), *_numbers(name, body.partition("#")[0])])
    if min(shape) < 0 or len(values) != math.prod(shape):
        raise ValueError(f"{name} has {len(values):,} of its {math.prod(shape):,} values")
    # A plain matrix is written row by row, and anything with `ndims` column by column.
    return np.reshape(values, shape, order="F" if "ndims" in record[0] else "C")


def _sparse(name: str, record: Record) -> Any:
    """Each line is a row, a column and a value."""
    from scipy.sparse import coo_array

    shape, body = _shape(record)
    listed = np.concatenate([np.empty(0), *_numbers(name, body.partition("#")[0])])
    rows, columns, values = listed.reshape(int(record[0]["nnz"]), 3).T
    return coo_array((values, (rows.astype(int) - 1, columns.astype(int) - 1)), shape)


def _numbers(name: str, text: str) -> Iterator[np.ndarray]:
    """Piece by piece: NumPy's parser holds the interpreter, and so the window, while it works."""
    start = 0
    while start < len(text):
        progress.report(f"Reading {name}", start / len(text))
        gap = _SPACE.search(text, start + _PIECE_CHARACTERS)
        stop = gap.end() if gap else len(text)
        # NA is Octave's missing value. One line of all the values suits either arrangement.
        line = text[start:stop].replace("NA", "NaN").replace("\n", " ").replace("\r", " ")
        if line.strip():
            yield np.loadtxt([line], ndmin=1)
        start = stop
