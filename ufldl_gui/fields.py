"""Form fields for settings, derived from their descriptions."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from ufldl_core.errors import SettingError
from ufldl_core.settings import described, flag
from ufldl_gui.draft import Draft
from ufldl_gui.widgets import combo, error_label, label, named, show_text, shrinkable

_SYMBOLS = {"sparsity": " λ", "smoothing": " ε", "weight_decay": " γ"}


class Field:
    """One setting's label and editor, and the line under them that says what is wrong."""

    def __init__(self, name: str, draft: Draft, form: QFormLayout) -> None:
        about = described()[name]
        self.name, self._draft, self._form = name, draft, form
        self.editor: QComboBox | QCheckBox | QLineEdit
        if about.choices:
            options = {choice: choice for choice in about.choices}
            self.editor = shrinkable(combo(about.title, options, self._edit))
        elif about.kind == "boolean":
            self.editor = QCheckBox()
            self.editor.toggled.connect(self._edit)
        else:
            self.editor = QLineEdit(placeholderText="auto" if about.optional else "")
            self.editor.textEdited.connect(lambda text: self._edit(_typed(text, about.optional)))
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
            editor.setCurrentIndex(editor.findData(value))
        elif isinstance(editor, QCheckBox):
            editor.setChecked(value)
        elif self.name not in self._draft.mistakes and not self._spells(editor.text(), value):
            editor.setText(
                "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
            )
        editor.blockSignals(False)
        font = self.label.font()
        font.setBold(self.name in self._draft.chosen)
        self.label.setFont(font)
        self._form.setRowVisible(editor, used or bool(problem))
        self._form.setRowVisible(self.message, bool(problem))
        show_text(self.message, problem)

    def _spells(self, text: str, value: Any) -> bool:
        try:
            return (
                getattr(self._draft.base.changed(**{self.name: _typed(text, True)}), self.name)
                == value
            )
        except SettingError:
            return False

    def _edit(self, value: Any) -> None:
        self._draft.edit(self.name, value)


def _typed(text: str, optional: bool) -> str | None:
    return text.strip() or (None if optional else "empty")


class Fields(QWidget):
    """A form of some settings. A value that the user set has a bold label."""

    def __init__(self, names: Iterable[str], draft: Draft) -> None:
        super().__init__()
        self._draft, form = draft, QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.by_name = {name: Field(name, draft, form) for name in names}

    def refresh(self, unused: Iterable[str] = (), objection: SettingError | None = None) -> bool:
        """Show the draft, without the `unused` settings. Returns whether a field is flagged."""
        problems = {objection.setting: str(objection)} if objection else {}
        problems.update(self._draft.mistakes.items())
        settings = self._draft.settings
        for name, field in self.by_name.items():
            field.refresh(getattr(settings, name), problems.get(name, ""), name not in unused)
        return any(name in problems for name in self.by_name)
