"""What the list says of a run: first what tells it from the others."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from ufldl_core.analysis.matching import effective_settings
from ufldl_core.runs.run import Run
from ufldl_core.settings import described

SYMBOLS = {"sparsity": "λ", "smoothing": "ε", "weight_decay": "γ"}
_SHORT = {name: f"{symbol} =" for name, symbol in (SYMBOLS | {"features": "k"}).items()}
_USUAL = ("features", "active", "sparsity", "seed")  # told even where they do not differ


class Traits(NamedTuple):
    """What is kept of a run to label it, also once the run has left memory."""

    kind: str  # its method, or an imported basis's file
    data: str
    values: dict[str, Any]  # the settings that had a say
    ending: str

    @classmethod
    def of(cls, run: Run) -> Self:
        """As the run is now."""
        values = effective_settings(run)
        if run.is_steered or not run.uses("solver"):
            values.pop("sparsity" if run.is_steered else "seed", None)
        ending = ""
        if run.uses("solver"):
            length = f"{run.iteration:,} iteration{'s' * (run.iteration != 1)}"
            ending = length if run.stop_reason else f"unfinished at {run.iteration:,}"
        if run.is_steered:
            ending = f"λ = {run.settings.sparsity:g}, {ending}"
        kind = run.settings.describe("start") if run.imported else run.method
        kind = kind if run.imported else kind[0].upper() + kind[1:]
        return cls(kind, run.origin.name if len(run.evaluation) else "", values, ending)


def tell_apart(runs: Sequence[Traits]) -> list[tuple[str, str]]:
    """For each run, what differs from others of its kind, and then the rest of its details.

    Runs on other data are left out of that, as half their settings only follow from the data.
    """
    seen: dict[tuple[str, str, str], set[Any]] = {}
    for run in runs:
        for name, value in run.values.items():
            seen.setdefault((run.kind, run.data, name), set()).add(value)
    several_data = len({run.data for run in runs} - {""}) > 1
    labels = []
    for run in runs:
        differing = [name for name in run.values if len(seen[run.kind, run.data, name]) > 1]
        telling = [_word(name, run.values[name]) for name in differing]
        if several_data and run.data:
            telling.append(f"on {run.data}")
        usual = (name for name in _USUAL if name not in differing)
        rest = [_word(name, run.values[name]) for name in usual if run.values.get(name) is not None]
        labels.append((", ".join(telling), ", ".join(filter(None, [*rest, run.ending]))))
    return labels


def _word(name: str, value: Any) -> str:
    title = "active" if name == "active" else described()[name].title.lower()
    return f"{_SHORT.get(name, title)} {described()[name].spell(value)}"
