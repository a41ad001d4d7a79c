"""A few features before a step, what it adds to them, and after."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from ufldl_core.render.grid import normalise_tiles
from ufldl_gui.widgets.builders import label
from ufldl_gui.widgets.tile_view import TileView

SHOWN_FEATURES = 6


class UpdateView(QWidget):
    """Three small grids, with the same feature in the same cell of each."""

    picked = Signal(int)  # a feature

    def __init__(self) -> None:
        super().__init__()
        self.features: list[int] = []
        self.grids = [TileView(name, pickable=True) for name in ("Before", "Change", "After")]
        self._titles = [label(grid.accessibleName()) for grid in self.grids]
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(2)
        for place, (title, grid) in enumerate(zip(self._titles, self.grids, strict=True)):
            layout.addWidget(title, 0, place)
            layout.addWidget(grid, 1, place)
            layout.setColumnStretch(place, 1)
            grid.setMinimumHeight(40)
            grid.picked.connect(lambda cell: self.picked.emit(self.features[cell]))
        layout.setRowStretch(1, 1)

    def show_update(
        self, features: list[int], before: np.ndarray, after: np.ndarray, columns: int
    ) -> None:
        """The tiles of these `features`. Their change is magnified, and its size is told."""
        self.features, change = features, after - before
        for grid, tiles in zip(self.grids, (before, change, after), strict=True):
            grid.show_tiles(normalise_tiles(tiles), min(columns, len(tiles)))
        share = np.linalg.norm(change) / (np.linalg.norm(before) or 1)
        self._titles[1].setText(
            f"Change: {100 * share:.2g}%, magnified" if share < 0.995 else "Change"
        )

    def mark(self, feature: int | None) -> None:
        """Outline the selected feature, if it is among these."""
        for grid in self.grids:
            grid.mark(self.features.index(feature) if feature in self.features else None)
