"""Reconstruction ICA:  minimise mean_i ‖WᵀW x_i - x_i‖² + λ P(W x_i).  W may be overcomplete."""

from functools import cached_property

import numpy as np

from ufldl_core.kernels.chunks import Batch
from ufldl_core.kernels.products import product
from ufldl_core.kernels.responses import response_cost
from ufldl_core.settings import Settings
from ufldl_core.solvers.descent import Descent, Evaluation
from ufldl_core.solvers.geometry import Spheres
from ufldl_core.whitening import Whitening


def reconstruction_cost(weights: np.ndarray, covariance: np.ndarray) -> tuple[float, np.ndarray]:
    """mean ‖WᵀW x - x‖² = tr(E C E), with E = WᵀW - I, and its gradient. It needs no patches."""
    excess = product(weights.T, weights)
    excess.flat[:: len(excess) + 1] -= 1
    weighted = product(excess, covariance)
    cost = float(np.einsum("ij,ij->", weighted, excess, dtype=np.float64))
    return cost, product(weights, 2 * (weighted + weighted.T))


class ReconstructionICA(Descent):
    def __init__(self, patches: np.ndarray, whitening: Whitening, settings: Settings) -> None:
        super().__init__(patches, whitening, settings)
        # Left free, the surplus rows would die. This is the norm they have when WᵀW = I.
        self.geometry = Spheres(min(1.0, whitening.size / settings.features) ** 0.5)
        self.rate_scale = 0.2 / float(whitening.variances.max() + settings.sparsity * settings.pool)

    @cached_property
    def _covariance(self) -> np.ndarray:
        return self.whitening.covariance().astype(self.patches.dtype)

    def evaluate(self, weights: np.ndarray, batch: Batch) -> Evaluation:
        error, error_gradient = reconstruction_cost(weights, self._covariance)
        cost, gradient, curvature = response_cost(weights, batch, self.penalty)
        sparsity = self.settings.sparsity
        terms = {"residual": error, "sparsity": sparsity * cost}
        return Evaluation(terms, error_gradient + sparsity * gradient, curvature)
