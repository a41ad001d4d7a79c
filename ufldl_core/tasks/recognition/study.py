"""What learning was worth: a run's accuracy beside rivals', with fewer labels, and over time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ufldl_core import progress
from ufldl_core.models.baselines import pca_basis
from ufldl_core.runs.run import Run
from ufldl_core.tasks.recognition.classification import Classification
from ufldl_core.tasks.recognition.classifier import fit_classifier, rank_in_class
from ufldl_core.tasks.recognition.examples import Examples
from ufldl_core.tasks.recognition.features import pool_images

LEARNED, PATCHES, NOISE, PCA, PIXELS = CONTENDERS = (
    "This run",
    "Random patches",
    "Random atoms",
    "PCA",
    "Raw pixels",
)
_TRAINING, _TEST = 4000, 2000  # images at most, as each rival costs what the run does
_MOMENTS = 5
_FEWER = 3  # times the labels, from one point of a curve to the next


@dataclass(frozen=True)
class Study:
    """Accuracies from 0 to 1, all on the same `test_images` with the same pooling and classifier.

    Attributes
    ----------
    labels
        The numbers of labelled images that the classifier was given, rising.
    curves
        For each contender, its accuracy at each of those.
    timeline
        The run's accuracy with all those labels, by iteration.
    """

    test_images: int
    labels: list[int]
    curves: dict[str, list[float]]
    timeline: dict[int, float]

    @property
    def accuracies(self) -> dict[str, float]:
        """Each contender's, with the most labels."""
        return {name: curve[-1] for name, curve in self.curves.items()}

    def report(self) -> dict[str, Any]:
        """All of it as plain values."""
        return {"accuracies": self.accuracies} | vars(self)


def study(result: Classification) -> Study:
    """Set a run against raw pixels, PCA, random atoms and random patches.

    Parameters
    ----------
    result
        From `classify`. At most 4,000 of its training images and 2,000 test images are used.

    Examples
    --------
    >>> found = study(result)  # doctest: +SKIP
    >>> found.accuracies["This run"] > found.accuracies["Raw pixels"]  # doctest: +SKIP
    True
    """
    *_, last = study_in_stages(result)
    return last


def study_in_stages(result: Classification) -> Iterator[Study]:
    """As `study`, with what is known so far after each contender and each moment."""
    run, seed = result.run, result.seed
    training, test = result.training.at_most(_TRAINING, seed), result.test.at_most(_TEST, seed)
    ranks, threads = rank_in_class(training.labels, seed), training.images.settings.threads
    each_class = [n for n in _FEWER ** np.arange(12) if 1.5 * n < ranks.max()]
    subsets = [ranks < count for count in each_class]

    def measure(weights: np.ndarray | None, fewer: list[np.ndarray]) -> list[float]:
        with progress.part("", 0, 0.7):
            known, unknown = (_features(result, each, weights) for each in (training, test))
        with progress.part("", 0.7, 0.9):
            whole = fit_classifier(known, training.labels, seed=seed, threads=threads)
        fitted = []
        for some in fewer:  # Too few to spare any for validation, so λ times their number stays.
            penalty = whole.penalty / some.mean()
            with progress.part("", 0.9, 0.9):
                labels = training.labels[some]
                fitted.append(fit_classifier(known[some], labels, penalty=penalty, threads=threads))
        return [float(np.mean(each.predict(unknown) == test.labels)) for each in (*fitted, whole)]

    rivals, moments = _contenders(run, seed), _moments(run)
    found = Study(len(test.rows), [*(int(some.sum()) for some in subsets), len(ranks)], {}, {})
    edges = np.linspace(0, 1, len(rivals) + len(moments) + 1).tolist()
    for done, (name, weights) in enumerate(rivals.items()):
        with progress.part("Comparing with other features", *edges[done : done + 2]):
            found = replace(found, curves=found.curves | {name: measure(weights, subsets)})
        yield found
    timeline = {run.iteration: found.accuracies[LEARNED]}
    for done, then in enumerate(moments, len(rivals)):
        with progress.part("Going back along the run", *edges[done : done + 2]):
            timeline[then.iteration] = measure(then.weights, [])[-1]
        yield replace(found, timeline=dict(sorted(timeline.items())))


def _features(result: Classification, some: Examples, weights: np.ndarray | None) -> np.ndarray:
    if weights is None:
        return some.images.small(some.rows).reshape(len(some.rows), -1)
    return pool_images(result.run, some.images, some.rows, result.pooling, weights)


def _contenders(run: Run, seed: int) -> dict[str, np.ndarray | None]:
    """Weights in the run's whitened space, as many as it has where there can be so many."""
    whitening, random = run.whitening, np.random.default_rng(seed)
    found: dict[str, np.ndarray | None] = {LEARNED: run.weights}
    if len(run.evaluation):
        found[PATCHES] = whitening.apply(random.permutation(run.evaluation)[: len(run.weights)])
    found[NOISE] = random.standard_normal(run.weights.shape)
    if len(run.evaluation):
        found[PCA] = pca_basis(whitening, len(run.weights))
    return found | {PIXELS: None}


def _moments(run: Run) -> list[Run]:
    """A few of the run's earlier snapshots, which lie closer together early on."""
    earlier = [each.iteration for each in run.timeline()[:-1]] if run.uses("solver") else []
    wanted = np.geomspace(1, run.iteration + 1, _MOMENTS + 1)[:-1] - 1
    nearest = {min(earlier, key=lambda each: abs(each - at)) for at in wanted if earlier}
    return [run.at(each) for each in sorted(nearest)]
