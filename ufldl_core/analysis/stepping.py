"""The inside of one step: the run's own solver takes it again, and is listened to."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ufldl_core import kernels
from ufldl_core.analysis.schedule import count_steps, sparsity_after
from ufldl_core.errors import UfldlError
from ufldl_core.immutable import writable
from ufldl_core.runs.run import Run
from ufldl_core.solvers import tracing
from ufldl_core.solvers.base import Solver, State
from ufldl_core.solvers.geometry import Stiefel

# Of the first trial's size. Each new point costs a pass over the patches, and the cost bends most
# near the start.
_LINE_POINTS = np.array([0, 0.2, 0.4, 0.67, 1, 1.6])


class Search(NamedTuple):
    """The cost along a step, and what a line search tried on it."""

    sizes: np.ndarray
    costs: np.ndarray
    armijo: np.ndarray | None  # at `sizes`: what a trial must get below, if it is tested
    rejected: np.ndarray  # (trials, 2): size and cost
    accepted: tracing.Trial | None
    grams: tuple[np.ndarray, np.ndarray] | None  # W Wᵀ before and after projection, if it is I


class Inference(NamedTuple):
    """The codes of a few patches at each stage, with the two terms of their cost."""

    patches: np.ndarray  # (j, n), whitened
    codes: np.ndarray  # (stages, j, k)
    residual: np.ndarray  # (stages, j)
    sparsity: np.ndarray  # (stages, j), with λ


class Trace(NamedTuple):
    """The step that follows `iteration`."""

    iteration: int
    story: str  # what the solver does, in its own words
    before: np.ndarray  # (k, n)
    after: np.ndarray
    search: Search | None
    inference: Inference | None


def trace_step(run: Run, patches: np.ndarray, iteration: int | None = None) -> Trace:
    """Take the run's next step, or the one after the snapshot of `iteration`. The run stays as is.

    A snapshot holds rounded weights and no momentum, so its step is only near the one taken.

    Parameters
    ----------
    patches
        (m, n): the whitened patches that the run learns from.

    Examples
    --------
    >>> import ufldl_core
    >>> training = ufldl_core.start(preset="ica-textbook", patches=1000, features=16)
    >>> trace = trace_step(training.run, training.prepared.patches)
    >>> bool(trace.search.accepted.cost == training.step().history["cost"][-1])
    True
    """
    then = run.at(iteration)
    settings = run.settings.with_derived_values(sparsity=sparsity_after(run, then.iteration))
    with kernels.threads.cores(settings.threads), np.errstate(all="ignore"):
        problem = replace(run, settings=settings).make_problem(patches)
        solver = run.model.make_solver(problem)
        state = _state_at(run, then, solver)
        with tracing.recording() as events:
            step = solver.step(state)
        after = step.state.weights
        if not (np.isfinite(after).all() and np.isfinite(sum(step.terms.values()))):
            raise UfldlError("The next step diverges. Rewind to an earlier one, or train anew.")
        story = " ".join(dict.fromkeys(each for each in events if isinstance(each, str)))
        search = _follow_search(events, moved=not np.array_equal(after, state.weights))
        inference = _follow_inference(events, state.weights, solver)
    return Trace(then.iteration, story, state.weights, after, search, inference)


def _state_at(run: Run, then: Run, solver: Solver) -> State:
    if then is run:
        return solver.state_type(**writable(run.next_state))
    weights = then.state["weights"].astype(solver.patches.dtype)
    n_steps = int(count_steps(run, np.array(then.iteration)))
    last = float(then.history["step_size"][-1]) if n_steps else 0.0
    others: dict[str, Any] = then.parameters
    return replace(solver.rebuild_state(weights, n_steps, last), **others)


def _follow_search(events: list[tracing.Event], *, moved: bool) -> Search | None:
    """The last search: L-BFGS may forget its memory, and begin another."""
    line, trials = None, list[tracing.Trial]()
    for event in events:
        if isinstance(event, tracing.Line):
            line, trials = event, []
        elif isinstance(event, tracing.Trial):
            trials.append(event)
    if line is None:
        return None
    sizes, known = _LINE_POINTS * (trials[0].size if trials else 1), {0: line.cost, **dict(trials)}

    def cost_at(size: float) -> float:
        if size in known:
            return known[size]
        return line.cost_of(line.geometry.project(line.weights - size * line.direction))

    costs = np.array([cost_at(size) for size in sizes.tolist()])
    if not np.isfinite([*costs, *(trial.cost for trial in trials)]).all():
        return None
    accepted = trials.pop() if moved and trials else None
    grams = None
    if accepted and isinstance(line.geometry, Stiefel):
        stepped = line.weights - accepted.size * line.direction
        projected = line.geometry.project(stepped).astype(float)
        grams = (stepped.astype(float) @ stepped.T, projected @ projected.T)
    armijo = line.cost - line.demand * line.slope * sizes if line.demand else None
    return Search(sizes, costs, armijo, np.reshape(trials, (-1, 2)), accepted, grams)


def _follow_inference(
    events: list[tracing.Event], atoms: np.ndarray, solver: Solver
) -> Inference | None:
    stages = [event for event in events if isinstance(event, tracing.Codes)]
    if not stages:
        return None
    patches, codes = stages[0].patches, np.array([stage.codes for stage in stages])
    residual = np.sum((codes @ atoms - patches) ** 2, axis=2)
    if solver.penalty.smoothing == 0:  # The smooth kernel would divide by zero.
        penalty = np.abs(codes).sum(axis=2)
    else:
        measure = kernels.smooth_codes.feature_cost
        each = codes.reshape(-1, 1, len(atoms))
        costs = [measure(code, atoms, patches[:1], solver.penalty, 0)[1] for code in each]
        penalty = np.reshape(costs, residual.shape)
    return Inference(patches, codes, residual, solver.settings.sparsity * penalty)
