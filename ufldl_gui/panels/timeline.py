"""Scrubs and plays through a run's snapshots."""

from bisect import bisect_left

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QSlider, QWidget

from ufldl_core.runs.history import Snapshot
from ufldl_gui.state.session import Session, State
from ufldl_gui.state.view_state import ViewState
from ufldl_gui.widgets.builders import button, label, named, row

_REPLAY_RATE = 20  # snapshots per second, unless the pace is slower


class Timeline(QWidget):
    """A slider over the snapshots, with Replay."""

    mode_changed = Signal()  # a replay began or halted, or the run was rewound or caught up

    def __init__(self, session: Session, view_state: ViewState) -> None:
        super().__init__()
        self._session, self._view_state = session, view_state
        self._moments: tuple[Snapshot, ...] = ()
        self._rewound, self._player = False, QTimer(self)
        self._player.timeout.connect(self._advance)
        self.play = button("Replay", self.toggle, "Play the run again from its random start.")
        tip = "Drag to any moment of the run. Snapshots are dense early and sparse late."
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Timeline", tip)
        self.slider.setMaximum(0)
        self.slider.valueChanged.connect(lambda at: view_state.seek(self._moments[at].iteration))
        self._position = label()
        self._position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._position.setMinimumWidth(self.fontMetrics().horizontalAdvance("Iteration 00,000,000"))
        self.setLayout(row(self.play, self.slider, self._position, grow=self.slider, margin=2))
        self.setEnabled(False)
        self.mode_changed.connect(self._relabel)
        view_state.moved.connect(self._refresh)
        session.run_changed.connect(self._run_changed)

    @property
    def playing(self) -> bool:
        return self._player.isActive()

    def step(self) -> None:
        """Hold the replay or, if it is held, show its next snapshot."""
        if self.playing:
            self._halt()
        else:
            self._advance()

    def toggle(self) -> None:
        if self.playing:
            self._halt()
        else:
            self.replay(from_start=not self._rewound)

    def replay(self, *, from_start: bool = True) -> None:
        self._session.pause()
        if from_start:
            self.slider.setValue(0)
        self._player.start(int(1000 / min(self._session.pace or _REPLAY_RATE, _REPLAY_RATE)))
        self.mode_changed.emit()

    def _advance(self) -> None:
        self.slider.setValue(self.slider.value() + 1)
        if self.slider.value() == self.slider.maximum():
            self._halt()

    def _halt(self) -> None:
        self._player.stop()
        self.mode_changed.emit()

    def _relabel(self) -> None:
        self.play.setText("Hold" if self.playing else "Play on" if self._rewound else "Replay")

    def _run_changed(self) -> None:
        if self.playing and self._view_state.cursor is None:
            self._halt()

    def _refresh(self) -> None:
        latest, shown = self._session.run, self._view_state.run
        if latest is None or shown is None:
            self.setEnabled(False)
            self._position.clear()
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(0)
            return
        if self._rewound != (shown is not latest):
            self._rewound = shown is not latest
            self.mode_changed.emit()
        self._moments = latest.timeline()
        place = bisect_left(self._moments, shown.iteration, key=lambda each: each.iteration)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(self._moments) - 1)
            self.slider.setValue(place)
        self.setEnabled(len(self._moments) > 1 or self._session.state is State.RUNNING)
        self._position.setText(f"Iteration {shown.iteration:,}")
