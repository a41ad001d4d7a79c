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
    return _AS_IN_VERSION_1 | settings | _as_guessed(about["origin"]["summary"]), about | {
        "origin": origin,
        "imported": imported,
    }


def _as_guessed(summary: str) -> Json:
    """How version 1 laid out the data, where that is now guessed otherwise or asked about."""
    if matrix := re.search(r", one per (row|column)(?:.*, (\w+-major))?", summary):
        return {"layout": matrix[1] + "s", "pixel_order": matrix[2] or "auto"}
    if axes := re.search(r", axes \((.*?)\)", summary):
        return {"layout": axes[1].replace(", ", "")}
    oblong = re.fullmatch(r"1 grey item of (\d+) x (?!\1$)\d+", summary)
    return {"layout": "hw"} if oblong else {}
