"""The patch under the pointer, as a sum of tiles."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from ufldl_core.render.grid import normalise_tiles, to_uint8
from ufldl_core.render.samples import as_pictures
from ufldl_core.runs.run import Run
from ufldl_core.scenes.codes import Sum, decompose_at
from ufldl_core.scenes.scene import Scene
from ufldl_gui.panels.exploring import ScenePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets.builders import column, label, named, row
from ufldl_gui.widgets.equation import Equation, Term
from ufldl_gui.worker import Work

_MOST_TILES = 120  # more than fit a screen
_LEADING_TERMS = 3  # the patch as read, whitened, and summed


class RebuildPanel(ScenePanel):
    """A slider adds the tiles one by one."""

    reading = "The patch, as the model sees it, is a sum of tiles, each times the number under it."
    without_run = "Train a run to see a patch being built from its features."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.equation, self.text = Equation("The patch as a sum"), label()
        self._most: int | None = None  # tiles in the sum; None is all, however many a patch has
        tip = "Adds the tiles one by one, the strongest first."
        self.home = self.slider = named(QSlider(Qt.Orientation.Horizontal), "Tiles used", tip)
        self.slider.valueChanged.connect(self._limit)
        controls = row(self.text, self.slider, grow=self.slider)
        self.set_content(column(self.equation, controls, grow=self.equation, margin=4))
        self.exploration.pointed.connect(self.answer)
        self.equation.picked.connect(self.view_state.select)
        self.view_state.marked.connect(lambda: self.equation.mark(self.view_state.feature))
        self.equation.mark(self.view_state.feature)

    def work_for(self, run: Run, scene: Scene) -> Work:
        place, sparsity, most = self.exploration.place, self.exploration.sparsity, self._most
        # The sum holds for these two views, whereas filters take a patch apart.
        view = "basis" if self.view_state.view == "basis" else "weights"

        def work() -> tuple[Sum, list[Term]]:
            parts = decompose_at(run, scene, place, sparsity, most)
            return parts, _terms(run, view, scene.sample_at(scene.read, place), parts)

        return work

    def present(self, result: tuple[Sum, list[Term]]) -> None:
        parts, terms = result
        count = len(parts.features)
        self.equation.show_terms(terms, _LEADING_TERMS + count)
        self.text.setText(f"{parts.used} of {count} tiles explain {parts.explained:.0%}")
        self.text.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("000 of 000 tiles explain 100%")
        )
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(count)
            self.slider.setValue(count if self._most is None else self._most)

    def _limit(self, most: int) -> None:
        self._most = None if most == self.slider.maximum() else most
        self.answer()


def _terms(run: Run, view: str, read: np.ndarray, parts: Sum) -> list[Term]:
    white, total = normalise_tiles(run.tiles(view, np.stack([parts.white, parts.total])), "shared")
    seen = "scaled" if run.whitening.method == "none" else "whitened"
    terms = [
        Term("", as_pictures(to_uint8(read[None]))[0], "as read"),
        Term("→", white, "centred" if view == "basis" else seen),
        Term("≈", total, "sum"),
    ]
    features = parts.features[:_MOST_TILES]
    tiles = normalise_tiles(run.tiles(view, parts.parts[:_MOST_TILES])) if len(features) else ()
    for place, (feature, tile) in enumerate(zip(features.tolist(), tiles, strict=True)):
        code = parts.amounts[place]
        sign, factor = ("=", code) if place == 0 else ("+" if code > 0 else "−", abs(code))
        text = f"{factor:.{2 if abs(factor) >= 0.01 else 4}f}"
        terms.append(Term(sign, tile, text.replace("-", "−"), feature, place >= parts.used))
    return terms
