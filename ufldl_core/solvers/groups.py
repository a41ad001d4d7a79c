"""The group matrix V: which features share a square root in the penalty."""

from math import isqrt

import numpy as np

from ufldl_core.settings import Settings


def is_topographic(settings: Settings) -> bool:
    return settings.pool > 1 and settings.groups == "torus"


def grid_columns(settings: Settings) -> int:
    """The width of the grid: near a square, and never splitting a subspace across rows."""
    unit = settings.pool if settings.groups == "subspaces" else 1
    return (isqrt(settings.features - 1) // unit + 1) * unit


def group_factors(settings: Settings) -> list[np.ndarray]:
    """Sparse matrices whose product is V, the first applied first. The identity has none."""
    if settings.pool == 1:
        return []
    if settings.groups == "subspaces":
        count = settings.features // settings.pool
        return [np.repeat(np.eye(count, dtype=np.float32), settings.pool, axis=1)]
    same = np.eye(isqrt(settings.features), dtype=np.float32)
    band = np.sum([np.roll(same, shift, axis=1) for shift in range(settings.pool)], axis=0)
    return [np.kron(same, band), np.kron(band, same)]  # along rows, then along columns


def group_of(feature: int, settings: Settings) -> list[int]:
    """The members of the feature's subspace, or of the window centred on it."""
    pool = settings.pool
    if not is_topographic(settings):
        return list(range(feature // pool * pool, feature // pool * pool + pool))
    side = isqrt(settings.features)
    rows, columns = (
        (at - (pool - 1) // 2 + np.arange(pool)) % side for at in divmod(feature, side)
    )
    return (rows[:, None] * side + columns).ravel().tolist()
