import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.core.data.scenes import items_in, scenes
from ufldl_core.data.readers import text
from ufldl_core.errors import DataError, SettingError

WHOLE = scenes(30, 4, 4).astype(int) * 17
PATCHES = WHOLE / 4 - 100
NAMES = [f"pixel{number}" for number in range(16)]


def table(delimiter=",", number=str, before="", after="", values=PATCHES):
    rows = (delimiter.join(map(number, row)) for row in values.reshape(30, 16).tolist())
    return "".join(f"{before}{row}{after}\n".format(n % 3) for n, row in enumerate(rows))


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, encoding="utf-8", **values):
        (tmp_path / "table.CSV").write_bytes(content.encode(encoding))
        return items_in(tmp_path / "table.CSV", **values)

    return write_and_read


HEADER = ",".join(NAMES) + "\n"
SPELLINGS = {
    "plain": table(),
    "tabs": table("\t"),
    "aligned": table("", "{:16.7e}".format),
    "comma and space": table(", "),
    "quoted": table(number='"{}"'.format),
    "windows": "\ufeff" + table().replace("\n", "\r\n"),
    "old mac": table().replace("\n", "\r"),
    "trailing delimiter": table(after=","),
    "empty first column": table(before=","),
    "empty rows": "\n,,,\n" + table(after="\n,,,,\n"),
    "header": HEADER + table(),
    "titles": "Patches, 4 by 4\n2024\n\n" + HEADER + table() + "End of export\n",
    "comments": "# made by hand\n% 1 2 3 4 5\n" + table(" "),
    "repeated header": HEADER + table().replace("\n", "\n" + HEADER, 1),
    "pandas header": ",".join(map(str, range(16))) + "\n" + table(),
    "pandas index": "," + ",".join(map(str, range(16))) + "\n" + table(before="{},"),
    "named label": "Label," + HEADER + table(before="{},"),
    "totals": "label," + HEADER + table(before="{},") + "Total" + ",9" * 16,
    "unnamed label": table(after=",{}"),
    "text label": table(after=',"cat, no. {}"'),
    "decimal comma": "sep=;\n" + table(";", lambda v: str(v).replace(".", ",")),
    "decimal comma and spaces": table(" ", lambda v: str(v).replace(".", ",")),
    "decimal comma in quotes": table(",", lambda v: f'"{v}"'.replace(".", ",")),
    "grouped": table("\t", lambda v: f"{v:,}"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_items(read, spelling):
    assert_array_equal(read(SPELLINGS[spelling]), PATCHES)


def test_grouped_thousands_with_a_decimal_comma(read):
    assert_array_equal(read(table(";", german, values=WHOLE + 0.5)), WHOLE + 0.5)


def test_a_title_in_a_legacy_encoding_is_harmless(read):
    assert_array_equal(read("Größe\n" + table(), "cp1252"), PATCHES)


def test_columns_sorted_by_name_are_put_back_in_order(read):
    order = np.argsort(NAMES)
    content = ",".join(sorted(NAMES)) + "\n" + table(values=PATCHES.reshape(30, 16)[:, order])
    assert_array_equal(read(content), PATCHES)


def test_a_ramp_is_not_taken_for_a_header(read):
    ramp = np.arange(480).reshape(30, 4, 4, 1)
    assert_array_equal(read(table(values=ramp), layout="rows", item_shape="4x4"), ramp)


def test_a_mark_that_could_group_thousands_asks(read):
    content = table(";", german, values=WHOLE - 1000)
    with pytest.raises(SettingError, match="decimal") as refusal:
        read(content)
    assert refusal.value.setting == "decimal"
    assert_array_equal(read(content, decimal="comma"), WHOLE - 1000)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,2,3,4,5", "Line 31 .* 5 values .* 16"),
        ("1," * 16 + "1", "Line 31 .* 17 values"),
        ("1,," + "1," * 13 + "1", "Line 31, column 2 .* is empty"),
        ("#N/A," + "1," * 14 + "1", "Line 31, column 1 .* '#N/A'"),
        ("about 5," + "1," * 14 + "1", "Line 31, column 1 .* 'about 5'"),
        ("NaN," + "1," * 14 + "1", "NaN or Inf"),
    ],
)
def test_a_bad_row_is_named(read, line, message):
    with pytest.raises(DataError, match=message):
        read(table() + line + "\n")


def test_a_last_row_cut_very_short_is_not_dropped(read):
    with pytest.raises(DataError, match="Line 31"):
        read(table() + "12")


def test_a_named_column_without_values_is_refused(read):
    with pytest.raises(DataError, match="names 17 columns"):
        read("label," + HEADER + table(after=","))


def test_other_text_is_refused(read):
    with pytest.raises(DataError, match="no table of numbers"):
        read("Dear reader,\nthere is nothing here.\n")
    with pytest.raises(DataError, match=r"UTF-16.*CSV UTF-8"):
        read(table("\t"), "utf-16")


def test_text_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(DataError, match="limit of 1 kB"):
        read(table())
