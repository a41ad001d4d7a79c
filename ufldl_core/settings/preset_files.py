"""Presets: those that are shipped, and the user's own TOML files."""

import tomllib
from fnmatch import fnmatchcase
from importlib.resources import files
from pathlib import Path
from typing import Any

from ufldl_core.errors import SettingError
from ufldl_core.settings.values import Settings, restored

DEFAULT_PRESET = "sparse"


def presets() -> dict[str, dict[str, Any]]:
    """The shipped presets by name, each with its `about` table, in the order they are offered."""
    folder = files("_ufldl_resources") / "presets"
    found = {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8"))
        for file in folder.iterdir()
        if fnmatchcase(file.name, "[!.]*.toml")  # not Finder's .DS_Store or ._ica.toml
    }
    return dict(sorted(found.items(), key=lambda item: item[1]["about"]["order"]))


def _read_preset(preset: str | Path) -> dict[str, Any]:
    shipped = presets()
    if preset in shipped:
        return shipped[str(preset)]
    if not Path(preset).is_file():
        raise SettingError(f"There is no preset {preset}. Use a TOML file or {', '.join(shipped)}.")
    try:
        return tomllib.loads(Path(preset).read_text("utf-8-sig"))
    except ValueError as error:
        raise SettingError(f"{preset} is not a TOML preset: {error}.") from None


def make_settings(preset: str | Path = DEFAULT_PRESET, **chosen: Any) -> Settings:
    """The values of a shipped preset or a TOML file, with the user's `chosen` on top."""
    values = {key.replace("-", "_"): value for key, value in _read_preset(preset).items()}
    about = values.pop("about", {})
    # An exported preset lists the values that its author set, so that it repeats their run.
    fixed = about.get("chosen", []) if isinstance(about, dict) else []
    return restored(values, fixed if isinstance(fixed, list) else []).with_user_values(**chosen)
