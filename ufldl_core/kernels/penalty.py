"""The one penalty behind every model:  P(s) = Σ_g sqrt(ε + Σ_j V[g, j] s_j²).

Chunks here have one row per feature, so that pooling is a sum of whole rows.
"""

from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.compiler import serial


class Penalty(NamedTuple):
    """V as a product of sparse factors, none for the identity.

    Row r of stage f sums `weights[f, r]` times the rows `sources[f, r]` of the stage before. The
    first half of the stages applies V, the second Vᵀ; stage f has `heights[f]` rows.
    """

    sources: np.ndarray
    weights: np.ndarray
    heights: np.ndarray
    smoothing: np.floating


def make_penalty(factors: list[np.ndarray], smoothing: float, dtype: np.dtype) -> Penalty:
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
    return Penalty(sources, weights, heights, np.dtype(dtype).type(smoothing))


@serial
def _pool(rows: np.ndarray, penalty: Penalty, stage: int) -> np.ndarray:
    """Apply one sparse factor, three rows at a time: the usual window is three wide."""
    pooled = np.empty((penalty.heights[stage], rows.shape[1]), rows.dtype)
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
def penalty_and_irls_weights(codes: np.ndarray, penalty: Penalty) -> tuple[np.ndarray, np.ndarray]:
    """P of each column of `codes`, and the weights w for which ∂P/∂s = s ⊙ w."""
    work = np.empty_like(codes)
    flat, squares = codes.ravel(), work.ravel()
    for i in range(len(flat)):
        squares[i] = flat[i] * flat[i]
    factors = len(penalty.heights) // 2
    for stage in range(factors):
        work = _pool(work, penalty, stage)
    costs = np.zeros(codes.shape[1], codes.dtype)
    for group in range(len(work)):
        for i in range(len(costs)):
            energy = work[group, i] + penalty.smoothing
            work[group, i] = inverse = codes.dtype.type(1) / np.sqrt(energy)
            costs[i] += energy * inverse
    for stage in range(factors, 2 * factors):
        work = _pool(work, penalty, stage)
    return costs, work
