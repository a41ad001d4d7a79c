"""A field for a number that may be left to the program."""

from PySide6.QtWidgets import QLineEdit

from ufldl_core.errors import SettingError
from ufldl_gui.widgets.builders import named


class AutoNumber(QLineEdit):
    """Shows "auto" while it is empty, and takes that word too."""

    def __init__(self, name: str, tip: str = "") -> None:
        super().__init__(placeholderText="auto")
        named(self, name, tip)

    def number(self) -> float | None:
        """What was typed, or None for auto."""
        text = self.text().strip()
        try:
            return None if text.lower() in ("", "auto") else float(text)
        except ValueError:
            name = self.accessibleName()
            raise SettingError(f"“{name}” cannot be {text}: use a number such as 0.5.") from None
