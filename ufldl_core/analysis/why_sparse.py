"""Why sparse: a run's basis beside PCA, the DCT and a random one, on its held-out patches."""

from typing import NamedTuple

import numpy as np

from ufldl_core.analysis.sparseness import HeldOut
from ufldl_core.errors import DataError
from ufldl_core.features import living_rows
from ufldl_core.models.baselines import dct_basis, pca_basis, random_basis
from ufldl_core.progress import report
from ufldl_core.runs.run import Run
from ufldl_core.whitening import Whitening

BIN_EDGES = np.linspace(-6.125, 6.125, 50)  # in standard deviations; zero is the middle of a bin

_MOST_KEPT = 32
_PURSUIT_VALUES = 1 << 21  # bounds the patches that are coded, and so the time
_SPANNED = 1e-4  # an atom with no more length outside the chosen ones' span adds nothing


class Contender(NamedTuple):
    """One basis, and how it does."""

    name: str
    weights: np.ndarray  # (k, n), in whitened space
    density: np.ndarray  # of all features' responses together, in `BIN_EDGES`
    sparseness: float  # the mean of `HeldOut.sparseness`
    errors: np.ndarray  # the share of the variance that is left by 0, 1, 2 ... coefficients

    def needs(self, error: float) -> float:
        """How many coefficients bring the error down to `error`; infinite if none measured do."""
        if error < self.errors[-1]:
            return np.inf
        return float(np.interp(-error, -self.errors, np.arange(len(self.errors))))


class Contest:
    """The fixed bases are measured once, so that it is quick to follow a run as it trains.

    Each has as many features as the run, or as many as it can have. A basis gains by having more
    features, and by following any correlations that whitening left. The random one has both
    advantages, which leaves the run little to gain on it but from sparse structure.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(patches=5000, features=64, max_iterations=20)
    >>> learned, pca, dct, random = Contest(run).measure(run)
    >>> bool(learned.errors[8] < min(pca.errors[8], dct.errors[8], random.errors[8]))
    True
    """

    def __init__(self, run: Run) -> None:
        if len(run.evaluation) < 2:
            raise DataError("There are no patches to measure on. Import the basis with its data.")
        if run.model.shift_invariant:
            raise DataError(
                "These filters slide, so they cannot be set against bases of lone patches. "
                "Train sparse coding or ICA for this contest."
            )
        whitening, count = run.whitening, len(run.weights)
        self._evaluation, self._model, self._count = run.evaluation, run.model, count
        self._held_out, self._kept = HeldOut(run), min(count, whitening.size, _MOST_KEPT)
        patches = max(100, _PURSUIT_VALUES // (self._kept * whitening.size))
        self._white = whitening.apply(run.evaluation[:: -(-len(run.evaluation) // patches)])
        complete, generator = min(count, whitening.size), np.random.default_rng(0)
        turns = [random_basis(whitening, complete, generator) for _ in range(0, count, complete)]
        self._rivals = [
            self._measure("PCA", pca_basis(whitening, complete)),
            self._measure("DCT", dct_basis(whitening, run.shape, complete)),
            self._measure("Random", np.concatenate(turns)[:count] @ _colouring(whitening)),
        ]

    def suits(self, run: Run) -> bool:
        """Whether the fixed bases would be the same for `run`."""
        same_size = len(run.weights) == self._count
        return run.evaluation is self._evaluation and run.model is self._model and same_size

    def measure(self, run: Run) -> list[Contender]:
        """The run's own basis, PCA, the DCT and the random one."""
        name = "Learned" if run.uses("solver") else "This basis"
        return [self._measure(name, run.weights), *self._rivals]

    def _measure(self, name: str, weights: np.ndarray) -> Contender:
        report("Comparing bases")
        return Contender(
            name,
            weights,
            self._held_out.density(weights, BIN_EDGES),
            float(self._held_out.sparseness(weights).mean()),
            pursuit_errors(self._white, weights, self._kept),
        )


def _colouring(whitening: Whitening) -> np.ndarray:
    """(n, n): gives white noise the covariance that the whitened patches still have."""
    deviations = np.sqrt(whitening.variances)
    if not whitening.in_pixels:
        return np.diag(deviations)
    return whitening.axes.T @ (deviations[:, None] * whitening.axes)


def pursuit_errors(samples: np.ndarray, atoms: np.ndarray, most: int) -> np.ndarray:
    """The share of the energy of `samples` (m, n) that 0 to `most` of the `atoms` (k, n) leave.

    They are chosen by orthogonal matching pursuit, which in an orthonormal basis keeps the
    largest coefficients. Unlike `kernels.pursuit`, it gives the error after every choice, and it
    launches no kernel, so the window can run it while another thread trains.
    """
    unit, residual = living_rows(atoms).astype(np.float32), samples.astype(np.float32)
    span = np.zeros((len(samples), most, samples.shape[1]), np.float32)  # orthonormal rows
    errors = [np.sum(residual**2, dtype=float)]
    for kept in range(most):
        report()
        chosen, earlier = unit[np.abs(residual @ unit.T).argmax(axis=1)], span[:, :kept]
        chosen -= (chosen[:, None] @ earlier.mT @ earlier)[:, 0]
        lengths = np.linalg.norm(chosen, axis=1, keepdims=True)
        span[:, kept] = new = chosen / np.where(lengths > _SPANNED, lengths, np.inf)
        residual -= new * np.einsum("ij,ij->i", new, residual)[:, None]
        errors.append(np.sum(residual**2, dtype=float))
    return np.array(errors) / (errors[0] or 1)


def budget(contenders: list[Contender]) -> int:
    """A telling number of coefficients: an eighth of a patch's, or what two rivals can match."""
    own, *rivals = contenders
    second_best = sorted(each.errors[-1] for each in rivals)[1]
    matched = int(np.sum(own.errors[1:] >= second_best))
    return max(1, min(own.weights.shape[1] // 8, matched, len(own.errors) // 2))


def conclude(contenders: list[Contender]) -> str:
    """The contest's result in a sentence."""
    (own, pca, dct, random), kept = contenders, budget(contenders)
    error, most = own.errors[kept], len(own.errors) - 1
    pca_needs, dct_needs, random_needs = (
        f"{count:.1f}" if (count := each.needs(error)) < np.inf else f"over {most}"
        for each in (pca, dct, random)
    )
    return (
        f"With {kept} of its features for each patch, this basis rebuilds {1 - error:.0%} of the "
        f"variance. To match that, PCA needs {pca_needs}, the DCT {dct_needs} and a "
        f"random basis {random_needs}."
    )
