"""A linear support vector machine for each class against the rest, on standardised features.

    minimise  mean_i Σ_c ½ max(0, 1 - y_ic (w_c x_i + b_c))² + (λ/2) Σ_c ‖w_c‖²,   y = ±1

The features of overlapping regions are so alike that plain descent takes hundreds of passes.
Scaled down along their leading principal components, L-BFGS takes ten to twenty.
"""

from typing import NamedTuple

import numpy as np

from ufldl_core import kernels, progress
from ufldl_core.data import require_memory
from ufldl_core.data.stacks import spread

_VALIDATION_SHARE, _MOST_VALIDATION = 0.2, 5000
_PENALTIES = 10 ** -np.arange(0, 5.5, 0.5)  # times the features for each image
_USUAL_TRIALS = 7
_SKETCH_ROWS, _SKETCH_RANK = 2000, 600
_LEAST_GAIN = 0.02  # of the validation loss, for λ to be lowered further
_FLOOR = 1e-3  # of the mean variance, so that a feature that hardly varies is not amplified
_TOLERANCE, _MOST_STEPS, _MEMORY = 1e-3, 100, 5
_BLOCK_VALUES = 1 << 21
_STAGE = "Fitting the classifier"


class Trial(NamedTuple):
    """How one λ did on the validation split of the training set."""

    penalty: float
    accuracy: float
    loss: float


class Classifier(NamedTuple):
    """The class of a row of features is the largest of `features @ weights.T + offsets`."""

    weights: np.ndarray  # (classes, d)
    offsets: np.ndarray  # (classes,)
    deviations: np.ndarray  # (d,): `weights * deviations` are those of the standardised features
    penalty: float
    trials: tuple[Trial, ...]

    def predict(self, features: np.ndarray) -> np.ndarray:
        """The number of each row's class."""
        return np.argmax(features @ self.weights.T + self.offsets, axis=1)


