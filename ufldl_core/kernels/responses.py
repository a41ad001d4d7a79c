"""The pass behind every kind of ICA: mean P(W x), its gradient and its curvature, fused."""

from typing import NamedTuple

import numpy as np
from numba import prange

from ufldl_core.kernels.chunks import Batch, add_product, blocks, gather, lane_count, tiles_of
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.penalty import Penalty, penalty_and_pull

_TILE = 256


class ResponseCost(NamedTuple):
    cost: float
    gradient: np.ndarray  # (k, n)
    curvature: np.ndarray  # (k,): E[P''] - E[y P'] of each feature, exact for V = I


@serial
def _tile(
    tile: np.ndarray, shares: np.ndarray, weights: np.ndarray, penalty: Penalty,
    curvature: np.ndarray,
) -> tuple[float, np.ndarray]:  # fmt: skip
    """The tile's share of the cost, and of P'(y) for each response y."""
    responses = np.dot(weights, tile.T)
    costs, pull = penalty_and_pull(responses, penalty)
    for feature in range(len(responses)):
        total = responses.dtype.type(0)
        for i in range(len(shares)):
            y, p = responses[feature, i], pull[feature, i]
            slope = y * p
            responses[feature, i] = shares[i] * slope
            total += shares[i] * (p - slope * (slope * p + y))
        curvature[feature] += total
    cost = 0.0
    for i in range(len(shares)):
        cost += np.float64(shares[i]) * costs[i]
    return cost, responses


@parallel
def _pass(
    patches: np.ndarray, rows: np.ndarray, shares: np.ndarray, weights: np.ndarray,
    penalty: Penalty, costs: np.ndarray, gradients: np.ndarray, curvatures: np.ndarray,
) -> None:  # fmt: skip
    sources, factors, heights, smoothing = penalty  # prange takes no tuple of arrays
    for lane in prange(len(costs)):
        own = Penalty(sources, factors, heights, smoothing)
        tiles = tiles_of(np.int64(lane), len(costs), len(rows), _TILE)
        for index, (start, stop) in enumerate(tiles):
            tile = gather(patches, rows[start:stop])
            cost, slopes = _tile(tile, shares[start:stop], weights, own, curvatures[lane])
            if index == 0:
                np.dot(slopes, tile, gradients[lane])
            else:
                add_product(gradients[lane], slopes, tile)
            costs[lane] += cost


def response_cost(weights: np.ndarray, batch: Batch, penalty: Penalty) -> ResponseCost:
    """mean_i P(W x_i) over a batch, in the precision of its patches."""
    weights = np.ascontiguousarray(weights, batch.patches.dtype)
    cost, gradient, curvature = 0.0, np.zeros_like(weights), np.zeros(len(weights))
    for block in blocks(len(batch.rows), 2 * weights.size):
        rows, shares = batch.rows[block], batch.shares[block]
        lanes = lane_count(len(rows), 2 * _TILE, weights.nbytes)
        costs, curvatures = np.zeros(lanes), np.zeros((lanes, len(weights)))
        gradients = np.empty((lanes, *weights.shape), weights.dtype)
        _pass(batch.patches, rows, shares, weights, penalty, costs, gradients, curvatures)
        cost += float(costs.sum())
        curvature += curvatures.sum(axis=0)
        for partial in gradients:
            gradient += partial
    return ResponseCost(cost, gradient, curvature)
