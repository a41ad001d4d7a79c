"""Where the table is in a text file: its delimiter, header, rows and columns of pixels."""

import csv
import re
from collections import Counter

from ufldl_core.data.readers.numerals import is_number
from ufldl_core.data.stacks import spread
from ufldl_core.errors import DataError

Line = tuple[int, str]  # with its number in the file

_DELIMITERS = ("\t", ";", "|", ",", " ")
_LABEL_NAMES = {"label", "labels", "class", "target", "category"}
_INDEX_NAMES = {"", "id", "index", "unnamed: 0"}
_SCALE_NAME = re.compile(r"(time|timestamp|wavelength|wavenumber)([ _]*([(\[].*|s|ms|nm))?")
_SUMMARY_NAMES = {"total", "totals", "sum", "mean", "average"}
_SAMPLE_CHARACTERS = 50_000


def some_lines(lines: list[Line]) -> list[Line]:
    """Lines from across the file, enough to judge it by."""
    most = max(9, _SAMPLE_CHARACTERS // len(lines[len(lines) // 2][1]))
    return [lines[index] for index in spread(len(lines), most)]


def split_line(text: str, delimiter: str) -> list[str]:
    """A line's fields, without the empty ones at its end."""
    if delimiter == " ":
        text = text.replace("\t", " ").strip()
    fields = [
        f.strip() for f in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    ]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def find_delimiter(sample: list[Line]) -> str:
    """The one that leaves the most characters in numbers."""

    def in_numbers(delimiter: str) -> int:
        split = (split_line(text, delimiter) for _, text in sample if delimiter in text)
        return sum(
            len(f) + 1 for fields in split if len(fields) > 1 for f in fields if is_number(f)
        )

    return max(_DELIMITERS, key=in_numbers)


def _is_row(fields: list[str]) -> bool:
    """Whether a line is mostly numbers, as a title or a header is not."""
    return 2 * sum(map(is_number, fields)) > sum(map(bool, fields))


def _is_footer(fields: list[str]) -> bool:
    return not _is_row(fields) or fields[0].lower().rstrip(":") in _SUMMARY_NAMES


def find_rows(lines: list[Line], delimiter: str, name: str) -> tuple[list[str], list[Line], int]:
    """The header if there is one, the rows between it and any footer, and their width."""
    sample = (split_line(text, delimiter) for _, text in some_lines(lines)) if lines else ()
    widths = Counter(len(fields) for fields in sample if _is_row(fields))
    if not widths:
        raise DataError(
            f"{name} is text, but holds no table of numbers. Save one row of numbers per line, "
            "separated by commas, semicolons, tabs or spaces."
        )
    width = max(widths, key=lambda width: width * widths[width])

    def is_data(line: Line) -> bool:
        # A row of the wrong width counts, to be reported. A year or a size above a table does not.
        fields = split_line(line[1], delimiter)
        return _is_row(fields) and (len(fields) == width or sum(map(is_number, fields)) > 3)

    first = next(index for index, line in enumerate(lines) if is_data(line))
    if _numbers_the_columns(lines[first : first + 2], delimiter):
        first += 1
    header = split_line(lines[first - 1][1], delimiter) if first else []
    rows = lines[first:]
    while len(rows) > 1 and _is_footer(split_line(rows[-1][1], delimiter)):
        rows.pop()
    if len(header) > width and delimiter != " ":
        raise DataError(
            f"Line {lines[first - 1][0]} of {name} names {len(header)} columns, but the rows have "
            f"values in {width}. Fill in or remove the empty columns."
        )
    if len(header) != width:
        return [], rows, width
    # Files joined end to end repeat their header.
    repeated = lines[first - 1][1] if not _is_row(header) else None
    return header, [row for row in rows if row[1] != repeated], width


def _numbers_the_columns(lines: list[Line], delimiter: str) -> bool:
    """Whether the first of two lines is a header like pandas' 0, 1, 2, and not part of a ramp."""

    def first_of_count(line: Line) -> int | None:
        numbers = [field for field in split_line(line[1], delimiter) if is_number(field)]
        start = int(numbers[0]) if numbers and numbers[0].isdigit() else 0
        counting = numbers == [str(start + step) for step in range(len(numbers))]
        return start if counting and len(numbers) > 3 else None

    starts = [first_of_count(line) for line in lines]
    return starts in ([0, None], [1, None])


def find_pixels(
    header: list[str], sample: list[list[str]], width: int
) -> tuple[list[int], str, int | None]:
    """The columns of pixels, and if the text shows labels, their end and their column."""
    rows = [fields for fields in sample if len(fields) == width]
    titles = dict(enumerate(title.lower() for title in header))

    scales = {column for column, title in titles.items() if _SCALE_NAME.fullmatch(title)}

    def kind(column: int) -> str:
        values, title = [fields[column] for fields in rows], titles.get(column)
        if title in _INDEX_NAMES or column in scales or not (title or any(values)):
            return "nothing"
        words = sum(bool(value) and not is_number(value) for value in values)
        return "labels" if title in _LABEL_NAMES or 2 * words > len(values) else "pixels"

    kinds = [kind(column) for column in range(width)]
    if "pixels" not in kinds:
        return list(range(width)), "", None
    start, stop = kinds.index("pixels"), width - kinds[::-1].index("pixels")
    # Between pixels, only a column that is titled as labels or times is anything else.
    pixels = [
        c for c in range(start, stop) if titles.get(c) not in _LABEL_NAMES and c not in scales
    ]
    # Sorting by name puts pixel10 before pixel2.
    numbered = {c: re.fullmatch(r"(\D*)(\d+)", titles.get(c, "")) for c in pixels}
    places = {column: int(title[2]) for column, title in numbered.items() if title}
    if len(places) == len(pixels) and len({title[1] for title in numbered.values() if title}) == 1:
        pixels.sort(key=places.__getitem__)
    labels = [column for column in range(width) if kinds[column] == "labels"]
    end = "last" if "labels" in kinds[stop:] else "first" if labels else ""
    return pixels, end, max(labels, key=lambda c: (titles.get(c) in _LABEL_NAMES, c), default=None)
