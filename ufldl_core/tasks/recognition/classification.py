"""From labelled images to a classifier, and its accuracy on images that it has not seen."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core import progress
from ufldl_core.analysis.images import Images
from ufldl_core.data import Data
from ufldl_core.data.labels import Labels, find_labels
from ufldl_core.data.own_files import SOFTWARE
from ufldl_core.data.stacks import spread
from ufldl_core.errors import DataError, SettingError
from ufldl_core.output import protect_inputs, writing
from ufldl_core.runs.run import Run
from ufldl_core.tasks.recognition.classifier import Classifier, fit_classifier, hold_out
from ufldl_core.tasks.recognition.examples import Examples, label_as, label_examples, require_apart
from ufldl_core.tasks.recognition.features import Pooling

HELD_OUT = 0.2
_PILOT_IMAGES, _PILOT_FILTERS = 4000, 64


@dataclass(frozen=True, eq=False, repr=False)
class Classification:
    """A linear classifier on a run's pooled features, and how it did on the test images.

    Attributes
    ----------
    accuracy
        The share of the test images that it got right, from 0 to 1.
    classes
        Their names. Everything else numbers them in this order.
    confusion
        (classes, classes): how many images of each row's class were given each column's.
    predictions
        The class that each test image was given.
    """

    run: Run
    classes: list[str]
    training: Examples
    test: Examples
    pooling: Pooling
    classifier: Classifier
    predictions: np.ndarray
    seed: int
    seconds: float
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Classification: {self.describe()}>"

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.predictions == self.test.labels))

    @property
    def margin(self) -> float:
        """Half the width of the accuracy's 95% interval (Agresti and Coull's)."""
        count = len(self.predictions) + 4
        middle = (self.accuracy * len(self.predictions) + 2) / count
        return float(1.96 * np.sqrt(middle * (1 - middle) / count))

    @property
    def held_out(self) -> bool:
        """Whether the test images are a share of the data, for want of a test set."""
        return self.test.images is self.training.images

    @property
    def confusion(self) -> np.ndarray:
        count = len(self.classes)
        cells = np.bincount(self.test.labels * count + self.predictions, minlength=count**2)
        return cells.reshape(count, count)

    def describe(self) -> str:
        """The result in a line."""
        return (
            f"{self.accuracy:.1%} ± {100 * self.margin:.1f} correct on {len(self.test.rows):,} "
            f"{'held-out' if self.held_out else 'test'} images of {len(self.classes):,} classes, "
            f"from {len(self.training.rows):,} labels"
        )

    def telling_features(self, count: int = 10) -> tuple[np.ndarray, np.ndarray]:
        """The features that speak most for each class, and their signs: each (classes, count).

        A feature's say is the sum of its standardised weights over the regions.
        """
        weights, features = self.classifier.weights, len(self.run.weights)
        says = (weights * self.classifier.deviations).reshape(len(weights), -1, 2, features)
        says = says.sum(axis=1)
        best = np.argsort(-says.max(axis=1), axis=1, kind="stable")[:, :count]
        return best, 1 - 2 * np.take_along_axis(says.argmax(axis=1), best, axis=1)

    def report(self) -> dict[str, Any]:
        """All of it as plain values. docs/recognition.md describes them."""
        return {
            "software": SOFTWARE,
            "accuracy": self.accuracy,
            "margin": self.margin,
            "run": self.run.title,
            "training_images": len(self.training.rows),
            "test_images": len(self.test.rows),
            "held_out": self.held_out,
            "features": self.classifier.weights.shape[1],
            **{name: np.asarray(value).tolist() for name, value in asdict(self.pooling).items()},
            "penalty": self.classifier.penalty,
            "validation": [trial._asdict() for trial in self.classifier.trials],
            "seconds": self.seconds,
            "notes": self.notes,
            "classes": self.classes,
            "confusion": self.confusion.tolist(),
            "telling_features": self.telling_features()[0].tolist(),
            "test_rows": self.test.rows.tolist(),
            "predictions": self.predictions.tolist(),
        }

    def save(self, path: str | Path, **more: Any) -> None:
        """Write the `report`, and any `more`, as JSON with a line for each entry."""
        sets = (self.training.images.dataset, self.test.images.dataset)
        protect_inputs(path, [*self.run.inputs, *(path for each in sets for path in each.paths)])
        entries = (self.report() | more).items()
        lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in entries)
        with writing(path) as file:
            file.write(f"{{\n{lines}\n}}\n".encode())


def classify(
    run: Run,
    data: Data = None,
    labels: Labels = None,
    *,
    test: Data = None,
    test_labels: Labels = None,
    grid: int | None = None,
    threshold: float = Pooling.threshold,
    stride: int | None = None,
    mirror: bool | None = None,
    scale: float | None = None,
    seed: int = 0,
    **settings: Any,
) -> Classification:
    """Fit a linear classifier on a run's pooled features, and test it.

    Parameters
    ----------
    run
        Any run of still pictures or of vectors.
    data, test
        Files, folders, an array or a list of images. `data` is by default the run's own. Without
        `test`, a fifth of each class is held out.
    labels, test_labels
        A file, or one label for each image. They are found by themselves in CIFAR, MNIST and
        STL-10 files, in a label column, and from one folder for each class.
    grid, mirror
        As for `pooled_features`. By default, 3 or 1 and with or without: whichever does best on a
        validation split of the training images.
    threshold, stride, scale, **settings
        As for `pooled_features`.
    seed
        For the splits.

    Examples
    --------
    >>> import ufldl_core
    >>> images, labels = ufldl_core.sample_textures()
    >>> run = ufldl_core.train(images, "recognition", features=16, patches=5000, max_iterations=5)
    >>> classify(run, images, labels).accuracy > 0.5  # where guessing gets an eighth
    True
    """
    began = time.perf_counter()
    pooling = Pooling(Pooling.grid if grid is None else grid, threshold, stride, mirror or False)
    if test is None and test_labels is not None:
        raise SettingError("--test-labels needs the --test images that they belong to.", "test")
    images = Images(run, data, scale, seed=seed, **settings)
    classes, training = label_examples(images, find_labels(images.stacks, labels))
    if test is None:
        held = hold_out(training.labels, HELD_OUT, seed)
        training, tested = training.take(~held), training.take(held)
    else:
        unseen = Images(run, test, scale, seed=seed, **settings)
        require_apart(images, unseen)
        tested = label_as(
            classes, unseen, find_labels(unseen.stacks, test_labels, "--test-labels", classes)
        )
    threads = images.settings.threads
    open_choices = ((grid, {"grid": 1}), (mirror, {"mirror": True}))
    changes = [change for given, change in open_choices if given is None]
    if changes and not run.shape.is_vector:
        with progress.part("Choosing how to pool", 0, 1):
            some = training.at_most(_PILOT_IMAGES, seed)
            pooling = _choose_pooling(run, some, pooling, changes, seed)
    with progress.part("Pooling the training images", 0, 1):
        training, features = training.pool(run, pooling)
    if len(lost := np.setdiff1d(np.arange(len(classes)), training.labels)):
        raise DataError(f"Class {classes[lost[0]]} is left empty. {images.describe_failures()}")
    classifier = fit_classifier(features, training.labels, seed=seed, threads=threads)
    del features
    with progress.part("Pooling the test images", 0, 1):
        tested, features = tested.pool(run, pooling)
    notes = []
    for each in dict.fromkeys([images, tested.images]):
        notes += [f"{each.describe_failures()} They are left out."] if each.failures else []
        notes += [note for note in each.notes if note not in notes]
    predictions, seconds = classifier.predict(features), time.perf_counter() - began
    return Classification(
        run, classes, training, tested, pooling, classifier, predictions, seed, seconds, notes
    )


def _choose_pooling(
    run: Run, some: Examples, pooling: Pooling, changes: Sequence[Mapping[str, Any]], seed: int
) -> Pooling:
    """Make each of the `changes` that validates better with a few of the run's features.

    A mirrored cat is a cat, but a mirrored 2 is nearly a 5. A texture is alike in every region.
    """
    weights, least = run.weights[spread(len(run.weights), _PILOT_FILTERS)], np.inf
    edges = np.linspace(0, 1, 2 * len(changes) + 3).tolist()
    for done, change in enumerate([{}, *changes]):
        with progress.part("", *edges[2 * done : 2 * done + 2]):
            usable, features = some.pool(run, tried := replace(pooling, **change), weights)
        with progress.part("", *edges[2 * done + 1 : 2 * done + 3]):
            threads = some.images.settings.threads
            trials = fit_classifier(features, usable.labels, seed=seed, threads=threads).trials
        if (loss := min((trial.loss for trial in trials), default=0)) < least:
            pooling, least = tried, loss
    return pooling
