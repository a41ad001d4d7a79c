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


def active_shares(codes: np.ndarray) -> np.ndarray:
    """How often each code is active: not zero or, where codes have no true zeros, not faint."""
    true_zeros = (codes[:, codes.any(axis=0)] == 0).mean() > 0.01 if codes.any() else True
    floor = 0 if true_zeros else _FAINT * np.sqrt(np.mean(np.square(codes, dtype=np.float64)))
    return (np.abs(codes) > floor).mean(axis=0)
