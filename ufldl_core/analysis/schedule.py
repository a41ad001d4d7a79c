"""What a run's solver did when. It follows from the settings, so older run files have it too."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ufldl_core.runs.run import Run


class Mark(NamedTuple):
    """Something that began after `iteration`."""

    iteration: int
    label: str
    by_user: bool = False


def find_marks(run: Run) -> list[Mark]:
    """The solver's milestones that the run has passed, and each new λ, in order.

    Examples
    --------
    >>> import ufldl_core
    >>> find_marks(ufldl_core.train(patches=1000, features=16, max_iterations=10))
    [Mark(iteration=8, label='cooling', by_user=False)]
    """
    marks = [Mark(change.iteration, f"λ = {change.after:g}", True) for change in run.user_changes]
    starts = _restarts(run)
    milestones = run.model.milestones(run)
    for start, end in zip(starts, [*starts[1:], run.iteration], strict=True):
        for n_steps, together in groupby(milestones, lambda each: each.n_steps):
            if start + n_steps < end:
                marks.append(Mark(start + n_steps, ", ".join(each.label for each in together)))
    return sorted(marks)


def choose_labelled(marks: Sequence[Mark], places: Sequence[float], gap: float) -> set[Mark]:
    """The marks whose labels fit at least `gap` apart. The user's come first, then the latest."""
    kept: dict[Mark, float] = {}
    for mark, place in sorted(zip(marks, places, strict=True), key=_precedence, reverse=True):
        if all(abs(place - other) >= gap for other in kept.values()):
            kept[mark] = place
    return set(kept)


def _precedence(placed: tuple[Mark, float]) -> tuple[bool, int]:
    return placed[0].by_user, placed[0].iteration


def count_steps(run: Run, iterations: np.ndarray) -> np.ndarray:
    """How far the solver's schedule had got after each of these numbers of iterations."""
    starts = np.array(_restarts(run))
    return iterations - starts[np.searchsorted(starts, iterations, "right") - 1]


def step_sizes(run: Run, rows: np.ndarray) -> np.ndarray:
    """What the model's `step_label` names, in these rows of the history."""
    return run.model.step_sizes(run, count_steps(run, rows), run.history["step_size"][rows])


def sparsity_after(run: Run, iteration: int) -> float:
    """The λ of the step that follows `iteration`."""
    later = (change.before for change in run.changes if change.iteration > iteration)
    return next(later, run.settings.sparsity)


def _restarts(run: Run) -> list[int]:
    return [0, *(change.iteration for change in run.user_changes)]
