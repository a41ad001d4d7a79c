"""Is it right? A run's health in plain words, with the setting to change where it is off."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ufldl_core.analysis import statistics
from ufldl_core.analysis.encoding import contributions, variance_explained
from ufldl_core.features import is_dead, living_rows
from ufldl_core.models.baselines import pca_basis, random_basis
from ufldl_core.models.ica import LinearModel
from ufldl_core.progress import report
from ufldl_core.runs.run import Run
from ufldl_core.solvers.geometry import ORTHONORMALITY_LIMIT, orthonormality_error
from ufldl_core.whitening import WHITE_SLOPE, spectral_slope

_FEWEST_PATCHES = 200  # for a verdict from the sample
_SPARSER = 1.1  # times a random basis's kurtosis
_RANDOM_FEATURES = 128  # enough for a steady median
_LEAST_ORDER = 0.15

_WHITEN = (
    "Set Whitening to auto. On data that is not white, ICA's filters flee to the faintest detail, "
    "and the atoms of sparse coding crowd on brightness and broad shading."
)
_TRAIN_ON = "Train on; if the run has stopped at a limit, raise Iteration limit or Time limit."


class Finding(NamedTuple):
    title: str
    text: str
    ok: bool | None = None  # None for a figure that is neither good nor bad
    advice: str = ""  # what to change, where `ok` is False


def summarise(run: Run) -> list[Finding]:
    """What can be said of the run, measured on its evaluation sample."""
    review = _Review(run)
    questions = [review.sample]
    if len(run.evaluation):
        questions += [review.whiteness, review.sparseness, review.activity, review.variance]
    questions.append(review.waste)
    if run.model.orthonormal:
        questions.append(review.orthonormality)
    if run.topographic and len(run.weights) >= statistics.SMALLEST_MAP:
        questions.append(review.order)
    findings = []
    for done, question in enumerate(questions):
        report("Measuring the run", done / len(questions))
        findings.append(question())
    return findings


def without_repeats(findings: list[Finding]) -> list[Finding]:
    """For reading: advice that several faults share stays with the first."""
    advice = [finding.advice for finding in findings]
    return [
        finding._replace(advice="") if finding.advice in advice[:place] else finding
        for place, finding in enumerate(findings)
    ]


class _Review:
    """The questions to ask of one run, and the measurements that they share."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def sample(self) -> Finding:
        count = len(self.run.evaluation)
        if not count:
            text = "An imported basis comes without data, so only its features are measured."
        elif self.run.held_out:
            text = f"Measured on {count:,} patches that training never saw."
        else:
            text = (
                f"Measured on {count:,} of the training patches. None were held out, so the "
                "figures may flatter the run."
            )
        if 0 < count < _FEWEST_PATCHES:
            text += " They are too few for a verdict."
        return Finding("Sample", text)

    def whiteness(self) -> Finding:
        whitening = self.run.whitening
        method = whitening.method.upper().replace("FREQUENCY", "the frequency filter")
        text = f"By {method}, in {whitening.size} of {len(whitening.mean)} dimensions."
        if whitening.method == "none":
            text = (
                f"None is {'needed' if self._is_white else 'applied'}. "
                f"Low-frequency power falls {self._slope:.2g} times per octave; "
                "in white data it stays level."
            )
        return self._verdict("Whitening", text, self._is_white)

    def sparseness(self) -> Finding:
        """Of linear responses: inferred codes are heavy-tailed even under random atoms."""
        run, generator = self.run, np.random.default_rng(0)
        count = min(_RANDOM_FEATURES, run.whitening.size)
        learned = self._typical_kurtosis(living_rows(run.weights))
        pca = self._typical_kurtosis(pca_basis(run.whitening, len(run.weights)))
        random = self._typical_kurtosis(random_basis(run.whitening, count, generator))
        text = (
            f"A typical feature's responses have an excess kurtosis of {learned:z.1f}, against "
            f"{pca:z.1f} for PCA and {random:z.1f} for a random basis. Higher is sparser; a "
            "Gaussian has 0."
        )
        if not isinstance(run.model, LinearModel):
            inferred = statistics.typical_kurtosis(self._codes)
            text += f" Those are linear responses; the inferred codes have {inferred:z.1f}."
        # On raw data a random basis sees little but brightness, and is too easy to beat.
        fine = self._is_white and run.iteration > 0 and learned + 3 > _SPARSER * (random + 3)
        advice = self._once_trained(
            "Raise Patches, or lower Components to leave out noise. If neither helps, the data may "
            "hold no sparse structure."
        )
        return self._verdict("Sparseness", text, fine, advice)

    def activity(self) -> Finding:
        shares = statistics.active_shares(self._codes)
        text = (
            f"{shares.mean():.1%} of the codes are active: {shares.sum():.1f} of {len(shares):,} "
            "for the average patch."
        )
        return Finding("Active codes", text)

    def variance(self) -> Finding:
        title = "Variance explained"
        text = f"The codes explain {self._explained:.1%} of the variance that the model sees."
        if not self.run.uses("sparsity") or self.run.iteration == 0:
            return Finding(title, text)
        return self._verdict(title, text, not self._sparsity_advice())

    def waste(self) -> Finding:
        weights = self.run.weights
        dead = is_dead(weights)
        twins = statistics.nearest_features(weights)[1] > statistics.DUPLICATE
        kinds = {"dead": dead, "duplicated": twins}
        if len(self.run.evaluation) >= _FEWEST_PATCHES:
            kinds["unused"] = statistics.is_unused(self._codes) & ~dead
        counts = ", ".join(f"{which.sum():,} {kind}" for kind, which in kinds.items())
        advice = "Lower Features, or raise Patches."
        if self.run.uses("weight_decay"):
            advice = "Set Solver to fast: under the textbook's weight decay, weak atoms die."
        elif twins.any() and not self.run.settings.remove_mean:
            advice = "Turn on Remove patch mean, or lower Features."
        text, fine = f"Of {len(weights):,}: {counts}.", not np.any(list(kinds.values()))
        return self._verdict("Wasted features", text, fine, self._once_trained(advice))

    def orthonormality(self) -> Finding:
        error = orthonormality_error(self.run.weights)
        # The exercise's limit is for 121 features, and rounding errors add up over the matrix.
        limit = ORTHONORMALITY_LIMIT * max(1, len(self.run.weights) / 121) ** 2
        text, fine = f"‖WWᵀ - I‖² is {error:.1e}; the limit is {limit:.0e}.", error < limit
        return Finding("Orthonormality", text, fine, "" if fine else "Train with another Seed.")

    def order(self) -> Finding:
        order, shuffled = statistics.topographic_order(self.run.weight_tiles)
        text = (
            f"Neighbours' spectra are {order:z.2f} more alike than those of distant features; "
            f"shuffled grids reach {shuffled:z.2f}."
        )
        advice = self._once_trained("Raise Features, or try another Pool; 3 suits most grids.")
        return self._verdict("Topographic order", text, order > max(_LEAST_ORDER, shuffled), advice)

    def _verdict(self, title: str, text: str, fine: bool, advice: str = "") -> Finding:
        """A fault that explains the others is named in place of `advice`."""
        if self.run.is_baseline or len(self.run.evaluation) < _FEWEST_PATCHES:
            return Finding(title, text)
        if fine:
            return Finding(title, text, True)
        if not self._is_white:
            return Finding(title, text, False, _WHITEN)
        cause = _TRAIN_ON if self.run.iteration == 0 else self._sparsity_advice()
        return Finding(title, text, False, cause or advice)

    def _once_trained(self, advice: str) -> str:
        run = self.run
        # Textbook coding has no test of convergence, and is meant to stop at its limit.
        trained = run.finished if run.uses("tolerance") else run.stop_reason
        return advice if trained else _TRAIN_ON

    def _sparsity_advice(self) -> str:
        """Which way λ is off, if it is."""
        if not self.run.uses("sparsity"):
            return ""
        run, sparsity = self.run, self.run.settings.sparsity
        reachable = min(1, len(run.weights) / run.whitening.size)
        excess = run.model.judge_sparsity(run.settings, self._explained, reachable)
        if excess > 0:
            return f"Lower Sparsity from {sparsity:g}: it keeps the features from fitting the data."
        if excess < 0:
            return (
                f"Raise Sparsity from {sparsity:g} to 0.1 or so: it is too weak to shape features."
            )
        return ""

    def _typical_kurtosis(self, basis: np.ndarray) -> float:
        report()
        return statistics.typical_kurtosis(self._white @ basis.T)

    @cached_property
    def _white(self) -> np.ndarray:
        return self.run.whitening.apply(self.run.evaluation)

    @cached_property
    def _codes(self) -> np.ndarray:
        return contributions(self.run)

    @cached_property
    def _slope(self) -> float:
        return spectral_slope(self.run.evaluation)

    @property
    def _is_white(self) -> bool:
        return self.run.whitening.method != "none" or self._slope < WHITE_SLOPE

    @cached_property
    def _explained(self) -> float:
        return variance_explained(self.run)
