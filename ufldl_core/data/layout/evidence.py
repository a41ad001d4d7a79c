"""The marks that flattening leaves in a matrix of pictures.

Values one image row apart are neighbours, so they are more alike than values half a row apart:
the fold. And the step from one value to the next depends on its place in the row, most of all
where one row ends and the next begins: the seam. A tone folds too, but has no seam. Nothing else
in a matrix has both: not the axis that runs over items, not a spectrum, and not the rows of a
matrix that is itself one picture.
"""

import math

import numpy as np

from ufldl_core.data.arrays import StoredArray
from ufldl_core.data.stacks import spread

SEAM = 1.3  # the least ratio of squared steps that is more than chance

_PROBE_VALUES = 1 << 18
_PROBE_RUNS = 16
_FEWEST_TO_COMPARE = 20  # vectors
_UNLIKE = 0.3  # the deviation among places: of their log spread, or of their mean in spreads


def some_items(array: StoredArray, items: str, longest: int | None = None) -> np.ndarray:
    """Items from across the matrix, one per row, cut to their central `longest` values."""
    full, count = array.shape[items == "rows"], array.shape[items == "columns"]
    length = min(full, longest or full)
    values = slice((full - length) // 2, (full + length) // 2)
    run = max(1, _PROBE_VALUES // (length * _PROBE_RUNS))
    runs = [slice(i * run, (i + 1) * run) for i in spread(math.ceil(count / run), _PROBE_RUNS)]
    if items == "rows":
        return np.concatenate([array.read((rows, values)) for rows in runs])
    return np.concatenate([array.read((values, columns)).T for columns in runs])


def roughness(values: np.ndarray, axis: int) -> float:
    """One minus the correlation of neighbours along an axis: near 0 if smooth, 1 if unrelated."""
    variance = values.var(axis=axis, ddof=1).mean()
    return float(np.mean(np.diff(values, axis=axis) ** 2) / (2 * variance + 1e-30))


def fold(vectors: np.ndarray, line: int, step: int = 1) -> float:
    """Evidence, from 0 to 1, that vectors are lines of `line` pixels, each of `step` values."""
    inner = vectors[:, 1:-1]  # either end may be a label
    if line < 4 or line * step >= inner.shape[1]:
        return 0
    across, along = (
        np.mean((inner[:, lag:] - inner[:, :-lag]) ** 2) for lag in (line * step, line // 2 * step)
    )
    evidence = 1 - across / along if along else 0
    chance = 0.03 + 8 / math.sqrt(inner.size)
    return float(evidence) if evidence > chance else 0


def steps_by_place(vectors: np.ndarray, line: int, step: int = 1) -> np.ndarray:
    """The typical squared step to the next pixel, from each place in a line of `line` pixels."""
    steps = np.mean((vectors[:, step:] - vectors[:, :-step]) ** 2, axis=0)
    places = np.arange(len(steps)) // step % line
    # The median, so that a label or one peak of a spectrum makes no seam.
    return np.array([np.median(steps[places == place]) for place in np.unique(places)])


def has_seam(vectors: np.ndarray, line: int, step: int = 1, sharp: bool = False) -> bool:
    """Whether steps differ with their place in a line or, if `sharp`, stand out at one place."""
    steps = np.sort(steps_by_place(vectors, line, step))
    return bool(steps[-1] > (3 * steps[-2] if sharp else SEAM * steps[0]) + 1e-12)


def is_white(vectors: np.ndarray) -> bool:
    """Whether the values of a vector are all but uncorrelated, as noise and whitened data are."""
    some = vectors[:, max(0, vectors.shape[1] // 2 - 128) :][:, :256]
    centred = some - some.mean(axis=0)
    norms = np.linalg.norm(centred, axis=0)
    units = centred[:, norms > 0] / norms[norms > 0]
    count, size = units.shape
    if size < 2:
        return True
    shared = (np.sum((units.T @ units) ** 2) - size) / (size * (size - 1))
    # Chance gives 1 / count. Losing a few dimensions, as to a patch's mean, adds about 1 / size.
    return bool(shared < 2 / count + 0.5 / size)


def has_unlike_places(vectors: np.ndarray) -> bool:
    """Whether the places in a vector differ in spread or in mean, as a table's columns do.

    The pixels of patches do not. A difference counts if both halves of the vectors show it.
    """
    if len(vectors) < _FEWEST_TO_COMPARE:
        return False
    halves = vectors[::2], vectors[1::2]
    means = np.array([half.mean(axis=0) for half in halves])
    spreads = np.array([np.abs(half - half.mean(axis=0)).mean(axis=0) for half in halves])
    varying = (spreads > 1e-12).all(axis=0)
    if varying.sum() < 2:
        return False
    means, spreads = means[:, varying], spreads[:, varying]
    for profiles in (np.log(spreads), means / np.median(spreads)):
        (first, shared), (_, second) = np.cov(profiles)
        if shared > max(_UNLIKE**2, 0.35 * (first + second)):
            return True
    towering = (3 + 20 / math.sqrt(len(vectors))) * spreads.mean()
    return bool(spreads.min(axis=0).max() > towering)


def standardised(vectors: np.ndarray) -> np.ndarray:
    """With a mean of 0 and a mean magnitude of 1 at every place."""
    centred = vectors - vectors.mean(axis=0)
    return centred / (np.abs(centred).mean(axis=0) + 1e-12)


def is_writing_on_its_side(items: np.ndarray) -> bool:
    """Whether (n, h, w) items are thin strokes on a blank ground, and wider than they are tall.

    Digits and letters stand upright. Solid objects, which may lie flat, have less outline.
    """
    low, high = items.min(), items.max()
    ink = items > (low + high) / 2
    ink = ~ink if ink.mean() > 0.5 else ink
    plain = np.mean(np.minimum(items - low, high - items) < 0.1 * (high - low))
    if min(items.shape[1:]) < 8 or len(items) < 20 or plain < 0.5 or not 0.05 < ink.mean() < 0.4:
        return False
    rows, columns = ink.mean(axis=(0, 2)), ink.mean(axis=(0, 1))
    tall, wide = (np.cov(np.arange(len(each)), aweights=each, ddof=0) for each in (rows, columns))
    outline = np.diff(ink, axis=1).sum() + np.diff(ink, axis=2).sum()
    thickness = 2 * ink.sum() / max(outline, 1)
    return bool(wide > 1.3 * tall and thickness < items.shape[1] / 6)
