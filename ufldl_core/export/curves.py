"""A run's cost and step size, as panels of its figure."""

from typing import TYPE_CHECKING

import numpy as np

from ufldl_core.analysis.schedule import choose_labelled, find_marks, step_sizes
from ufldl_core.export.page import COLOURS, use_log_scale, use_whole_ticks
from ufldl_core.export.rendering import RunRendering
from ufldl_core.runs.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CURVES = {"cost": "Cost", "step": "Step size"}

_LABEL_WIDTH = 0.04  # of the axis


def draw_curves(axes: "dict[str, Axes]", rendering: RunRendering) -> None:
    """One or both of the `CURVES`, from top to bottom over one axis."""
    run, layout, moment = rendering.run, rendering.layout, rendering.iteration
    *upper, lowest = axes.values()
    for each in upper:
        each.sharex(lowest)
        each.tick_params(labelbottom=False)
    if "cost" in axes:
        _draw_cost(axes["cost"], run)
        if 0 < moment < run.iteration:
            axes["cost"].plot(moment, run.history["cost"][moment - 1], "ko", ms=3)
    if "step" in axes:
        _draw_steps(axes["step"], run)
    lowest.set(xlabel="iteration", xlim=(0, None))
    lowest.set_xlim(*layout.x_limits)
    use_whole_ticks(lowest)
    _draw_marks(list(axes.values()), run)
    if "cost" in axes:
        axes["cost"].set_ylim(*layout.cost_limits)


def _draw_curve(axes: "Axes", values: np.ndarray, label: str, colour: str) -> None:
    marker = "." if len(values) < 10 else ""
    axes.plot(np.arange(1, len(values) + 1), values, label=label, color=colour, marker=marker)


def _draw_legend(axes: "Axes") -> None:
    """In the title's line, where it hides no curve. A narrow figure stacks it."""
    is_narrow = axes.figure.bbox.width < 3.2 * axes.figure.dpi
    axes.legend(
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=1 if is_narrow else 4,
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
    axes.set_ylabel("cost per patch")


def _draw_marks(plots: list["Axes"], run: Run) -> None:
    """Dashed for the user's changes, dotted for the solver's. The first plot has the labels."""
    left, right = plots[0].get_xlim()
    marks = [mark for mark in find_marks(run) if left <= mark.iteration <= right]
    for axes in plots:
        for mark in marks:
            style = "--" if mark.by_user else ":"
            axes.axvline(mark.iteration, color="0.5", linestyle=style, linewidth=0.6)
    if marks:
        low, high = plots[0].get_ylim()
        is_log = plots[0].get_yscale() == "log"  # The labels hang clear of the curves.
        plots[0].set_ylim(low, high * (high / low) ** 0.4 if is_log else high + 0.4 * (high - low))
    places = [mark.iteration / (right - left) for mark in marks]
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
    steps = step_sizes(run, np.arange(run.iteration))
    _draw_curve(axes, steps, run.model.step_label, "black")
    _draw_curve(axes, run.history["change"], "relative change of basis", COLOURS[3])
    _draw_legend(axes)
    steps = np.append(steps, run.history["change"])
    taken = steps[steps > 0]
    if len(taken) and taken.max() > 20 * taken.min():
        use_log_scale(axes, "y")
    axes.set_ylabel("step")
