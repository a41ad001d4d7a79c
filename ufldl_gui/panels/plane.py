"""Two dimensions, where whitening, the cost and the solvers can all be seen at once."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QEasingCurve, QPropertyAnimation, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider

from ufldl_core.analysis.clouds import Cloud, mix_cloud, pair_pixels, read_cloud
from ufldl_core.analysis.plane import ANGLES, Plane
from ufldl_core.errors import UfldlError
from ufldl_gui.dialogs.pickers import DATA_FILES
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets import builders as make
from ufldl_gui.widgets.angle_plots import CostPlot, ShadowPlot
from ufldl_gui.widgets.plane_view import AXIS_COLOURS, PlaneView
from ufldl_gui.worker import LatestJob, Priority, Work

_DATA = {  # a title, and the lesson
    "sparse": (
        "Sparse sources",
        "Whitening sets the two arms at right angles, and leaves only a turn to find. The cost is "
        "least where the axes lie on the arms.",
    ),
    "uniform": (
        "Uniform sources",
        "These sources are flatter than a Gaussian, so the sparsest axes are the wrong ones: the "
        "diagonals. ICA of any sources finds the right ones.",
    ),
    "gaussian": (
        "Gaussian sources",
        "Whitened, a Gaussian is the same from every side. The cost is flat but for chance, so no "
        "method can find the dashed sources.",
    ),
    "three": (
        "Three directions",
        "Two axes cannot lie on three arms. Sparse coding can, as it may have more atoms than "
        "dimensions.",
    ),
    "pixels": (
        "Neighbouring pixels",
        "Neighbours are nearly equal. Whitening magnifies their difference, which is mostly zero "
        "and sometimes large: an edge.",
    ),
}
_FILE_LESSON = "The cost is least where the points' shadow on the axis is most sharply peaked."
_METHODS = {
    "textbook": "ICA, textbook",
    "fast": "ICA",
    "any": "ICA of any sources",
    "coding": "Sparse coding, 3 atoms",
}
_WHITENING_TIME, _STEP_TIME = 1200, 100  # ms
_FULL = 100  # the slider's end


class PlanePanel(LivePanel):
    """The points and the axes move at once. The curve and the solver come from the worker."""

    reading = "Drag an axis, and watch the cost."
    follows_data = False
    least_rest, share = 0.0, 1.0

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.kernels)
        self.plane: Plane | None = None
        self.axis = 0  # the one whose cost is drawn
        self._loading, self._stepping = (
            LatestJob(self.session.workers.kernels, Priority.URGENT) for _ in range(2)
        )
        self._points, self._curve_of = np.zeros((0, 2)), tuple[Any, ...]()
        self._random, self._pace = np.random.default_rng(0), QTimer(self, interval=_STEP_TIME)
        self._pace.timeout.connect(self._step)

        titles = {kind: title for kind, (title, _) in _DATA.items()}
        self.data = make.shrinkable(make.combo("Points", titles, self._choose_data))
        self.file = make.button("File…", self._ask, "Points in two columns, or two rows.")
        self.whiten = make.button("Whiten", self._toggle_whitening, "ZCA, shown as a movement.")
        self.amount = make.named(QSlider(Qt.Orientation.Horizontal), "Whitening")
        self.amount.setMaximum(_FULL)
        self._animation = QPropertyAnimation(self.amount, b"value", self)
        self._animation.setDuration(_WHITENING_TIME)
        self._animation.setEasingCurve(QEasingCurve.Type.InOutSine)
        self.method = make.shrinkable(make.combo("Method", _METHODS, self._choose_method))
        self.step = make.button("Step", self._step_once, "One iteration, from where the axes are.")
        self.solve = make.button("Solve", self._toggle_solving, "Step until the solver stops.")
        self.scatter = make.button("Random", self._scatter, "Turn the axes at random.")
        self.status, self.problem = make.clipped(), make.error_label()
        self.view, self.cost, self.shadow = PlaneView(), CostPlot(), ShadowPlot()
        self.home = self.view
        self._lay_out()

        self.amount.valueChanged.connect(self._slide)
        self.amount.actionTriggered.connect(self._animation.stop)
        self.view.turned.connect(self._turn)
        self.view.chosen.connect(self._choose_axis)
        self.view_state.data_changed.connect(self._follow_data)
        self._choose_data(self.data.currentData())

    def request(self) -> Work | str:
        """The cost against the chosen axis's angle."""
        plane, axis = self.plane, self.axis
        if plane is None:
            return "Working…"
        return lambda: (plane.costs(axis), plane.source_angles)

    def present(self, result: tuple[np.ndarray, np.ndarray]) -> None:
        """Draw the curve, and put the axis on it."""
        self.cost.show_costs(*result)
        self._show_axes()

    def open(self, path: Path) -> None:
        """Show a file's points, and list it with the others."""

        def arrived(cloud: Cloud) -> None:
            with QSignalBlocker(self.data):
                if self.data.findData(str(path)) < 0:
                    self.data.addItem(path.name, str(path))
                self.data.setCurrentIndex(self.data.findData(str(path)))
            self._begin(cloud)

        self._loading.submit(partial(read_cloud, path), arrived, self._refuse)

    def hideEvent(self, event: QHideEvent) -> None:
        self._halt()

    def _lay_out(self) -> None:
        points = make.column(
            make.row(self.data, self.file, grow=self.data),
            make.row(self.whiten, self.amount, grow=self.amount),
            self.view,
            grow=self.view,
        )
        buttons = make.row(self.step, self.solve, self.scatter)
        solver = make.column(self.method, buttons, self.cost, self.shadow, grow=(0, 0, 1, 1))
        sides = make.row(points, solver, grow=(1, 1))
        self.set_content(make.column(self.problem, sides, self.status, grow=sides, margin=4))

    def _ask(self) -> None:
        self.pickers.open_file("Open points", DATA_FILES, self.open)

    def _choose_data(self, kind: str) -> None:
        data = self.view_state.data
        work: Callable[[], Cloud] = partial(mix_cloud, kind)
        if kind not in _DATA:
            work = partial(read_cloud, Path(kind))
        elif kind == "pixels" and data is None:
            self._refuse(UfldlError("The pixels appear once pictures are loaded."))
            return
        elif kind == "pixels" and data is not None:
            work = partial(pair_pixels, data.unfiltered)
        self._loading.submit(work, self._begin, self._refuse)

    def _follow_data(self) -> None:
        if self.data.currentData() == "pixels":
            self._choose_data("pixels")

    def _refuse(self, error: UfldlError) -> None:
        make.show_text(self.problem, str(error))

    def _begin(self, cloud: Cloud) -> None:
        make.show_text(self.problem, "")
        _, lesson = _DATA.get(self.data.currentData(), ("", _FILE_LESSON))
        self.explain(f"{self.reading} {lesson}")
        self.axis = 0
        self._interfere(Plane.begin(cloud, self.method.currentData(), self.amount.value() / _FULL))

    def _choose_method(self, _: str) -> None:
        if self.plane:
            self.axis = 0
            cloud, amount, angle = self.plane.cloud, self.plane.amount, self.plane.angles[0]
            self._interfere(Plane.begin(cloud, self.method.currentData(), amount, angle))

    def _toggle_whitening(self) -> None:
        self._animation.stop()
        self._animation.setEndValue(0 if self.amount.value() == _FULL else _FULL)
        self._animation.start()

    def _slide(self, value: int) -> None:
        self.whiten.setText("Undo" if value == _FULL else "Whiten")
        if self.plane:
            self._interfere(self.plane.whiten(value / _FULL))

    def _turn(self, axis: int, angle: float) -> None:
        if self.plane:
            self._interfere(self.plane.turn(axis, angle))

    def _scatter(self) -> None:
        for axis in range(len(self.view.angles)):
            self._turn(axis, self._random.uniform(0, 180))

    def _choose_axis(self, axis: int) -> None:
        if self.plane:
            self.axis = axis
            self._show(self.plane)

    def _step_once(self) -> None:
        if self._pace.isActive():
            self._halt()
        else:
            self._step()

    def _toggle_solving(self) -> None:
        if self._pace.isActive():
            self._halt()
        else:
            self.solve.setText("Hold")
            self._pace.start()

    def _step(self) -> None:
        if self.plane and self.plane.finished:
            self._halt()
        elif self.plane and not self._stepping.busy:
            self._stepping.submit(self.plane.step, self._show)

    def _halt(self) -> None:
        self._pace.stop()
        self.solve.setText("Solve")

    def _interfere(self, plane: Plane) -> None:
        """The user's hand comes before the solver's, which goes on from there if it is solving."""
        self._stepping.cancel()
        self._show(plane)

    def _show(self, plane: Plane) -> None:
        before, self.plane = self.plane, plane
        if before is None or (before.cloud, before.amount) != (plane.cloud, plane.amount):
            self._points = plane.points
            self.view.show_cloud(self._points, plane.source_angles)
        # The curve stays as it is while only its own axis turns, or all turn together.
        others = () if plane.model.orthonormal else np.delete(plane.angles, self.axis).tolist()
        curve_of = (plane.cloud, plane.amount, plane.settings, others)
        if curve_of != self._curve_of:
            self._curve_of = curve_of
            self.answer()
        self._show_axes()

    def _show_axes(self) -> None:
        plane, axis = self.plane, self.axis
        assert plane
        angle, colour = plane.angles[axis], AXIS_COLOURS[axis]
        self.view.show_axes(plane.angles, axis)
        self.cost.show_angle(angle, [angles[axis] for angles in plane.path], colour)
        self.shadow.show_shadow(self._points @ plane.weights[axis], colour)
        words = [f"At {angle % 180:.0f}°"]
        if len(self.cost.costs):
            words[0] += f" the cost is {np.interp(angle % 180, ANGLES, self.cost.costs):.3f}"
        if plane.path:
            words.append(f"Iteration {len(plane.path)}")
        if plane.amount < 1 and plane.model.orthonormal:
            words.append("ICA needs white data: press Whiten")
        self.status.setText(f"{'. '.join(words)}. {plane.finished}")
