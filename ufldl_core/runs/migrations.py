"""Run files of earlier format versions, brought up to date as they are opened."""

import re
from typing import Any

from ufldl_core.settings import UNKNOWN

Json = dict[str, Any]

# Settings whose default is not what version 1 did.
_AS_IN_VERSION_1: Json = {
    "alpha": "ignore",
    "tiff_pages": "images",
    "file_order": "alphabetical",
    "cleaning": "none",
}


def from_version_1(settings: Json, about: Json) -> tuple[Json, Json]:
    """The file's `settings` and `about`, as version 2 would have written them."""
    origin, imported = about["origin"], about["origin"]["kind"] == "basis"
    if imported:  # The basis's file stood in the place of the data.
        settings = settings | {"model": UNKNOWN, "start": origin["paths"][0]}
        origin = origin | {"kind": "none", "paths": []}
    return _AS_IN_VERSION_1 | settings, about | {"origin": origin, "imported": imported}


def layout_in(summary: str) -> str:
    """The layout that a run's data was read with, which a later release might guess otherwise."""
    if lines := re.search(r", one per (row|column)", summary):
        return lines[1] + "s"
    if axes := re.search(r", axes \((.*?)\)", summary):
        return axes[1].replace(", ", "")
    return "hw" if summary.startswith("1 grey item") else "auto"
