"""What every figure shares: the look of a paper's page, its grids of tiles, and its formats."""

import textwrap
import threading
from collections.abc import Callable, Sequence
from functools import cache
from math import isqrt
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from unicodedata import east_asian_width

import numpy as np

from ufldl_core.data.own_files import SOFTWARE
from ufldl_core.export.fonts import split_by_font
from ufldl_core.export.rendering import MOST_PIXELS
from ufldl_core.export.targets import check_output
from ufldl_core.output import writing
from ufldl_core.progress import report

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Drawing = Callable[["Figure"], object]

FIGURE_FORMATS = {".pdf": "PDF figure", ".svg": "SVG figure", ".png": "PNG figure"}
WIDTH = 7  # inches
# Told apart with any kind of colour vision, and legible on light and dark.
COLOURS = ("#2f86d6", "#e08a00", "#1fa67a", "#cc6fa8", "#d9532c", "#8f7ee6", "#8a8f98", "#a89a1c")

_LOOK = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    "text.parse_math": False,  # a file's name may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": SOFTWARE,  # the same run gives the same file
}
_CRISP_PIXELS = 1500  # across a grid: enough that a viewer's smoothing does not show

_drawing = threading.Lock()  # Matplotlib's style and font caches are global


def write_page(
    draw: Drawing, file: BinaryIO, kind: str, title: str, description: str, dpi: int = 300
) -> None:
    """Let `draw` size and fill a figure, and write it under its title as svg, pdf or png."""
    report("Drawing the figure")
    with _drawing:
        from matplotlib import style
        from matplotlib.figure import Figure

        with style.context(["default", _LOOK]):
            figure = Figure(layout="constrained")
            draw(figure)
            room = int(11.5 * figure.get_figwidth())
            figure.suptitle(wrap(title, room, max_lines=3), fontsize=9, fontweight="bold")
            _choose_fonts(figure)
            title = "".join(c if c.isprintable() else "?" for c in title)
            about: dict[str, dict[str, str | None]] = {
                "svg": {"Creator": SOFTWARE, "Description": description, "Date": None},
                "pdf": {"Creator": SOFTWARE, "Subject": description, "CreationDate": None},
                "png": {"Software": SOFTWARE, "Description": description},
            }
            figure.savefig(file, format=kind, dpi=dpi, metadata={"Title": title, **about[kind]})


def save_page(
    draw: Drawing,
    path: str | Path,
    title: str,
    description: str,
    inputs: Sequence[str | Path],
    overwrite: bool,
) -> None:
    """Write a figure in the one of the `FIGURE_FORMATS` that the extension names."""
    check_output(path, inputs, extensions=FIGURE_FORMATS, overwrite=overwrite)
    with writing(path) as file:
        write_page(draw, file, Path(path).suffix[1:].lower(), title, description)


def wrap(text: str, width: int, max_lines: int | None = None) -> str:
    """The text in lines of `width`, where a Chinese or Japanese character counts twice."""
    padded = "".join(c + "\0" if east_asian_width(c) in "WF" else c for c in text)
    return textwrap.fill(padded, width, max_lines=max_lines, placeholder="…").replace("\0", "")


def _choose_fonts(figure: "Figure") -> None:
    """Let each label fall back on the fonts that have its characters."""
    from matplotlib.text import Text

    for label in figure.findobj(Text):
        lines = label.get_text().split("\n")
        if all(line.isascii() and line.isprintable() for line in lines):
            continue
        split = [split_by_font(line) for line in lines]
        label.set_text("\n".join("".join(character for character, _ in line) for line in split))
        files = dict.fromkeys(file for line in split for _, file in line)
        label.set_fontfamily([*label.get_fontfamily(), *map(_register, files)])


@cache
def _register(file: str) -> str:
    """The family by which Matplotlib finds this very file, and in any weight that a label has."""
    from matplotlib.font_manager import FontEntry, fontManager

    for weight in ("normal", "bold"):
        fontManager.ttflist.append(FontEntry(file, name=file, weight=weight, size="scalable"))
    return file


def draw_picture(axes: "Axes", picture: np.ndarray) -> None:
    """A uint8 picture, grey or RGB, with crisp pixels."""
    height, width = picture.shape[:2]
    times = max(1, min(-(-_CRISP_PIXELS // width), isqrt(MOST_PIXELS // (height * width))))
    large = np.atleast_3d(picture).repeat(times, axis=0).repeat(times, axis=1)
    axes.imshow(np.broadcast_to(large, (*large.shape[:2], 3)), interpolation="none")
    axes.set(xticks=[], yticks=[], frame_on=False)


def use_log_scale(axes: "Axes", which: str) -> None:
    """On the x or the y axis, with plain labels: Matplotlib's own are mathtext."""
    from matplotlib.ticker import LogLocator

    getattr(axes, f"set_{which}scale")("log", nonpositive="mask")
    axis = getattr(axes, f"{which}axis")
    low, high = getattr(axes, f"get_{which}lim")()
    axis.set_major_locator(LogLocator(subs=(1, 3) if high < 300 * low else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def use_whole_ticks(axes: "Axes") -> None:
    """For iterations along x, however few."""
    from matplotlib.ticker import MaxNLocator

    locator = MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    axes.xaxis.set_major_locator(locator)
