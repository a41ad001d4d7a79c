"""The table of export formats, and the one way in to them."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.export import animation, arrays, figure, grid, recipes, tables
from ufldl_core.export.layout import LAYOUT_OPTIONS
from ufldl_core.export.rendering import RunRendering
from ufldl_core.export.targets import check_output
from ufldl_core.output import writing
from ufldl_core.progress import report
from ufldl_core.runs.run import Run
from ufldl_core.settings import flag


class _Format(NamedTuple):
    label: str
    write: Callable[[RunRendering, BinaryIO], object]
    picture: bool = False
    needs_training: bool = False


def _write_history(rendering: RunRendering, file: BinaryIO) -> None:
    file.write(tables.as_csv(tables.history(rendering.run)))


def _write_preset(rendering: RunRendering, file: BinaryIO) -> None:
    file.write(recipes.as_toml(rendering.run).encode())


_FORMATS = {
    ".png": _Format("PNG image", grid.write_png, picture=True),
    ".tif": _Format("TIFF image", grid.write_tiff, picture=True),
    ".tiff": _Format("TIFF image", grid.write_tiff, picture=True),
    ".svg": _Format("SVG figure", partial(figure.write_figure, "svg"), picture=True),
    ".pdf": _Format("PDF figure", partial(figure.write_figure, "pdf"), picture=True),
    ".gif": _Format("GIF of the training", animation.write_gif, picture=True, needs_training=True),
    ".csv": _Format("CSV history", _write_history, needs_training=True),
    ".mat": _Format("MATLAB arrays", arrays.write_mat),
    ".npy": _Format("NumPy tiles", arrays.write_npy),
    ".toml": _Format("TOML preset", _write_preset, needs_training=True),
}
TILE_FORMATS, FIGURES = (".png", ".tif", ".tiff"), (".svg", ".pdf")

FORMATS = {extension: each.label for extension, each in _FORMATS.items()}
PICTURES = {extension for extension, each in _FORMATS.items() if each.picture}


def formats_for(run: Run) -> dict[str, str]:
    """Those of the `FORMATS` that this run can be written in."""
    labels = {
        key: each.label
        for key, each in _FORMATS.items()
        if not (run.imported and each.needs_training)
    }
    return labels | {".gif": "GIF of the tiles playing"} if run.shape.frames > 1 else labels


def export_run(
    run: Run,
    path: str | Path,
    *,
    tiles: bool = False,
    iteration: int | None = None,
    seeds: Iterable[Run] = (),
    overwrite: bool = False,
    **options: Any,
) -> list[Path]:
    """Write `run` in the format that the extension names, and return the files written.

    Parameters
    ----------
    run, path
        An earlier export is replaced, a run file only with `overwrite`, and the run's data never.
    tiles
        Whether each tile goes to a numbered file named after `path`.
    iteration
        Pictures show the last snapshot up to this one.
    seeds
        The runs that stability is measured against.
    **options
        `view`, `scale`, `gap`, `contrast`, `colour_map`, `colour_by`, `sort_by` and `movies`; for a
        figure also `panels`, `width`, `x_limits`, `cost_limits` and `shape_limit`.

    Examples
    --------
    >>> export_run(run, "figure.pdf", panels=["grid", "cost"], width=3.3)  # doctest: +SKIP
    """
    path = Path(path)
    extension = path.suffix.lower()
    check_output(path, run.inputs, extensions=FORMATS, overwrite=overwrite)
    form = _FORMATS[extension]
    if extension not in formats_for(run):
        raise UfldlError(f"An imported basis was not trained here, so it has no {form.label}.")
    if extension not in FIGURES and (name := next((n for n in LAYOUT_OPTIONS if n in options), "")):
        raise SettingError(f"{flag(name)} is for figures. Use .pdf or .svg.", name)
    rendering = RunRendering.choose(run, iteration if form.picture else None, seeds, **options)

    parts = {path: rendering}
    if tiles:
        if extension not in TILE_FORMATS:
            raise SettingError("Separate tiles are PNG or TIFF files. Use .png or .tif.", "tiles")
        digits = len(str(run.settings.features - 1))
        parts = {
            path.with_stem(f"{path.stem}-{feature:0{digits}}"): tile
            for feature, tile in enumerate(rendering.each_tile())
        }
        for target in parts:
            check_output(target, run.inputs, overwrite=overwrite)
    for done, (target, part) in enumerate(parts.items()):
        report("Exporting", done / len(parts))
        with writing(target, tidy=not done) as file:
            form.write(part, file)
    return list(parts)
