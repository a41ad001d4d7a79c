"""Clouds of points in two dimensions, where all that a model does can be seen."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from ufldl_core import kernels
from ufldl_core.data import SampleShape, read_items
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings
from ufldl_core.whitening import Whitening, fit_whitening

POINTS = 2000
KINDS = ("sparse", "uniform", "gaussian", "three")

_TWO_SOURCES, _THREE_SOURCES = (48, 93), (10, 50, 105)  # degrees


def unit_vectors(degrees: np.ndarray | tuple[float, ...]) -> np.ndarray:
    """A row (k, 2) for each angle."""
    radians = np.radians(degrees)
    return np.stack([np.cos(radians), np.sin(radians)], axis=-1)


def angles_of(rows: np.ndarray) -> np.ndarray:
    """The directions of rows (k, 2), in degrees from 0 to 360."""
    return np.degrees(np.arctan2(rows[:, 1], rows[:, 0], dtype=float)) % 360


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points, the directions that they were mixed from, and their ZCA whitening."""

    points: np.ndarray  # (m, 2)
    sources: np.ndarray  # (j, 2); none for real data
    whitening: Whitening

    @classmethod
    def of(cls, points: np.ndarray, sources: np.ndarray | None = None) -> Self:
        """At most `POINTS` of the `points` (m, 2). It launches a kernel."""
        if not np.isfinite(points).all():
            raise DataError("The points hold NaN or infinite values. Remove or replace them.")
        if len(points) > POINTS:
            points = np.random.default_rng(0).choice(points, POINTS, replace=False)
        # The two columns may be in any units, and far from zero.
        points = points - points.mean(axis=0, dtype=float)
        points /= np.abs(points).max() or 1
        whitening = None
        if points.any():
            with kernels.threads.cores():
                whitening = fit_whitening(points.astype(np.float32), "zca", "", Settings())
        if whitening is None or whitening.rank < 2:
            raise DataError("The points lie on one line, so they have no second direction.")
        return cls(points, np.zeros((0, 2)) if sources is None else sources, whitening)

    def whiten_partly(self, amount: float, variance: float = 1.0) -> Whitening:
        """C^(-amount/2), scaled to a mean `variance`: from the points as they are to ZCA's."""
        whole = self.whitening
        scales = whole.scales**amount
        gain = np.sqrt(variance / np.mean(whole.eigenvalues * scales**2))
        return replace(whole, scales=gain * scales)


def mix_cloud(kind: str) -> Cloud:
    """Independent sources of one of the `KINDS`, mixed along known directions."""
    random = np.random.default_rng(0)
    directions = unit_vectors(_THREE_SOURCES if kind == "three" else _TWO_SOURCES)
    size = (POINTS, len(directions))
    if kind == "uniform":
        sources = random.uniform(-1, 1, size)
    elif kind == "gaussian":
        sources = random.normal(size=size)
    elif kind == "sparse":  # somewhat sparser than Laplace, so that the arms show
        sources = random.laplace(size=size) * random.random(size)
    else:  # More directions than dimensions can be told apart only if they take turns.
        turns = np.eye(3)[random.integers(3, size=POINTS)]
        sources = random.laplace(size=size) * turns + 0.07 * random.normal(size=size)
    return Cloud.of(sources @ directions, directions)


def pair_pixels(samples: np.ndarray) -> Cloud:
    """The brightness of two neighbouring pixels of each sample, or two values of each vector."""
    shape = SampleShape(samples.shape[1:])
    if shape.width < 2:
        raise DataError("These samples are one value wide, so they have no neighbours.")
    rows = samples.reshape(len(samples), -1, shape.width, shape.channels).mean(axis=3)
    left = shape.width // 2 - 1
    return Cloud.of(rows[:, rows.shape[1] // 2, left : left + 2])


def read_cloud(path: Path) -> Cloud:
    """The points in a file's matrix of two rows or two columns, such as pcaData.txt."""
    matrix = read_items(path, Settings(layout="hw", cleaning="none"))[0, :, :, 0]
    if 2 not in matrix.shape:
        height, width = matrix.shape
        raise DataError(
            f"{path.name} holds {height:,} x {width:,} numbers. Points in a plane are two columns, "
            "or two rows."
        )
    return Cloud.of(matrix if matrix.shape[1] == 2 else matrix.T)
