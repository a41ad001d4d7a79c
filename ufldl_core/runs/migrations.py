"""Run files of earlier format versions, brought up to date as they are opened."""

from typing import Any

Json = dict[str, Any]

# Settings whose default is not what version 1 did.
_AS_IN_VERSION_1: Json = {"cleaning": "none"}


def from_version_1(settings: Json, about: Json) -> tuple[Json, Json]:
    """The file's `settings` and `about`, as version 2 would have written them."""
    return _AS_IN_VERSION_1 | settings, about
