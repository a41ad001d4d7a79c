"""Matrix products on all cores, while BLAS is held to one thread."""

import numpy as np

from ufldl_core.immutable import writable
from ufldl_core.kernels.arrays import dot, empty
from ufldl_core.kernels.chunks import blocks, copy_rows, lane_edges
from ufldl_core.kernels.compiler import parallel
from ufldl_core.kernels.lanes import prange

_PANEL = 128  # rows, at most. Each panel packs the right factor afresh, so they are few and tall.
_SMALL = 1 << 20  # flops, below which a panel is not worth handing out


@parallel
def _product(
    left: np.ndarray,
    right: np.ndarray,
    transposed: tuple[bool, bool],
    edges: np.ndarray,
    out: np.ndarray,
) -> None:
    for panel in prange(len(edges) - 1):
        start, stop = edges[panel], edges[panel + 1]
        if transposed[0]:
            columns = empty((len(left), stop - start), left.dtype)
            copy_rows(left[:, start:stop], columns)
            dot(columns.T, right, out[start:stop])
        elif transposed[1]:
            dot(left[start:stop], right.T, out[start:stop])
        else:
            dot(left[start:stop], right, out[start:stop])


def product(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """left @ right, in the precision of `left`. One of them may be a transpose at no cost."""
    out = np.empty((len(left), right.shape[1]), left.dtype) if out is None else out
    of_right = right.flags.fnc
    of_left = left.flags.fnc and not of_right
    left = writable(np.ascontiguousarray(left.T if of_left else left))
    right = writable(np.ascontiguousarray(right.T if of_right else right, left.dtype))
    longest = max(_PANEL, _SMALL // (2 * right.size or 1))
    for block in blocks(len(out), 2 * right.size):
        edges = lane_edges(block.start, block.stop, longest)
        _product(left, right, (of_left, of_right), edges, out)
    return out


def spectral_norm(symmetric: np.ndarray, rounds: int) -> float:
    """The largest magnitude of an eigenvalue, by power iteration, which falls a little short."""
    vector = symmetric[np.einsum("ij,ij->i", symmetric, symmetric).argmax()]
    for _ in range(rounds):
        vector = symmetric @ (symmetric @ (vector / np.sqrt(vector @ vector)))
    return float(vector @ vector) ** 0.25
