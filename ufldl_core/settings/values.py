"""The values of a run's settings, and which of them the user chose."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from ufldl_core.errors import SettingError
from ufldl_core.settings.descriptions import described, in_words
from ufldl_core.settings.fields import Fields


class Settings(Fields):
    """A preset's values with the user's own on top. Build one with `make_settings`."""

    def describe(self, name: str) -> str:
        """A setting's value in words. A file is named, but not where it is kept."""
        value = getattr(self, name)
        return Path(value).name if value and described()[name].kind == "file" else in_words(value)

    @property
    def files(self) -> dict[str, str]:
        """The settings that name a file, and their paths."""
        return {name: value for name, value in self if value and described()[name].kind == "file"}

    @property
    def grouped(self) -> bool:
        """Whether features share their penalties."""
        return self.pool > 1 or bool(self.group_matrix)

    def without_paths(self) -> dict[str, Any]:
        """The values for a file that others will see: files are named, but not where they are."""
        return dict(self) | {name: self.describe(name) for name in self.files}

    def is_user_set(self, name: str) -> bool:
        """Whether the user set this value. A preset's value adapts to the data; theirs does not."""
        return name in self.model_fields_set

    def with_user_values(self, **values: Any) -> Self:
        """A validated copy in which `values` count as chosen."""
        try:
            valid = self.model_validate(dict(self) | values)
        except ValidationError as error:
            raise _refusal(error) from None
        return self.model_construct(self.model_fields_set | set(values), **dict(valid))

    def with_derived_values(self, **values: Any) -> Self:
        """A copy with values that the program worked out, and that do not count as chosen."""
        return self.model_construct(self.model_fields_set, **dict(self) | values)

    def adapted(
        self, name: str, value: Any, reason: str, notes: list[str], *, use: str = ""
    ) -> Self:
        """Move a preset's value to one that works, and note it; refuse to move the user's.

        The refusal advises `value`, or what `use` says where others would work too.
        """
        current = getattr(self, name)
        if value == current:
            return self
        title = self.__class__.model_fields[name].title
        old = self.describe(name)
        if self.is_user_set(name):
            advice = use or in_words(value)
            raise SettingError(f"{title} cannot be {old}: {reason}. Use {advice}.", name)
        notes.append(f"{title}: {in_words(value)} instead of {old}, as {reason}.")
        return self.with_derived_values(**{name: value})


def restored(values: dict[str, Any], chosen: Iterable[str]) -> Settings:
    """Validated settings of which only the names in `chosen` count as the user's."""
    valid = Settings().with_user_values(**values)
    return Settings.model_construct({name for name in values if name in chosen}, **dict(valid))


def _refusal(error: ValidationError) -> SettingError:
    problem = error.errors()[0]
    name = str(problem["loc"][0])
    field = Settings.model_fields.get(name)
    if field is None:
        known = ", ".join(Settings.model_fields)
        return SettingError(f"There is no setting {name!r}. The settings are: {known}.", name)
    rule = problem["msg"].replace("Input should", "it must").partition(", unable")[0]
    rule = rule.replace("a valid integer", "a whole number").replace(
        "a valid number", "a number such as 0.5"
    )
    if problem["type"] == "string_pattern_mismatch":
        rule = str(field.description).rstrip(".")
    return SettingError(f"{field.title} cannot be {problem['input']}: {rule}.", name)
