"""Sparse codes of a batch under unit-norm atoms, and what a dictionary update needs of them."""

from typing import NamedTuple

import numpy as np

from ufldl_core.kernels import lasso, smooth_codes
from ufldl_core.kernels.chunks import Batch, aligned_zeros, blocks, lane_count, padded_atoms
from ufldl_core.kernels.penalty import Penalty
from ufldl_core.kernels.products import product, spectral_norm

_FINEST_MOVE = 1e-3  # of a code; under a tiny λ, finer ones would only chase rounding errors


class Coded(NamedTuple):
    """Means over a batch. The cost is residual + λ · penalty."""

    residual: float
    penalty: float
    neg_gradient: np.ndarray  # (k, n): sᵀ(x - s A), which is minus half the gradient in A
    energy: np.ndarray  # (k,): s²
    step_size: float  # of the inference
    codes: np.ndarray  # (patches, k), or empty unless asked for


def code(
    atoms: np.ndarray,
    batch: Batch,
    penalty: Penalty,
    sparsity: float,
    *,
    precision: float,
    steps: int,
    keep: bool = False,
) -> Coded:
    """Minimise ‖s A - x‖² + λ P(s) for each float32 patch x.

    Plain L1 stops once no code would move by `precision` · λ/2. Any other penalty takes `steps`
    accelerated steps.
    """
    features, threshold = len(atoms), np.float32(sparsity / 2)
    options: tuple[object, ...]
    if penalty.smoothing == 0:
        atoms = padded_atoms(atoms)
        coupling = aligned_zeros(len(atoms), len(atoms))
        product(atoms, atoms.T, out=coupling)
        np.fill_diagonal(coupling, 0)
        kernel, chunk, step_size = lasso.lasso_pass, lasso.CHUNK, float(lasso.OVERSHOOT)
        options = (coupling, threshold, np.float32(max(precision * sparsity / 2, _FINEST_MOVE)))
        flops = 2 * atoms.size + 16 * len(atoms) ** 2
    else:
        atoms = np.ascontiguousarray(atoms, np.float32)
        descent = product(atoms, atoms.T)
        step_size = 1 / (1.05 * spectral_norm(descent, 6))  # Too long a step diverges.
        descent *= -step_size
        descent.flat[:: features + 1] += 1
        kernel, chunk, rate = smooth_codes.fista_pass, smooth_codes.CHUNK, np.float32(step_size)
        options = (descent, penalty, rate, np.float32(step_size * threshold), steps)
        flops = 6 * atoms.size + 3 * steps * descent.size

    codes = np.zeros((len(batch.rows), len(atoms)) if keep else (0, 0), np.float32)
    lanes = lane_count(len(batch.rows), 2 * chunk, 4 * atoms.nbytes)
    terms, energies = np.zeros((lanes, 2)), np.zeros((lanes, len(atoms)), np.float32)
    neg_gradients = np.zeros((lanes, *atoms.shape), np.float32)
    for block in blocks(len(batch.rows), flops, "Encoding" if keep else ""):
        rows, sample_weight = batch.rows[block], batch.sample_weight[block]
        kernel(
            batch.patches,
            rows,
            sample_weight,
            atoms,
            *options,
            terms,
            neg_gradients,
            energies,
            codes[block],
        )
    residual, total_penalty = terms.sum(axis=0).tolist()
    neg_gradient, energy = neg_gradients.sum(axis=0)[:features], energies.sum(axis=0)[:features]
    return Coded(residual, total_penalty, neg_gradient, energy, step_size, codes[:, :features])
