"""Measures of a basis and of its codes. Features are rows of a basis, and columns of codes."""

from math import isqrt

import numpy as np

from ufldl_core.features import living_rows, shifted_cosines, unit_rows

UNUSED = 0.01  # of the mean energy
DUPLICATE = 0.99  # |cos|
SMALLEST_MAP = 16  # features; on a smaller torus all are neighbours
_FAR = 4  # cells on the torus


def nearest_features(
    features: np.ndarray, *, shifted: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's most similar other one and their |cos|; -1 and NaN where there is none.

    With `shifted`, the features are tiles, and are laid over each other wherever they fit best.
    """
    unit = living_rows(features)
    alike = np.abs(shifted_cosines(features, features) if shifted else unit @ unit.T)
    alike[:, ~unit.any(axis=1)] = alike[~unit.any(axis=1)] = -1
    np.fill_diagonal(alike, -1)
    best = alike.max(axis=1)
    return np.where(best < 0, -1, alike.argmax(axis=1)), np.where(best < 0, np.nan, best)


def kurtosis(codes: np.ndarray) -> np.ndarray:
    """Each column's excess kurtosis: 0 for a Gaussian, 3 for a Laplacian, NaN for a constant."""
    squares = (codes - codes.mean(axis=0, dtype=np.float64)) ** 2
    variance = squares.mean(axis=0)
    return (squares**2).mean(axis=0) / np.where(variance > 0, variance, np.nan) ** 2 - 3


def typical_kurtosis(codes: np.ndarray) -> float:
    """The median over the columns that vary; NaN if none does."""
    values = kurtosis(codes)
    return float(np.nanmedian(values)) if np.isfinite(values).any() else np.nan


def energy_shares(codes: np.ndarray) -> np.ndarray:
    """Each column's share of the sum of squares; all 0 if the codes are."""
    energies = np.square(codes, dtype=np.float64).sum(axis=0)
    return energies / (energies.sum() or 1)


def explained_share(samples: np.ndarray, rebuilt: np.ndarray) -> float:
    """How much of the energy of `samples` is in `rebuilt`, from 0 to 1."""
    return max(0.0, float(1 - np.sum((samples - rebuilt) ** 2) / (np.sum(samples**2) or 1)))


def is_unused(codes: np.ndarray) -> np.ndarray:
    """Which features carry next to no energy. This is how one of fixed norm dies."""
    return energy_shares(codes) < UNUSED / codes.shape[1]


def topographic_order(tiles: np.ndarray) -> tuple[float, float]:
    """The `map_order` of the amplitude spectra of `tiles` (k, *shape)."""
    from scipy import fft

    axes = range(1, max(2, tiles.ndim - 1))  # all but the channels
    padded = [2 * tiles.shape[axis] for axis in axes]
    return map_order(np.abs(fft.fftn(tiles.astype(np.float32), padded, axes)))


def map_order(profiles: np.ndarray) -> tuple[float, float]:
    """How much more the `profiles` (k, ...) of neighbours correlate than those of far features.

    The features fill a torus of at least `SMALLEST_MAP`. The second figure is the most that a
    shuffled grid reaches in 20 tries.
    """
    count = len(profiles)
    rows = profiles.reshape(count, -1).astype(float)
    rows = unit_rows(rows - rows.mean(axis=1, keepdims=True))
    alike = rows @ rows.T

    side = isqrt(count)
    steps = np.abs(np.arange(side)[:, None] - np.arange(side))
    ring = np.minimum(steps, side - steps)
    distance = np.maximum(ring[:, None, :, None], ring[None, :, None, :]).reshape(count, count)
    near, far = distance == 1, distance >= min(_FAR, side // 2)

    def order(places: np.ndarray) -> float:
        placed = alike[places][:, places]
        return float(placed[near].mean() - placed[far].mean())

    random = np.random.default_rng(0)
    return order(np.arange(count)), max(order(random.permutation(count)) for _ in range(20))
