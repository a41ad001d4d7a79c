"""Swapping features between groups, which no small step can do."""

from functools import reduce

import numpy as np

from ufldl_core import kernels
from ufldl_core.progress import report
from ufldl_core.solvers.groups import GroupMatrix, Groups

_MOST_PATCHES, _MOST_SHUFFLES = 10_000, 40


def regrouped(weights: np.ndarray, patches: np.ndarray, groups: Groups) -> np.ndarray:
    """The rows in an order that puts features which are active together into the same groups.

    It climbs Σ_ij (VᵀV)_ij · C_ij, where C correlates the responses' magnitudes. Where groups
    differ in size, swaps cannot exchange whole ones, so it also climbs from shuffled orders.
    """
    sizes = np.abs(
        kernels.products.product(patches[:: -(-len(patches) // _MOST_PATCHES)], weights.T)
    )
    sizes -= sizes.mean(axis=0)
    sizes /= np.linalg.norm(sizes, axis=0) + 1e-20
    matrix = reduce(lambda done, factor: kernels.products.product(factor, done), groups.factors)
    shared, together = (kernels.products.product(each.T, each) for each in (matrix, sizes))
    np.fill_diagonal(shared, 0)
    np.fill_diagonal(together, 0)
    count, random = len(weights), np.random.default_rng(0)
    shuffles = min(_MOST_SHUFFLES, 10**8 // count**3) if isinstance(groups, GroupMatrix) else 0
    starts = [np.arange(count), *(random.permutation(count) for _ in range(shuffles))]
    orders = [_climb(order, shared, together[np.ix_(order, order)]) for order in starts]
    return weights[max(orders, key=lambda order: np.vdot(shared, together[np.ix_(order, order)]))]


def _climb(order: np.ndarray, shared: np.ndarray, together: np.ndarray) -> np.ndarray:
    """By the best swap at a time. `order` and `together` are changed."""
    fit = kernels.products.product(shared, together)  # of feature j in place i
    for _ in range(2 * len(order)):
        report()
        gains = fit - fit.diagonal() + shared * together
        i, j = divmod(int((gains + gains.T).argmax()), len(order))
        if not gains[i, j] + gains[j, i] > 1e-3:
            break
        fit += np.outer(shared[i] - shared[j], together[j] - together[i])
        for rows in (order, together, together.T, fit.T):
            rows[[i, j]] = rows[[j, i]]
    return order
