"""How to make a run again: as shell commands, as Python, or as a preset."""

from typing import Any

from ufldl_core.errors import UfldlError
from ufldl_core.models import resolve_settings
from ufldl_core.runs.run import Run
from ufldl_core.settings import Settings, flag, in_words, make_settings, presets, settings_in
from ufldl_core.shell import command_line

Values = dict[str, Any]

_RUN_FILE = "run.npz"
_ARRAY_FILE = "data.npy"


def as_command(run: Run) -> str:
    """Commands for this system's shell that write the run to run.npz.

    Parameters
    ----------
    run
        One that was trained here, finished or not.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(preset="pca", patches=1000, features=16)
    >>> as_command(run).startswith("ufldl train --preset pca")
    True
    """
    first, resumptions = _stages(run)
    preset, values = nearest_preset(first)
    in_memory = run.origin.kind == "array"
    data = [_ARRAY_FILE] if in_memory else run.origin.paths
    train = ["ufldl", "train", *data, "--preset", preset, *_flags(values), "--out", _RUN_FILE]
    commands = command_line(train, *map(_resume_command, resumptions))
    return f"# First save the array as {_ARRAY_FILE}.\n{commands}" if in_memory else commands


def as_python(run: Run) -> str:
    """A script that leaves the run in `run`.

    Parameters
    ----------
    run
        One that was trained here, finished or not.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(preset="pca", patches=1000, features=16)
    >>> as_python(run).splitlines()[0]
    'import ufldl_core'
    """
    first, resumptions = _stages(run)
    preset, values = nearest_preset(first)
    lines, data = ["import ufldl_core", ""], []
    if run.origin.kind == "array":
        lines.append("# `data` is the array that the run was trained on.")
        data = ["data"]
    elif paths := list(run.origin.paths):
        data = [repr(paths if len(paths) > 1 else paths[0])]
    lines.append(_call("train", data, {"preset": preset} | values))
    lines += [_call("resume", ["run"], each) for each in resumptions]
    return "\n".join(lines) + "\n"


def as_toml(run: Run) -> str:
    """A preset for the run's data. Changes of sparsity follow as commands in its first lines.

    Parameters
    ----------
    run
        One that was trained here, finished or not.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(preset="pca", patches=1000, features=16)
    >>> "features = 16" in as_toml(run)
    True
    """
    import tomli_w

    first, resumptions = _stages(run)
    defaults = dict(Settings())
    values = {
        name: value
        for name, value in first
        if value is not None
        and (value != defaults[name] or first.is_user_set(name) or name == "model")
    }
    about = {"title": run.title, "chosen": [name for name in values if first.is_user_set(name)]}
    lines = [f"#   {command_line(_resume_command(each))}\n" for each in resumptions]
    if lines:
        lines.insert(
            0, "# This preset stops where the sparsity was changed. To go on from there:\n"
        )
    text = "".join(lines) + tomli_w.dumps(values | {"about": about})
    return text.encode(errors="replace").decode()  # a file's name need not be valid Unicode


def _stages(run: Run) -> tuple[Settings, list[Values]]:
    """The settings to start with, and what each resumption changes.

    No stage stops by the clock, which never tells the same time twice.
    """
    if run.imported:
        raise UfldlError("An imported basis was not trained here, so it cannot be made again.")
    settings = run.settings
    changes = [change for change in run.user_changes if 0 < change.iteration < run.iteration]
    end = run.iteration
    if run.finished or not run.iteration:
        end = max(end, settings.max_iterations or 0)
    limits = [change.iteration for change in changes] + [end]
    first = run.first_settings.with_derived_values(max_iterations=None, max_seconds=None)
    if run.user_changes and not run.user_changes[0].iteration:  # before the first step
        first = first.with_derived_values(sparsity=run.user_changes[0].after, active=None)
    unset = first.with_derived_values(tolerance=None)
    if run.model.resolve_tolerance(unset).tolerance == first.tolerance:
        first = unset
    if limits[0] != resolve_settings(first, run.whitening.size, []).max_iterations:
        first = first.with_user_values(max_iterations=limits[0])
    return first, [
        {change.setting: change.after, "max_iterations": limit}
        for change, limit in zip(changes, limits[1:], strict=True)
    ]


def nearest_preset(settings: Settings) -> tuple[str, Values]:
    """The shipped preset that needs the fewest values on top, and those values."""
    # Data is prepared differently when these are the user's, even at the preset's own value.
    insisted = set(filter(settings.is_user_set, settings_in("sampling", "whitening")))

    def on_top_of(preset: str) -> Values:
        base = dict(make_settings(preset))
        return {name: value for name, value in settings if value != base[name] or name in insisted}

    options = [(preset, on_top_of(preset)) for preset in presets()]
    return min(options, key=lambda option: ("model" in option[1], len(option[1])))


def _flags(values: Values) -> list[str]:
    words = []
    for name, value in values.items():
        text = in_words(value) if isinstance(value, bool | None) else str(value)  # all digits
        words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
    return words


def _resume_command(values: Values) -> list[str]:
    return ["ufldl", "resume", _RUN_FILE, *_flags(values)]


def _call(function: str, arguments: list[str], values: Values) -> str:
    keywords = [f"{name}={value!r}" for name, value in values.items()]
    return f"run = ufldl_core.{function}({', '.join(arguments + keywords)})"
