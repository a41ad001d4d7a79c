"""Several values in one field: typed as a list, or ticked among its choices."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from PySide6.QtWidgets import QDialog, QWidget

from ufldl_core.errors import SettingError
from ufldl_core.settings import Settings, described
from ufldl_gui.widgets.builders import checkbox, column, dialog_buttons, label

THOUSANDS = r"\d{1,3}(,\d{3})+"


def split_list(name: str, text: str) -> list[str]:
    """The values that were typed. A comma that may be part of one number parts nothing.

    Examples
    --------
    >>> split_list("patches", "5,000, 20,000"), split_list("seed", "0,1,2")
    (['5,000', '20,000'], ['0', '1', '2'])
    >>> split_list("features", "100,200"), split_list("sparsity", "0,3")
    (['100', '200'], ['0,3'])
    """
    kind, text = described()[name].kind, text.strip()
    if kind == "file":
        return re.split(r";\s+", text)
    parts = re.split(r"\s*;\s*|\s*,\s+|,$", text)
    if len(parts) == 1 and not _is_one_number(name, text):
        parts = text.split(",")
    return [part for part in parts if part] or [""]


def _is_one_number(name: str, text: str) -> bool:
    if described()[name].kind != "integer":
        return bool(re.fullmatch(r"\d+,\d+", text))  # with a decimal comma, which is refused
    try:
        Settings().with_user_values(**{name: text.replace(",", "")})
    except SettingError:
        return bool(re.search(r",0\d", text))
    return bool(re.fullmatch(THOUSANDS, text))


class SeveralDialog(QDialog):
    """Asks which of a setting's `options` to sweep."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        options: Mapping[Any, str],
        ticked: Collection[Any],
        then: Callable[[list[Any]], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.boxes = {key: checkbox(text, checked=key in ticked) for key, text in options.items()}
        hint = label("Train makes a run for each that is ticked.", quiet=True)
        self.setLayout(column(hint, *self.boxes.values(), dialog_buttons(self, "OK"), margin=10))
        self.accepted.connect(
            lambda: then([key for key, box in self.boxes.items() if box.isChecked()])
        )
