"""Setting λ so that a wanted number of features is active, through the model's own encoder.

The count drifts as the basis forms, so λ is moved at ever rarer iterations, and once more when
the run stops. Each move follows from the run alone, which keeps resuming exact.
"""

from collections.abc import Callable
from dataclasses import replace
from math import exp, log

import numpy as np

from ufldl_core import kernels
from ufldl_core.features import active_shares, norms
from ufldl_core.runs.history import significant_bits
from ufldl_core.runs.run import Run

_RANGE = (1e-4, 100)  # of λ
_GLANCE = 250  # patches that are counted while the run trains
_PROMISE = 0.1  # how far off a result may be, without a word of warning
_NOTE = "Active features: "


def steer(run: Run) -> Run:
    """The run with the λ of its next step."""
    if not run.is_steered:
        return run
    # An unbroken run would not have been settled here.
    run = replace(run.with_sparsity(None), notes=_other_notes(run))
    if significant_bits(run.iteration) > 2 or not (run.iteration or run.settings.start):
        return run  # Random weights tell nothing; then come 1, 2, 3, 4, 6, 8, 12, 16, 24…
    some = run.whiten_evaluation(every=max(1, len(run.evaluation) // _GLANCE))
    return run.with_sparsity(_search(run, some, tolerance=0.04, tries=3)[0])


def settle(run: Run) -> Run:
    """A run that has just stopped or been imported, with the λ that suits its basis, and a note."""
    if not (run.aims_at_active and run.stop_reason):
        return run
    with kernels.threads.cores(run.settings.threads):
        sparsity, count = _search(run, run.whiten_evaluation(), tolerance=0.02, tries=16)
    wanted = run.settings.active or 0
    note = f"{_NOTE}{count:.1f} at λ = {sparsity:g}"
    if abs(count - wanted) > _PROMISE * wanted:
        note += f", the nearest to {wanted:,} that this model reaches on this data"
    return replace(run.with_sparsity(sparsity), notes=(*_other_notes(run), f"{note}."))


def describe_steering(run: Run) -> str:
    """What `settle` arrived at; empty for other runs."""
    notes = [note for note in run.notes if note.startswith(_NOTE)]
    return notes[-1] if notes and run.is_steered else ""


def _other_notes(run: Run) -> tuple[str, ...]:
    return tuple(note for note in run.notes if not note.startswith(_NOTE))


def _search(run: Run, white: np.ndarray, tolerance: float, tries: int) -> tuple[float, float]:
    lengths = norms(run.weights)

    def count(sparsity: float) -> float:
        return float(active_shares(run.model.encode(run.under(sparsity), white) * lengths).sum())

    return find_sparsity(
        count, run.settings.sparsity or 0.03, run.settings.active or 1, tolerance, tries
    )


def find_sparsity(
    count: Callable[[float], float], start: float, wanted: float, tolerance: float, tries: int
) -> tuple[float, float]:
    """The λ whose `count` came nearest to `wanted`, and that count.

    It takes secant steps on log-log axes, of at most a factor of 2, and stops where they no longer
    help: smoothed codes have a least count, past which a larger λ would only spoil the basis.

    Examples
    --------
    >>> find_sparsity(lambda sparsity: 3 / sparsity, 0.1, 10, tolerance=0.01, tries=9)
    (0.3, 10.0)
    """
    tried: dict[float, float] = {}

    def miss(sparsity: float) -> float:
        return log(max(tried[sparsity], 1e-3) / wanted)

    sparsity, last = start, None
    for _ in range(tries):
        tried[sparsity] = count(sparsity)
        if abs(miss(sparsity)) <= tolerance:
            break
        slope = -1.0 if last is None else (miss(sparsity) - miss(last)) / log(sparsity / last)
        step = np.clip(-miss(sparsity) / min(slope, -0.02), -log(2), log(2))
        if slope > -0.02 and tried[sparsity]:
            if len(tried) > 2 or miss(sparsity) < 0:
                break
            sparsity, step = start, -log(1.5)  # It may have begun past that least count.
        last, sparsity = sparsity, float(f"{np.clip(sparsity * exp(step), *_RANGE):.3g}")
        if sparsity in tried:
            break
    best = min(tried, key=lambda each: (abs(miss(each)), each if not tried[each] else 0))
    return best, tried[best]
