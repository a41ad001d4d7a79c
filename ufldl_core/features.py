"""The lengths and directions of features, which are the rows of a basis."""

import numpy as np

_FAINT = 0.1  # of the codes' root mean square
DEAD = 0.01  # of the strongest feature's norm


def norms(features: np.ndarray) -> np.ndarray:
    """The length of each feature, whatever its shape."""
    return np.linalg.norm(features.reshape(len(features), -1), axis=1)


def unit_rows(features: np.ndarray) -> np.ndarray:
    """Each feature flattened and scaled to unit norm; a zero one stays zero."""
    return features.reshape(len(features), -1) / np.maximum(norms(features), 1e-300)[:, None]


def is_dead(features: np.ndarray) -> np.ndarray:
    """Which features have shrunk to next to nothing beside the others."""
    sizes = norms(features)
    return sizes <= DEAD * sizes.max()


def living_rows(features: np.ndarray) -> np.ndarray:
    """`unit_rows`, but zero for dead features, whose direction is only noise."""
    return unit_rows(features) * ~is_dead(features)[:, None]


def living_norms(features: np.ndarray) -> np.ndarray:
    """What divides the codes of `living_rows` into those of `features`: infinite for the dead."""
    return np.where(is_dead(features), np.inf, norms(features))


def active_shares(codes: np.ndarray) -> np.ndarray:
    """How often each code is active: not zero or, where codes have no true zeros, not faint."""
    true_zeros = (codes[:, codes.any(axis=0)] == 0).mean() > 0.01 if codes.any() else True
    floor = 0 if true_zeros else _FAINT * np.sqrt(np.mean(np.square(codes, dtype=np.float64)))
    return (np.abs(codes) > floor).mean(axis=0)


def shifted_cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(j, k): the strongest cosine of each two tiles (..., h, w, c), over all their shifts."""
    (height, width), shape = first.shape[1:3], first.shape[1:]
    still, moving = (living_rows(each).astype(np.float32) for each in (first, second))
    margins = [(0, 0), (height - 1, height - 1), (width - 1, width - 1), (0, 0)]
    framed = np.pad(moving.reshape(-1, *shape), margins)
    highest, lowest = np.zeros((2, len(first), len(second)), np.float32)
    for top, left in np.ndindex(2 * height - 1, 2 * width - 1):
        cosines = still @ framed[:, top : top + height, left : left + width].reshape(moving.shape).T
        np.maximum(highest, cosines, out=highest)
        np.minimum(lowest, cosines, out=lowest)
    return np.where(highest >= -lowest, highest, lowest).astype(float)
