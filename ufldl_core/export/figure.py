"""The basis beside its curves, labelled for a paper."""

import io
import textwrap
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from ufldl_core.analysis.schedule import choose_labelled, find_marks, step_sizes
from ufldl_core.export.page import COLOURS, WIDTH, draw_picture, use_log_scale, write_page
from ufldl_core.export.rendering import RunRendering
from ufldl_core.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LABEL_WIDTH = 0.04  # of the axis


def write_figure(kind: str, rendering: RunRendering, file: BinaryIO, dpi: int = 300) -> None:
    write_page(
        partial(_draw, rendering), file, kind, rendering.run.title, rendering.description(), dpi
    )


def figure_picture(rendering: RunRendering) -> np.ndarray:
    """The figure as uint8 RGB, for a preview."""
    from PIL import Image

    file = io.BytesIO()
    write_figure("png", rendering, file, dpi=130)
    return np.asarray(Image.open(file).convert("RGB"))


def _draw(rendering: RunRendering, figure: "Figure") -> None:
    run = rendering.run
    figure.set_size_inches(WIDTH if run.iteration else WIDTH / 2, 3.8)
    if not run.iteration:
        _draw_grid(figure.subplots(), rendering, "")
        return
    axes = figure.subplot_mosaic([["grid", "cost"], ["grid", "step"]], height_ratios=[3, 2])
    axes["step"].sharex(axes["cost"])
    _draw_grid(axes["grid"], rendering, "(a) ")
    _draw_cost(axes["cost"], run)
    _draw_steps(axes["step"], run)
    _draw_marks([axes["cost"], axes["step"]], run)
    if 0 < rendering.iteration < run.iteration:
        axes["cost"].plot(
            rendering.iteration, run.history["cost"][rendering.iteration - 1], "ko", ms=3
        )


def _draw_grid(axes: "Axes", rendering: RunRendering, letter: str) -> None:
    draw_picture(axes, rendering.picture())
    axes.set_xlabel(textwrap.fill(rendering.caption(), 58))
    moment = f" at iteration {rendering.iteration:,}" if rendering.run.iteration else ""
    axes.set_title(f"{letter}{rendering.style.view.capitalize()}{moment}")


def _draw_curve(axes: "Axes", values: np.ndarray, label: str, colour: str) -> None:
    marker = "." if len(values) < 10 else ""
    axes.plot(np.arange(1, len(values) + 1), values, label=label, color=colour, marker=marker)


def _draw_legend(axes: "Axes") -> None:
    """In the title's line, where it hides no curve."""
    axes.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=4,
        fontsize=7,
        borderaxespad=0.2,
        handlelength=1,
        handletextpad=0.4,
        columnspacing=0.9,
    )


def _draw_cost(axes: "Axes", run: Run) -> None:
    _draw_curve(axes, run.history["cost"], "total", "black")
    if len(run.terms) > 1:
        for (name, values), colour in zip(run.terms.items(), COLOURS[1:], strict=False):
            _draw_curve(axes, values, name, colour)
        _draw_legend(axes)
    axes.set(title="(b) Cost", ylabel="cost per patch")
    axes.tick_params(labelbottom=False)


def _draw_marks(plots: list["Axes"], run: Run) -> None:
    """Dashed for the user's changes, dotted for the solver's. The first plot has the labels."""
    marks = find_marks(run)
    for axes in plots:
        for mark in marks:
            style = "--" if mark.by_user else ":"
            axes.axvline(mark.iteration, color="0.5", linestyle=style, linewidth=0.6)
    if marks:
        low, high = plots[0].get_ylim()
        plots[0].set_ylim(low, high + 0.4 * (high - low))  # the labels hang clear of the curves
    places = [mark.iteration / run.iteration for mark in marks]
    for mark in sorted(choose_labelled(marks, places, _LABEL_WIDTH)):
        plots[0].annotate(
            mark.label,
            (mark.iteration, 1),
            xytext=(2, -1),
            color="0.3",
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            rotation=90,
            va="top",
            fontsize=7,
        )


def _draw_steps(axes: "Axes", run: Run) -> None:
    from matplotlib.ticker import MaxNLocator

    steps = step_sizes(run, np.arange(run.iteration))
    _draw_curve(axes, steps, run.model.step_label, "black")
    _draw_curve(axes, run.history["change"], "relative change of basis", COLOURS[3])
    _draw_legend(axes)
    steps = np.append(steps, run.history["change"])
    taken = steps[steps > 0]
    if len(taken) and taken.max() > 20 * taken.min():
        use_log_scale(axes, "y")
    axes.set(title="(c) Step size", xlabel="iteration", ylabel="step", xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
