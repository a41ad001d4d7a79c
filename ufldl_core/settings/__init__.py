"""A run's settings: declared in `fields`, held by `Settings`, and begun from a preset."""

from ufldl_core.settings.descriptions import Description, described, flag, in_words, settings_in
from ufldl_core.settings.fields import CHANGEABLE, CUSTOM, FIXED_BY_RUN, IN_MEMORY, UNKNOWN
from ufldl_core.settings.preset_files import DEFAULT_PRESET, make_settings, presets
from ufldl_core.settings.values import Settings, restored

__all__ = [
    "CHANGEABLE",
    "CUSTOM",
    "DEFAULT_PRESET",
    "FIXED_BY_RUN",
    "IN_MEMORY",
    "UNKNOWN",
    "Description",
    "Settings",
    "described",
    "flag",
    "in_words",
    "make_settings",
    "presets",
    "restored",
    "settings_in",
]
