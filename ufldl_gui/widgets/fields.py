"""Form fields for settings, derived from their descriptions."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLineEdit,
    QStyle,
    QToolButton,
    QWidget,
)

from ufldl_core.errors import SettingError
from ufldl_core.settings import described, flag, in_words
from ufldl_gui.state.labels import SYMBOLS
from ufldl_gui.state.settings_model import SettingsModel
from ufldl_gui.widgets.builders import combo, error_label, label, named, show_text, shrinkable
from ufldl_gui.widgets.several import THOUSANDS, SeveralDialog, split_list

Browse = Callable[[str, Callable[[Path], object]], object]  # asks for a file, under a title

_SEVERAL = "several"  # in place of a choice


class Field:
    """One setting's label and editor, and the line under them that says what is wrong."""

    def __init__(
        self,
        name: str,
        settings_model: SettingsModel,
        form: QFormLayout,
        browse: Browse | None,
        sweeps: bool,
    ) -> None:
        about = described()[name]
        self.name, self._settings_model, self._form = name, settings_model, form
        self.editor: QComboBox | QLineEdit
        self._sweeps = sweeps
        choices = (False, True) if about.kind == "boolean" else about.choices
        self._options: dict[Any, str] = {choice: in_words(choice) for choice in choices}
        if choices:
            several = {_SEVERAL: "several…"} if sweeps else {}
            self.editor = shrinkable(combo(about.title, self._options | several, self._pick))
            self.editor.activated.connect(self._ask_for_several)
        else:
            self.editor = QLineEdit(placeholderText="auto" if about.optional else "")
            self.editor.textEdited.connect(self._type)
            if browse and about.kind == "file":
                self.editor.setPlaceholderText("none")
                icon = self.editor.style().standardIcon(QStyle.StandardPixmap.SP_DirOpenIcon)
                self.browse = self.editor.addAction(icon, QLineEdit.ActionPosition.TrailingPosition)
                self.browse.setText(f"Choose the file: {about.title}")
                for button in self.editor.findChildren(QToolButton):
                    named(button, self.browse.text())
                self.browse.triggered.connect(lambda: browse(about.title, self._edit))
        tip = f"{about.meaning} On the command line: {flag(name)}."
        text = f"{about.title} {SYMBOLS[name]}" if name in SYMBOLS else about.title
        self.label = named(label(text), about.title, tip)
        self.label.setBuddy(named(self.editor, about.title, tip))
        self.message = error_label()
        form.addRow(self.label, self.editor)
        form.addRow(self.message)

    def refresh(self, value: Any, problem: str, used: bool) -> None:
        """Show `value`, unless the editor holds the user's own spelling of it, or their mistake."""
        editor, values = self.editor, self._settings_model.lists.get(self.name, [value])
        about = described()[self.name]
        spelled = ("; " if about.kind == "file" else ", ").join(map(about.spell, values))
        with QSignalBlocker(editor):
            if isinstance(editor, QComboBox):
                if editor.findData(value) < 0:  # a model of the user's own
                    editor.addItem(value, value)
                editor.setCurrentIndex(editor.findData(_SEVERAL if values[1:] else value))
                editor.setItemText(editor.findData(_SEVERAL), spelled if values[1:] else "several…")
            elif self.name not in self._settings_model.mistakes and not self._spells(values):
                editor.setText("" if values == [None] else spelled)
        font = self.label.font()
        font.setBold(self.name in self._settings_model.chosen)
        self.label.setFont(font)
        self._form.setRowVisible(editor, used or bool(problem))
        self._form.setRowVisible(self.message, bool(problem))
        show_text(self.message, problem)

    def _spells(self, values: list[Any]) -> bool:
        base, name = self._settings_model.base, self.name
        try:
            typed = [getattr(base.with_user_values(**{name: each}), name) for each in self._typed()]
        except SettingError:
            return False
        return list(dict.fromkeys(typed)) == values

    def _typed(self) -> list[str | None]:
        assert isinstance(self.editor, QLineEdit)
        about, text, values = described()[self.name], self.editor.text().strip(), list[str | None]()
        for part in split_list(self.name, text) if self._sweeps else [text]:
            if about.kind == "integer" and re.fullmatch(THOUSANDS, part):
                values.append(part.replace(",", ""))
            elif (about.optional and not part) or about.is_emptied_by(part):
                values.append(None)
            else:
                values.append(part or "empty")
        return values

    def _type(self) -> None:
        self._settings_model.sweep(self.name, self._typed())

    def _pick(self, value: Any) -> None:
        if value != _SEVERAL:
            self._edit(value)

    def _ask_for_several(self) -> None:
        assert isinstance(self.editor, QComboBox)
        if self.editor.currentData() == _SEVERAL:
            model, name = self._settings_model, self.name
            ticked = model.lists.get(name, [getattr(model.settings, name)])
            title, parent = described()[name].title, self.editor.window()
            dialog = SeveralDialog(
                parent, title, self._options, ticked, lambda new: model.sweep(name, new or ticked)
            )
            dialog.rejected.connect(model.changed)
            dialog.open()

    def _edit(self, value: Any) -> None:
        self._settings_model.edit(self.name, value)


class Fields(QWidget):
    """A form in which what the user has set has a bold label. One that `sweeps` takes lists."""

    def __init__(
        self,
        names: Iterable[str],
        settings_model: SettingsModel,
        browse: Browse | None = None,
        *,
        sweeps: bool = False,
    ) -> None:
        super().__init__()
        self._settings_model, form = settings_model, QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.by_name = {name: Field(name, settings_model, form, browse, sweeps) for name in names}

    def refresh(self, unused: Iterable[str] = (), objection: SettingError | None = None) -> bool:
        """Show the values, without the `unused` settings. Returns whether a field is flagged."""
        problems = {objection.setting: str(objection)} if objection else {}
        problems.update(self._settings_model.mistakes.items())
        settings = self._settings_model.settings
        for name, field in self.by_name.items():
            field.refresh(getattr(settings, name), problems.get(name, ""), name not in unused)
        return any(name in problems for name in self.by_name)
