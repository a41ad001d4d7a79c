"""The basis beside its curves, labelled, as SVG or PDF at the width of a paper's page."""

import textwrap
import threading
from dataclasses import replace
from math import isqrt
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from ufldl_core.export.subject import MOST_PIXELS, SOFTWARE, Subject
from ufldl_core.progress import report
from ufldl_core.runs.run import Run
from ufldl_core.solvers.models import unused_settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LOOK = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": SOFTWARE,  # the same run gives the same file
}
_TERM_COLOURS = ("#0072b2", "#d55e00", "#009e73")  # told apart by colour-blind readers too
_CRISP_PIXELS = 1500  # across the grid: enough that a viewer's smoothing does not show
_MOST_LABELLED_CHANGES = 6

_drawing = threading.Lock()  # Matplotlib's style and font caches are global


def write_svg(subject: Subject, file: BinaryIO) -> None:
    _write(subject, file, "svg", {"Description": subject.description(), "Date": None})


def write_pdf(subject: Subject, file: BinaryIO) -> None:
    _write(subject, file, "pdf", {"Subject": subject.description(), "CreationDate": None})


def _write(subject: Subject, file: BinaryIO, kind: str, metadata: dict[str, str | None]) -> None:
    report("Drawing the figure")
    with _drawing:
        from matplotlib import style

        with style.context(["default", _LOOK]):
            about = metadata | {"Title": _legible(subject.run.title), "Creator": SOFTWARE}
            _figure(subject).savefig(file, format=kind, metadata=about)


def _figure(subject: Subject) -> "Figure":
    from matplotlib.figure import Figure

    run = subject.run
    curves = run.iteration > 0
    figure = Figure(figsize=(7 if curves else 3.5, 3.8), layout="constrained")
    title = textwrap.fill(_legible(run.title), 80 if curves else 40, max_lines=2, placeholder="…")
    figure.suptitle(title, fontsize=9, fontweight="bold", parse_math=False)
    if not curves:
        _draw_grid(figure.subplots(), subject, "")
        return figure
    axes = figure.subplot_mosaic([["grid", "cost"], ["grid", "step"]], height_ratios=[3, 2])
    axes["step"].sharex(axes["cost"])
    _draw_grid(axes["grid"], subject, "(a) ")
    _draw_cost(axes["cost"], run)
    _draw_steps(axes["step"], run)
    for each in (axes["cost"], axes["step"]):
        for change in run.changes:
            each.axvline(change.iteration, color="0.5", linestyle="--", linewidth=0.6)
    if 0 < subject.iteration < run.iteration:
        axes["cost"].plot(subject.iteration, run.history["cost"][subject.iteration - 1], "ko", ms=3)
    return figure


def _legible(text: str) -> str:
    """The text with a mark in place of each character that the font cannot draw."""
    from matplotlib import font_manager

    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(weight="bold")))
    return "".join(c if c.isprintable() and font.get_char_index(ord(c)) else "?" for c in text)


def _draw_grid(axes: "Axes", subject: Subject, letter: str) -> None:
    height, width = subject.size()
    times = max(1, min(-(-_CRISP_PIXELS // width), isqrt(MOST_PIXELS // (height * width))))
    style = replace(subject.style, scale=subject.style.scale * times, gap=subject.style.gap * times)
    picture = replace(subject, style=style).picture()
    axes.imshow(np.dstack([picture] * 3) if picture.ndim == 2 else picture, interpolation="none")
    axes.set(xticks=[], yticks=[], frame_on=False, xlabel=_caption(subject))
    moment = f" at iteration {subject.iteration:,}" if subject.run.iteration else ""
    axes.set_title(f"{letter}{style.view.capitalize()}{moment}")


def _caption(subject: Subject) -> str:
    run, settings = subject.run, subject.run.settings
    height, width, _ = run.whitening.shape
    parts = [f"{settings.features:,} features of {height} × {width}"]
    if run.origin.kind != "basis" and "sparsity" not in unused_settings(settings):
        later = [change.before for change in run.changes if change.iteration >= subject.iteration]
        parts.append(f"λ = {later[0] if later else settings.sparsity:g}")
    if settings.pool > 1:
        pool = settings.pool
        parts.append(f"groups of {pool} × {pool}" if run.topographic else f"groups of {pool}")
    return ", ".join(parts)


def _draw_curve(axes: "Axes", values: np.ndarray, label: str, colour: str) -> None:
    marker = "." if len(values) < 10 else ""
    axes.plot(np.arange(1, len(values) + 1), values, label=label, color=colour, marker=marker)


def _draw_legend(axes: "Axes") -> None:
    """In the title's line, where it hides no curve."""
    axes.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=4, fontsize=7, borderaxespad=0.2,
        handlelength=1, handletextpad=0.4, columnspacing=0.9,
    )  # fmt: skip


def _draw_cost(axes: "Axes", run: Run) -> None:
    _draw_curve(axes, run.history["cost"], "total", "black")
    if len(run.terms) > 1:
        for (name, values), colour in zip(run.terms.items(), _TERM_COLOURS, strict=False):
            _draw_curve(axes, values, name, colour)
        _draw_legend(axes)
    if 0 < len(run.changes) <= _MOST_LABELLED_CHANGES:
        low, high = axes.get_ylim()
        axes.set_ylim(low, high + 0.4 * (high - low))  # the labels hang clear of the curves
        for change in run.changes:
            axes.annotate(
                f"λ = {change.after:g}", (change.iteration, 1), xytext=(2, -1), color="0.3",
                xycoords=("data", "axes fraction"), textcoords="offset points", rotation=90,
                va="top", fontsize=7,
            )  # fmt: skip
    axes.set(title="(b) Cost", ylabel="cost per patch")
    axes.tick_params(labelbottom=False)


def _draw_steps(axes: "Axes", run: Run) -> None:
    from matplotlib.ticker import MaxNLocator

    steps = run.history["step_size"]
    _draw_curve(axes, steps, "inference", "black")
    if run.model.infers_codes:  # Then the step is the codes'; the basis has a curve of its own.
        _draw_curve(axes, run.history["change"], "relative change of basis", _TERM_COLOURS[0])
        _draw_legend(axes)
        steps = np.append(steps, run.history["change"])
    taken = steps[steps > 0]
    if len(taken) and taken.max() > 20 * taken.min():
        axes.set_yscale("log", nonpositive="mask")
    axes.set(title="(c) Step size", xlabel="iteration", ylabel="step", xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
