"""Matrices as text: CSV, TSV or whitespace, with titles, a header and label columns."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ufldl_core import progress
from ufldl_core.data.arrays import StoredArray, in_memory
from ufldl_core.data.files import File
from ufldl_core.data.limits import MAX_TEXT_BYTES, in_bytes, require_memory
from ufldl_core.data.readers.numerals import decimal_mark, is_number, to_number
from ufldl_core.data.stacks import spread
from ufldl_core.errors import DataError

Line = tuple[int, str]  # with its number in the file

_DELIMITERS = ("\t", ";", "|", ",", " ")
# Empty rows and comments. Excel's error values, such as #N/A, are not comments.
_IGNORED = re.compile(r'[\s;|,"\x1a]*$|\s*(%|#(?!N/A|[A-Z/0]+[!?]))')
_LABEL_NAMES = {"label", "labels", "class", "target", "category"}
_INDEX_NAMES = {"", "id", "index", "unnamed: 0"}
_SAMPLE_CHARACTERS = 50_000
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

    # Only titles and labels can hold other than ASCII, and their text is not used.
    return file.read(check).decode("utf-8-sig", errors="replace")


def read(file: File, decimal: str) -> StoredArray:
    lines = _lines(file)
    delimiter = _delimiter(_sample(lines)) if lines else " "
    header, rows, width = _find_rows(lines, delimiter, file.name)
    pixels, label = _find_pixels(
        header, [_split(text, delimiter) for _, text in _sample(rows)], width
    )
    table = _Table(file.name, rows, delimiter, width, pixels)
    values, decimal = table.parse(decimal)
    known = {"decimal": decimal}
    if label:
        # The labels keep one column, so that --label-column means the same as in the file.
        values = np.insert(values, 0 if label == "first" else len(pixels), 0, axis=1)
        known["label_column"] = label
    return in_memory("", values, known=known)


def _lines(file: File) -> list[Line]:
    """The lines that are neither empty nor comments."""
    content = decode(file)
    if "\0" in content:
        raise DataError(f"{file.name} is UTF-16 or binary, not plain text. Save it as CSV UTF-8.")
    numbered = enumerate(content.splitlines(), start=1)
    return [(number, text) for number, text in numbered if not _IGNORED.match(text)]


def _sample(lines: list[Line]) -> list[Line]:
    most = max(9, _SAMPLE_CHARACTERS // len(lines[len(lines) // 2][1]))
    return [lines[index] for index in spread(len(lines), most)]


def _split(text: str, delimiter: str) -> list[str]:
    """A line's fields, without the empty ones at its end."""
    if delimiter == " ":
        text = text.replace("\t", " ").strip()
    fields = [
        f.strip() for f in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    ]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _delimiter(sample: list[Line]) -> str:
    """The one that leaves the most characters in numbers."""

    def in_numbers(delimiter: str) -> int:
        split = (_split(text, delimiter) for _, text in sample if delimiter in text)
        return sum(
            len(f) + 1 for fields in split if len(fields) > 1 for f in fields if is_number(f)
        )

    return max(_DELIMITERS, key=in_numbers)


def _is_row(fields: list[str]) -> bool:
    """Whether a line is mostly numbers, as a title or a header is not."""
    return 2 * sum(map(is_number, fields)) > sum(map(bool, fields))


def _find_rows(lines: list[Line], delimiter: str, name: str) -> tuple[list[str], list[Line], int]:
    """The header if there is one, the rows between it and any footer, and their width."""
    sample = (_split(text, delimiter) for _, text in _sample(lines)) if lines else ()
    widths = Counter(len(fields) for fields in sample if _is_row(fields))
    if not widths:
        raise DataError(
            f"{name} is text, but holds no table of numbers. Save one row of numbers per line, "
            "separated by commas, semicolons, tabs or spaces."
        )
    width = max(widths, key=lambda width: width * widths[width])

    def is_data(line: Line) -> bool:
        # A row of the wrong width counts, to be reported. A year or a size above a table does not.
        fields = _split(line[1], delimiter)
        return _is_row(fields) and (len(fields) == width or sum(map(is_number, fields)) > 3)

    first = next(index for index, line in enumerate(lines) if is_data(line))
    if _numbers_the_columns(lines[first : first + 2], delimiter):
        first += 1
    header = _split(lines[first - 1][1], delimiter) if first else []
    rows = lines[first:]
    while not _is_row(_split(rows[-1][1], delimiter)) and len(rows) > 1:
        rows.pop()
    if len(header) != width:
        return [], rows, width
    # Files joined end to end repeat their header.
    repeated = lines[first - 1][1] if not _is_row(header) else None
    return header, [row for row in rows if row[1] != repeated], width


