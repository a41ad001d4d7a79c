"""Which features come back when only the seed is changed."""

from collections.abc import Hashable, Iterable
from itertools import islice

import numpy as np

from ufldl_core.analysis.matching import assign, directions, effective_settings, sliding_shape
from ufldl_core.runs.run import Run

MOST_SEEDS = 10  # others that a run is matched with; each costs an assignment


def experiment_key(run: Run) -> Hashable:
    """Equal for runs that differ in nothing but their seed."""
    values = effective_settings(run) | {"seed": None}
    if run.is_steered:  # Each seed arrives at a λ of its own.
        del values["sparsity"]
    return (run.origin.fingerprint, run.shape, run.user_changes, *values.items())


def other_seeds(run: Run, candidates: Iterable[Run]) -> Iterable[Run]:
    """The finished runs among `candidates` that repeat `run`, each with a seed of its own."""
    key, seen = experiment_key(run), {run.settings.seed}
    for other in candidates:
        if other.settings.seed not in seen and other.stop_reason and experiment_key(other) == key:
            seen.add(other.settings.seed)
            yield other


def measure_stability(run: Run, candidates: Iterable[Run], view: str = "weights") -> np.ndarray:
    """Each feature's |cos| with its match under another seed, as a mean over those seeds.

    Parameters
    ----------
    run
        Whose k features are judged.
    candidates
        Any runs. Up to ten that are finished, and differ from `run` only in the seed, count.
    view
        The one in which features are matched, one to one.

    Returns
    -------
    (k,), from 0 to 1; NaN if no candidate counts.

    Examples
    --------
    >>> import ufldl_core
    >>> runs = [ufldl_core.train(preset="dct", patches=1000, features=4, seed=s) for s in (0, 1)]
    >>> bool(measure_stability(runs[0], runs).min() > 0.9)
    True
    """
    others = (directions(each, view, run.shape) for each in other_seeds(run, candidates))
    return mean_similarity(directions(run, view, run.shape), others, sliding_shape(run))


def mean_similarity(
    mine: np.ndarray, others: Iterable[np.ndarray], tile: tuple[int, ...] | None
) -> np.ndarray:
    """The same for features as unit rows (k, p). `tile` is as for `assign`."""
    cosines = [np.abs(assign(mine, theirs, tile)[1]) for theirs in islice(others, MOST_SEEDS)]
    return np.mean(cosines, axis=0).clip(max=1) if cosines else np.full(len(mine), np.nan)
