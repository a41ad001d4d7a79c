"""Several runs as one figure: their bases side by side, over their costs."""

import textwrap
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ufldl_core.analysis.lineup import Lineup
from ufldl_core.export.mosaic import Style, mosaic
from ufldl_core.export.page import COLOURS, WIDTH, draw_picture, legible, save_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CURVES_HEIGHT = 2.2  # inches


def export_comparison(lineup: Lineup, path: str | Path, *, overwrite: bool = False) -> None:
    """Write the figure as PDF, SVG or PNG."""
    title = f"{len(lineup.names)} runs compared"
    save_page(partial(_draw, lineup), path, title, lineup.inputs, overwrite)


def _draw(lineup: Lineup, figure: "Figure") -> None:
    count = len(lineup.bases)
    heights = [WIDTH / count + 0.8, *[_CURVES_HEIGHT] * bool(lineup.curves)]
    figure.set_size_inches(WIDTH, sum(heights))
    grids, *below = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    wrapped = partial(textwrap.fill, width=108 // count, max_lines=3, placeholder="…")
    for axes, basis in zip(grids.subplots(1, count, squeeze=False)[0], lineup.bases, strict=True):
        draw_picture(axes, mosaic(basis.tiles, basis.columns, Style()))
        axes.set_title(wrapped(legible(basis.name)))
        axes.set_xlabel(wrapped(legible(basis.caption)), fontsize=7, loc="left")
    for part in below:
        axes = part.subplots()
        lines = [
            axes.plot(x, y, color=COLOURS[place], marker="." * (len(x) < 10))[0]
            for place, (x, y) in lineup.curves.items()
        ]
        names = [textwrap.fill(legible(lineup.names[place]), 36) for place in lineup.curves]
        axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=7)
        axes.set(xlabel=lineup.axis, ylabel="cost per patch", title=lineup.caveat)