def _numbers_the_columns(lines: list[Line], delimiter: str) -> bool:
    """Whether the first of two lines is a header like pandas' 0, 1, 2, and not part of a ramp."""

    def first_of_count(line: Line) -> int | None:
        numbers = [field for field in _split(line[1], delimiter) if is_number(field)]
        start = int(numbers[0]) if numbers and numbers[0].isdigit() else 0
        counting = numbers == [str(start + step) for step in range(len(numbers))]
        return start if counting and len(numbers) > 3 else None

    starts = [first_of_count(line) for line in lines]
    return starts in ([0, None], [1, None])


def _find_pixels(header: list[str], sample: list[list[str]], width: int) -> tuple[range, str]:
    """The columns of pixels, and the end at which there are labels, if the text shows any."""
    rows = [fields for fields in sample if len(fields) == width]

    def kind(column: int) -> str:
        values = [fields[column] for fields in rows]
        title = header[column].lower() if header else None
        if not any(values) or title in _INDEX_NAMES:
            return "nothing"
        words = sum(bool(value) and not is_number(value) for value in values)
        return "labels" if title in _LABEL_NAMES or 2 * words > len(values) else "pixels"

    kinds = [kind(column) for column in range(width)]
    if "pixels" not in kinds:
        return range(width), ""
    start, stop = kinds.index("pixels"), width - kinds[::-1].index("pixels")
    label = "last" if "labels" in kinds[stop:] else "first" if "labels" in kinds[:start] else ""
    return range(start, stop), label


@dataclass(frozen=True)
class _Table:
    name: str
    rows: list[Line]
    delimiter: str
    width: int
    pixels: range

    def parse(self, decimal: str) -> tuple[np.ndarray, str]:
        """The pixel columns, and the decimal mark that they were read with."""
        mark = self._decimal_mark(_sample(self.rows), decimal)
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
        ignored: dict[int | str, Any] = {c: len for c in range(self.width) if c not in self.pixels}
        values = np.loadtxt(
            texts, delimiter=self.delimiter.strip(" ") or None, comments=None, quotechar='"',
            converters=ignored, ndmin=2,
        )  # fmt: skip
        if values.shape != (len(rows), self.width):
            raise ValueError("The rows are not as wide as the table.")
        return values[:, self.pixels.start : self.pixels.stop]

    def _fields(self, row: Line) -> list[str]:
        fields = _split(row[1], self.delimiter)
        if not self.pixels.stop <= len(fields) <= self.width or (
            len(fields) < self.width and not row[1].endswith(self.delimiter)
        ):
            raise DataError(
                f"Line {row[0]} of {self.name} has {len(fields)} values where the others have "
                f"{self.width}. Complete or remove it; if the file is truncated, save it again."
            )
        return fields[self.pixels.start : self.pixels.stop]

    def _any_numbers(self, row: Line, decimal: str) -> list[float]:
        progress.report()
        numbers = []
        for column, field in enumerate(self._fields(row), start=self.pixels.start + 1):
            number = to_number(field, decimal)
            if number is None:
                found = f"holds {field[:40]!r}" if field else "is empty"
                raise DataError(
                    f"Line {row[0]}, column {column} of {self.name} {found}, where a number with "
                    f"a decimal {decimal} is expected. Correct it, or remove the line."
                )
            numbers.append(number)
        return numbers
