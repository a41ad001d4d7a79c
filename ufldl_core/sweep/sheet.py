"""A sweep as one picture: every run's grid, with its values underneath."""

from math import isqrt
from pathlib import Path

from PIL import Image, PngImagePlugin

from ufldl_core.data.own_files import SOFTWARE
from ufldl_core.export.captions import BACKGROUND, captioned
from ufldl_core.export.rendering import MOST_PIXELS, RunRendering
from ufldl_core.output import writing
from ufldl_core.render.grid import Style
from ufldl_core.runs.run import Run
from ufldl_core.sweep.jobs import Job

_CELL = 500  # pixels across a grid at most, or less where the sheet would be too large
_MARGIN = 8
_WIDEST_ROW = 10


class ContactSheet:
    """Cells in the jobs' order, with a column for each value of the last list where that fits."""

    def __init__(self, jobs: list[Job]) -> None:
        self._side = min(_CELL, isqrt(MOST_PIXELS // (3 * len(jobs))))
        self._cells: list[tuple[Image.Image, list[str]]] = []
        last_values = len({tuple(job.varied.values())[-1:] for job in jobs})
        fits = last_values <= _WIDEST_ROW and len(jobs) <= _WIDEST_ROW * last_values
        self._columns = last_values if fits else isqrt(len(jobs) - 1) + 1

    def add(self, job: Job, run: Run | None) -> None:
        grid = self._grid(run) if run else Image.new("RGB", (1, 1), BACKGROUND)
        ending = f"cost {run.history['cost'][-1]:.5g}" if run else "failed"
        self._cells.append((grid, [", ".join(job.labels), ending]))

    def _grid(self, run: Run) -> Image.Image:
        """At the largest whole scale that fits, which keeps the pixels crisp."""
        tight, spaced = (
            max(RunRendering.of(run, Style(scale=1, gap=gap)).size()) for gap in (0, 1)
        )
        scale = max(1, (self._side - (spaced - tight)) // tight)
        grid = Image.fromarray(RunRendering.of(run, Style(scale=scale, gap=1)).picture())
        grid.thumbnail((self._side, self._side))
        return grid

    def save(self, path: Path) -> None:
        largest = max(grid.width for grid, _ in self._cells), max(g.height for g, _ in self._cells)
        cells = [captioned(_centred(grid, largest), lines) for grid, lines in self._cells]
        width, height = (side + _MARGIN for side in cells[0].size)
        rows = -(-len(cells) // self._columns)
        size = (self._columns * width + _MARGIN, rows * height + _MARGIN)
        sheet = Image.new("RGB", size, "white")
        for place, cell in enumerate(cells):
            row, column = divmod(place, self._columns)
            sheet.paste(cell, (_MARGIN + column * width, _MARGIN + row * height))
        text = PngImagePlugin.PngInfo()
        text.add_text("Software", SOFTWARE)
        with writing(path) as file:
            sheet.save(file, "PNG", pnginfo=text)


def _centred(grid: Image.Image, size: tuple[int, int]) -> Image.Image:
    cell = Image.new("RGB", size, BACKGROUND)
    cell.paste(grid, ((size[0] - grid.width) // 2, (size[1] - grid.height) // 2))
    return cell
