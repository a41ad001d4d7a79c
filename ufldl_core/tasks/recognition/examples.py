"""Images with their classes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ufldl_core.analysis.images import Images
from ufldl_core.data.files import natural_key
from ufldl_core.errors import DataError
from ufldl_core.runs.run import Run
from ufldl_core.tasks.recognition.classifier import hold_out
from ufldl_core.tasks.recognition.features import Pooling, pool_images


class Examples(NamedTuple):
    """Some of a set's images, each with the number of its class."""

    images: Images
    rows: np.ndarray  # rising
    labels: np.ndarray

    def take(self, which: np.ndarray) -> "Examples":
        """Those in a mask."""
        return Examples(self.images, self.rows[which], self.labels[which])

    def at_most(self, count: int, seed: int) -> "Examples":
        """About so many, with each class in its proportion."""
        share = count / len(self.rows)
        return self if share >= 1 else self.take(~hold_out(self.labels, 1 - share, seed))

    def pool(
        self, run: Run, pooling: Pooling, weights: np.ndarray | None = None
    ) -> tuple["Examples", np.ndarray]:
        """Those that can be read, and their features."""
        features = pool_images(run, self.images, self.rows, pooling, weights)
        usable = np.flatnonzero(~np.isnan(features[:, 0]))
        for to in np.flatnonzero(usable != np.arange(len(usable))):  # in place: they may be many
            features[to] = features[usable[to]]
        return self.take(usable), features[: len(usable)]


def label_examples(images: Images, names: np.ndarray) -> tuple[list[str], Examples]:
    """The classes among `names`, in natural order, and every image with its class."""
    classes = sorted(np.unique(names).tolist(), key=natural_key)
    if len(classes) < 2:
        raise DataError(f"Every image is of the class {classes[0]}. Give at least two classes.")
    if 2 * len(classes) > len(names):
        raise DataError(
            f"The {len(names):,} images have {len(classes):,} different labels, such as "
            f"{classes[0]}. A class needs several images."
        )
    return classes, label_as(classes, images, names)


def label_as(classes: list[str], images: Images, names: np.ndarray) -> Examples:
    """Every image with its class, which must be one of `classes`."""
    numbers = {name: number for number, name in enumerate(classes)}
    if unknown := sorted(set(names.tolist()) - set(classes)):
        raise DataError(
            f"The test set has a class {unknown[0]}, which the training set lacks. Its classes "
            f"are {', '.join(classes[:12])}{'…' if classes[12:] else '.'}"
        )
    return Examples(images, np.arange(len(names)), np.array([numbers[n] for n in names.tolist()]))


def require_apart(training: Images, test: Images) -> None:
    """Refuse a test set that shares a file's images with the training set."""

    def sources(images: Images) -> set[tuple[str, str]]:
        places = images.places
        return {each for each in zip(places["file"], places["array"], strict=True) if each[0]}

    if shared := sources(training) & sources(test):
        raise DataError(
            f"{Path(min(shared)[0]).name} is in both the training and the test set, so the "
            "accuracy would mean nothing. Take it out of one, or leave --test out."
        )
