"""The pass behind every kind of ICA: mean P(W x), its gradient and its curvature, fused."""

from typing import NamedTuple

import numpy as np
from numba import prange

from ufldl_core.kernels.chunks import Batch, add_product, blocks, chunks_of, gather, lane_count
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
        chunks = chunks_of(np.int64(lane), len(costs), len(rows), _CHUNK)
        for index, (start, stop) in enumerate(chunks):
            chunk = gather(patches, rows[start:stop])
            cost, slopes = _chunk_cost(
                chunk, sample_weight[start:stop], weights, own, curvatures[lane]
            )
            if index == 0:
                np.dot(slopes, chunk, gradients[lane])
            else:
                add_product(gradients[lane], slopes, chunk)
            costs[lane] += cost


def response_cost(weights: np.ndarray, batch: Batch, penalty: Penalty) -> ResponseCost:
    """mean_i P(W x_i) over a batch, in the precision of its patches."""
    weights = np.ascontiguousarray(weights, batch.patches.dtype)
    cost, gradient, curvature = 0.0, np.zeros_like(weights), np.zeros(len(weights))
    for block in blocks(len(batch.rows), 2 * weights.size):
        rows, sample_weight = batch.rows[block], batch.sample_weight[block]
        lanes = lane_count(len(rows), 2 * _CHUNK, weights.nbytes)
        costs, curvatures = np.zeros(lanes), np.zeros((lanes, len(weights)))
        gradients = np.empty((lanes, *weights.shape), weights.dtype)
        _pass(batch.patches, rows, sample_weight, weights, penalty, costs, gradients, curvatures)
        cost += float(costs.sum())
        curvature += curvatures.sum(axis=0)
        for partial in gradients:
            gradient += partial
    return ResponseCost(cost, gradient, curvature)
