"""Numbers as spreadsheets write them, with either decimal mark and with grouped thousands."""

import re
from collections.abc import Iterable

from ufldl_core.errors import SettingError


def _numeral(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping} '’\xa0\u202f]\d{{3}})+|\d+"
    finite = rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"
    return re.compile(rf"[-+−]?(?:{finite}|nan|inf(?:inity)?)", re.IGNORECASE | re.ASCII)


_NUMERALS = {"point": _numeral(".", ","), "comma": _numeral(",", ".")}
_PLAIN = {
    "point": str.maketrans("−", "-", ", '’\xa0\u202f"),
    "comma": str.maketrans("−,", "-.", ". '’\xa0\u202f"),
}


def is_number(field: str) -> bool:
    """Whether the field is a number under either decimal mark."""
    return any(numeral.fullmatch(field) for numeral in _NUMERALS.values())


def to_number(field: str, decimal: str) -> float | None:
    """The value of a field, or None if it is not a number under this decimal mark."""
    return float(field.translate(_PLAIN[decimal])) if _NUMERALS[decimal].fullmatch(field) else None


def decimal_mark(fields: Iterable[str], name: str) -> str:
    """The mark that some field proves, as 0,5 does and 1,234 does not."""
    doubtful, unmarked = "", False
    for field in fields:
        if "," not in field and "." not in field:
            unmarked = True
            continue
        possible = [decimal for decimal, numeral in _NUMERALS.items() if numeral.fullmatch(field)]
        if len(possible) == 1:
            return possible[0]
        if possible and "," not in doubtful:
            doubtful = field
    # Three places after the point in every field is a fixed format, not a grouping.
    if not doubtful or ("." in doubtful and not unmarked):
        return "point"
    raise SettingError(
        f"{doubtful} in {name} could be a fraction or a number of thousands. "
        "Say which mark is the decimal one with --decimal point or --decimal comma.",
        "decimal",
    )
