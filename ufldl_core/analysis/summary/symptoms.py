"""Questions about the features. Their own advice is given where no cause is to blame."""

import numpy as np

from ufldl_core.analysis import statistics
from ufldl_core.analysis.summary.evidence import Evidence
from ufldl_core.analysis.summary.finding import Finding, Remedy, judged
from ufldl_core.analysis.summary.remedies import (
    AMPLE_PATCHES,
    another_seed,
    fewer_features,
    more_patches,
    once_trained,
)
from ufldl_core.solvers.geometry import ORTHONORMALITY_LIMIT, orthonormality_error

_IMPORTED_ORTHONORMALITY = 1e-3
_SCANT = 50  # patches for each feature: too few to say that there is nothing to find
_ORDERED = 2  # times the best shuffled grid's order


def sparseness(evidence: Evidence) -> Finding | None:
    """Of linear responses: inferred codes are heavy-tailed even under random atoms."""
    aim = evidence.standards.responses
    if not aim or not evidence.ample:
        return None
    count, better = len(evidence.sparseness), evidence.above_chance
    way = "sparser than" if aim == "sparse" else "away from"
    text = (
        f"Responses are {evidence.sparseness.mean():z.1%} {way} those to a control with the "
        f"same contrast and covariance; a random basis's are {evidence.chance.mean():z.1%}. "
        f"{better:,} of {count:,} features beat chance."
    )
    run = evidence.run
    # The wrong aim finds blends of flat sources that look a little sparse.
    flat = aim == "sparse" and evidence.is_flat and not evidence.plainly_sparse
    if evidence.beats_chance and not flat:
        return Finding("Sparseness", text, True)
    found = evidence.plainly_sparse
    few = run.settings.patches < (AMPLE_PATCHES / 2 if evidence.has_structure else _SCANT) * count
    if flat and run.uses("sources"):
        advice = "Set Sources to any: this data is flatter than a Gaussian, not sparser."
        remedy = Remedy(advice, {"sources": "any"})
    elif found and (fewer := fewer_features(run, found, "the others find only noise")):
        remedy = fewer
    elif few and not flat:
        remedy = more_patches(run)
    else:
        advice = "There is no sparse structure here for this model to find. Nothing will help it."
        remedy = Remedy(advice, {})
    return Finding("Sparseness", text, False, *once_trained(run, remedy))


def waste(evidence: Evidence) -> Finding:
    """Whether nearly all features do something of their own."""
    run, kinds = evidence.run, evidence.wasted
    count, lost = len(run.weights), int(np.any(list(kinds.values()), axis=0).sum())
    counts = ", ".join(f"{which.sum():,} {kind}" for kind, which in kinds.items())
    title, text = "Wasted features", f"Of {count:,}: {counts}."
    if not evidence.ample:
        return Finding(title, text)
    if lost <= evidence.standards.most_wasted * count:
        return Finding(title, text, True)
    if run.uses("weight_decay") and run.settings.solver == "textbook":
        advice = "Set Solver to fast: under the textbook's weight decay, weak atoms die."
        remedy = Remedy(advice, {"solver": "fast"})
    else:
        useful = max(count - lost, count // 2)
        fewer = fewer_features(run, useful, "the data has no use for so many")
        remedy = fewer or another_seed(run)
    return Finding(title, text, False, *once_trained(run, remedy))


def orthonormality(evidence: Evidence) -> Finding | None:
    """The exercise's own check, where the model promises it."""
    run = evidence.run
    if not run.model.orthonormal or not len(run.evaluation):
        return None
    error = orthonormality_error(run.weights)
    # The exercise's limit is for 121 features, and rounding errors add up over the matrix.
    limit = ORTHONORMALITY_LIMIT * max(1, len(run.weights) / 121) ** 2
    if run.imported:  # Its file may hold only a few digits.
        limit = _IMPORTED_ORTHONORMALITY
    text = f"‖WWᵀ - I‖² is {error:.1e}; the limit is {limit:.0e}."
    return judged("Orthonormality", text, error < limit, once_trained(run, another_seed(run)))


def order(evidence: Evidence) -> Finding | None:
    """Whether neighbours on a map are active together, which is what their groups ask for."""
    run = evidence.run
    if not (run.topographic and evidence.ample and len(run.weights) >= statistics.SMALLEST_MAP):
        return None
    found, shuffled = statistics.map_order(np.abs(evidence.held_out.responses(run.weights).T))
    text = (
        f"The strengths of neighbours' responses correlate {found:z.2f} more than those of "
        f"distant features; shuffled grids reach {shuffled:z.2f}."
    )
    advice = "Set Pool to 1: these features do not come in neighbourhoods, so no map can form."
    remedy = once_trained(run, Remedy(advice, {"pool": 1}))
    return judged("Topographic order", text, found > _ORDERED * shuffled, remedy)
