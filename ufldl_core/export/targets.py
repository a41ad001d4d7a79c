"""Whether a file may be written, found out before the work that goes into it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ufldl_core.errors import UfldlError
from ufldl_core.output import protect_inputs, try_writing
from ufldl_core.runs.saving import is_run_file


def check_output(
    path: str | Path,
    inputs: Sequence[str | Path] = (),
    *,
    extensions: Collection[str] = (),
    overwrite: bool = False,
) -> None:
    """Refuse a path that cannot be written, is an input, or without `overwrite` holds a run."""
    path = Path(path)
    if extensions and path.suffix.lower() not in extensions:
        raise UfldlError(f"Cannot write {path}: its name must end in {', '.join(extensions)}.")
    try:
        if path.exists():
            _check_replaceable(path, inputs, overwrite)
        folder = path.resolve().parent
        if not folder.is_dir():
            raise UfldlError(f"Cannot write {path}: there is no folder {folder}.")
        try_writing(path.resolve())
    except OSError as error:
        raise UfldlError(f"Cannot write {path}: {error.strerror or error}.") from error


def _check_replaceable(path: Path, inputs: Sequence[str | Path], overwrite: bool) -> None:
    if not path.is_file():
        raise UfldlError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    protect_inputs(path, inputs)
    if overwrite:
        return
    remedy = "Choose another name, or replace it with --overwrite."
    if is_run_file(path):
        raise UfldlError(f"{path} holds a run, so it is kept. {remedy}")
    if any(Path(each).name == path.name and not Path(each).exists() for each in inputs):
        raise UfldlError(f"{path} may be the run's data, moved here, so it is kept. {remedy}")
