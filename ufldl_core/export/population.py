"""All features' Gabor fits as a figure: their tuning, their places and their shapes."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ufldl_core.analysis.gabor import Gabors, fit_gabors
from ufldl_core.export.page import COLOURS, WIDTH, save_page
from ufldl_core.export.rendering import RunRendering
from ufldl_core.render.grid import Style
from ufldl_core.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def export_population(
    run: Run, path: str | Path, view: str = "weights", *, overwrite: bool = False
) -> None:
    """Write the figure as PDF, SVG or PNG."""
    rendering = RunRendering.of(run, Style(view=view))
    draw = partial(_draw, fit_gabors(rendering.tiles()), rendering)
    save_page(draw, path, run.title, rendering.description(), run.inputs, overwrite)


def _draw(fits: Gabors, rendering: RunRendering, figure: "Figure") -> None:
    figure.set_size_inches(WIDTH, 3.0)
    tuning, places, shapes = figure.subplots(1, 3)
    for axes, x, y in (
        (tuning, fits.orientation, fits.frequency),
        (places, fits.x, fits.y),
        (shapes, fits.nx, fits.ny),
    ):
        for held, face in ((False, COLOURS[0]), (True, "none")):
            shown = fits.good & (fits.at_limit == held)
            (dots,) = axes.plot(x[shown], y[shown], "o", ms=3, mew=0.6, mec=COLOURS[0], mfc=face)
            dots.set(clip_on=False, in_layout=False)  # or no dots at all collapse the layout
        axes.set_box_aspect(1)
    tuning.set(title="(a) Tuning", xlabel="orientation (°)", ylabel="cycles per pixel")
    tuning.set(xlim=(0, 180), xticks=range(0, 181, 45), ylim=(0, None))
    height, width = fits.size
    places.set(title="(b) Centres", xlabel="x (pixels)", ylabel="y (pixels)")
    places.set(xlim=(-1, width), ylim=(height, -1))
    shapes.set(title="(c) Shapes", xlabel="nx (width, cycles)", ylabel="ny (length, cycles)")
    shapes.set(xlim=(0, None), ylim=(0, None))
    figure.supxlabel(
        f"{rendering.caption()}.\nAs {rendering.style.view}, {fits.describe()}\n"
        "Open circles are the fits at a limit.",
        fontsize=8,
    )
