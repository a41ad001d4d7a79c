"""A run's figure, labelled for a paper: any of its grid, its curves and its Gabor fits."""

import io
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ufldl_core.analysis.arrangement import QUANTITIES
from ufldl_core.analysis.gabor import fit_gabors
from ufldl_core.export.curves import CURVES, draw_curves
from ufldl_core.export.page import WIDTH, draw_picture, save_page, wrap, write_page
from ufldl_core.export.population import PLOTS, draw_fits
from ufldl_core.export.rendering import RunRendering
from ufldl_core.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

_NARROW = 5.0  # inches, below which panels lie one under another
_LETTERS_PER_INCH = 16


def panels_for(run: Run) -> list[str]:
    """The panels that this run's figure can have."""
    return ["grid", *(CURVES if run.iteration else ()), *(() if run.shape.is_vector else PLOTS)]


def usual_panels(run: Run) -> list[str]:
    """Those that it has unless others are chosen."""
    return [name for name in panels_for(run) if name not in PLOTS]


def write_figure(kind: str, rendering: RunRendering, file: BinaryIO, dpi: int = 300) -> None:
    """As svg, pdf or png."""
    write_page(partial(_draw, rendering), file, kind, rendering.title, rendering.description(), dpi)


def export_population(
    run: Run, path: str | Path, view: str = "weights", *, overwrite: bool = False, **options: Any
) -> None:
    """Write the Gabor fits as PDF, SVG or PNG. The `options` are those of `export_run`."""
    if run.shape.is_vector:
        fit_gabors(run.tiles())  # which says why not
    options.setdefault("panels", tuple(PLOTS))
    rendering = RunRendering.choose(run, view=view, **options)
    draw = partial(_draw, rendering)
    save_page(draw, path, rendering.title, rendering.description(), run.inputs, overwrite)


def figure_picture(rendering: RunRendering) -> np.ndarray:
    """The figure as uint8 RGB, for a preview."""
    from PIL import Image

    file = io.BytesIO()
    write_figure("png", rendering, file, dpi=130)
    return np.asarray(Image.open(file).convert("RGB"))


def _draw(rendering: RunRendering, figure: "Figure") -> None:
    run, layout = rendering.run, rendering.layout
    panels = layout.choose_panels(panels_for(run), usual_panels(run))
    curves, plots = ([name for name in panels if name in kind] for kind in (CURVES, PLOTS))
    width = layout.width or (WIDTH if len(panels) > 1 else WIDTH / 2)
    rows = _rows("grid" in panels, curves, plots, width)
    if rendering.style.colour_by != "none":
        keyed = 0 if "grid" in panels else -1
        rows[keyed] = (rows[keyed][0], rows[keyed][1] + 0.5)
    heights = [height for _, height in rows]
    figure.set_size_inches(width, sum(heights) + 0.35 + 0.6 * bool(plots))
    parts = figure.subfigures(len(rows), squeeze=False, height_ratios=heights)[:, 0]
    axes: dict[str, Axes] = {}
    for part, (mosaic, _) in zip(parts, rows, strict=True):
        axes |= _subplots(part, mosaic)

    titles = {name: name.capitalize() for name in PLOTS} | CURVES
    moment = f" at iteration {rendering.iteration:,}" if run.iteration else ""
    titles["grid"] = f"{rendering.style.view.capitalize()}{moment}"
    for letter, name in zip("abcdef", panels, strict=False):
        axes[name].set_title(f"({letter}) {titles[name]}" if panels[1:] else titles[name])
    notes = [] if "grid" in panels else [f"{rendering.caption()}."]
    if "grid" in panels:
        draw_picture(axes["grid"], rendering.picture())
        room = width / 2 if curves and width >= _NARROW else width
        axes["grid"].set_xlabel(wrap(rendering.caption(), int(_LETTERS_PER_INCH * room)))
    if curves:
        draw_curves({name: axes[name] for name in curves}, rendering)
    if plots:
        notes.append(_draw_plots({name: axes[name] for name in plots}, rendering))
    if rendering.style.colour_by != "none" and ("grid" in panels or plots):
        _draw_key([axes[name] for name in (["grid"] if "grid" in panels else plots)], rendering)
    if notes:
        figure.supxlabel(wrap(" ".join(notes), int(_LETTERS_PER_INCH * width)), fontsize=8)


def _rows(
    grid: bool, curves: list[str], plots: list[str], width: float
) -> list[tuple[list[list[str]], float]]:
    """The figure from top to bottom: each part's mosaic, and its height in inches."""
    rows = []
    if grid and curves and width >= _NARROW:
        rows.append(([["grid", name] for name in curves], 0.45 * width + 0.3))
    else:
        if grid:
            rows.append(([["grid"]], width + 0.3))
        if curves:
            rows.append(([[name] for name in curves], 0.5 + len(curves) * max(1.2, width / 4)))
    if plots and width / len(plots) >= _NARROW / 3:
        rows.append(([plots], width / len(plots) - 0.1))
    elif plots:
        rows.append(([[name] for name in plots], width * len(plots)))
    return rows


def _subplots(part: "SubFigure", mosaic: list[list[str]]) -> "dict[str, Axes]":
    ratios = [3 if "cost" in row else 2 for row in mosaic]
    return part.subplot_mosaic(mosaic, height_ratios=ratios, gridspec_kw={"wspace": 0.06})  # type: ignore[arg-type]


def _draw_plots(axes: "dict[str, Axes]", rendering: RunRendering) -> str:
    """Returns how to read them."""
    fits, tints = fit_gabors(rendering.tiles()), rendering.arrangement.tints
    beyond = [draw_fits(axes[n], n, fits, tints, rendering.layout.shape_limit) for n in axes]
    marks = "Open marks are the fits at a limit"
    marks += ", and triangles are off the scale." if any(beyond) else "."
    return f"As {rendering.style.view}, {fits.describe()} {marks}"


def _draw_key(beside: list["Axes"], rendering: RunRendering) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import ListedColormap, Normalize

    quantity, part = QUANTITIES[rendering.style.colour_by], beside[0].figure
    scale = ScalarMappable(Normalize(0, quantity.top), ListedColormap(quantity.colours / 255))
    ticks = np.linspace(0, quantity.top, 5 if quantity.cyclic else 6)
    key = part.colorbar(scale, ax=beside, location="bottom", aspect=30, shrink=0.7, pad=0.03)
    key.set_ticks(ticks.tolist())
    key.set_label(quantity.title)
