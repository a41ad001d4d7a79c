"""The pass behind the linear classifier: scores, and the squared hinge's gradient, fused.

With few classes the pass is bound by memory, so a chunk is used twice while it is in the cache.
"""

import numpy as np

from ufldl_core.kernels.arrays import dot, empty
from ufldl_core.kernels.chunks import add_product, blocks, chunks_of, lane_count
from ufldl_core.kernels.compiler import parallel
from ufldl_core.kernels.lanes import prange
from ufldl_core.kernels.sums import add_lanes, zeroed_lanes

_CHUNK = 64
_LANES = 16  # at most: each has a whole gradient to clear and to add up


@parallel
def _pass(
    features: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    scores: np.ndarray,
    gradients: np.ndarray,
) -> None:
    for lane in prange(len(gradients)):
        for start, stop in chunks_of(lane, len(gradients), len(features), _CHUNK):
            if start == stop:
                continue
            dot(features[start:stop], weights.T, scores[start:stop])
            slopes = empty((len(weights), stop - start), np.float32)
            for i in range(start, stop):
                for j in range(len(weights)):
                    scores[i, j] += offsets[j]
                    slopes[j, i - start] = -signs[i, j] * max(1 - signs[i, j] * scores[i, j], 0)
            add_product(gradients[lane], slopes, features[start:stop])


def scores_and_gradient(
    features: np.ndarray, signs: np.ndarray, weights: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """X Wᵀ + b as (n, classes), and the gradient in W of ½ Σ max(0, 1 - sign · score)².

    All are float32. A row whose signs are 0 is scored, and has no part in the gradient.
    """
    scores = np.empty(signs.shape, np.float32)
    lanes = min(_LANES, lane_count(len(features), 2 * _CHUNK, weights.nbytes))
    gradients = zeroed_lanes(lanes, weights)
    for block in blocks(len(features), 4 * weights.size):
        _pass(features[block], signs[block], weights, offsets, scores[block], gradients)
    return scores, add_lanes(gradients)
