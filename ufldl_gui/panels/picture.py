"""A whole picture: one feature's responses over it, beside the picture rebuilt from its codes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from ufldl_core.runs.run import Run
from ufldl_core.scenes.codes import Rebuilt, own_sparsity, rebuild_in_stages, response_map
from ufldl_core.scenes.drawing import draw_like_original, draw_read, draw_responses, draw_whitened
from ufldl_core.scenes.scene import Scene
from ufldl_gui.panels.exploring import ScenePanel
from ufldl_gui.panels.panel import Context, Panel
from ufldl_gui.widgets.builders import button, checkbox, clipped, column, combo, label, named, row
from ufldl_gui.widgets.canvas import link
from ufldl_gui.widgets.pager import Pager
from ufldl_gui.widgets.scene_view import SceneView
from ufldl_gui.worker import Work

# The E12 series, from codes that are all but exact to none at all.
SPARSITIES = np.outer(
    [0.01, 0.1, 1, 10], [1, 1.2, 1.5, 1.8, 2.2, 2.7, 3.3, 3.9, 4.7, 5.6, 6.8, 8.2]
)
SPARSITIES = SPARSITIES.ravel()[:43].round(3)
_STAGE = 0.025  # seconds


class PicturePanel(Panel):
    """Each half updates by itself, so that a click on a tile does not wait for the codes."""

    reading = (
        "Point to see a patch as a sum of tiles; click to pin it. Click a tile to see "
        "where it responds, in orange. A larger λ leaves fewer tiles; broad shading is given."
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.original, self.rebuilt = _Original(context), _Rebuilt(context)
        self.home = self.original.view
        link(self.original.view, self.rebuilt.view)
        self.set_content(row(self.original, self.rebuilt, grow=(1, 1), margin=4))


class _Seen(NamedTuple):
    scene: Scene
    whitened: bool
    picture: np.ndarray
    responses: np.ndarray | None = None


class _Original(ScenePanel):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._seen: _Seen | None = None
        self.pager, self.view = Pager(self.exploration), SceneView("Picture", self.exploration)
        self.stage = combo("Picture shown", {False: "As read", True: "Whitened"}, self._changed)
        tip = "Colours each place by how strongly the selected feature responds there."
        self.mapped = checkbox("Responses of a tile", self._changed, tip, checked=True)
        above, below = row(self.stage, self.pager, grow=self.pager), self.mapped
        self.set_content(column(above, self.view, below, grow=self.view))
        self.view_state.marked.connect(self.answer)
        self.view_state.data_changed.connect(self.answer)

    def request(self) -> Work | str:
        """The picture is there before any run."""
        run = self.view_state.run
        feature = self.view_state.feature if self.mapped.isChecked() else None
        data = run or self.view_state.data
        if data is None:
            return "Reading the data…"
        scene = self.exploration.scene_of(data)
        if isinstance(scene, str):
            return scene
        last, whitened, sparsity = self._seen, self.stage.currentData(), self.exploration.sparsity

        def work() -> _Seen:
            if last and (last.scene, last.whitened) == (scene, whitened):
                picture = last.picture
            else:
                picture = draw_whitened(scene, data.whitening) if whitened else draw_read(scene)
            if run is None or feature is None:
                return _Seen(scene, whitened, picture)
            levels = draw_responses(scene, response_map(run, scene, feature, sparsity))
            return _Seen(scene, whitened, picture, levels)

        return work

    def present(self, seen: _Seen) -> None:
        if self._seen is None or seen.picture is not self._seen.picture:
            self.view.show_scene(seen.scene, seen.picture)
        self._seen = seen
        self.view.show_responses(seen.responses)
        feature = self.view_state.feature
        self.mapped.setEnabled(feature is not None)
        self.mapped.setText("Responses of " + ("a tile" if feature is None else f"tile {feature}"))

    def _changed(self, _: bool) -> None:
        self.answer()


class _Stage(NamedTuple):
    wish: tuple[Any, ...]  # the scene, and all else that the user chose
    awaited: bool  # or it only follows training
    run: Run
    stages: Iterator[Rebuilt]
    rebuilt: Rebuilt
    picture: np.ndarray
    sparsity: float


class _Rebuilt(ScenePanel):
    without_run = "Press Train to see this picture rebuilt from the features, as they form."

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.view, self.text = SceneView("Rebuilt picture", self.exploration), clipped()
        self.text.setToolTip("Active codes in the mean patch, and the variance that they explain.")
        self._last: _Stage | None = None
        tip = "Encodes under another λ. The run itself does not change."
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Sparsity λ", tip)
        self.slider.setRange(0, len(SPARSITIES) - 1)
        self.slider.setPageStep(6)
        self.slider.valueChanged.connect(lambda at: self.exploration.tune(float(SPARSITIES[at])))
        self.value = label()
        tip = "Go back to the run's own codes."
        self.reset = button("Reset", lambda: self.exploration.tune(None), tip)
        self._title = label()
        above = row(self._title, self.text, self.reset, grow=self.text)
        below = row(self.value, self.slider, grow=self.slider)
        self.set_content(column(above, self.view, below, grow=self.view))

    def work_for(self, run: Run, scene: Scene) -> Work:
        """A stage at a time, so that neither pointing nor the slider waits for a slow encoder."""
        last, self._last = self._last, None
        sparsity, near = self.exploration.sparsity, self.exploration.place
        wish = (scene, sparsity, self.view_state.cursor, self.session.entry)
        if last and last.wish == wish and not last.rebuilt.is_complete:
            stages, run, awaited = last.stages, last.run, last.awaited
        else:
            before = last.rebuilt if last and last.wish[0] is scene else None
            stages = rebuild_in_stages(
                run, scene, sparsity, seconds=_STAGE, near=near, before=before
            )
            awaited = last is None or last.wish != wish

        def work() -> _Stage:
            rebuilt, used = next(stages), sparsity or own_sparsity(run)
            picture = draw_like_original(scene, rebuilt.values)
            return _Stage(wish, awaited, run, stages, rebuilt, picture, used)

        return work

    def present(self, stage: _Stage) -> None:
        self._last, rebuilt, sparsity = stage, stage.rebuilt, stage.sparsity
        scene = stage.wish[0]
        self._title.setText("Rebuilt" if scene.original is scene.read else "Rebuilt, filtered")
        self.view.show_scene(scene, stage.picture)
        if rebuilt.is_complete:
            figures = f"{rebuilt.active:.1f} tiles a patch: {rebuilt.explained:.0%}"
            self.text.setText(stage.run.shape.reword(figures))
        elif stage.awaited:
            self.text.setText("…")
        if not rebuilt.is_complete or stage.run is not self.view_state.run:
            self.go_on(at_once=stage.awaited and not rebuilt.is_complete)
        self.value.setText(f"λ = {sparsity:.3g}")
        self.value.setMinimumWidth(self.fontMetrics().horizontalAdvance("λ = 0.000 "))
        self.reset.setEnabled(self.exploration.sparsity is not None)
        if self.exploration.sparsity in (None, sparsity):  # or it has moved on since
            with QSignalBlocker(self.slider):
                self.slider.setValue(int(np.abs(SPARSITIES - sparsity).argmin()))
