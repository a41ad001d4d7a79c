"""Form fields for settings, derived from their descriptions."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QStyle,
    QToolButton,
    QWidget,
)

from ufldl_core.errors import SettingError
from ufldl_core.settings import described, flag, in_words
from ufldl_gui.state.settings_model import SettingsModel
from ufldl_gui.widgets.builders import combo, error_label, label, named, show_text, shrinkable

Browse = Callable[[str, Callable[[Path], object]], object]  # asks for a file, under a title

_SYMBOLS = {"sparsity": " λ", "smoothing": " ε", "weight_decay": " γ"}


class Field:
    """One setting's label and editor, and the line under them that says what is wrong."""

    def __init__(
        self, name: str, settings_model: SettingsModel, form: QFormLayout, browse: Browse | None
    ) -> None:
        about = described()[name]
        self.name, self._settings_model, self._form = name, settings_model, form
        self.editor: QComboBox | QCheckBox | QLineEdit
        if about.choices:
            options = {choice: choice for choice in about.choices}
            self.editor = shrinkable(combo(about.title, options, self._edit))
        elif about.kind == "boolean":
            self.editor = QCheckBox()
            self.editor.toggled.connect(self._edit)
        else:
            self.editor = QLineEdit(placeholderText="auto" if about.optional else "")
            self.editor.textEdited.connect(lambda text: self._edit(self._typed(text)))
            if browse and about.kind == "file":
                self.editor.setPlaceholderText("none")
                icon = self.editor.style().standardIcon(QStyle.StandardPixmap.SP_DirOpenIcon)
                self.browse = self.editor.addAction(icon, QLineEdit.ActionPosition.TrailingPosition)
                self.browse.setText(f"Choose the file: {about.title}")
                for button in self.editor.findChildren(QToolButton):
                    named(button, self.browse.text())
                self.browse.triggered.connect(lambda: browse(about.title, self._edit))
        tip = f"{about.meaning} On the command line: {flag(name)}."
        self.label = named(label(about.title + _SYMBOLS.get(name, "")), about.title, tip)
        self.label.setBuddy(named(self.editor, about.title, tip))
        self.message = error_label()
        form.addRow(self.label, self.editor)
        form.addRow(self.message)

    def refresh(self, value: Any, problem: str, used: bool) -> None:
        """Show `value`, unless the editor holds the user's own spelling of it, or their mistake."""
        editor = self.editor
        editor.blockSignals(True)
        if isinstance(editor, QComboBox):
            if editor.findData(value) < 0:  # a model of the user's own
                editor.addItem(value, value)
            editor.setCurrentIndex(editor.findData(value))
        elif isinstance(editor, QCheckBox):
            editor.setChecked(value)
        elif self.name not in self._settings_model.mistakes and not self._spells(
            editor.text(), value
        ):
            editor.setText("" if value is None else in_words(value))
        editor.blockSignals(False)
        font = self.label.font()
        font.setBold(self.name in self._settings_model.chosen)
        self.label.setFont(font)
        self._form.setRowVisible(editor, used or bool(problem))
        self._form.setRowVisible(self.message, bool(problem))
        show_text(self.message, problem)

    def _spells(self, text: str, value: Any) -> bool:
        try:
            typed = self._settings_model.base.with_user_values(**{self.name: self._typed(text)})
        except SettingError:
            return False
        return bool(getattr(typed, self.name) == value)

    def _typed(self, text: str) -> str | None:
        about, text = described()[self.name], text.strip()
        if about.kind == "integer" and re.fullmatch(r"\d{1,3}(,\d{3})+", text):
            return text.replace(",", "")
        return text or (None if about.optional else "empty")

    def _edit(self, value: Any) -> None:
        self._settings_model.edit(self.name, value)


class Fields(QWidget):
    """A form of some settings. A value that the user set has a bold label."""

    def __init__(
        self, names: Iterable[str], settings_model: SettingsModel, browse: Browse | None = None
    ) -> None:
        super().__init__()
        self._settings_model, form = settings_model, QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.by_name = {name: Field(name, settings_model, form, browse) for name in names}

    def refresh(self, unused: Iterable[str] = (), objection: SettingError | None = None) -> bool:
        """Show the values, without the `unused` settings. Returns whether a field is flagged."""
        problems = {objection.setting: str(objection)} if objection else {}
        problems.update(self._settings_model.mistakes.items())
        settings = self._settings_model.settings
        for name, field in self.by_name.items():
            field.refresh(getattr(settings, name), problems.get(name, ""), name not in unused)
        return any(name in problems for name in self.by_name)
