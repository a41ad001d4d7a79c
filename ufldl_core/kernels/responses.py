"""The pass behind every kind of ICA: mean P(W x), its gradient and its curvature, fused."""

from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.arrays import dot
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.chunks import add_product, chunks_of, gather
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange
from ufldl_core.kernels.penalty import LOGCOSH, SQRT, Penalty, penalty_and_irls_weights
from ufldl_core.kernels.sums import sum_over_lanes

_CHUNK = 256
_LEAST_SHARE = 192  # patches in a lane


class ResponseCost(NamedTuple):
    """Means over a batch."""

    cost: float
    gradient: np.ndarray  # (k, n)
    curvature: np.ndarray  # (k,): E[P''] - E[y P'] of each feature, exact for V = I and σ = 1
    group_costs: np.ndarray  # whose sum is the cost


@serial
def _chunk_cost(
    chunk: np.ndarray,
    sample_weight: np.ndarray,
    gradient_weight: np.ndarray,
    weights: np.ndarray,
    penalty: Penalty,
    curvature: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The chunk's share of each group's cost, and of P'(y) for each response y."""
    responses = dot(weights, chunk.T)
    costs, irls_weights = penalty_and_irls_weights(responses, sample_weight, penalty)
    one, function = responses.dtype.type(1), penalty.function
    for feature in range(len(responses)):
        total = responses.dtype.type(0)
        for i in range(len(sample_weight)):
            y, w = responses[feature, i], irls_weights[feature, i]
            slope = y * w
            bend = (one if function == LOGCOSH else w) - slope * slope * (
                w if function == SQRT else one
            )
            responses[feature, i] = gradient_weight[i] * slope
            total += sample_weight[i] * (bend - slope * y)
        curvature[feature] += total
    return costs, responses


@parallel
def _pass(
    patches: np.ndarray,
    rows: np.ndarray,
    sample_weight: np.ndarray,
    gradient_weight: np.ndarray,
    weights: np.ndarray,
    penalty: Penalty,
    costs: np.ndarray,
    gradients: np.ndarray,
    curvatures: np.ndarray,
) -> None:
    for lane in prange(len(costs)):
        for start, stop in chunks_of(lane, len(costs), len(rows), _CHUNK):
            chunk = gather(patches, rows[start:stop])
            counts, pulls = sample_weight[start:stop], gradient_weight[start:stop]
            cost, slopes = _chunk_cost(chunk, counts, pulls, weights, penalty, curvatures[lane])
            add_product(gradients[lane], slopes, chunk)
            for group in range(len(cost)):
                costs[lane, group] += cost[group]


def response_cost(weights: np.ndarray, batch: Batch, penalty: Penalty) -> ResponseCost:
    """mean_i P(W x_i) over a batch, in the precision of its patches."""
    weights = np.ascontiguousarray(weights, batch.patches.dtype)
    patches, rows, counts, pulls = batch
    pulls = counts if pulls is None else pulls

    def launch(block: slice, *sums: np.ndarray) -> None:
        _pass(patches, rows[block], counts[block], pulls[block], weights, penalty, *sums)

    groups = (
        penalty.heights[len(penalty.heights) // 2 - 1] if len(penalty.heights) else len(weights)
    )
    like = [np.zeros(groups), weights, np.zeros(len(weights))]
    costs, gradient, curvature = sum_over_lanes(
        launch, batch, like, least=_LEAST_SHARE, flops_per_patch=2 * weights.size
    )
    return ResponseCost(float(costs.sum()), gradient, curvature, costs)
