"""Selected runs: their curves overlaid, and their bases side by side, matched to the first."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout

from ufldl_core.analysis.matching import compare
from ufldl_core.errors import DataError
from ufldl_core.export.mosaic import shaded
from ufldl_core.runs.run import Run
from ufldl_core.settings import described
from ufldl_core.solvers.groups import grid_columns
from ufldl_gui import theme
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.runs import RunsPanel
from ufldl_gui.plots import AXES, Plot, curve_points, set_points
from ufldl_gui.session import Session
from ufldl_gui.tile_view import TileView
from ufldl_gui.viewpoint import Viewpoint
from ufldl_gui.widgets import STRETCH, column, combo, label, named, row
from ufldl_gui.worker import Work

_MOST_GRIDS = 3


class _Side(NamedTuple):
    tiles: np.ndarray
    columns: int
    caption: str


class ComparePanel(LivePanel):
    least_rest = 0.5

    def __init__(self, session: Session, viewpoint: Viewpoint, runs: RunsPanel) -> None:
        super().__init__(session, session.workers.files)
        self._viewpoint, self._runs = viewpoint, runs
        self.plot = Plot("Costs", AXES["seconds"], "Cost per patch", legend=1)
        self.axis = combo("Horizontal axis", dict(reversed(AXES.items())), lambda _: self.answer())
        logarithmic = named(QCheckBox("Log axis"), "Logarithmic horizontal axis")
        logarithmic.toggled.connect(lambda on: self.plot.item.setLogMode(x=on))
        tip = "Reorder each basis, and flip its signs, to resemble the first. Maps stay whole."
        self.match = named(QCheckBox("Match to the first"), "Match to the first", tip)
        self.match.setChecked(True)
        self.match.toggled.connect(self.answer)
        self.grids = [TileView(f"Basis {place + 1}", zoomable=True) for place in range(_MOST_GRIDS)]
        self.captions = [label(wrap=True) for _ in self.grids]
        sides = QGridLayout()
        for place, (grid, caption) in enumerate(zip(self.grids, self.captions, strict=True)):
            caption.setAlignment(Qt.AlignmentFlag.AlignTop)
            sides.addWidget(grid, 0, place)
            sides.addWidget(caption, 1, place)
        sides.setRowStretch(0, 1)
        self._sides = sides
        controls = row(label("Against"), self.axis, logarithmic, STRETCH, self.match)
        layout = column(controls, sides, self.plot, margin=4)
        layout.setStretch(1, 3)
        layout.setStretch(2, 2)
        self.set_content(layout)
        runs.selection_changed.connect(self.answer)
        viewpoint.moved.connect(self.outdate)

    def request(self) -> Work | str:
        entries = self._runs.selected[: len(theme.SERIES)]
        if len(entries) < 2:
            return "Select two or more runs in the Runs list (Ctrl-click) to compare them."
        loaders = {entry.name: self.session.library.loader(entry) for entry in entries}
        view, axis, match = self._viewpoint.view, self.axis.currentData(), self.match.isChecked()
        return lambda: _compared(loaders, view, axis, match)

    def present(self, result: tuple[list[_Side], dict[str, tuple[np.ndarray, np.ndarray]]]) -> None:
        sides, curves = result
        for place, (grid, caption) in enumerate(zip(self.grids, self.captions, strict=True)):
            used = place < len(sides)
            grid.setVisible(used)
            caption.setVisible(used)
            self._sides.setColumnStretch(place, int(used))
            if used:
                grid.show_tiles(sides[place].tiles, sides[place].columns)
                caption.setText(sides[place].caption)
        self.plot.wipe()
        self.plot.item.setLabel("bottom", self.axis.currentText())
        for (name, (x, y)), colour in zip(curves.items(), theme.SERIES, strict=False):
            set_points(self.plot.line(colour, name), x, y)


def _compared(
    loaders: dict[str, Callable[[], Run]], view: str, axis: str, match: bool
) -> tuple[list[_Side], dict[str, tuple[np.ndarray, np.ndarray]]]:
    sides, curves, first = list[_Side](), {}, None
    for name, load in loaders.items():
        run = load()
        first = first or run
        if run.iteration:
            curves[name] = curve_points(run, "cost", axis)
        if len(sides) < _MOST_GRIDS:
            sides.append(_side(name, run, first, view, match))
    return sides, curves


def _side(name: str, run: Run, first: Run, view: str, match: bool) -> _Side:
    tiles, columns = run.whitening.tiles(run.weights, view), grid_columns(run.settings)
    if run is first:
        return _Side(shaded(tiles), columns, name)
    try:
        found = compare(first, run, view)
    except DataError as error:
        return _Side(shaded(tiles), columns, f"{name}\n{error}")
    if match and not run.topographic:
        tiles, columns = found.aligned(tiles), grid_columns(first.settings)
    differences = ", ".join(
        f"{described()[setting].title.lower()} {other} (not {one})"
        for setting, (one, other) in found.differences.items()
    )
    caption = f"{name}\nSimilarity {found.similarity:.2f}. " + (
        f"Differs in {differences}." if differences else ""
    )
    return _Side(shaded(tiles), columns, caption)
