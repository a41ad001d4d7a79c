"""Swapping features between groups, which no small step can do."""

from functools import reduce

import numpy as np

from ufldl_core import kernels
from ufldl_core.progress import report

_MOST_PATCHES = 10_000


def regrouped(weights: np.ndarray, patches: np.ndarray, factors: list[np.ndarray]) -> np.ndarray:
    """The rows in an order that puts features which are active together into the same groups.

    It climbs Σ_ij (VᵀV)_ij · C_ij by the best swap at a time, where C correlates the responses'
    magnitudes.
    """
    sizes = np.abs(
        kernels.products.product(patches[:: -(-len(patches) // _MOST_PATCHES)], weights.T)
    )
    sizes -= sizes.mean(axis=0)
    sizes /= np.linalg.norm(sizes, axis=0) + 1e-20
    groups = reduce(lambda done, factor: kernels.products.product(factor, done), factors)
    shared, together = (
        kernels.products.product(groups.T, groups),
        kernels.products.product(sizes.T, sizes),
    )
    np.fill_diagonal(shared, 0)
    np.fill_diagonal(together, 0)
    order, fit = (
        np.arange(len(weights)),
        kernels.products.product(shared, together),
    )  # of feature j in place i
    for _ in range(2 * len(order)):
        report()
        gains = fit - fit.diagonal() + shared * together
        i, j = divmod(int((gains + gains.T).argmax()), len(order))
        if not gains[i, j] + gains[j, i] > 1e-3:
            break
        fit += np.outer(shared[i] - shared[j], together[j] - together[i])
        for rows in (order, together, together.T, fit.T):
            rows[[i, j]] = rows[[j, i]]
    return weights[order]
