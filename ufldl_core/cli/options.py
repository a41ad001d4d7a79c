"""The arguments that commands share. Flags for settings derive from their descriptions."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from ufldl_core.settings import DEFAULT_PRESET, Settings, described, flag, settings_in

_PLACEHOLDERS = {
    "integer": "N",
    "number": "X",
    "string": "TEXT",
    "boolean": "yes|no",
    "file": "FILE",
}


def add_data(parser: ArgumentParser) -> None:
    """Any number of paths to learn from or to encode."""
    meaning = "files, folders or zips (default: the sample photographs)"
    parser.add_argument("data", nargs="*", metavar="DATA", help=meaning)


def add_basis(parser: ArgumentParser) -> None:
    """The run or basis that a command is about."""
    parser.add_argument("run", type=Path, metavar="RUN", help="a run file, or a .mat or .npy basis")


def add_import(parser: ArgumentParser) -> None:
    """How to read a basis that was learned elsewhere, and what to measure it on and by."""
    meaning = "measure the basis on these files or folders, as if it had been trained on them"
    parser.add_argument("--data", nargs="+", metavar="PATH", help=meaning)
    add_preset(parser, default=None, otherwise="with --data, the model that suits the basis")
    names = settings_in("reading", "whitening", "model")
    add_settings(parser, [name for name in names if name != "features"])


def add_preset(
    parser: ArgumentParser, default: str | None = DEFAULT_PRESET, otherwise: str = "none"
) -> None:
    """`--preset`. `otherwise` says in words what applies where there is no `default`."""
    meaning = f"a name from `ufldl presets`, or a TOML file (default: {default or otherwise})"
    parser.add_argument("--preset", default=default, metavar="NAME", help=meaning)


def add_out(parser: ArgumentParser, placeholder: str, meaning: str, required: bool = True) -> None:
    """`--out`, with `--overwrite`."""
    parser.add_argument("--out", type=Path, required=required, metavar=placeholder, help=meaning)
    parser.add_argument("--overwrite", action="store_true", help="replace a run that is there")


def add_view(parser: ArgumentParser) -> None:
    """`--view`."""
    meaning = "the weights in whitened space (default), the filters on pixels, or their basis"
    views = ("weights", "filters", "basis")
    parser.add_argument("--view", choices=views, default=views[0], help=meaning)


def add_layout(parser: ArgumentParser, panels: str) -> None:
    """The flags that `layout` gathers. `panels` names this command's default ones."""
    add = partial(parser.add_argument_group("figures").add_argument, default=SUPPRESS)
    add("--panels", metavar="A,B", help=f"which to draw (default: {panels})")
    add("--width", type=float, metavar="INCHES", help="of the figure (default: 7)")
    for name, axis in (("x", "the curves' horizontal axis"), ("cost", "the cost's axis")):
        meaning = f"of {axis}; auto leaves an end to the data"
        add(f"--{name}-limits", type=limit, nargs=2, metavar=("LOW", "HIGH"), help=meaning)
    add("--shape-limit", type=float, metavar="X", help="where both axes of Ringach's plot end")


def limit(text: str) -> float | None:
    """One end of an axis. argparse names this function in its refusal."""
    return None if text == "auto" else float(text)


def layout(arguments: Namespace) -> dict[str, Any]:
    """What was given of a figure's layout."""
    from ufldl_core.export.layout import LAYOUT_OPTIONS

    return {name: value for name, value in vars(arguments).items() if name in LAYOUT_OPTIONS}


def add_settings(parser: ArgumentParser, names: Iterable[str]) -> None:
    """A flag for each of these settings, under its group's heading. Values stay text."""
    groups = {}
    for name in names:
        about = described()[name]
        if about.group not in groups:
            groups[about.group] = parser.add_argument_group(f"{about.group} settings")
        meaning = about.meaning.replace("Empty", "'auto'").replace("%", "%%")
        if about.choices:
            meaning += f" One of: {', '.join(about.choices)}."
        bare: dict[str, Any] = {"nargs": "?", "const": "yes"} if about.kind == "boolean" else {}
        placeholder = "NAME" if about.choices else _PLACEHOLDERS[about.kind]
        groups[about.group].add_argument(
            flag(name), default=SUPPRESS, metavar=placeholder, help=meaning, **bare
        )


def chosen(arguments: Namespace) -> dict[str, Any]:
    """The settings that were given, for `Settings` to convert and check."""
    return {name: _value(name, text) for name, text in _given(arguments).items()}


def checked(arguments: Namespace) -> dict[str, Any]:
    """The settings that were given, converted and checked."""
    return Settings().with_user_values(**chosen(arguments)).model_dump(exclude_unset=True)


def chosen_lists(arguments: Namespace) -> dict[str, list[Any]]:
    """The settings that were given, each as a comma-separated list."""
    return {
        name: [_value(name, part.strip()) for part in text.split(",")]
        for name, text in _given(arguments).items()
    }


def _given(arguments: Namespace) -> dict[str, str]:
    return {name: text for name, text in vars(arguments).items() if name in described()}


def _value(name: str, text: str) -> str | None:
    return None if described()[name].is_emptied_by(text) else text
