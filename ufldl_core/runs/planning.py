"""From what a caller gives to the source and settings of a new run."""

from pathlib import Path
from typing import Any, NamedTuple

from ufldl_core.data import Data, Source, as_source
from ufldl_core.errors import MissingData
from ufldl_core.runs.pieces import set_aside_pieces
from ufldl_core.runs.run import Run
from ufldl_core.runs.runfile import open_run
from ufldl_core.runs.saving import is_run_file
from ufldl_core.settings import (
    DEFAULT_PRESET,
    UNKNOWN,
    Settings,
    make_settings,
    restored,
    settings_in,
)

_OF_ONE_RUN = ("start", "max_iterations", "max_seconds", "threads")


class Plan(NamedTuple):
    """The arguments of `prepare`."""

    source: Source
    settings: Settings
    given: dict[str, Any]


def plan_run(data: Data, preset: str | Path | None, values: dict[str, Any]) -> Plan:
    """A run to start from stands in for the data and the preset, where those are None."""
    values, given = set_aside_pieces(values)
    earlier = given.get("start", values.get("start"))
    if isinstance(earlier, str | Path) and is_run_file(earlier):
        earlier = open_run(earlier)
    if not isinstance(earlier, Run) or earlier.settings.model == UNKNOWN:
        source = as_source(data)
        return Plan(source, make_settings(preset or DEFAULT_PRESET, **values), given)

    if data is None and earlier.origin.kind == "array":
        raise MissingData("The run to start from was trained on an array. Give the data again.")
    own = {name: value for name, value in earlier.settings if name not in _OF_ONE_RUN}
    if earlier.uses("sparsity") and (earlier.user_changes or "sparsity" in values):
        own["active"] = None  # or it would steer away from the λ that the user has given
    reading = {name: own.pop(name) for name in settings_in("reading")}
    settings = restored(own, ()) if preset is None else make_settings(preset)
    if preset is None and earlier.given_groups and "group_matrix" not in values:
        given["group_matrix"] = earlier.groups.matrix
    if data is None:
        settings = settings.with_derived_values(**reading)
    source = earlier.origin.paths if data is None else as_source(data)
    return Plan(source, settings.with_user_values(**values), given)
