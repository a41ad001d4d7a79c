"""Codes under the smoothed, possibly grouped, penalty. Chunks have one row per feature."""

import numpy as np

from ufldl_core.kernels.arrays import dot, empty
from ufldl_core.kernels.chunks import blocks, copy_rows, gather
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange
from ufldl_core.kernels.penalty import Penalty, penalty_and_irls_weights

CHUNK = 64


@serial
def _fista(
    chunk: np.ndarray,
    atoms: np.ndarray,
    gram: np.ndarray,
    penalty: Penalty,
    safe_rate: np.float32,
    threshold: np.float32,
    steps: int,
) -> np.ndarray:
    """Accelerated steps  s ← (s + rate · A (x - Aᵀ s)) / (1 + rate · threshold · irls_weights(s)).

    The first steps are longer than a long run could bear, and start with some momentum: seven of
    them do the work of ten of FISTA's own.
    """
    correlations = dot(atoms, chunk.T).ravel()
    codes, ahead = empty(len(correlations), chunk.dtype), empty(len(correlations), chunk.dtype)
    for i in range(len(correlations)):
        codes[i] = ahead[i] = np.float32(1.5) * safe_rate * correlations[i]
    ahead_chunk = ahead.reshape(len(atoms), len(chunk))
    ones = np.ones(len(chunk), chunk.dtype)
    for step in range(steps):
        if len(gram):
            explained = dot(gram, ahead_chunk).ravel()
        else:
            explained = dot(atoms, dot(atoms.T, ahead_chunk)).ravel()
        irls_weights = penalty_and_irls_weights(ahead_chunk, ones, penalty)[1].ravel()
        rate = safe_rate * np.float32((step + 9) / (step + 6))
        shrink, momentum = rate * threshold, np.float32((step + 2) / (step + 5))
        for i in range(len(codes)):
            moved = ahead[i] + rate * (correlations[i] - explained[i])
            code = moved / (np.float32(1) + shrink * irls_weights[i])
            ahead[i] = code + momentum * (code - codes[i])
            codes[i] = code
    return codes.reshape(len(atoms), len(chunk))


@serial
def misfit(chunk: np.ndarray, codes: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """Turn the patches into their residuals x - s A, and return the squared norms."""
    explained, errors = dot(codes.T, atoms), empty(len(chunk), chunk.dtype)
    for i in range(len(chunk)):
        error = chunk.dtype.type(0)
        for pixel in range(chunk.shape[1]):
            chunk[i, pixel] -= explained[i, pixel]
            error += chunk[i, pixel] * chunk[i, pixel]
        errors[i] = error
    return errors


@parallel
def fista_pass(
    patches: np.ndarray,
    rows: np.ndarray,
    sample_weight: np.ndarray,
    atoms: np.ndarray,
    gram: np.ndarray,
    penalty: Penalty,
    guide: Penalty,
    safe_rate: np.float32,
    threshold: np.float32,
    steps: int,
    edges: np.ndarray,
    terms: np.ndarray,
    codes: np.ndarray,
    residuals: np.ndarray,
) -> None:
    """Codes are sought under `guide`, and charged under `penalty`. `gram` is A Aᵀ, or empty."""
    for lane in prange(len(terms)):
        start, stop = edges[lane], edges[lane + 1]
        chunk, chunk_weight = gather(patches, rows[start:stop]), sample_weight[start:stop]
        found = _fista(chunk, atoms, gram, guide, safe_rate, threshold, steps)
        errors = misfit(chunk, found, atoms)
        for i in range(len(chunk)):
            terms[lane, 0] += chunk_weight[i] * errors[i]
        terms[lane, 1] = penalty_and_irls_weights(found, chunk_weight, penalty)[0].sum()
        copy_rows(found.T, codes[start:stop])
        copy_rows(chunk, residuals[start:stop])


@parallel
def _feature_cost(
    patches: np.ndarray,
    codes: np.ndarray,
    atoms: np.ndarray,
    penalty: Penalty,
    sparsity: np.floating,
    terms: np.ndarray,
    gradient: np.ndarray,
) -> None:
    for index in prange(len(terms)):
        start = index * CHUNK
        chunk = patches[start : start + CHUNK].copy()
        chunk_codes = codes[start : start + CHUNK].T.copy()
        errors = misfit(chunk, chunk_codes, atoms)
        costs, irls_weights = penalty_and_irls_weights(
            chunk_codes, np.ones(len(chunk), chunk.dtype), penalty
        )
        terms[index, 1] = costs.sum()
        correlations = dot(chunk, atoms.T)
        for i in range(len(chunk)):
            terms[index, 0] += errors[i]
            for j in range(len(atoms)):
                shrinking = sparsity * codes[start + i, j] * irls_weights[j, i]
                gradient[start + i, j] = shrinking - 2 * correlations[i, j]


def feature_cost(
    codes: np.ndarray, atoms: np.ndarray, patches: np.ndarray, penalty: Penalty, sparsity: float
) -> tuple[float, float, np.ndarray]:
    """Σ‖s A - x‖², ΣP(s), and the gradient of Σ(‖s A - x‖² + λ P(s)) in the codes (m, k)."""
    terms, gradient = np.zeros(2), np.empty_like(codes)
    for block in blocks(len(patches), 4 * atoms.size):
        partial = np.zeros((-(-len(codes[block]) // CHUNK), 2))
        weight = codes.dtype.type(sparsity)
        _feature_cost(
            patches[block], codes[block], atoms, penalty, weight, partial, gradient[block]
        )
        terms += partial.sum(axis=0)
    return float(terms[0]), float(terms[1]), gradient
