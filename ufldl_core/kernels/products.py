"""Matrix products on all cores, while BLAS is held to one thread."""

import numpy as np

from ufldl_core.immutable import writable
from ufldl_core.kernels.arrays import dot
from ufldl_core.kernels.chunks import blocks, lane_count, span
from ufldl_core.kernels.compiler import parallel
from ufldl_core.kernels.lanes import prange

_PANEL = 32


@parallel
def _product(
    left: np.ndarray, right: np.ndarray, transposed: bool, out: np.ndarray, panels: int
) -> None:
    for panel in prange(panels):
        start, stop = span(len(left), panels, panel)
        if transposed:
            dot(left[start:stop], right.T, out[start:stop])
        else:
            dot(left[start:stop], right, out[start:stop])


def product(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """left @ right, in the precision of `left`."""
    transposed = right.flags.f_contiguous and not right.flags.c_contiguous
    left = np.ascontiguousarray(left)
    stored = np.ascontiguousarray(right.T if transposed else right, left.dtype)
    out = np.empty((len(left), right.shape[1]), left.dtype) if out is None else out
    for block in blocks(len(left), 2 * right.size):
        # Each panel packs `right` afresh, so large ones get fewer, taller panels.
        panels = lane_count(len(out[block]), _PANEL if right.size < 1 << 18 else 2 * _PANEL, 1)
        _product(*writable((left[block], stored)), transposed, out[block], panels)
    return out


def spectral_norm(symmetric: np.ndarray, rounds: int) -> float:
    """The largest magnitude of an eigenvalue, by power iteration, which falls a little short."""
    vector = symmetric[np.einsum("ij,ij->i", symmetric, symmetric).argmax()]
    for _ in range(rounds):
        vector = symmetric @ (symmetric @ (vector / np.sqrt(vector @ vector)))
    return float(vector @ vector) ** 0.25
