"""Questions about the data and the settings. A fault here explains those of the features."""

import numpy as np

from ufldl_core.analysis.summary.evidence import Evidence
from ufldl_core.analysis.summary.finding import Finding, Remedy, judged
from ufldl_core.analysis.summary.remedies import (
    another_seed,
    more_patches,
    move,
    once_trained,
    train_on,
)
from ufldl_core.whitening import is_white

_LEAST_SPREAD = 0.1
_EXACTLY_WHITE = 4  # the ratio of the largest variance to the smallest
_FLIGHT = 20  # the same ratio, past which filters with room to choose turn into checkerboards
_SAFE = 4  # times the fewest patches; beyond it, a gap in cost is down to the sample
_THIN = 0.6  # of the patches that the model likes for so many dimensions
_MOST_OVERFIT, _MOST_THIN_OVERFIT = 0.12, 0.06
_FEEBLE = 20  # times below the usual λ
_NO_PENALTY = 1e-5  # a λ that cannot be to blame
_FEWEST_ITERATIONS = 10
_SETTLED = 0.03  # of the cost's fall


def outliers(evidence: Evidence) -> Finding | None:
    """Asked where none were removed. What cleaning leaves in, such as stars, is data."""
    if not evidence.ample or evidence.run.settings.cleaning != "none":
        return None
    spread = evidence.ordinary_spread
    text = f"Ordinary patches vary {spread:.2g} times as much as all together, and none is removed."
    advice = "Set Cleaning to auto: a few extreme values outweigh everything else."
    return judged("Outliers", text, spread > _LEAST_SPREAD, Remedy(advice, {"cleaning": "auto"}))


def structure(evidence: Evidence) -> Finding | None:
    """Whether there is anything to find, under any basis."""
    if not evidence.ample:
        return None
    excess, shows = evidence.resemblance[0], evidence.has_structure
    text = (
        "Against Gaussian noise of the same covariance, the energy of patches varies "
        f"{evidence.held_out.energy_spread:,.1f} times as much, and close likenesses between "
        f"them are {abs(excess):.0%} {'rarer' if excess < 0 else 'more pronounced'}."
    )
    if evidence.run.settings.phases == "scramble":
        advice = (
            "This run is a control, and is meant to fail: scrambling leaves no sparse structure. "
            "Set Phases to keep for the real data."
        )
        return Finding("Structure", text, False, advice, {"phases": "keep"})
    if shows is None or not (shows or evidence.run.stop_reason):
        return Finding("Structure", text)
    advice = (
        "This data has no sparse structure: like Gaussian noise, it looks the same in every basis. "
        "Nothing will help but other data."
    )
    return judged("Structure", text, shows, Remedy(advice, {}))


def whiteness(evidence: Evidence) -> Finding | None:
    """Whether the data is as white as the model needs."""
    run, needed = evidence.run, evidence.standards.whiteness
    if not needed or not len(run.evaluation):
        return None
    whitening = run.whitening
    ratio = whitening.variances.max() / whitening.variances.clip(1e-12).min()
    if whitening.method in ("zca", "pca"):
        text = f"By {whitening.method.upper()}, in {whitening.size} of {run.shape.size} dimensions."
        has_room = run.model.orthonormal and len(run.weights) < whitening.size
        if needed == "exact" and has_room and evidence.trained_here and ratio > _FLIGHT:
            text += f" Regularisation leaves the faintest with 1/{ratio:,.0f} of the most variance."
            why = (
                "filters flee to the directions that it leaves faint. To be rid of noise, keep "
                "fewer Components instead"
            )
            return Finding("Whitening", text, False, *move(run, "regularisation", 0.0, why))
        return Finding("Whitening", text, True)
    filtered = whitening.method == "frequency"
    if needed == "exact":
        fine = ratio < _EXACTLY_WHITE
        why = "on data that is not exactly white, filters flee to the faintest detail"
    else:
        chosen = run.settings.is_user_set("whitening")
        fine = filtered or not chosen or ratio < _EXACTLY_WHITE or is_white(run.evaluation)
        why = "on data that is not white, the features crowd on whatever varies most"
    text = "By the frequency filter." if filtered else f"None is {'needed' if fine else 'applied'}."
    if not fine:
        text += f" The strongest direction has {ratio:,.0f} times the variance of the faintest."
    remedy = Remedy(f"Set Whitening to auto: {why}.", {"whitening": "auto"})
    return judged("Whitening", text, bool(fine), remedy)


