"""Contrast normalisation: every patch is brought to about the same contrast before whitening."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ufldl_core.progress import report

_BLOCK_VALUES = 1 << 20


class Contrast(NamedTuple):
    """Multiplies a patch about its own mean by `level` / √(its variance + `floor`).

    That is Coates, Lee and Ng's normalisation (2011), kept in the data's units. Unless `centred`,
    zero stands in for the patch's mean, and its mean square for its variance.

    Examples
    --------
    >>> Contrast(level=10, floor=9, centred=True).normalise(np.array([[96.0, 104.0]]))
    array([[ 92., 108.]])
    """

    level: float
    floor: float
    centred: bool

    @classmethod
    def fit(cls, patches: np.ndarray, share: float, centred: bool) -> Self:
        """The level is the patches' usual contrast, and the floor that `share` of its square."""
        total = sum(_moments(block, centred)[1].sum() for block in _blocks(patches))
        variance = float(total / len(patches)) or 1.0
        return cls(variance**0.5, share * variance, centred)

    @classmethod
    def from_array(cls, values: np.ndarray) -> Self:
        """As a file holds it."""
        level, floor, centred = values.ravel().tolist()
        if not (0 < level < np.inf and 0 < floor < np.inf):
            raise ValueError("its contrast normalisation is not positive")
        return cls(level, floor, bool(centred))

    def gains(self, variances: np.ndarray) -> np.ndarray:
        """The factors for patches with these variances."""
        return self.level / np.sqrt(variances + self.floor)

    def normalise(self, patches: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
        """Patches (m, ...) in float64, each by its own gain or by that of its row in `like`."""
        means, variances = _moments(patches if like is None else like, self.centred)
        return means + (patches - means) * self.gains(variances)

    def normalise_in_place(self, patches: np.ndarray) -> None:
        """The same for many, in their own memory."""
        for block in _blocks(patches):
            block[:] = self.normalise(block)

    def restore(self, normalised: np.ndarray, like: np.ndarray) -> np.ndarray:
        """Undo the normalisation of the patches `like`, in these versions of them."""
        means, variances = _moments(like, self.centred)
        return means + (normalised - means) / self.gains(variances)


def _moments(patches: np.ndarray, centred: bool) -> tuple[np.ndarray, np.ndarray]:
    axes = tuple(range(1, patches.ndim))
    means = patches.mean(axis=axes, dtype=np.float64, keepdims=True)
    means = means if centred else np.zeros_like(means)
    return means, np.square(patches - means).mean(axis=axes, keepdims=True)


def _blocks(patches: np.ndarray) -> Iterator[np.ndarray]:
    size = _BLOCK_VALUES // patches[0].size + 1
    for start in range(0, len(patches), size):
        report("Normalising contrast", start / len(patches))
        yield patches[start : start + size]
