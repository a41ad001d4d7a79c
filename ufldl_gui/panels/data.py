"""The data itself: a whole picture as it was read, and as the model sees it."""

import numpy as np
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout

from ufldl_core.scenes.drawing import draw_read, draw_whitened
from ufldl_core.scenes.scene import Scene
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.state.exploration import Exploration
from ufldl_gui.widgets.builders import column, label, row
from ufldl_gui.widgets.canvas import link
from ufldl_gui.widgets.pager import Pager
from ufldl_gui.widgets.scene_view import SceneView
from ufldl_gui.worker import Work

_OF_VECTORS = "Each curve is one sample. Whitening takes out the correlations between its values."
_UNWHITENED = "Train learns from the data without whitening it. The Whitening tab says why."


class DataPanel(LivePanel):
    """Follows the shown run or, once the data or its settings are changed, the next one."""

    reading = (
        "Whitening takes out what neighbours share, such as smooth shading, and leaves the edges. "
        "Train learns features from what is left."
    )

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.pictures)
        # Its own, as the run that is being explored may have learned from other data.
        self._exploration = Exploration(self, self.session.workers.files)
        self.pager = Pager(self._exploration)
        self.read, self.white = SceneView("Picture as read"), SceneView("Whitened picture")
        link(self.read, self.white)
        self._white_title = label()
        self._sides = row(
            column(label("As read"), self.read, grow=self.read),
            column(self._white_title, self.white, grow=self.white),
            grow=(1, 1),
        )
        self.set_content(column(self.pager, self._sides, grow=self._sides, margin=4))
        self.view_state.data_changed.connect(self.answer)
        self._exploration.turned.connect(self.answer)

    def request(self) -> Work | str:
        data = self.view_state.data
        if data is None:
            return "Reading the data… File > Open loads your own."
        scene = self._exploration.scene_of(data)
        if isinstance(scene, str):
            return scene
        whitening = data.whitening
        return lambda: (scene, whitening.method, draw_read(scene), draw_whitened(scene, whitening))

    def present(self, result: tuple[Scene, str, np.ndarray, np.ndarray]) -> None:
        scene, method, read, white = result
        self._white_title.setText("Not whitened" if method == "none" else "Whitened")
        data = self.view_state.data
        whitened = _OF_VECTORS if data and data.shape.is_vector else self.reading
        self.explain(_UNWHITENED if method == "none" else whitened)
        self.read.show_scene(scene, read)
        self.white.show_scene(scene, white)
        self._orient()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._orient()

    def _orient(self) -> None:
        """Side by side or one above the other, whichever shows them larger."""
        if self.read.shown:
            width, height = self.read.image.width(), self.read.image.height()
            tall = self.height() - 7 * self.fontMetrics().height()
            beside = self.width() * height > tall * width
            ways = QBoxLayout.Direction
            self._sides.setDirection(ways.LeftToRight if beside else ways.TopToBottom)
