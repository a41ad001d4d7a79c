"""The peers, each on its best settings. A trace is a list of (seconds, weights)."""

import time
import warnings

import numpy as np
import pymanopt
import spams  # before our kernels, whose OpenMP setting it would otherwise take up
from picard import picard
from sklearn.decomposition import FastICA, MiniBatchDictionaryLearning

SMOOTHING = np.float32(0.02)


class Stopwatch:
    """Keeps a trace, and stops a peer by raising once its time is up."""

    def __init__(self, limit):
        self.trace, self._limit, self._started = [], limit, time.perf_counter()

    def note(self, weights):
        self.trace.append((time.perf_counter() - self._started, weights))
        if self.trace[-1][0] > self._limit:
            raise TimeoutError

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        return kind is TimeoutError


def pymanopt_cg(patches, start, limit):
    """Conjugate gradient on a float32 cost, which shares its forward pass with the gradient."""
    manifold, last = pymanopt.manifolds.Stiefel(*start.T.shape), {}

    @pymanopt.function.numpy(manifold)
    def cost(point):
        if not np.array_equal(point, last.get("point")):
            responses = patches @ point.astype(np.float32)
            roots = np.square(responses)
            roots += SMOOTHING
            total = np.sqrt(roots, out=roots).sum(axis=1).mean(dtype=float)
            last.update(point=point, responses=responses, roots=roots, cost=total)
        return last["cost"]

    @pymanopt.function.numpy(manifold)
    def gradient(point):
        cost(point)
        watch.note(point.T)
        return (patches.T @ (last["responses"] / last["roots"])).astype(float) / len(patches)

    problem = pymanopt.Problem(manifold, cost, euclidean_gradient=gradient)
    optimizer = pymanopt.optimizers.ConjugateGradient(verbosity=0, max_iterations=10**6)
    with Stopwatch(limit) as watch:
        optimizer.run(problem, initial_point=start.T)
    return watch.trace


class _Contrast:
    """Our contrast for Picard and FastICA. Neither has a callback, so responses are watched."""

    def __init__(self, watch):
        self._watch = watch

    def log_lik(self, responses):
        return np.sqrt(np.square(responses) + SMOOTHING)

    def score_and_der(self, responses):
        self._watch.note(responses[:, : 8 * len(responses)].copy())
        inverse = np.square(responses)
        inverse += SMOOTHING
        np.reciprocal(np.sqrt(inverse, out=inverse), out=inverse)
        return responses * inverse, SMOOTHING * inverse * inverse * inverse

    def for_fastica(self, responses):
        scores, derivatives = self.score_and_der(responses)
        return scores, derivatives.mean(axis=-1)


def _as_weights(trace, patches):
    inverse = np.linalg.pinv(patches[: 8 * patches.shape[1]].T.astype(float))
    return [(seconds, responses @ inverse) for seconds, responses in trace]


def picard_o(patches, start, limit):
    signals = np.ascontiguousarray(patches.T)
    with Stopwatch(limit) as watch, warnings.catch_warnings(action="ignore"):
        picard(
            signals,
            _Contrast(watch),
            ortho=True,
            extended=False,
            whiten=False,
            centering=False,
            w_init=start.astype(np.float32),
            check_fun=False,
            max_iter=10**6,
            tol=1e-7,
        )
    return _as_weights(watch.trace, patches)


def fastica(patches, start, limit):
    with Stopwatch(limit) as watch:
        options = {"fun": _Contrast(watch).for_fastica, "w_init": start.astype(np.float32)}
        FastICA(whiten=False, max_iter=10**6, tol=0, **options).fit(patches)
    return _as_weights(watch.trace, patches)


def spams_atoms(patches, features, sparsity, seconds, seed, **tuning):
    random = np.random.default_rng(seed)
    start = patches[random.choice(len(patches), features, replace=False)]
    start = start / np.linalg.norm(start, axis=1, keepdims=True)
    return spams.trainDL(
        patches.T,
        D=np.asfortranarray(start.T),
        lambda1=sparsity / 2,
        iter=-seconds,
        mode=2,
        verbose=False,
        **tuning,
    ).T


def sklearn_dictionary(patches, features, sparsity, limit, seed):
    learner = MiniBatchDictionaryLearning(
        features, alpha=sparsity / 2, fit_algorithm="cd", transform_max_iter=10, random_state=seed
    )
    random = np.random.default_rng(seed)
    with Stopwatch(limit) as watch, warnings.catch_warnings(action="ignore"):
        while True:
            learner.partial_fit(patches[random.integers(len(patches), size=128)])
            watch.note(learner.components_.copy())
    return watch.trace
