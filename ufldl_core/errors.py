"""The errors that users are meant to read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Interface = Literal["python", "command line", "window"]

# Each setting's title and choices. The settings fill it in, as they depend on this module.
setting_names: dict[str, tuple[str, tuple[str, ...]]] = {}

_interface: ContextVar[Interface] = ContextVar("interface", default="python")
_FLAG = re.compile(r"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)(?: (\w(?:[\w-]*\w)?))?")


@contextmanager
def addressing(interface: Interface) -> Iterator[None]:
    """Within the block, this thread's errors name settings as a user of `interface` knows them."""
    token = _interface.set(interface)
    try:
        yield
    finally:
        _interface.reset(token)


def _reword_flag(match: re.Match[str]) -> str:
    name, word = match[1].replace("-", "_"), match[2] or ""
    title, choices = setting_names.get(name, (name.replace("_", " ").capitalize(), ()))
    is_value = word[:1].isdigit() or word in choices
    if _interface.get() == "window":
        return f"{title}: {word}" if is_value else f"{title} {word}".strip()
    value = word if word.isdigit() else repr(word)
    return f"{name}={value}" if is_value else f"{name} {word}".strip()


class UfldlError(Exception):
    """A refusal. Its message names the cause and, where there is one, the remedy.

    Messages are written with flags, such as `--layout rows`. In Python that becomes a keyword,
    and in the window a field's title.

    Examples
    --------
    >>> print(UfldlError("Use --item-shape 8x8 or a smaller --patch-size."))
    Use item_shape='8x8' or a smaller patch_size.
    """

    def __init__(self, message: str) -> None:
        if _interface.get() != "command line":
            message = _FLAG.sub(_reword_flag, message)
        super().__init__(message)


class DataError(UfldlError):
    """The input cannot be read or used."""


class MissingData(DataError):
    """A run's data is gone or has changed, and the user has to say where it is."""


class FileLocked(UfldlError):
    """Another program holds a file, and has not let go of it in time."""


class SettingError(UfldlError):
    """A setting cannot work; `setting` names it, so that a form can flag the field."""

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting
