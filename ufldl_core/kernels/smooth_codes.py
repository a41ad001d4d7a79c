"""Codes under the smoothed, possibly grouped, penalty. Chunks have one row per feature."""

import numpy as np
from numba import prange

from ufldl_core.kernels.chunks import add_product, blocks, chunks_of, gather
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.penalty import Penalty, penalty_and_irls_weights

CHUNK = 64


@serial
def _fista(
    chunk: np.ndarray,
    atoms: np.ndarray,
    descent: np.ndarray,
    penalty: Penalty,
    rate: np.float32,
    shrink: np.float32,
    steps: int,
) -> np.ndarray:
    """Accelerated steps  s ← (descent @ s + rate · A x) / (1 + shrink · irls_weights(s))."""
    correlations = np.dot(atoms, chunk.T).ravel()
    codes, ahead = np.empty_like(correlations), np.empty_like(correlations)
    for i in range(len(correlations)):
        codes[i] = ahead[i] = correlations[i] = rate * correlations[i]
    ahead_chunk = ahead.reshape(len(atoms), len(chunk))
    ones = np.ones(len(chunk), chunk.dtype)
    for step in range(steps):
        moved = np.dot(descent, ahead_chunk).ravel()
        irls_weights = penalty_and_irls_weights(ahead_chunk, ones, penalty)[1].ravel()
        momentum = np.float32(step / (step + 3))
        for i in range(len(codes)):
            code = (moved[i] + correlations[i]) / (np.float32(1) + shrink * irls_weights[i])
            ahead[i] = code + momentum * (code - codes[i])
            codes[i] = code
    return codes.reshape(len(atoms), len(chunk))


@serial
def misfit(chunk: np.ndarray, codes: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """Turn the patches into their residuals x - s A, and return the squared norms."""
    explained, errors = np.dot(codes.T, atoms), np.empty(len(chunk), chunk.dtype)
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
    descent: np.ndarray,
    penalty: Penalty,
    rate: np.float32,
    shrink: np.float32,
    steps: int,
    terms: np.ndarray,
    neg_gradients: np.ndarray,
    energies: np.ndarray,
    kept: np.ndarray,
) -> None:
    """`descent` is I - rate · A Aᵀ. Codes are written to `kept`, unless it is empty."""
    sources, factors, heights, smoothing, function = penalty  # prange takes no tuple of arrays
    for lane in prange(len(terms)):
        own = Penalty(sources, factors, heights, smoothing, function)
        for start, stop in chunks_of(np.int64(lane), len(terms), len(rows), CHUNK):
            chunk, chunk_weight = gather(patches, rows[start:stop]), sample_weight[start:stop]
            codes = _fista(chunk, atoms, descent, own, rate, shrink, steps)
            errors = misfit(chunk, codes, atoms)
            terms[lane, 1] += penalty_and_irls_weights(codes, chunk_weight, own)[0].sum()
            for i in range(len(chunk)):
                terms[lane, 0] += chunk_weight[i] * errors[i]
                for j in range(kept.shape[1]):
                    kept[start + i, j] = codes[j, i]
            for j in range(len(atoms)):
                energy = np.float32(0)
                for i in range(len(chunk)):
                    energy += chunk_weight[i] * codes[j, i] * codes[j, i]
                    codes[j, i] *= chunk_weight[i]
                energies[lane, j] += energy
            add_product(neg_gradients[lane], codes, chunk)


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
    sources, factors, heights, smoothing, function = penalty
    for index in prange(len(terms)):
        start = np.int64(index) * CHUNK
        chunk = patches[start : start + CHUNK].copy()
        chunk_codes = codes[start : start + CHUNK].T.copy()
        errors = misfit(chunk, chunk_codes, atoms)
        costs, irls_weights = penalty_and_irls_weights(
            chunk_codes,
            np.ones(len(chunk), chunk.dtype),
            Penalty(sources, factors, heights, smoothing, function),
        )
        terms[index, 1] = costs.sum()
        correlations = np.dot(chunk, atoms.T)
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
