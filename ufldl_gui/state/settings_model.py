"""The settings as the user is filling them in: a preset, their own values, and what is wrong."""

import math
from typing import Any

from PySide6.QtCore import QObject, Signal

from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.settings import DEFAULT_PRESET, IN_MEMORY, Settings, make_settings, settings_in
from ufldl_core.sweep.jobs import combinations

_OF_THE_DATA = ("reading", "sampling")  # these outlive a change of preset
MOST_RUNS = 200  # in one sweep: each is listed, and has a safety copy


class SettingsModel(QObject):
    """A preset, with the values that the user has `chosen` on top.

    A setting that holds a list has its first value in `settings`.
    """

    changed = Signal()
    edited = Signal(str)  # the user gave this setting a valid value

    def __init__(self, parent: QObject, preset: str = DEFAULT_PRESET) -> None:
        super().__init__(parent)
        self.preset, self.base = preset, make_settings(preset)
        self.chosen: dict[str, Any] = {}
        self.lists: dict[str, list[Any]] = {}  # the settings that are swept
        self.given: dict[str, Any] = {}  # arrays or runs, for the settings that are `IN_MEMORY`
        self.mistakes: dict[str, str] = {}  # why what was typed into a field cannot be used

    @property
    def settings(self) -> Settings:
        """The valid values. A field with a mistake keeps its last good one."""
        return self.base.with_user_values(**self.chosen)

    @property
    def count(self) -> int:
        """How many runs Train makes."""
        return math.prod(map(len, self.lists.values()))

    def sweep(self, name: str, values: list[Any]) -> None:
        """Take several values for one setting."""
        try:
            values = [getattr(each, name) for each in combinations(self.base, {name: values})]
            count = self.count // len(self.lists.get(name, [None])) * len(values)
            if count > MOST_RUNS:
                raise SettingError(f"That is {count:,} runs. Past {MOST_RUNS}, use ufldl sweep.")
        except UfldlError as error:
            self.mistakes[name] = str(error)
            self.changed.emit()
            return
        if len(values) == 1:
            self.edit(name, values[0])
            return
        self.mistakes.pop(name, None)
        self.lists[name], self.chosen[name] = values, values[0]
        self.changed.emit()

    def edit(self, name: str, value: Any) -> None:
        """Take what the user typed or picked. The preset's own value stays free to adapt."""
        try:
            value = getattr(self.base.with_user_values(**{name: value}), name)
        except SettingError as error:
            self.mistakes[name] = str(error)
            self.changed.emit()
            return
        self.mistakes.pop(name, None)
        self.chosen.pop(name, None)
        self.lists.pop(name, None)
        # Ready-cut patches set their own size, unless the user insists, on whatever value.
        if value != getattr(self.base, name) or name == "patch_size":
            self.chosen[name] = value
        self.changed.emit()
        self.edited.emit(name)

    def give(self, name: str, value: Any) -> None:
        """Let an array or a run stand in for the file that a setting names."""
        self.given = self.given | {name: value}
        self.edit(name, IN_MEMORY)

    def use(self, preset: str, chosen: dict[str, Any] | None = None) -> None:
        """Switch preset. Without `chosen`, the values that describe the data stay."""
        base = make_settings(preset)
        self.chosen = self.only(*_OF_THE_DATA) if chosen is None else dict(chosen)
        self.lists = {
            name: each
            for name, each in self.lists.items()
            if name in self.chosen and self.chosen[name] == each[0]  # which may be None
        }
        self.preset, self.base, self.mistakes = preset, base, {}
        self.changed.emit()

    def only(self, *groups: str) -> dict[str, Any]:
        return {name: self.chosen[name] for name in settings_in(*groups) if name in self.chosen}

    def describe_data(self, chosen: dict[str, Any]) -> None:
        """Replace the values that describe the data."""
        kept = self.only("whitening", "model", "solver")
        self.use(self.preset, kept | chosen)
