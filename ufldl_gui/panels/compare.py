"""Selected runs: their curves overlaid, and their bases side by side, matched to the first."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout

from ufldl_core.analysis.lineup import MOST_BASES, MOST_RUNS, Lineup, line_up
from ufldl_core.export.comparison import export_comparison
from ufldl_core.export.page import FIGURE_FORMATS
from ufldl_core.render.grid import normalise_tiles
from ufldl_gui.dialogs.figure_form import width_field
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import theme
from ufldl_gui.widgets.builders import (
    STRETCH,
    button,
    checkbox,
    column,
    combo,
    label,
    row,
    show_text,
)
from ufldl_gui.widgets.canvas import link
from ufldl_gui.widgets.keys import spell_keys_in
from ufldl_gui.widgets.plots import AXES, Plot, set_points
from ufldl_gui.widgets.tile_view import TileView
from ufldl_gui.worker import Work


class ComparePanel(LivePanel):
    """The selected runs' bases, over their costs."""

    reading = (
        "Matched bases show like features in like places. A similarity of 1 is the same basis."
    )
    least_rest = 0.5

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.files)
        self.plot = Plot("Costs", AXES["seconds"], "Cost", legend=MOST_RUNS)
        self.axis = combo("Horizontal axis", dict(reversed(AXES.items())), lambda _: self.answer())
        self._log = checkbox("Log", lambda on: self.plot.item.setLogMode(x=on))
        tip = "Reorder each basis to resemble the first. Groups and PCA keep their order."
        self.match = checkbox("Match", lambda _: self.answer(), tip, checked=True)
        self.export = button(
            "Figure…", self._export, "Save this comparison, as it is zoomed, as PDF, SVG or PNG."
        )
        self.inches = width_field()
        self.inches.setSuffix(" in wide")
        self.remark = label(wrap=True, quiet=True)
        self.grids = [TileView(f"Basis {place + 1}", zoomable=True) for place in range(MOST_BASES)]
        link(*self.grids)
        self.captions = [label(wrap=True) for _ in self.grids]
        self._sides = QGridLayout()
        for place, (grid, caption) in enumerate(zip(self.grids, self.captions, strict=True)):
            caption.setAlignment(Qt.AlignmentFlag.AlignTop)
            self._sides.addWidget(grid, 0, place)
            self._sides.addWidget(caption, 1, place)
        self._sides.setRowStretch(0, 1)
        costs = checkbox("Costs by", self._show_costs, "Off, the bases get the room.", checked=True)
        controls = row(costs, self.axis, self._log, STRETCH, self.match, self.inches, self.export)
        self.set_content(
            column(controls, self._sides, self.plot, self.remark, grow=(0, 2, 1, 0), margin=4)
        )
        self.view_state.selected.connect(self.answer)
        self.view_state.moved.connect(self.outdate)

    def request(self) -> Work | str:
        if len(self.view_state.selection) < 2:
            return spell_keys_in(
                "Select two or more runs in the Runs list (Ctrl-click) to compare them."
            )
        numbers, gather = [entry.number for entry in self.view_state.selection], self._gatherer()
        contrast = self.view_state.contrast

        def work() -> tuple[list[int], Lineup, list[np.ndarray]]:
            lineup = gather()
            return (
                numbers,
                lineup,
                [normalise_tiles(basis.tiles, contrast, play=True) for basis in lineup.bases],
            )

        return work

    def present(self, result: tuple[list[int], Lineup, list[np.ndarray]]) -> None:
        numbers, lineup, shades = result
        for place, (grid, caption) in enumerate(zip(self.grids, self.captions, strict=True)):
            used = place < len(shades)
            grid.setVisible(used)
            caption.setVisible(used)
            self._sides.setColumnStretch(place, int(used))
            if used:
                basis = lineup.bases[place]
                grid.show_tiles(shades[place], basis.columns)
                caption.setText(f"{basis.name}\n{basis.caption}")
        self.plot.wipe()
        self.plot.item.setLabel("bottom", AXES[lineup.axis])
        for place, points in lineup.curves.items():
            set_points(self.plot.line(theme.SERIES[place], f"Run {numbers[place]}"), *points)
        remark = "" if self.plot.isHidden() else lineup.caveat
        if len(numbers) > MOST_BASES:
            remark += f" Of {len(numbers)} runs, the first {MOST_BASES} show their bases"
            remark += f", and {MOST_RUNS} their costs." if len(numbers) > MOST_RUNS else "."
        show_text(self.remark, remark.strip())

    def export_view(self) -> bool:
        if comparing := len(self.view_state.selection) > 1:
            self._export()
        return comparing

    def _show_costs(self, shown: bool) -> None:
        self.plot.setVisible(shown)
        for control in (self.axis, self._log):
            control.setEnabled(shown)
        self.answer()

    def _gatherer(self) -> Callable[[], Lineup]:
        """The background work that lines up the runs that are selected now."""
        entries = self.view_state.selection[:MOST_RUNS]
        loaders = {entry.name: self.session.library.loader(entry) for entry in entries}
        view, axis, match = self.view_state.view, self.axis.currentData(), self.match.isChecked()
        return lambda: line_up(
            ((name, load()) for name, load in loaders.items()), view, axis, match
        )

    def _export(self) -> None:
        gather, logarithmic = self._gatherer(), self._log.isChecked()
        options: dict[str, Any] = {"contrast": self.view_state.contrast}
        options["width"] = self.inches.value()
        box = self.plot.box
        if self.plot.isHidden():
            options["panels"] = ["grid"]
        for axis, name in enumerate(("x_limits", "cost_limits")):
            if not box.autoRangeEnabled()[axis]:  # The figure keeps the user's zoom.
                ends = box.viewRange()[axis]
                options[name] = [10**end for end in ends] if logarithmic and not axis else ends

        def write(path: Path) -> None:
            export_comparison(gather(), path, logarithmic=logarithmic, **options)

        self.pickers.write("Export the comparison", FIGURE_FORMATS, "comparison", write)
