"""A run in words."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ufldl_core.settings import Settings, flag

if TYPE_CHECKING:
    from ufldl_core.runs.run import Run


def describe_start(run: "Run") -> list[str]:
    """What was read, how it was whitened, and what is learned from it."""
    size = run.shape.describe()
    if run.crops is not None:
        size += f", in crops of {run.crops.shape[1]} x {run.crops.shape[2]}"
    return [
        f"Data: {run.origin.name}: {run.origin.summary}.",
        f"{run.shape.noun.capitalize()}: {run.settings.patches:,} of {size}.",
        f"Whitening: {run.whitening.method}. {run.whitening.reason}",
        f"Model: {run.title}, {run.settings.features:,} features in {run.whitening.size:,} "
        "dimensions.",
        *(f"Note: {note}" for note in run.notes),
    ]


def describe_end(run: "Run") -> list[str]:
    """Why the run stopped, and where."""
    from ufldl_core.runs.steering import describe_steering

    if run.finished and not run.iteration:
        return [run.stop_reason]
    cost = f", cost {run.history['cost'][-1]:.6g}" if run.iteration else ""
    return [
        run.stop_reason or "Not finished.",
        f"Iteration {run.iteration:,}{cost}, after {run.seconds:.1f} s of training.",
        *filter(None, [describe_steering(run)]),
    ]


def describe_cost(run: "Run") -> list[str]:
    """The cost on the evaluation sample, where the run has one."""
    from ufldl_core.analysis.evaluation import held_out_cost

    terms = held_out_cost(run)
    parts = " + ".join(f"{name} {value:.6g}" for name, value in terms.items())
    detail = f" ({parts})" if len(terms) > 1 else ""
    return [f"Cost on the evaluation sample: {sum(terms.values()):.6g}{detail}."] if terms else []


def describe_unused(settings: Settings, given: Iterable[str]) -> list[str]:
    """A note for each flag that was given in vain."""
    from ufldl_core.data.shape import unused_by_data
    from ufldl_core.models import MODELS, model_for

    model = model_for(settings)
    has_variants = sum(each.name == model.name for each in MODELS) > 1
    title = f"{model.variant} {model.title}" if has_variants else model.title
    unused = model.unused_settings(settings)
    idle = dict.fromkeys(unused, title) | dict.fromkeys(unused_by_data(settings), "plain vectors")
    return [f"Note: {flag(name)} has no effect on {idle[name]}." for name in given if name in idle]
