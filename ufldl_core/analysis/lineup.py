"""Several runs beside the first: their bases matched to it, and their costs on one axis."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ufldl_core.analysis.matching import compare, differences
from ufldl_core.errors import DataError
from ufldl_core.runs.run import Run
from ufldl_core.settings import Settings, described

MOST_BASES, MOST_RUNS = 3, 8

_TELLING_FIRST = (
    "model",
    "solver",
    "whitening",
    "active",
    "sparsity",
    "pool",
    "features",
    "intensity",
    "seed",
)
_MOST_TOLD = 4
_LEAVE_THE_COST = {
    "start",
    "group_matrix",
    "pool",
    "groups",
    "seed",
    "patches",
    "batch_size",
    "tolerance",
    "max_iterations",
    "max_seconds",
}


class Basis(NamedTuple):
    """One run's tiles as they are drawn, with their captions."""

    name: str
    tiles: np.ndarray  # (k, h, w, c)
    columns: int
    caption: str = ""
    full_caption: str = ""  # with every setting that differs


@dataclass
class Lineup:
    """What a comparison shows. `axis` is what the costs are drawn against."""

    axis: str
    names: list[str] = field(default_factory=list)
    settings: list[Settings] = field(default_factory=list)
    bases: list[Basis] = field(default_factory=list)  # of the first few
    curves: dict[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)  # by place
    caveat: str = ""
    inputs: list[str] = field(default_factory=list)  # the paths of all their data


def line_up(
    runs: Iterable[tuple[str, Run]],
    view: str = "weights",
    axis: str = "seconds",
    match: bool = True,
) -> Lineup:
    """Named runs, which are taken one at a time.

    `match` reorders the bases whose order means nothing: not those with groups, nor baselines.
    """
    lineup, first = Lineup(axis), None
    for place, (name, run) in enumerate(runs):
        if place == MOST_RUNS:
            raise DataError(f"At most {MOST_RUNS} runs can be compared at a time.")
        first = first or run
        name += _qualifiers(run)
        lineup.names.append(name)
        lineup.settings.append(run.settings)
        lineup.inputs += run.inputs
        if place < MOST_BASES:
            lineup.bases.append(_basis(name, run, first if place else None, view, match))
        if run.iteration:
            lineup.curves[place] = run.curve("cost", axis)
        if run.iteration and first.iteration and not same_cost(first, run):
            lineup.caveat = "These runs minimise different costs, so lower is not better."
    return lineup


def same_cost(a: Run, b: Run) -> bool:
    """Whether both minimise one function of the same data."""
    differing = set(differences(a, b)) - _LEAVE_THE_COST - {"model", "solver"}
    same_groups = np.array_equal(a.groups.matrix, b.groups.matrix)
    same_function = a.model.objective == b.model.objective and same_groups and not differing
    return same_function and a.origin.fingerprint == b.origin.fingerprint


def _qualifiers(run: Run) -> str:
    """What would otherwise be taken for a fault of the method: an early end, a jump in the cost."""
    values = [*(change.before for change in run.user_changes), run.settings.sparsity]
    parts = [f"λ {' → '.join(f'{value:g}' for value in values)}"] if run.user_changes else []
    if not run.stop_reason:
        parts.append("unfinished")
    return f" ({', '.join(parts)})" if parts else ""


def _basis(name: str, run: Run, first: Run | None, view: str, match: bool) -> Basis:
    tiles, columns = run.tiles(view), run.groups.columns
    if first is None:
        return Basis(name, tiles, columns)
    try:
        found = compare(first, run, view)
    except DataError:
        caption = "Not matched: its patches are of another size."
        return Basis(name, tiles, columns, caption, caption)
    if match and not run.groups.grouped and not run.is_baseline:
        tiles, columns = found.aligned(tiles), first.groups.columns
    caption = f"Similarity {found.similarity:.2f} (chance {found.chance:.2f})."
    brief, full = (caption + _told(found.differences, most) for most in (_MOST_TOLD, None))
    if "model" in found.differences:  # Its preset brings many more, which would bury this one.
        brief = f"{caption} Another model: {run.method}."
    return Basis(name, tiles, columns, brief, full)


def _told(differing: dict[str, tuple[Any, Any]], most: int | None) -> str:
    """The run's own values where they differ, the most telling first."""
    names = [name for name in dict.fromkeys((*_TELLING_FIRST, *differing)) if name in differing]
    told = [(described()[name], differing[name][1]) for name in names]
    parts = [f"{about.title.lower()} {about.spell(value)}" for about, value in told]
    more = " and more" if parts[:most] != parts else ""
    return f" Differs: {', '.join(parts[:most])}{more}." if parts else ""
