"""Codes under the plain L1 penalty, with true zeros, by greedy coordinate descent.

Each update moves the one code that is furthest from its own optimum. It costs one vector pass
over a row of the Gram matrix, and a patch needs only a few updates for each active code.
"""

import numpy as np

from ufldl_core.kernels.arrays import dot, empty, zeros
from ufldl_core.kernels.chunks import INDEX_BITS, copy_rows, gather, ranked
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange

CHUNK = 128
_TURNS = 4
OVERSHOOT = np.float32(1.45)  # over-relaxation: a third fewer updates on coherent atoms


@serial
def _shrunk(value: np.float32, threshold: np.float32) -> np.float32:
    above, below = value - threshold, value + threshold
    below = below if below < 0 else np.float32(0)
    return above if above > below else below


@serial
def _descend(
    correlations: np.ndarray,
    coupling: np.ndarray,
    threshold: np.float32,
    precision: np.float32,
    codes: np.ndarray,
) -> None:
    """Solve a chunk. correlations[i, j] is kept at A_j · (x_i - what the other atoms explain)."""
    # An update waits for the last one, so a few patches take turns and the processor overlaps them.
    count = waiting = min(_TURNS, len(correlations))
    playing, chosen = zeros(count, np.uint32), zeros(count, np.uint32)
    changes = zeros(count, np.float32)
    for seat in range(count):
        playing[seat] = seat
    for _ in range(4 * correlations.size):  # a bound for when rounding hides the optimum
        for seat in range(count):
            i, atom, change = playing[seat], chosen[seat], changes[seat]
            largest = np.int32(0)
            for j in range(len(coupling)):
                correlations[i, j] = correlation = correlations[i, j] - change * coupling[atom, j]
                largest = max(largest, ranked(_shrunk(correlation, threshold) - codes[i, j], j))
            chosen[seat] = largest & INDEX_BITS
        for seat in range(count - 1, -1, -1):
            i, atom = playing[seat], chosen[seat]
            old, best = codes[i, atom], _shrunk(correlations[i, atom], threshold)
            if abs(best - old) > precision:
                beyond = old + OVERSHOOT * (best - old)
                codes[i, atom] = beyond if beyond * best > 0 else best
                changes[seat] = codes[i, atom] - old
            elif waiting < len(correlations):
                playing[seat], changes[seat] = waiting, 0
                waiting += 1
            else:
                count -= 1
                playing[seat], chosen[seat] = playing[count], chosen[count]
                changes[seat] = changes[count]
        if count == 0:
            break


@serial
def _explain(
    patch: np.ndarray, code: np.ndarray, atoms: np.ndarray, active: np.ndarray
) -> tuple[np.float32, np.float32]:
    """Turn a patch into its residual, visiting active codes only. Returns both terms' costs."""
    count, error, size = 0, np.float32(0), np.float32(0)
    for j in range(len(code)):
        active[count] = j
        count += code[j] != 0
    for j in active[:count]:
        value = code[j]
        size += abs(value)
        for pixel in range(len(patch)):
            patch[pixel] -= value * atoms[j, pixel]
    for pixel in range(len(patch)):
        error += patch[pixel] * patch[pixel]
    return error, size


@parallel
def lasso_pass(
    patches: np.ndarray,
    rows: np.ndarray,
    sample_weight: np.ndarray,
    atoms: np.ndarray,
    coupling: np.ndarray,
    threshold: np.float32,
    precision: np.float32,
    edges: np.ndarray,
    terms: np.ndarray,
    codes: np.ndarray,
    residuals: np.ndarray,
) -> None:
    """`coupling` is A Aᵀ - I. Each lane fills its row of `terms`, and its part of the others."""
    for lane in prange(len(terms)):
        start, stop = edges[lane], edges[lane + 1]
        chunk = gather(patches, rows[start:stop])
        correlations = dot(chunk, atoms.T, zeros((len(chunk), len(atoms)), np.float32))
        found = zeros((len(chunk), len(atoms)), np.float32)
        active = empty(len(atoms) + 1, np.uint32)
        _descend(correlations, coupling, threshold, precision, found)
        for i in range(len(chunk)):
            error, size = _explain(chunk[i], found[i], atoms, active)
            terms[lane, 0] += sample_weight[start + i] * error
            terms[lane, 1] += sample_weight[start + i] * size
        copy_rows(found, codes[start:stop])
        copy_rows(chunk, residuals[start:stop])
