"""The pass behind every kind of ICA: mean P(W x), its gradient and its curvature, fused."""

from typing import NamedTuple

import numpy as np
from numba import prange

from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.chunks import (
    add_product,
    chunks_of,
    gather,
    sum_over_lanes,
)
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.penalty import Penalty, penalty_and_irls_weights

_CHUNK = 256


class ResponseCost(NamedTuple):
    cost: float
    gradient: np.ndarray  # (k, n)
    curvature: np.ndarray  # (k,): E[P''] - E[y P'] of each feature, exact for V = I


@serial
def _chunk_cost(
    chunk: np.ndarray,
    sample_weight: np.ndarray,
    weights: np.ndarray,
    penalty: Penalty,
    curvature: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The chunk's share of the cost, and of P'(y) for each response y."""
    responses = np.dot(weights, chunk.T)
    costs, irls_weights = penalty_and_irls_weights(responses, penalty)
    for feature in range(len(responses)):
        total = responses.dtype.type(0)
        for i in range(len(sample_weight)):
            y, p = responses[feature, i], irls_weights[feature, i]
            slope = y * p
            responses[feature, i] = sample_weight[i] * slope
            total += sample_weight[i] * (p - slope * (slope * p + y))
        curvature[feature] += total
    cost = 0.0
    for i in range(len(sample_weight)):
        cost += np.float64(sample_weight[i]) * costs[i]
    return cost, responses


@parallel
def _pass(
    patches: np.ndarray,
    rows: np.ndarray,
    sample_weight: np.ndarray,
    weights: np.ndarray,
    penalty: Penalty,
    costs: np.ndarray,
    gradients: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    sources, factors, heights, smoothing = penalty  # prange takes no tuple of arrays
    for lane in prange(len(costs)):
        own = Penalty(sources, factors, heights, smoothing)
        for start, stop in chunks_of(np.int64(lane), len(costs), len(rows), _CHUNK):
            chunk = gather(patches, rows[start:stop])
            cost, slopes = _chunk_cost(
                chunk, sample_weight[start:stop], weights, own, curvatures[lane]
            )
            add_product(gradients[lane], slopes, chunk)
            costs[lane] += cost


def response_cost(weights: np.ndarray, batch: Batch, penalty: Penalty) -> ResponseCost:
    """mean_i P(W x_i) over a batch, in the precision of its patches."""
    weights = np.ascontiguousarray(weights, batch.patches.dtype)

    def launch(block: slice, *sums: np.ndarray) -> None:
        _pass(batch.patches, batch.rows[block], batch.sample_weight[block], weights, penalty, *sums)

    zeros = [np.zeros(()), np.zeros_like(weights), np.zeros(len(weights))]
    cost, gradient, curvature = sum_over_lanes(
        launch, batch, zeros, chunk=_CHUNK, flops_per_patch=2 * weights.size
    )
    return ResponseCost(float(cost), gradient, curvature)
