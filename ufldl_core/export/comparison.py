"""Several runs as one figure: their bases side by side, over their costs."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ufldl_core.analysis.lineup import Lineup
from ufldl_core.export.page import COLOURS, WIDTH, draw_picture, save_page, use_log_scale, wrap
from ufldl_core.render.grid import Style, mosaic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CURVES_HEIGHT, _LINE_HEIGHT = 2.4, 0.14  # inches


def export_comparison(
    lineup: Lineup, path: str | Path, *, logarithmic: bool = False, overwrite: bool = False
) -> None:
    """Write the figure as PDF, SVG or PNG. The horizontal axis may be `logarithmic`."""
    title = f"{len(lineup.names)} runs compared"
    if len(lineup.bases) < len(lineup.names):
        title += f", with the bases of the first {len(lineup.bases)}"
    about = json.dumps(list(zip(lineup.names, map(dict, lineup.settings), strict=True)))
    save_page(partial(_draw, lineup, logarithmic), path, title, about, lineup.inputs, overwrite)


def _draw(lineup: Lineup, logarithmic: bool, figure: "Figure") -> None:
    count = len(lineup.bases)
    wrapped = partial(wrap, width=105 // count)
    names = [wrapped(basis.name, max_lines=4) for basis in lineup.bases]
    captions = [wrapped(basis.full_caption) for basis in lineup.bases]
    lines = sum(1 + max(text.count("\n") for text in each) for each in (names, captions))
    heights = [WIDTH / count + _LINE_HEIGHT * (lines + 1), *[_CURVES_HEIGHT] * bool(lineup.curves)]
    figure.set_size_inches(WIDTH, sum(heights))
    grids, *below = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    row = grids.subplots(1, count, squeeze=False)[0]
    for axes, basis, name, caption in zip(row, lineup.bases, names, captions, strict=True):
        draw_picture(axes, mosaic(basis.tiles, basis.columns, Style()))
        axes.set_title(name)
        axes.set_xlabel(caption, fontsize=7, loc="left")
    for part in below:
        axes = part.subplots()
        curves = [
            axes.plot(x, y, color=COLOURS[place], marker="." * (len(x) < 10))[0]
            for place, (x, y) in lineup.curves.items()
        ]
        labels = [wrap(lineup.names[place], 36) for place in lineup.curves]
        axes.legend(curves, labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize=7)
        axes.set(xlabel=lineup.axis, ylabel="cost per patch", title=lineup.caveat)
        if logarithmic:
            use_log_scale(axes, "x")
