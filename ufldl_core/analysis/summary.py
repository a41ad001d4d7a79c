"""Is it right? A run's health in plain words, with the setting to change where it is off."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ufldl_core.analysis import statistics
from ufldl_core.analysis.checks import ORTHONORMALITY_LIMIT
from ufldl_core.analysis.encoding import contributions
from ufldl_core.progress import report
from ufldl_core.runs.run import Run
from ufldl_core.solvers.models import unused_settings
from ufldl_core.whitening import WHITE_SLOPE, spectral_slope

_FEWEST_PATCHES = 200  # for a verdict from the sample
_SPARSER = 1.15  # times the baselines' kurtosis
_LEAST_EXPLAINED = 0.4
_MOST_EXPLAINED = 0.995
_LEAST_ORDER = 0.15

_TRAIN_ON = "Train on; if the run has stopped at a limit, raise Iteration limit or Time limit."


class Finding(NamedTuple):
    title: str
    text: str
    ok: bool | None  # None for a figure that is neither good nor bad
    advice: str = ""  # what to change, where `ok` is False


def summarise(run: Run) -> list[Finding]:
    """What can be said of the run, measured on its evaluation sample."""
    questions: list[Callable[[Run], Finding | None]] = [_sample]
    if len(run.evaluation):
        questions += [_whiteness, _kurtosis, _activity, _explained]
    questions += [_waste, _orthonormality, _order]
    findings = []
    for done, question in enumerate(questions):
        report("Measuring the run", done / len(questions))
        findings.append(question(run))
    return [finding for finding in findings if finding]


def _judged(title: str, text: str, fine: bool | None, advice: str) -> Finding:
    return Finding(title, text, None) if fine is None else Finding(
        title, text, bool(fine), "" if fine else advice
    )  # fmt: skip


def _uses(run: Run, setting: str) -> bool:
    return setting not in unused_settings(run.settings)


def _can_judge(run: Run) -> bool:
    """Whether the sample is large enough, and the basis one that is learned from the data."""
    return len(run.evaluation) >= _FEWEST_PATCHES and _uses(run, "solver")


def _unfinished(run: Run) -> bool:
    """Whether more training is the first thing to try. Textbook coding is meant to stop early."""
    return not run.finished and (_uses(run, "tolerance") or run.iteration < 200)


def _sample(run: Run) -> Finding:
    count = len(run.evaluation)
    if not count:
        text = "An imported basis comes without data, so only its features are measured."
    elif run.held_out:
        text = f"Measured on {count:,} patches that training never saw."
    else:
        text = (
            f"Measured on {count:,} of the training patches. None were held out, so the figures "
            "may flatter the run."
        )
    if 0 < count < _FEWEST_PATCHES:
        text += " They are too few for a verdict on the codes."
    return Finding("Sample", text, None)


def _whiteness(run: Run) -> Finding:
    whitening = run.whitening
    if whitening.method != "none":
        method = (
            "the frequency filter" if whitening.method == "frequency" else whitening.method.upper()
        )
        text = f"By {method}, in {whitening.size} of {len(whitening.mean)} dimensions."
        return Finding("Whitening", text, True)
    slope = spectral_slope(run.evaluation)
    text = (
        f"None. Low frequencies have {slope:.3g} times the power of middle ones; white data has 1."
    )
    advice = "Set Whitening to auto: the features go to the strongest blurs instead of to edges."
    return _judged("Whitening", text, _is_white(run) if _can_judge(run) else None, advice)


def _is_white(run: Run) -> bool:
    return run.whitening.method != "none" or spectral_slope(run.evaluation) < WHITE_SLOPE


def _first_remedy(run: Run) -> str:
    """A fault that would explain any other."""
    if len(run.evaluation) and not _is_white(run):
        return "Set Whitening to auto."
    return _TRAIN_ON if run.iteration == 0 else ""


def _kurtosis(run: Run) -> Finding:
    """Of linear responses: inferred codes are heavy-tailed even under random atoms."""
    from ufldl_core.solvers.baselines import pca_basis, random_basis

    whitening, count = run.whitening, min(len(run.weights), run.whitening.size)
    white = whitening.apply(run.evaluation)

    def typical(basis: np.ndarray) -> float:
        report()
        values = statistics.kurtosis(white @ basis.T)
        return float(np.nanmedian(values)) if np.isfinite(values).any() else np.nan

    learned = typical(statistics.living_rows(run.weights))
    pca = typical(pca_basis(whitening, count))
    random = typical(random_basis(whitening, count, np.random.default_rng(0)))
    text = (
        f"A typical feature's responses have an excess kurtosis of {learned:.1f}, against "
        f"{pca:.1f} for PCA and {random:.1f} for a random basis. Higher is sparser; a Gaussian "
        "has 0."
    )
    advice = _first_remedy(run) or _sparsity_remedy(run)
    if not advice:
        advice = _TRAIN_ON if _unfinished(run) else (
            "Raise Patches, or lower Components to leave out noise. If neither helps, the data "
            "may hold no sparse structure."
        )  # fmt: skip
    fine = learned + 3 > _SPARSER * (random + 3) if _can_judge(run) else None
    return _judged("Sparseness", text, fine, advice)


def _explained_share(run: Run) -> float:
    white = run.whitening.apply(run.evaluation)
    errors = white - contributions(run) @ statistics.unit_rows(run.weights)
    return float(1 - np.vdot(errors, errors) / (np.vdot(white, white) or 1))


def _sparsity_remedy(run: Run) -> str:
    """Which way λ is off, going by how much of the patches it lets the codes explain."""
    if not _uses(run, "sparsity"):
        return ""
    share, reachable = _explained_share(run), min(1, len(run.weights) / run.whitening.size)
    if share < _LEAST_EXPLAINED * reachable:
        return f"Lower Sparsity from {run.settings.sparsity:g}: it silences the features."
    if share > _MOST_EXPLAINED:
        return (
            f"Raise Sparsity from {run.settings.sparsity:g}: it is too weak to shape the features."
        )
    return ""


def _activity(run: Run) -> Finding:
    share, count = float(statistics.active_shares(contributions(run)).mean()), len(run.weights)
    text = f"{share:.1%} of the codes are active: {share * count:.1f} of {count} for a patch."
    return Finding("Active codes", text, None)


def _explained(run: Run) -> Finding:
    text = (
        f"The codes explain {max(_explained_share(run), 0):.1%} of the whitened patches' variance."
    )
    if not (_can_judge(run) and _uses(run, "sparsity") and run.iteration):
        return Finding("Variance explained", text, None)
    advice = _sparsity_remedy(run)
    return _judged("Variance explained", text, not advice, _first_remedy(run) or advice)


def _waste(run: Run) -> Finding:
    dead = statistics.is_dead(run.weights)
    counts = {
        "dead": int(dead.sum()),
        "duplicated": int(
            np.sum(statistics.nearest_features(run.weights)[1] > statistics.DUPLICATE)
        ),
    }
    if len(run.evaluation) >= _FEWEST_PATCHES:
        counts["unused"] = int(np.sum(statistics.is_unused(contributions(run)) & ~dead))
    text = f"Of {len(dead):,}: " + ", ".join(f"{n:,} {kind}" for kind, n in counts.items()) + "."
    if not any(counts.values()):
        return Finding("Wasted features", text, True)
    if not _can_judge(run):
        return Finding("Wasted features", text, None)
    advice = _first_remedy(run) or _sparsity_remedy(run)
    if not advice and _uses(run, "weight_decay"):
        advice = "Set Solver to fast: under the textbook's weight decay, weak atoms die."
    if not advice and counts["duplicated"] and not run.settings.remove_mean:
        advice = "Turn on Remove patch mean, or lower Features."
    advice = advice or (_TRAIN_ON if _unfinished(run) else "Lower Features, or raise Patches.")
    return Finding("Wasted features", text, False, advice)


def _orthonormality(run: Run) -> Finding | None:
    if not run.model.orthonormal:
        return None
    error = statistics.orthonormality_error(run.weights)
    # The exercise's limit is for 121 features, and rounding errors add up over the matrix.
    limit = ORTHONORMALITY_LIMIT * max(1, len(run.weights) / 121) ** 2
    text = f"‖WWᵀ - I‖² is {error:.1e}; the limit is {limit:.0e}."
    return _judged("Orthonormality", text, error < limit, "Train again with another Seed.")


def _order(run: Run) -> Finding | None:
    if not run.topographic or len(run.weights) < 16:  # On a smaller torus all are neighbours.
        return None
    order, shuffled = statistics.topographic_order(run.weight_tiles)
    text = (
        f"Neighbours' spectra are {order:.2f} more alike than those of distant features; shuffled "
        f"grids reach {shuffled:.2f}."
    )
    advice = _first_remedy(run) or _sparsity_remedy(run)
    advice = advice or (_TRAIN_ON if _unfinished(run) else "Set Pool to 3, or raise Features.")
    return _judged("Topographic order", text, order > max(_LEAST_ORDER, shuffled), advice)
