"""Matrices as text: CSV, TSV or whitespace, with titles, a header and label columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ufldl_core import progress
from ufldl_core.data.arrays import StoredArray, in_memory
from ufldl_core.data.files import File
from ufldl_core.data.limits import MAX_TEXT_BYTES, in_bytes, require_memory
from ufldl_core.data.readers.numerals import decimal_mark, to_number
from ufldl_core.data.readers.text_structure import (
    Line,
    find_delimiter,
    find_pixels,
    find_rows,
    some_lines,
    split_line,
)
from ufldl_core.errors import DataError

# Empty rows and comments. Excel's error values, such as #N/A, are not comments.
_IGNORED = re.compile(r'[\s;|,"\x1a]*$|\s*(%|#(?!N/A|[A-Z/0]+[!?]))')
_CHUNK_CHARACTERS = 1 << 21
_COMMA_AS_POINT = str.maketrans(",.", ".?")  # a point then stops the plain parser


def decode(file: File) -> str:
    """A text file's content, within the limit on text."""

    def check(size: int, name: str) -> None:
        if size > MAX_TEXT_BYTES:
            raise DataError(
                f"{name} holds {in_bytes(size)} of text or more, past the limit of "
                f"{in_bytes(MAX_TEXT_BYTES)}. Save it as .npy or HDF5."
            )
        require_memory(7 * size, name)

    # Only titles and labels can hold other than ASCII.
    return file.read(check).decode("utf-8-sig", errors="replace")


def read(file: File, decimal: str) -> StoredArray:
    """The table's numbers, without its titles, header and footer."""
    lines = _lines(file)
    delimiter = find_delimiter(some_lines(lines)) if lines else " "
    header, rows, width = find_rows(lines, delimiter, file.name)
    pixels, end, column = find_pixels(
        header, [split_line(text, delimiter) for _, text in some_lines(rows)], width
    )
    table = _Table(file.name, rows, delimiter, width, pixels)
    values, decimal = table.parse(decimal)
    known = {"decimal": decimal}
    if end:
        # The labels keep one column, so that --label-column means the same as in the file.
        values = np.insert(values, 0 if end == "first" else len(pixels), 0, axis=1)
        known["label_column"] = end
    labels = None if column is None else partial(_labels, file, column)
    return in_memory("", values, known=known, labels=labels)


def _labels(file: File, column: int) -> np.ndarray:
    """Read again when asked for, as the text is many times the size of its values."""
    lines = _lines(file)
    delimiter = find_delimiter(some_lines(lines))
    rows = find_rows(lines, delimiter, file.name)[1]
    return np.array(["".join(split_line(text, delimiter)[column:][:1]) for _, text in rows])


def _lines(file: File) -> list[Line]:
    """The lines that are neither empty nor comments."""
    content = decode(file)
    if "\0" in content:
        raise DataError(f"{file.name} is UTF-16 or binary, not plain text. Save it as CSV UTF-8.")
    numbered = enumerate(content.splitlines(), start=1)
    return [(number, text) for number, text in numbered if not _IGNORED.match(text)]


@dataclass(frozen=True)
class _Table:
    name: str
    rows: list[Line]
    delimiter: str
    width: int
    pixels: list[int]

    def parse(self, decimal: str) -> tuple[np.ndarray, str]:
        """The pixel columns, and the decimal mark that they were read with."""
        mark = self._decimal_mark(some_lines(self.rows), decimal)
        values = np.empty((len(self.rows), len(self.pixels)))
        step = max(1, _CHUNK_CHARACTERS // len(self.rows[0][1]))
        for start in range(0, len(self.rows), step):
            progress.report(f"Reading {self.name}", start / len(self.rows))
            rows = self.rows[start : start + step]
            try:
                values[start : start + step] = self._plain_numbers(rows, mark)
            except ValueError:
                if mark == "point":  # the sample may have held whole numbers only
                    mark = self._decimal_mark(rows, decimal)
                values[start : start + step] = [self._any_numbers(row, mark) for row in rows]
        return values, mark

    def _decimal_mark(self, rows: list[Line], decimal: str) -> str:
        if decimal != "auto":
            return decimal
        if self.delimiter == "," and not any('"' in text for _, text in rows):
            return "point"
        return decimal_mark((field for row in rows for field in self._fields(row)), self.name)

    def _plain_numbers(self, rows: list[Line], decimal: str) -> np.ndarray:
        """NumPy's parser, which is quick but knows no locale and names no line."""
        texts: Iterator[str] = (text.rstrip(self.delimiter + " ") for _, text in rows)
        if decimal == "comma":
            texts = (text.translate(_COMMA_AS_POINT) for text in texts)
        ignored: dict[int | str, Any] = dict.fromkeys({*range(self.width)} - {*self.pixels}, len)
        values = np.loadtxt(
            texts,
            delimiter=self.delimiter.strip(" ") or None,
            comments=None,
            quotechar='"',
            converters=ignored,
            ndmin=2,
        )
        if values.shape != (len(rows), self.width):
            raise ValueError("The rows are not as wide as the table.")
        return values[:, self.pixels]

    def _fields(self, row: Line) -> list[str]:
        fields = split_line(row[1], self.delimiter)
        if not max(self.pixels) < len(fields) <= self.width or (
            len(fields) < self.width and not row[1].endswith(self.delimiter)
        ):
            raise DataError(
                f"Line {row[0]} of {self.name} has {len(fields)} values where the others have "
                f"{self.width}. Complete or remove it; if the file is truncated, save it again."
            )
        return [fields[column] for column in self.pixels]

    def _any_numbers(self, row: Line, decimal: str) -> list[float]:
        progress.report()
        numbers = []
        for column, field in zip(self.pixels, self._fields(row), strict=True):
            number = to_number(field, decimal)
            if number is None:
                found = f"holds {field[:40]!r}" if field else "is empty"
                raise DataError(
                    f"Line {row[0]}, column {column + 1} of {self.name} {found}, where a number "
                    f"with a decimal {decimal} is expected. Correct it, or remove the line."
                )
            numbers.append(number)
        return numbers
