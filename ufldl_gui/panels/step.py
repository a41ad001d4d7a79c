"""The step that comes next from the moment on screen, taken by the run's own solver."""

from typing import NamedTuple

import numpy as np

from ufldl_core.analysis.stepping import Search, Trace, trace_step
from ufldl_core.errors import MissingData
from ufldl_core.runs.preparation import prepare_again
from ufldl_core.runs.run import Run
from ufldl_gui.panels.live import LivePanel
from ufldl_gui.panels.panel import Context
from ufldl_gui.widgets.builders import column, heading, label, row, show_text
from ufldl_gui.widgets.inference_view import InferenceView
from ufldl_gui.widgets.search_view import SearchView, smooth_costs
from ufldl_gui.widgets.update_view import SHOWN_FEATURES, UpdateView
from ufldl_gui.worker import Work

_TESTED = (
    "A trial is taken if its cost lies below the dashed Armijo line; otherwise a shorter one is "
    "tried. "
)
_UNTESTED = "The curve is the cost on all patches along the move, which ends at t = 1. "
_PROJECTED = "The squares are WWᵀ − I, where grey is zero."
_INFERRED = (
    "Slide to see the code's picture, under the patch, come to match it with few codes. Below are "
    "the atoms that it uses most."
)


class _Patches(NamedTuple):
    """What a run's steps are taken on, and a remark if that is not its own data."""

    values: np.ndarray
    remark: str = ""


class _Traced(NamedTuple):
    run: Run
    patches: _Patches
    trace: Trace
    curve: tuple[np.ndarray, np.ndarray] | None  # through the search's costs


class StepPanel(LivePanel):
    """Shows what the solver notes: a line search, an inference, or else only the update."""

    reading = "These are the features that the step changes most."

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.session.workers.kernels)
        self.trace: Trace | None = None
        self._run: Run | None = None
        self._patches: _Patches | None = None
        self.title, self.story = label(wrap=True), label(wrap=True)
        self.search, self.inference, self.update_view = SearchView(), InferenceView(), UpdateView()
        self._second = heading("2. Update")
        story = row(self._second, self.story, grow=self.story)
        story.setSpacing(12)
        parts = (self.title, self.search, self.inference, story, self.update_view)
        self.set_content(column(*parts, grow=(0, 3, 3, 0, 1), margin=4), scrolls=True)
        self.inference.patch_changed.connect(self._show_update)
        for view in (self.update_view, self.inference.code):
            view.picked.connect(self.view_state.select)
        self.view_state.switched.connect(self._forget)
        self.view_state.moved.connect(self.follow_run)
        self.view_state.marked.connect(self._show_update)

    def request(self) -> Work | str:
        """The patches of a run that is not in training are cut again, once."""
        run, cursor = self.session.run, self.view_state.cursor
        if run is None:
            return "Press Train, or press Step to start a run and take it one step at a time."
        if run.imported:
            return "An imported basis took no steps here. Name it in Start from, and press Step."
        if run.is_baseline:
            return "A baseline takes no steps. Choose ICA or sparse coding, and press Step."
        prepared = self.session.prepared
        known = _Patches(prepared.patches) if prepared else self._patches

        def work() -> _Traced:
            patches = known or _find_patches(run)
            trace = trace_step(run, patches.values, cursor)
            return _Traced(run, patches, trace, trace.search and smooth_costs(trace.search))

        return work

    def present(self, result: _Traced) -> None:
        """Show the views that the trace has something for."""
        self._run, self._patches, self.trace, curve = result
        trace, search, inference = result.trace, result.trace.search, result.trace.inference
        reword = result.run.shape.reword
        self.title.setText(reword(_describe(result)))
        show_text(self.story, reword(trace.story) if inference else "")
        self.search.setVisible(search is not None)
        self.update_view.setVisible(search is None or search.grams is None)
        for widget in (self.inference, self._second):
            widget.setVisible(inference is not None)
        reading = self.reading
        if search and curve:
            self.search.show_search(search, curve)
            reading = _UNTESTED if search.armijo is None else _TESTED
            reading += _PROJECTED if search.grams else self.reading
        if inference:
            self.inference.patch.setPrefix(reword("patch ").capitalize())
            self.inference.show_inference(inference, trace.before, self._to_samples)
            reading = _INFERRED
        self.explain(reading)
        self._show_update()

    def _to_samples(self, rows: np.ndarray) -> np.ndarray:
        assert self._run
        return self._run.tiles(self.view_state.view, rows)

    def _show_update(self) -> None:
        """The atoms that the patch uses most, or else those that move most; and the selected."""
        trace, selected = self.trace, self.view_state.feature
        if trace is None:
            return
        weight = np.linalg.norm(trace.after - trace.before, axis=1)
        if trace.inference:
            code = trace.inference.codes[-1, self.inference.patch.value() - 1]
            weight = np.abs(code) * np.linalg.norm(trace.before, axis=1)
        features = np.argsort(-weight, kind="stable")[:SHOWN_FEATURES].tolist()
        if selected is not None and selected not in features:
            features[-1] = selected
        before, after = (self._to_samples(rows[features]) for rows in (trace.before, trace.after))
        columns = SHOWN_FEATURES if trace.inference or trace.search else 2  # alone, it has room
        self.update_view.show_update(features, before, after, columns)
        self.update_view.mark(selected)
        self.inference.code.mark(selected)

    def _forget(self) -> None:
        self.trace = self._patches = self.inference.inference = None
        self.placeholder.say("Working…")


def _find_patches(run: Run) -> _Patches:
    try:
        return _Patches(prepare_again(run).patches)
    except MissingData:
        return _Patches(
            run.whiten_evaluation(),
            f"The run's data is not at hand, so this step is taken on its {len(run.evaluation):,} "
            "stored patches. Resume asks where the data is.",
        )


def _describe(traced: _Traced) -> str:
    run, trace = traced.run, traced.trace
    moment = f"From iteration {trace.iteration:,} to {trace.iteration + 1:,}"
    if trace.iteration < run.iteration:
        moment += ", roughly: it is taken again from a snapshot"
    elif run.stop_reason:
        moment += ", had the run gone on"
    story = "" if trace.inference else trace.story
    outcome = trace.search and _outcome(trace.search)
    return " ".join(filter(None, (f"{moment}.", traced.patches.remark, story, outcome)))


def _outcome(search: Search) -> str:
    if search.armijo is None:
        return ""
    if search.accepted is None:
        return "No trial passes: the cost can fall no further."
    count = len(search.rejected)
    trials = {0: "at the first trial", 1: "after one rejected trial"}
    when = trials.get(count, f"after {count} rejected trials")
    return f"It takes t = {search.accepted.size:.3g}, {when}."
