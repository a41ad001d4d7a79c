"""Convolution and pooling: one row of features for each image.

Coates, Lee and Ng, An analysis of single-layer networks in unsupervised feature learning, 2011.
"""

import math
import warnings
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ufldl_core import kernels, progress
from ufldl_core.analysis.images import Images
from ufldl_core.data import Data, require_memory
from ufldl_core.errors import DataError, SettingError
from ufldl_core.features import is_dead
from ufldl_core.runs.run import Run

MOST_POSITIONS = 512 * 512  # in an image, before the automatic stride leaves some out
_MOST_REGIONS = 16  # along a side
_SPREAD = 0.42  # a region's σ, as a share of the distance to the next
_BLOCK_RESPONSES = 1 << 25  # some 30 ms on two cores
_BLOCK_VALUES = 1 << 21


@dataclass(frozen=True)
class Pooling:
    """How responses become features. `pooled_features` describes each field."""

    grid: int = 3
    threshold: float = 0.4
    stride: int | None = None
    mirror: bool = False

    def __post_init__(self) -> None:
        def refuse(name: str, rule: str) -> SettingError:
            return SettingError(f"--{name} must be {rule}, not {getattr(self, name)}.", name)

        if not (isinstance(self.grid, Integral) and 1 <= self.grid <= _MOST_REGIONS):
            raise refuse("grid", f"a whole number from 1 to {_MOST_REGIONS}")
        if not (isinstance(self.threshold, Real) and 0 <= self.threshold < math.inf):
            raise refuse("threshold", "a number from 0 up")
        if self.stride is not None and not (isinstance(self.stride, Integral) and self.stride > 0):
            raise refuse("stride", "a whole number from 1 up")
        if self.mirror not in (True, False):
            raise refuse("mirror", "true or false")

    def shape(self, run: Run, count: int | None = None) -> tuple[int, int, int, int]:
        """Of one image's features: regions down and across, the two signs, and the filters."""
        grid = 1 if run.shape.is_vector else self.grid
        return grid, grid, 2, count or len(run.weights)


class Pooled(NamedTuple):
    """Features, with where each row came from."""

    features: np.ndarray  # (n, grid · grid · 2 · k) float32
    places: dict[str, np.ndarray]  # file, array and item, each (n,)
    notes: list[str]


def pooled_features(
    run: Run,
    data: Data = None,
    *,
    grid: int = Pooling.grid,
    threshold: float = Pooling.threshold,
    stride: int | None = None,
    mirror: bool = False,
    scale: float | None = None,
    **settings: Any,
) -> Pooled:
    """Apply a run's features at every position of each image, and pool their responses.

    A response z is a feature's dot product with the whitened patch, in standard deviations. It is
    split into max(0, z - threshold) and max(0, -z - threshold), averaged over each region, and
    its square root taken.

    Parameters
    ----------
    run
        Any run of still pictures or of vectors.
    data
        Files, folders, an array or a list of images, of any sizes. By default, the run's own.
    grid
        How many overlapping regions lie along each side of an image.
    threshold
        Responses below this count as none.
    stride
        The step between positions. By default 1, and more in images beyond 512 x 512.
    mirror
        Pool each image together with its mirror image, so that both get the same features.
    scale
        Multiplies the data, to bring it to the run's units.
    **settings
        Those of reading, and `downscale` and `threads`.

    Returns
    -------
    features
        (n, grid · grid · 2 · k) float32, a row for each image in order. A damaged image's is NaN.
    places
        Columns of n: each image's `file`, the `array` within it, and the `item` within that.
    notes
        What was skipped or converted.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(preset="pca", features=8, patches=1000, downscale=8)
    >>> pooled_features(run, grid=2).features.reshape(-1, 2, 2, 2, 8).shape
    (4, 2, 2, 2, 8)
    """
    pooling, images = Pooling(grid, threshold, stride, mirror), Images(run, data, scale, **settings)
    features = pool_images(run, images, np.arange(len(images)), pooling)
    notes = [*images.dataset.skipped[:1], *images.notes]
    if images.failures:
        notes.append(f"{images.describe_failures()} Their rows are NaN.")
        warnings.warn(notes[-1], stacklevel=2)
    return Pooled(features, images.places, notes)


