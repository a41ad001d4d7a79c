"""Light and dark palettes, the size of text, and the colours that plots share."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from ufldl_core.export.page import COLOURS

_THEMES = {"System": None, "Light": False, "Dark": True}
_TEXT_SIZES = {"Normal": 1.0, "Large": 1.25, "Largest": 1.5}
LOOKS: dict[str, Mapping[str, object]] = {"theme": _THEMES, "text_size": _TEXT_SIZES}

SERIES = COLOURS  # as in exported figures
SELECTION, GROUP, GOOD, BAD = "#ffc400", "#35c4ff", "#1f9d62", "#e0483e"
POSITIVE, NEGATIVE = "#ff7a00", "#1e88ff"

_Role = QPalette.ColorRole
_ROLES = {  # light, dark
    (_Role.Window,): ("#f3f4f6", "#26282c"),
    (_Role.Base, _Role.ToolTipBase): ("#ffffff", "#1b1d20"),
    (_Role.AlternateBase,): ("#e9edf3", "#30343a"),
    (_Role.Midlight,): ("#fbfcfd", "#41454d"),
    (_Role.Button,): ("#f7f8fa", "#35383e"),
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1d2126", "#e4e6ea"),
    (_Role.PlaceholderText,): ("#656c76", "#9aa1ab"),
    (_Role.Highlight, _Role.Accent): ("#2775c4", "#2f7fd0"),
    (_Role.Link,): ("#1b66b3", "#6cb2f7"),
    (_Role.HighlightedText,): ("#ffffff", "#ffffff"),
}
_DISABLED = ("#a9aeb6", "#666b73")
_DARK_FIELDS = {"QCheckBox": "#565b63", "QLineEdit": "#41454d", "QAbstractSpinBox": "#41454d"}


def apply(theme: str, text_size: str) -> None:
    """Give the whole application this palette and size of text."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    font.setPointSizeF(font.pointSizeF() * _TEXT_SIZES[text_size])
    QApplication.setFont(font)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = system_is_dark if _THEMES[theme] is None else bool(_THEMES[theme])
    palette = QPalette(QColor(_ROLES[_Role.Button,][dark]), QColor(_ROLES[_Role.Window,][dark]))
    for roles, colours in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(colours[dark]))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(_DISABLED[dark]))
    QApplication.setPalette(palette)
    # Fusion outlines a field in a colour darker than the window, which a dark window swallows.
    for kind, colour in _DARK_FIELDS.items():
        if dark:
            palette.setColor(_Role.Base, QColor(colour))
        QApplication.setPalette(palette, kind)  # type: ignore[arg-type]
