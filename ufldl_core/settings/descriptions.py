"""Settings and their values in words, for forms, flags, messages and the reference."""

from functools import cache
from typing import Any, NamedTuple

from ufldl_core.settings.fields import Fields


class Description(NamedTuple):
    """What a form, a flag or the reference needs to know of one setting."""

    title: str
    meaning: str
    group: str
    kind: str  # integer, number, string, boolean or file
    choices: tuple[str, ...]
    optional: bool

    def spell(self, value: Any) -> str:
        """A value of this setting in words. An empty one is "auto", unless it is a file."""
        return "auto" if value is None and self.kind != "file" else in_words(value)

    def is_emptied_by(self, text: str) -> bool:
        """Whether `text` is a word for the empty value. In a name, any word is meant as it is."""
        words = {"string": (), "file": ("none",)}.get(self.kind, ("none", "auto"))
        return self.optional and text.lower() in words


@cache
def described() -> dict[str, Description]:
    """Every setting by name, in the declared order."""
    result = {}
    for name, schema in Fields.model_json_schema()["properties"].items():
        value = schema.get("anyOf", [schema])[0]
        result[name] = Description(
            schema["title"],
            schema["description"],
            schema["group"],
            "file" if schema.get("file") else value["type"],
            tuple(value.get("enum", ())),
            "anyOf" in schema,
        )
    return result


def flag(name: str) -> str:
    """A setting's name on the command line."""
    return "--" + name.replace("_", "-")


def settings_in(*groups: str) -> list[str]:
    """Names of the settings in the given groups, in their declared order."""
    return [name for name, about in described().items() if about.group in groups]


def in_words(value: Any) -> str:
    """A setting's value as people write it.

    Examples
    --------
    >>> [in_words(each) for each in (20000, 1e-5, True, None, "zca")]
    ['20,000', '1e-05', 'yes', 'none', 'zca']
    """
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.12g}"
    return "none" if value is None else str(value)
