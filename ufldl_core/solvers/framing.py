"""Moving a sliding filter's frame onto what it has found. A gradient sees only inside it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ufldl_core.data.sampling.windows import cut_windows
from ufldl_core.kernels.code_maps import overhang

_PULL = 0.004  # of a filter's energy, for each squared pixel that it lies off the middle
_WORTH_A_MOVE = 0.03  # of its energy
_FEWEST_CODES = 8


def sum_windows(
    pictures: np.ndarray, codes: np.ndarray, weights: np.ndarray, count: int, side: int
) -> np.ndarray:
    """(count, side, side, c): for each filter, a weighted sum of the squares at its codes."""
    from scipy.sparse import csc_array

    windows = cut_windows(pictures, (codes["picture"], codes["y"], codes["x"]), side)
    owners = csc_array((weights, codes["feature"], np.arange(len(codes) + 1)), (count, len(codes)))
    sums = owners @ windows.reshape(len(codes), side * side * pictures.shape[3])
    return sums.reshape(count, side, side, -1)


def reframe(filters: np.ndarray, crops: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The filters, each moved to hold the most of the crops' mean pattern around its `codes`.

    What comes into a frame is taken from that pattern, so lengths change.
    """
    count, side = filters.shape[:2]
    reach = side // 2
    around = [(0, 0), *[(reach + overhang(side), reach + side // 2)] * 2, (0, 0)]
    patterns = sum_windows(np.pad(crops, around), codes, codes["value"], count, side + 2 * reach)
    # The moments of each line of each frame that might be taken: frames are (k, top, left).
    energy, offsets = np.sum(patterns.astype(float) ** 2, axis=3), np.arange(side) - (side - 1) / 2
    ones = np.ones(side)
    held, down, across = (
        sliding_window_view(sliding_window_view(energy, side, 1) @ rows, side, 2) @ columns
        for rows, columns in ((ones, ones), (offsets, ones), (ones, offsets))
    )
    held += 1e-30
    merit = held / held[:, reach, reach, None, None] - _PULL * (down**2 + across**2) / held**2
    merit[:, reach, reach] += _WORTH_A_MOVE
    tops, lefts = np.divmod(merit.reshape(count, -1).argmax(axis=1), 2 * reach + 1)
    telling = np.bincount(codes["feature"], minlength=count) >= _FEWEST_CODES
    moved, inside = filters.copy(), np.s_[reach : reach + side, reach : reach + side]
    for j in np.flatnonzero(telling & ((tops != reach) | (lefts != reach))):
        seen = patterns[j][inside]
        pattern = patterns[j] * (np.vdot(filters[j], seen) / (np.vdot(seen, seen) or 1))
        pattern[inside] = filters[j]
        moved[j] = pattern[tops[j] :, lefts[j] :][:side, :side]
    return moved
