"""The status bar: state, iteration, rate and progress."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from ufldl_core.runs.run import Run
from ufldl_core.runs.steering import describe_steering
from ufldl_gui.state.session import Session, State
from ufldl_gui.state.view_state import ViewState
from ufldl_gui.widgets.builders import label, named

_RATE_WINDOW = 20  # iterations
_NOTICE = 5000  # ms


class StatusBar(QStatusBar):
    """Says what the session is doing, and what Resume would do."""

    def __init__(self, session: Session, view_state: ViewState) -> None:
        super().__init__()
        self._session, self._view_state = session, view_state
        self.state, self.figures = label(), label()
        self.state.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.state.setIndent(4)
        self.progress = named(QProgressBar(textVisible=False), "Progress")
        self.progress.setMaximumSize(140, self.fontMetrics().height())
        self.addWidget(self.state, 1)
        self.addPermanentWidget(self.figures)
        self.addPermanentWidget(self.progress)
        timer = QTimer(self, interval=150)
        timer.timeout.connect(self._refresh)
        timer.start()
        session.state_changed.connect(self._refresh)
        session.noticed.connect(lambda text: self.showMessage(text, _NOTICE))
        self._refresh()

    def _refresh(self) -> None:
        session, run = self._session, self._session.run
        workers, running = session.workers, session.state is State.RUNNING
        stage, fraction = max(
            workers.kernels.stage, workers.files.stage, key=lambda each: bool(each[0])
        )
        text = session.state.value
        if stage:
            text = f"{text}. {stage}…" if running else f"{stage}…"
        elif run and session.state in (State.IDLE, State.PAUSED):
            text = self._at_rest(run)
        if running and run and not stage:
            fraction = run.progress
        if sweep := session.sweep:
            if sweep.entry and sweep.entry is not session.entry:
                text = f"The sweep waits: select run {sweep.entry.number}, and Resume. {text}"
            else:
                text = f"Sweep, run {sweep.place} of {sweep.count}. {text}"
                fraction = sweep.share(run.progress if run and sweep.entry else 0)
        self.state.setText(text)
        shown = self._view_state.run
        figures = _figures(shown) if shown and shown.iteration else ""
        if run and run.iteration and running:
            figures += _rate(run, session.pace)
        self.figures.setText(figures)
        self.progress.setVisible(bool(stage) or session.state in (State.STARTING, State.RUNNING))
        self.progress.setMaximum(0 if fraction is None else 1000)
        self.progress.setValue(round(1000 * (fraction or 0)))

    def _at_rest(self, run: Run) -> str:
        session = self._session
        if self._view_state.cursor is not None:
            return f"Rewound. The run has reached iteration {run.iteration:,}."
        if not session.can_resume:
            ending = f"{run.stop_reason} {describe_steering(run)}".strip()
            if "sparsity" in session.changes:
                ending += " Raise it to go on with the new λ, or press Train."
            return ending
        if "sparsity" in session.changes:
            return f"Resume goes on with λ = {session.changes['sparsity']:g}; Train starts afresh."
        text = "Paused." if session.state is State.PAUSED else "Stopped."
        own = run.settings.sparsity
        if (
            run.uses("sparsity")
            and not run.is_steered
            and own != session.settings_model.settings.sparsity
        ):
            return f"{text} Resume goes on with the run's own λ = {own:g}, until you type another."
        return f"{text} Resume goes on from here."


def _figures(run: Run) -> str:
    cost = run.history["cost"][-1]
    return f"Iteration {run.iteration:,}   Cost {cost:.5g}   {run.seconds:.2f} s "


def _rate(run: Run, pace: float | None) -> str:
    seconds = [0, *run.history["seconds"][-_RATE_WINDOW - 1 :]][-_RATE_WINDOW - 1 :]
    rate = min((len(seconds) - 1) / max(seconds[-1] - seconds[0], 1e-6), pace or float("inf"))
    return f"  {rate:,.0f} per second " if rate >= 10 else f"  {rate:.2g} per second "