def patches(evidence: Evidence) -> Finding | None:
    """Whether there are enough to learn so many features from."""
    if not evidence.trained_here:
        return None
    run, least = evidence.run, evidence.standards.patches_per_feature
    each = run.settings.patches / len(run.weights)
    text = f"Training has {int(each):,} for each feature, and needs {least} or more."
    fine = each >= least
    usual = run.model.preprocessing.patches_per_dimension * run.whitening.size
    thin = run.settings.patches < _THIN * usual
    if thin:
        text += f" In {run.whitening.size:,} dimensions, {usual:,} in all are better."
    doubtful = (thin or each < _SAFE * least) and evidence.ample
    if doubtful and (excess := evidence.overfit) is not None:
        overfit = excess >= (_MOST_THIN_OVERFIT if thin else _MOST_OVERFIT)
        lead = "Even so, the" if fine and overfit else "The"
        text += f" {lead} cost on held-out patches differs from theirs by {excess:+.0%}."
        fine = fine and not overfit
    return judged("Patches", text, fine, more_patches(run))


def variance(evidence: Evidence) -> Finding | None:
    """Whether the codes rebuild enough, which too strong a λ prevents."""
    run, standards = evidence.run, evidence.standards
    if not len(run.evaluation):
        return None
    title = "Variance explained"
    text = f"The codes explain {evidence.explained:.1%} of the variance that the model sees."
    is_random_start = run.uses("solver") and not run.iteration
    if is_random_start or not (standards.least_explained and evidence.ample):
        return Finding(title, text)
    if run.uses("sparsity") and run.settings.sparsity > _NO_PENALTY:
        lower = min(standards.usual_sparsity or np.inf, float(f"{run.settings.sparsity / 3:.1g}"))
        remedy = move(run, "sparsity", lower, "it keeps the features from fitting the data")
    else:
        remedy = once_trained(run, more_patches(run))
    fine = evidence.explained >= standards.least_explained * evidence.reachable
    return judged(title, text, fine, remedy)


def activity(evidence: Evidence) -> Finding | None:
    """Whether the codes are sparse, which too weak a λ prevents."""
    run, usual = evidence.run, evidence.standards.usual_sparsity
    if not len(run.evaluation):
        return None
    title, count = "Active codes", len(run.weights)
    text = f"{evidence.active:.1f} of {count:,} are active for the mean patch."
    dense = evidence.active > min(count, run.whitening.size) / 2
    if usual and evidence.trained_here and dense and run.settings.sparsity < usual / _FEEBLE:
        why = "it is too weak to shape the features"
        return Finding(title, text, False, *move(run, "sparsity", usual, why))
    return Finding(title, text)


def known_flaw(evidence: Evidence) -> Finding | None:
    """What the model itself says of these settings."""
    flaw = evidence.standards.flaw
    if not flaw or not evidence.trained_here:
        return None
    return Finding("Method", flaw.text, False, flaw.advice, flaw.changes)


def training(evidence: Evidence) -> Finding | None:
    """Whether it has gone on for long enough."""
    if not evidence.trained_here:
        return None
    run = evidence.run
    if run.converged:
        return Finding("Training", run.finished, True)
    if run.diverged:
        return Finding("Training", run.finished, False, *another_seed(run))
    if run.iteration < _FEWEST_ITERATIONS:
        return Finding("Training", "It has hardly begun.", False, *train_on(run))
    if not evidence.ample or (late := evidence.late_progress) is None:
        return None
    text = f"{max(late, 0):.0%} of the held-out cost's fall came in the second half of training."
    return judged("Training", text, late < _SETTLED, train_on(run))
