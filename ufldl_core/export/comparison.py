"""Several runs as one figure: their bases side by side, over their costs."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ufldl_core.analysis.lineup import Lineup
from ufldl_core.export.layout import Layout
from ufldl_core.export.page import (
    COLOURS,
    WIDTH,
    draw_picture,
    save_page,
    use_log_scale,
    use_whole_ticks,
    wrap,
)
from ufldl_core.export.rendering import checked_style
from ufldl_core.render.grid import Style, mosaic

if TYPE_CHECKING:
    from matplotlib.figure import Figure, SubFigure

_CURVES_HEIGHT, _LINE_HEIGHT = 2.4, 0.14  # inches


def export_comparison(
    lineup: Lineup,
    path: str | Path,
    *,
    logarithmic: bool = False,
    contrast: str = "tile",
    overwrite: bool = False,
    **layout: Any,
) -> None:
    """Write the figure as PDF, SVG or PNG. The horizontal axis may be `logarithmic`.

    `layout` takes the fields of `Layout`. The panels are `grid` and `cost`.
    """
    draw = partial(
        _draw, lineup, logarithmic, checked_style({"contrast": contrast}), Layout(**layout)
    )
    title = f"{len(lineup.names)} runs compared"
    if len(lineup.bases) < len(lineup.names):
        title += f", with the bases of the first {len(lineup.bases)}"
    settings = (each.without_paths() for each in lineup.settings)
    about = json.dumps(list(zip(lineup.names, settings, strict=True)))
    save_page(draw, path, title, about, lineup.inputs, overwrite)


def _draw(
    lineup: Lineup, logarithmic: bool, style: Style, layout: Layout, figure: "Figure"
) -> None:
    known = ["grid", "cost"] if lineup.curves else ["grid"]
    panels, width = layout.choose_panels(known, known), layout.width or WIDTH
    count = len(lineup.bases)
    wrapped = partial(wrap, width=int(15 * width / count))
    names = [wrapped(basis.name, max_lines=6) for basis in lineup.bases]
    captions = [wrapped(basis.full_caption) for basis in lineup.bases]
    lines = sum(1 + max(text.count("\n") for text in each) for each in (names, captions))
    room = {"grid": width / count + _LINE_HEIGHT * (lines + 1), "cost": _CURVES_HEIGHT}
    heights = [room[name] for name in panels]
    figure.set_size_inches(width, sum(heights))
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    if "grid" in panels:
        row = parts[0].subplots(1, count, squeeze=False)[0]
        for axes, basis, name, caption in zip(row, lineup.bases, names, captions, strict=True):
            draw_picture(axes, mosaic(basis.tiles, basis.columns, style))
            axes.set_title(name)
            axes.set_xlabel(caption, fontsize=7, loc="left")
    if "cost" in panels:
        _draw_costs(parts[-1], lineup, logarithmic, layout)


def _draw_costs(part: "SubFigure", lineup: Lineup, logarithmic: bool, layout: Layout) -> None:
    from matplotlib.ticker import MaxNLocator

    axes, width = part.subplots(), layout.width or WIDTH
    curves = [
        axes.plot(x, y, color=COLOURS[place], marker="." * (len(x) < 10))[0]
        for place, (x, y) in lineup.curves.items()
    ]
    labels = [wrap(lineup.names[place], int(5.2 * width)) for place in lineup.curves]
    axes.legend(curves, labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize=7)
    axes.set(
        xlabel=lineup.axis, ylabel="cost per patch", title=wrap(lineup.caveat, int(10 * width))
    )
    if logarithmic:
        use_log_scale(axes, "x")
    else:  # From zero, or the ticks of a very short run have more digits than room.
        axes.set_xlim(0, 1.05 * max(x[-1] for x, _ in lineup.curves.values()) or 1)
        axes.xaxis.set_major_locator(MaxNLocator(int(0.7 * width) + 1, steps=[1, 2, 5, 10]))
        if lineup.axis == "iteration":
            use_whole_ticks(axes)
    axes.set_xlim(*layout.x_limits)
    axes.set_ylim(*layout.cost_limits)
