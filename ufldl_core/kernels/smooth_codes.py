"""Codes under the smoothed, possibly grouped, penalty. Tiles have one row per feature."""

import numpy as np
from numba import prange

from ufldl_core.kernels.chunks import add_product, blocks, gather, tiles_of
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.penalty import Penalty, penalty_and_pull

TILE = 64


@serial
def _fista(
    tile: np.ndarray, atoms: np.ndarray, descent: np.ndarray, penalty: Penalty, rate: np.float32,
    shrink: np.float32, steps: int,
) -> np.ndarray:  # fmt: skip
    """Accelerated steps  s ← (descent @ s + rate · A x) / (1 + shrink · pull(s))."""
    drives = np.dot(atoms, tile.T).ravel()
    codes, ahead = np.empty_like(drives), np.empty_like(drives)
    for i in range(len(drives)):
        codes[i] = ahead[i] = drives[i] = rate * drives[i]
    ahead_tile = ahead.reshape(len(atoms), len(tile))
    for step in range(steps):
        moved = np.dot(descent, ahead_tile).ravel()
        pull = penalty_and_pull(ahead_tile, penalty)[1].ravel()
        momentum = np.float32(step / (step + 3))
        for i in range(len(codes)):
            code = (moved[i] + drives[i]) / (np.float32(1) + shrink * pull[i])
            ahead[i] = code + momentum * (code - codes[i])
            codes[i] = code
    return codes.reshape(len(atoms), len(tile))


@serial
def misfit(tile: np.ndarray, codes: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """Turn the patches into their residuals x - s A, and return the squared norms."""
    explained, errors = np.dot(codes.T, atoms), np.empty(len(tile), tile.dtype)
    for i in range(len(tile)):
        error = tile.dtype.type(0)
        for pixel in range(tile.shape[1]):
            tile[i, pixel] -= explained[i, pixel]
            error += tile[i, pixel] * tile[i, pixel]
        errors[i] = error
    return errors


@parallel
def fista_pass(
    patches: np.ndarray, rows: np.ndarray, shares: np.ndarray, atoms: np.ndarray,
    descent: np.ndarray, penalty: Penalty, rate: np.float32, shrink: np.float32, steps: int,
    terms: np.ndarray, pulls: np.ndarray, energies: np.ndarray, kept: np.ndarray,
) -> None:  # fmt: skip
    """`descent` is I - rate · A Aᵀ. Codes are written to `kept`, unless it is empty."""
    sources, factors, heights, smoothing = penalty  # prange takes no tuple of arrays
    for lane in prange(len(terms)):
        own = Penalty(sources, factors, heights, smoothing)
        for start, stop in tiles_of(np.int64(lane), len(terms), len(rows), TILE):
            tile, tile_shares = gather(patches, rows[start:stop]), shares[start:stop]
            codes = _fista(tile, atoms, descent, own, rate, shrink, steps)
            errors, costs = misfit(tile, codes, atoms), penalty_and_pull(codes, own)[0]
            for i in range(len(tile)):
                terms[lane, 0] += tile_shares[i] * errors[i]
                terms[lane, 1] += tile_shares[i] * costs[i]
                for j in range(kept.shape[1]):
                    kept[start + i, j] = codes[j, i]
            for j in range(len(atoms)):
                energy = np.float32(0)
                for i in range(len(tile)):
                    energy += tile_shares[i] * codes[j, i] * codes[j, i]
                    codes[j, i] *= tile_shares[i]
                energies[lane, j] += energy
            add_product(pulls[lane], codes, tile)


@parallel
def _feature_cost(
    patches: np.ndarray, codes: np.ndarray, atoms: np.ndarray, penalty: Penalty,
    sparsity: np.floating, terms: np.ndarray, gradient: np.ndarray,
) -> None:  # fmt: skip
    sources, factors, heights, smoothing = penalty
    for index in prange(len(terms)):
        start = np.int64(index) * TILE
        tile = patches[start : start + TILE].copy()
        tile_codes = codes[start : start + TILE].T.copy()
        errors = misfit(tile, tile_codes, atoms)
        costs, pull = penalty_and_pull(tile_codes, Penalty(sources, factors, heights, smoothing))
        drives = np.dot(tile, atoms.T)
        for i in range(len(tile)):
            terms[index, 0] += errors[i]
            terms[index, 1] += costs[i]
            for j in range(len(atoms)):
                shrinking = sparsity * codes[start + i, j] * pull[j, i]
                gradient[start + i, j] = shrinking - 2 * drives[i, j]


def feature_cost(
    codes: np.ndarray, atoms: np.ndarray, patches: np.ndarray, penalty: Penalty, sparsity: float
) -> tuple[float, float, np.ndarray]:
    """Σ‖s A - x‖², ΣP(s), and the gradient of Σ(‖s A - x‖² + λ P(s)) in the codes (m, k)."""
    terms, gradient = np.zeros(2), np.empty_like(codes)
    for block in blocks(len(patches), 4 * atoms.size):
        partial = np.zeros((-(-len(codes[block]) // TILE), 2))
        weight = codes.dtype.type(sparsity)
        _feature_cost(
            patches[block], codes[block], atoms, penalty, weight, partial, gradient[block]
        )
        terms += partial.sum(axis=0)
    return float(terms[0]), float(terms[1]), gradient
