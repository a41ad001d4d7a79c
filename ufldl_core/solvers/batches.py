"""Mini-batches that say as much as possible about the whole sample."""

from math import gcd

import numpy as np

from ufldl_core.kernels.batch import Batch

# Strides whose multiples fill [0, 1) evenly: their continued fractions have only small terms.
_STRIDES = np.array([0.618034, 0.414214, 0.732051, 0.366025, 0.581139, 0.302776, 0.645751])
_FAINT = 0.1  # of the mean norm. A blank patch must not be raised to a full one.


class Batches:
    """Draws patches in proportion to their norm, one from each stratum, and weighs them back.

    Strong patches carry most of the gradient and most of its noise, and every batch holds the
    same mix of strong and faint ones. Within a stratum the draws go round evenly, so all patches
    get their turn, as in sampling without replacement, though nothing has to be remembered.

    A few strong patches also make a small sample smaller. With `evenness`, a patch's pull is
    divided by its norm to that power: at 1, all pull alike. The cost stays that of the sample.
    """

    def __init__(
        self, patches: np.ndarray, random: np.random.Generator, evenness: float = 0.0
    ) -> None:
        norms = np.sqrt(np.einsum("ij,ij->i", patches, patches))
        order, strength = np.argsort(norms), norms / (norms.mean() or 1)
        self._emphasis = None
        if evenness:
            emphasis = (strength + _FAINT) ** -evenness
            self._emphasis = emphasis / ((emphasis * strength).mean() or 1)
            strength = strength * self._emphasis
        tickets = (4 * strength).astype(np.int64) + 1
        self._patches, self._urn = patches, np.repeat(order.astype(np.int32), tickets[order])
        self._sample_weight = (tickets.mean() / tickets).astype(patches.dtype)
        self._offsets = random.random(min(len(patches), 1 << 16))
        self._strides = random.choice([*_STRIDES, *-_STRIDES], len(self._offsets))

    def draw(self, number: int, size: int) -> Batch:
        """Batch `number`: `size` patches, or all of them where there are hardly more."""
        if 2 * size > len(self._patches):
            return self._emphasised(Batch.evenly(self._patches))
        places = self._offsets[:size] + number * self._strides[:size]
        places += np.arange(size) - np.floor(places)
        # Strong patches take longer to code, so they are dealt out over the threads.
        picks = (places * (len(self._urn) / size)).astype(np.int64).reshape(-1, gcd(size, 64))
        picks = picks.T.ravel()
        rows = self._urn.take(picks, mode="clip").astype(np.int64)
        return self._emphasised(Batch(self._patches, rows, self._sample_weight[rows] / size))

    def _emphasised(self, batch: Batch) -> Batch:
        if self._emphasis is None:
            return batch
        return batch._replace(gradient_weight=batch.sample_weight * self._emphasis[batch.rows])


class EvenBatches:
    """Draws patches with equal chances, for a cost that cannot weigh them."""

    def __init__(self, patches: np.ndarray, seed: int) -> None:
        self._patches, self._seed = patches, seed

    def draw(self, number: int, size: int) -> Batch:
        """Batch `number`: `size` patches, or all of them where there are hardly more."""
        count, random = len(self._patches), np.random.default_rng([self._seed, 2, number])
        rows = None if 2 * size > count else random.choice(count, size, replace=False)
        return Batch.evenly(self._patches, rows)