def hold_out(labels: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A mask of about `share` of each class, drawn at random. Every class keeps one outside it.

    Examples
    --------
    >>> labels = np.repeat([0, 1, 2], [10, 20, 1])
    >>> np.bincount(labels[hold_out(labels, 0.2, seed=0)]).tolist()
    [2, 4]
    """
    counts = np.bincount(labels)
    wanted = np.minimum(np.maximum(np.round(share * counts), 1), counts - 1)
    return rank_in_class(labels, seed) < wanted[labels]


def rank_in_class(labels: np.ndarray, seed: int) -> np.ndarray:
    """Each item's place in a random order of its own class, from 0."""
    order = np.lexsort((np.random.default_rng(seed).permutation(len(labels)), labels))
    ranks = np.empty(len(labels), int)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


def fit_classifier(
    features: np.ndarray,
    labels: np.ndarray,
    *,
    penalty: float | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Classifier:
    """Fit to `features` (n, d) and `labels` (n,), which number the classes from 0.

    Without a `penalty`, λ is lowered until the loss on a validation split stops falling. The
    classifier is then fitted again, to every row.

    Examples
    --------
    >>> features = np.random.default_rng(0).standard_normal((200, 5))
    >>> labels = (features[:, 2] > 0).astype(int)
    >>> bool(np.mean(fit_classifier(features, labels).predict(features) == labels) > 0.95)
    True
    """
    problem = _Problem(np.require(features, np.float32, ["C", "W"]), labels, threads)
    best, trials = np.zeros((labels.max() + 1, features.shape[1] + 1)), list[Trial]()
    candidates = _PENALTIES * features.shape[1] / len(labels)
    held = hold_out(labels, min(_VALIDATION_SHARE, _MOST_VALIDATION / len(labels)), seed)
    for done, each in enumerate(candidates.tolist() if penalty is None and held.any() else ()):
        solution, scores = problem.solve(each, best, ~held, min(done / _USUAL_TRIALS, 0.9))
        accuracy = np.mean(scores[held].argmax(axis=1) == labels[held])
        loss = np.mean(np.maximum(1 - problem.signs[held] * scores[held], 0) ** 2)
        trials.append(Trial(each, float(accuracy), float(loss)))
        gain = 1 - trials[-1].loss / (trials[-2].loss or 1) if done else 1
        if gain > 0:
            best, penalty = solution, each
        if gain <= 0 or (gain < _LEAST_GAIN and accuracy <= trials[-2].accuracy):
            break
    penalty = penalty or float(candidates[3])
    best, _ = problem.solve(penalty, best, np.ones(len(labels), bool), 0.9)
    return Classifier(*problem.for_raw(best), problem.deviations, penalty, tuple(trials))


def _leading_eigenpairs(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `eigh`, within the range of one random product: near enough to scale steps by."""
    product, rank = kernels.products.product, min(len(gram), _SKETCH_RANK)
    probes = np.random.default_rng(0).standard_normal((len(gram), rank), np.float32)
    span = np.linalg.qr(product(gram, probes))[0]
    values, vectors = np.linalg.eigh(product(span.T, product(gram, span)))
    return values, product(span, vectors)


class _Problem:
    """Solutions are (classes, d + 1): the standardised features' weights, then the offset."""

    def __init__(self, features: np.ndarray, labels: np.ndarray, threads: int | None) -> None:
        classes, (count, size) = int(labels.max()) + 1, features.shape
        require_memory(
            classes * (8 * 30 * size + 24 * count), f"a classifier of {classes:,} classes"
        )
        self._features, self._threads = features, threads
        self._curvature = 1.0  # the share of scores within the margin, at the last solution
        self.signs = np.where(labels[:, None] == np.arange(classes), 1, -1).astype(np.float32)
        self._means, squares = features.mean(axis=0, dtype=np.float64), np.zeros(size)
        for block in np.array_split(features, features.size // _BLOCK_VALUES + 1):
            progress.report(_STAGE, 0)
            centred = block - self._means.astype(np.float32)
            squares += np.einsum("ij,ij->j", centred, centred)
        self.deviations = np.sqrt((squares + (_FLOOR * squares.mean() or 1)) / count)
        self._variances, self._axes = self._find_leading_components()

    def _find_leading_components(self) -> tuple[np.ndarray, np.ndarray]:
        some = self._features[spread(len(self._features), _SKETCH_ROWS)]
        some -= self._means.astype(np.float32)
        some /= (self.deviations * np.sqrt(len(some))).astype(np.float32)
        wide = some.shape[1] > len(some)
        with kernels.threads.cores(self._threads):
            gram = kernels.products.product(*((some, some.T) if wide else (some.T, some)))
            variances, vectors = _leading_eigenpairs(gram)
            kept = np.flatnonzero(variances >= 1e-6 * max(variances[-1], 1e-20))
            variances, axes = variances[kept], np.ascontiguousarray(vectors.T[kept])
            if wide and len(kept):
                axes = kernels.products.product(axes / np.sqrt(variances)[:, None], some)
        return variances, axes if len(kept) else some[:0]

    def for_raw(self, solution: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights and offsets that apply to the features as they are."""
        weights = solution[:, :-1] / self.deviations
        offsets = solution[:, -1] - weights @ self._means
        return weights.astype(np.float32), offsets.astype(np.float32)

    def solve(
        self, penalty: float, start: np.ndarray, rows: np.ndarray, fraction: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The minimum on the mask `rows`, and the scores of all rows there."""
        from scipy.optimize import minimize

        signs, count, scores = self.signs * rows[:, None], rows.sum(), self.signs
        gains = (self._curvature * self._variances + penalty) ** np.float32(-0.5)
        rest, costs = gains.max(initial=1e-3), list[float]()

        def precondition(step: np.ndarray) -> np.ndarray:
            step = step.reshape(start.shape).astype(np.float32)
            along = (step[:, :-1] @ self._axes.T) * (gains - rest)
            step[:, :-1] = rest * step[:, :-1] + along @ self._axes
            return step

        def evaluate(step: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal scores
            progress.report(_STAGE, fraction)
            with kernels.threads.cores(self._threads):
                solution = start + precondition(step)
                scores, raw = kernels.margins.scores_and_gradient(
                    self._features, signs, *self.for_raw(solution)
                )
                short = np.maximum(1 - signs * scores, 0, dtype=np.float64) * rows[:, None]
                slopes, weights = -(signs * short).sum(axis=0), solution[:, :-1]
                gradient = (raw - np.outer(slopes, self._means)) / (count * self.deviations)
                gradient = np.column_stack([gradient + penalty * weights, slopes / count])
                cost = (np.sum(short**2) / count + penalty * np.sum(weights**2)) / 2
                costs.append(cost)
                return cost, precondition(gradient).ravel().astype(float)

        def stop_if_settled(_: np.ndarray) -> None:
            """SciPy's own test is absolute below a cost of 1."""
            if abs(costs[-2] - costs[-1]) < _TOLERANCE * costs[-1]:
                raise StopIteration

        options = {"maxiter": _MOST_STEPS, "maxcor": _MEMORY, "ftol": 0, "gtol": 0}
        found = minimize(
            evaluate,
            np.zeros(start.size),
            jac=True,
            method="L-BFGS-B",
            callback=stop_if_settled,
            options=options,
        )
        self._curvature = max(float(np.mean(signs[rows] * scores[rows] < 1)), 0.01)
        return start + precondition(found.x), scores
