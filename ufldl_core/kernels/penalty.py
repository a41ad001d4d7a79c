"""The one penalty behind every model:  P(s) = Σ_g f(Σ_j V[g, j] s_j²).

f(e) is √(ε + e), σ log(1 + e/σ²) or σ log cosh(√e/σ). Chunks here have one row per feature, so that
pooling is a sum of whole rows.
"""

from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.arrays import empty
from ufldl_core.kernels.compiler import serial
from ufldl_core.kernels.elementary import exp, log

FUNCTIONS = ("sqrt", "cauchy", "logcosh")
SQRT, CAUCHY, LOGCOSH = range(len(FUNCTIONS))


class Penalty(NamedTuple):
    """V as a product of sparse factors, none for the identity.

    Row r of stage f sums `weights[f, r]` times the rows `sources[f, r]` of the stage before. The
    first half of the stages applies V, the second Vᵀ; stage f has `heights[f]` rows.
    """

    sources: np.ndarray
    weights: np.ndarray
    heights: np.ndarray
    smoothing: np.floating  # ε or σ²: the energy below which f is all but linear in it
    function: int


def make_penalty(
    factors: list[np.ndarray], smoothing: float, dtype: np.dtype, function: str = "sqrt"
) -> Penalty:
    """The penalty whose V is the product of `factors`, the first applied first."""
    stages = factors + [factor.T for factor in reversed(factors)]
    heights = np.array([len(stage) for stage in stages], np.int64)
    widest = max((np.count_nonzero(stage, axis=1).max() for stage in stages), default=0)
    shape = (len(stages), heights.max(initial=0), -(-widest // 3) * 3)
    sources, weights = np.zeros(shape, np.int64), np.zeros(shape, dtype)
    for index, stage in enumerate(stages):
        nonzero_first = np.argsort(stage == 0, axis=1, kind="stable")[:, :widest]
        used = np.s_[index, : len(stage), : nonzero_first.shape[1]]
        sources[used], weights[used] = nonzero_first, np.take_along_axis(stage, nonzero_first, 1)
    return Penalty(
        sources, weights, heights, np.dtype(dtype).type(smoothing), FUNCTIONS.index(function)
    )


@serial
def _pool(rows: np.ndarray, penalty: Penalty, stage: int) -> np.ndarray:
    """Apply one sparse factor, three rows at a time: the usual window is three wide."""
    pooled = empty((penalty.heights[stage], rows.shape[1]), rows.dtype)
    sources, weights = penalty.sources[stage], penalty.weights[stage]
    for row in range(len(pooled)):
        for at in range(0, sources.shape[1], 3):
            a, b, c = sources[row, at], sources[row, at + 1], sources[row, at + 2]
            wa, wb, wc = weights[row, at], weights[row, at + 1], weights[row, at + 2]
            if at == 0:
                for i in range(rows.shape[1]):
                    pooled[row, i] = wa * rows[a, i] + wb * rows[b, i] + wc * rows[c, i]
            else:
                for i in range(rows.shape[1]):
                    pooled[row, i] += wa * rows[a, i] + wb * rows[b, i] + wc * rows[c, i]
    return pooled


@serial
def _apply_function(energies: np.ndarray, sample_weight: np.ndarray, penalty: Penalty) -> float:
    """The weighted sum of f over one group's `energies`, each of which becomes 2 f'."""
    one, total = energies.dtype.type(1), energies.dtype.type(0)
    smoothing, function = penalty.smoothing, penalty.function
    if function == SQRT:
        for i in range(len(energies)):
            energy = energies[i] + smoothing
            energies[i] = inverse = one / np.sqrt(energy)
            total += sample_weight[i] * energy * inverse
        return total
    wide, sigma = 0.0, np.sqrt(smoothing)
    if function == CAUCHY:
        for i in range(len(energies)):
            ratio = one + energies[i] / smoothing
            wide += sample_weight[i] * sigma * log(ratio)
            energies[i] = (one + one) / (sigma * ratio)
    else:
        for i in range(len(energies)):
            root = np.sqrt(np.float64(energies[i]) / smoothing + 1e-14)  # which keeps 0/0 out
            decay = exp(-2 * root)
            wide += sample_weight[i] * sigma * (root + log(0.5 + 0.5 * decay))
            energies[i] = (1 - decay) / ((1 + decay) * root * sigma)
    return wide


@serial
def penalty_and_irls_weights(
    codes: np.ndarray, sample_weight: np.ndarray, penalty: Penalty
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's share of P, summed over the columns, and the w for which ∂P/∂s = s ⊙ w."""
    work = empty(codes.shape, codes.dtype)
    flat, squares = codes.ravel(), work.ravel()
    for i in range(len(flat)):
        squares[i] = flat[i] * flat[i]
    factors = len(penalty.heights) // 2
    for stage in range(factors):
        work = _pool(work, penalty, stage)
    costs = empty(len(work), np.float64)
    for group in range(len(work)):
        costs[group] = _apply_function(work[group], sample_weight, penalty)
    for stage in range(factors, 2 * factors):
        work = _pool(work, penalty, stage)
    return costs, work
