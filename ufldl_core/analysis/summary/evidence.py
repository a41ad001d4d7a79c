"""The measurements that a verdict rests on. Each is made once, and only if it is asked for."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ufldl_core.analysis import statistics
from ufldl_core.analysis.evaluation import contributions, held_out_cost, variance_explained
from ufldl_core.analysis.sparseness import HeldOut
from ufldl_core.features import active_shares, is_dead
from ufldl_core.runs.run import Run

FEWEST_PATCHES = 100  # in the evaluation sample, for its figures to be judged

_RANDOM_FEATURES = 128
_COSTED_PATCHES = 400  # costs are compared on the same patches, so a few will do
_LAST_BATCHES = 5
_LEAST_GAIN = 0.02  # in sparseness, over a random basis
_PLAIN_GAIN = 0.05  # about half of a Laplacian source's
_LEAST_STRUCTURE = 0.015
_GAUSSIAN_SPREAD = 1.6  # `energy_spread` is within this factor of 1
_TELLING_PATCHES = 200  # fewer can hide real structure


class Evidence:
    """A run, its model's standards, and its figures on the evaluation sample."""

    def __init__(self, run: Run) -> None:
        self.run, self.standards = run, run.model.standards(run.settings)
        self.ample = len(run.evaluation) >= FEWEST_PATCHES
        self.trained_here = run.uses("solver")

    @cached_property
    def held_out(self) -> HeldOut:
        return HeldOut(self.run)

    @cached_property
    def sparseness(self) -> np.ndarray:
        """Of each feature."""
        return self._score(self.run.weights)

    @cached_property
    def chance(self) -> np.ndarray:
        """The sparseness of random features."""
        shape = (_RANDOM_FEATURES, self.run.whitening.size)
        return self._score(np.random.default_rng(0).standard_normal(shape))

    @property
    def beats_chance(self) -> bool:
        """Whether the mean feature is sparser than a random one, by more than luck gives."""
        luck = 3 * self.chance.std() / len(self.sparseness) ** 0.5
        return bool(self.sparseness.mean() - self.chance.mean() > max(_LEAST_GAIN, luck))

    @property
    def above_chance(self) -> int:
        """How many features are sparser than nearly all random ones."""
        return int(np.sum(self.sparseness > self.chance.mean() + 2 * self.chance.std()))

    @property
    def plainly_sparse(self) -> int:
        """How many features have beyond doubt found something."""
        margin = max(5 * self.chance.std(), _PLAIN_GAIN)
        return int(np.sum(self.sparseness > self.chance.mean() + margin))

    @cached_property
    def resemblance(self) -> tuple[float, float]:
        return self.held_out.structure()

    @property
    def is_flat(self) -> bool:
        """Whether the data's tails are clearly lighter than a Gaussian's."""
        return self.held_out.energy_spread < 1 / _GAUSSIAN_SPREAD

    @property
    def has_structure(self) -> bool | None:
        """True if the patches or the features show some, False if all is Gaussian, or None."""
        excess, error = self.resemblance
        if abs(excess) > max(_LEAST_STRUCTURE, 4 * error):
            return True
        if self.beats_chance or self.plainly_sparse:
            return True
        gaussian = not self.is_flat and self.held_out.energy_spread < _GAUSSIAN_SPREAD
        return False if gaussian and len(self.run.evaluation) >= _TELLING_PATCHES else None

    @cached_property
    def ordinary_spread(self) -> float:
        """The spread of nine in ten held-out patches, as a share of the training patches'.

        It is near 1 unless a few patches hold nearly all the variance, of the strongest
        direction or of most directions.
        """
        whitening, patches = self.run.whitening, self.run.evaluation
        along = patches.reshape(len(patches), -1) @ whitening.axes.T
        spread = np.quantile(np.abs(along - np.median(along, axis=0)), 0.9, axis=0) / 1.645
        shares = spread / np.sqrt(whitening.eigenvalues[: whitening.size])
        return float(min(shares[0], np.median(shares)))

    @cached_property
    def overfit(self) -> float | None:
        """By what share the held-out cost exceeds the training cost, once that has settled."""
        run = self.run
        if not run.converged or not (terms := held_out_cost(run)):
            return None
        training = run.history["cost"][-_LAST_BATCHES:].mean()
        return float(sum(terms.values()) / training - 1) if training > 0 else None

    @cached_property
    def late_progress(self) -> float | None:
        """The share of the held-out cost's fall that came in the second half of training."""
        run = self.run
        few = replace(run, evaluation=run.evaluation[:_COSTED_PATCHES])
        costs = [held_out_cost(few.at(iteration)) for iteration in (0, run.iteration // 2, None)]
        if not costs[0]:  # The model's code is absent.
            return None
        start, half, now = (sum(terms.values()) for terms in costs)
        # A run that starts from a good basis has little to gain, and chance would decide.
        return (half - now) / (max(start - now, 0.02 * abs(now)) or 1)

    @cached_property
    def codes(self) -> np.ndarray:
        return contributions(self.run)

    @cached_property
    def active(self) -> float:
        """How many codes are active for the mean patch."""
        return float(active_shares(self.codes).sum())

    @cached_property
    def explained(self) -> float:
        return variance_explained(self.run)

    @property
    def reachable(self) -> float:
        """The share of the variance that as many principal components explain."""
        variances = np.sort(self.run.whitening.variances)[::-1]
        return float(variances[: len(self.run.weights)].sum() / variances.sum())

    @cached_property
    def wasted(self) -> dict[str, np.ndarray]:
        """Which features are of no use, by kind."""
        weights = self.run.weights
        dead = is_dead(weights)
        shifted = self.run.model.shift_invariant
        features = self.run.weight_tiles if shifted else weights
        twins = statistics.nearest_features(features, shifted=shifted)[1] > statistics.DUPLICATE
        kinds = {"dead": dead, "duplicated": twins}
        if self.ample:
            kinds["unused"] = statistics.is_unused(self.codes) & ~dead
        return kinds

    def _score(self, weights: np.ndarray) -> np.ndarray:
        sparseness = self.held_out.sparseness(weights)
        return np.abs(sparseness) if self.standards.responses == "non-Gaussian" else sparseness
