"""One answer of a summary, with advice that can be applied."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from ufldl_core.settings import Settings, restored


class Finding(NamedTuple):
    """What was measured, whether that is fine, and what to do if it is not."""

    title: str
    text: str
    ok: bool | None = None  # None for a figure that is neither good nor bad
    advice: str = ""  # where `ok` is False
    changes: Mapping[str, Any] = MappingProxyType({})  # the settings that follow the advice


class Remedy(NamedTuple):
    """Advice in words, and the settings that follow it. Without `changes`, no setting helps."""

    advice: str
    changes: dict[str, Any]


def advised(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """`settings` with a finding's `changes`, which adapt to the data as a preset's values do."""
    return restored({**dict(settings), **changes}, settings.model_fields_set - set(changes))


def judged(title: str, text: str, fine: bool, remedy: Remedy) -> Finding:
    """A finding that carries `remedy` unless it is fine."""
    return Finding(title, text, True) if fine else Finding(title, text, False, *remedy)
