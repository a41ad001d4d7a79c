"""The files that commands read and write."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ufldl_core.cli import options
from ufldl_core.cli.bars import say
from ufldl_core.data.own_files import write_array
from ufldl_core.data.readers import ARRAY_SUFFIXES, TEXT_SUFFIXES
from ufldl_core.errors import UfldlError
from ufldl_core.export.picture import check_picture_path
from ufldl_core.export.tables import Columns, write_table
from ufldl_core.export.targets import check_output
from ufldl_core.output import writing
from ufldl_core.runs.imported import import_basis
from ufldl_core.runs.run import Run
from ufldl_core.runs.runfile import open_run
from ufldl_core.runs.saving import is_run_file
from ufldl_core.settings import UNKNOWN, settings_in
from ufldl_core.sweep import run_files
from ufldl_core.tasks.pictures import Original, open_picture

_BASIS_SUFFIXES = (TEXT_SUFFIXES | ARRAY_SUFFIXES) - {".npz"}


def open_result(path: Path) -> Run:
    """A run whose weights are about to be used, with a note if they are not final."""
    run = open_run(path)
    if not run.stop_reason:
        say(f"Note: {path} is unfinished, at iteration {run.iteration:,}; ufldl resume goes on.")
    elif run.diverged:
        say(f"Note: {path} diverged, and holds the weights of iteration {run.iteration:,}.")
    return run


def open_basis(path: Path, arguments: Namespace) -> Run:
    """A run, or a basis that was learned elsewhere: alone, or measured on the `--data`."""
    chosen = options.chosen(arguments)
    to_measure = arguments.data or arguments.preset or chosen.keys() - settings_in("reading")
    if to_measure or _is_basis(path):
        return import_basis(path, arguments.data, arguments.preset, **chosen)
    return open_result(path)


def _is_basis(path: Path) -> bool:
    return path.suffix.lower() in _BASIS_SUFFIXES and not is_run_file(path)


def open_encoder(path: Path, data: Sequence[str]) -> Run:
    """A run, or a basis. One that brings no whitening gets that of the `data` to be encoded."""
    if not _is_basis(path):
        return open_result(path)
    run = import_basis(path)
    return import_basis(path, data) if data and run.settings.model == UNKNOWN else run


def open_for_restoring(arguments: Namespace, *others: Path | None) -> tuple[Original, Run | None]:
    """A command's picture and `--run`, once `--out` is known to hold it and to spare the inputs."""
    run = open_result(arguments.run) if arguments.run else None
    inputs = [arguments.image, arguments.run, *others, *(run.inputs if run else ())]
    check_output(arguments.out, list(filter(None, inputs)), overwrite=arguments.overwrite)
    original = open_picture(arguments.image)
    check_picture_path(original.image, arguments.out)
    return original, run


def check_run_output(path: Path, inputs: Sequence[str | Path], overwrite: bool) -> None:
    """As `check_output`, but no file at all is replaced without `overwrite`."""
    check_output(path, inputs, extensions=[".npz"], overwrite=overwrite)
    if path.exists() and not overwrite:
        raise UfldlError(f"{path} exists. Choose another name, or replace it with --overwrite.")


def save_array(array: np.ndarray, path: Path) -> None:
    """Write a .npy whole or not at all."""
    with writing(path) as file:
        write_array(file, array)


def check_rows_output(arguments: Namespace, run: Run) -> None:
    """Refuse an `--out` or `--places` that `save_rows` may not write."""
    inputs = [arguments.run, *arguments.data, *run.inputs]
    check_output(arguments.out, inputs, extensions=[".npy"], overwrite=arguments.overwrite)
    if arguments.places:
        check_output(arguments.places, inputs, extensions=[".csv"], overwrite=arguments.overwrite)


def save_rows(arguments: Namespace, rows: np.ndarray, places: Columns, what: str) -> None:
    """Write a matrix to `--out` and, if asked, where its rows came from to `--places`."""
    save_array(rows, arguments.out)
    say(f"Saved {arguments.out}: {what}.")
    if arguments.places:
        columns = {"row": range(len(places["file"])), **places}
        write_table(columns, arguments.places, overwrite=arguments.overwrite)
        say(f"Saved {arguments.places}: where each row came from.")


def open_neighbours(path: Path) -> Iterator[Run]:
    """The runs in a file's folder, opened only when asked for. Damaged ones are passed over."""
    for each in run_files(path.parent):
        with suppress(UfldlError):
            yield open_run(each)