def pool_images(
    run: Run, images: Images, rows: np.ndarray, pooling: Pooling, weights: np.ndarray | None = None
) -> np.ndarray:
    """The features of the images `rows`, under the run's weights or others (k, n) in its space."""
    weights = run.weights if weights is None else weights
    shape, contrast = pooling.shape(run, len(weights)), run.whitening.contrast
    size, mirror = math.prod(shape), pooling.mirror and not run.shape.is_vector
    what = f"{size:,} features of {len(rows):,} images, which a smaller --grid makes fewer"
    require_memory(4 * len(rows) * size, what)
    features = np.empty((len(rows), size), np.float32)
    # The kernel works in float32, which has no room for a large offset.
    level = 0.0 if contrast and not contrast.centred else float(run.whitening.mean.mean())
    filters, done = _filters(run, weights, level), np.zeros(len(rows), bool)
    for at, _, pictures in images.blocks(rows):
        windows = _windows(
            pictures.shape[1:3], filters.shape[1:3], images.border, shape[0], pooling.stride
        )
        most = min(_BLOCK_RESPONSES // (len(windows.tops) * len(weights)), _BLOCK_VALUES // size)
        for start in range(0, len(at), step := max(1, most // 8 * 8 or most)):
            some = slice(start, start + step)
            progress.report("Pooling responses", at[start] / len(rows))
            with kernels.threads.cores(images.settings.threads or run.settings.threads):
                sums = kernels.pooling.pool_responses(
                    pictures[some] - level,
                    filters,
                    windows,
                    pooling.threshold,
                    floor=contrast.floor if contrast else 0,
                    centred=bool(contrast and contrast.centred),
                    views=1 + mirror,
                ).reshape(-1, 1 + mirror, *shape)
            means = (sums[:, 0] + sums[:, 1, :, ::-1]) / 2 if mirror else sums[:, 0]
            features[at[some]] = np.sqrt(means).reshape(-1, size)
        done[at] = True
    if not done.any():
        raise DataError(images.describe_failures())
    features[~done] = np.nan
    return features


def _filters(run: Run, weights: np.ndarray, level: float) -> "kernels.pooling.Filters":
    """For pictures less `level`. Each response has unit variance on the run's own patches."""
    whitening, shape, contrast = run.whitening, run.shape, run.whitening.contrast
    filters = weights @ whitening.matrix
    offsets = filters @ (level - whitening.mean_patch)
    squares = np.einsum("ij,ij->i", weights @ whitening.covariance(), weights)
    variances = squares - (filters @ (whitening.mean_patch - whitening.mean)) ** 2
    alive = ~is_dead(weights) & (variances > 1e-12 * variances.max())
    gains = np.where(alive, variances, np.inf) ** -0.5
    filters = filters * gains[:, None] * (contrast.level if contrast else 1)
    tiles = filters.reshape(-1, shape.height, shape.width, shape.channels)
    return kernels.pooling.pack_filters(tiles, offsets * gains)


@lru_cache(maxsize=4)
def _windows(
    size: tuple[int, int], patch: tuple[int, int], border: int, grid: int, stride: int | None
) -> "kernels.pooling.Windows":
    """Positions fall into cells, about three to a region, which a region weighs by a Gaussian."""
    spans = [length - side + 1 for length, side in zip(size, patch, strict=True)]
    # An odd stride meets every phase of a JPEG's blocks.
    stride = stride or math.ceil(math.sqrt(math.prod(spans) / MOST_POSITIONS)) | 1
    count = 3 * grid | 1  # odd, so that no position lies between two cells
    starts, cells, weights = [], [], []
    for span in spans:
        inner = span - 2 * min(border, (span - 1) // 2)
        taken = (inner - 1) // stride + 1
        starts.append((span - 1 - (taken - 1) * stride) // 2 + stride * np.arange(taken))
        cells.append((2 * np.arange(taken) + 1) * count // (2 * taken))
        distances = (np.arange(count)[:, None] + 0.5) * grid / count - (np.arange(grid) + 0.5)
        bells = np.exp(-0.5 * (distances / _SPREAD) ** 2) if grid > 1 else np.ones((count, 1))
        weights.append(bells / bells[cells[-1]].sum(axis=0))
    numbers = np.add.outer(cells[0] * count, cells[1]).ravel()
    order = np.argsort(numbers, kind="stable")
    down, across = np.divmod(order, len(starts[1]))
    return kernels.pooling.Windows(
        starts[0][down], starts[1][across], numbers[order], np.kron(*weights)
    )
