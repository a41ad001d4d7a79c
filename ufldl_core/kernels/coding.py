"""Sparse codes of a batch under unit-norm atoms, and what a dictionary update needs of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ufldl_core.kernels import lasso, smooth_codes
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.chunks import (
    aligned_zeros,
    padded_atoms,
    sum_over_lanes,
)
from ufldl_core.kernels.penalty import Penalty
from ufldl_core.kernels.products import product, spectral_norm

_FINEST_MOVE = 1e-3  # of a code; under a tiny λ, finer ones would only chase rounding errors
_LASSO_STAGES = 20


class Coded(NamedTuple):
    """Means over a batch. The cost is residual + λ · penalty."""

    residual: float
    penalty: float
    neg_gradient: np.ndarray  # (k, n): sᵀ(x - s A), which is minus half the gradient in A
    energy: np.ndarray  # (k,): s²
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
        kernel, chunk = lasso.lasso_pass, lasso.CHUNK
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

    def launch(block: slice, *sums: np.ndarray) -> None:
        rows, sample_weight = batch.rows[block], batch.sample_weight[block]
        kernel(batch.patches, rows, sample_weight, atoms, *options, *sums, codes[block])

    zeros = [np.zeros(2), np.zeros_like(atoms), np.zeros(len(atoms), np.float32)]
    terms, neg_gradient, energy = sum_over_lanes(
        launch, batch, zeros, chunk=chunk, flops_per_patch=flops, stage="Encoding" if keep else ""
    )
    residual, total_penalty = terms.tolist()
    return Coded(
        residual=residual,
        penalty=total_penalty,
        neg_gradient=neg_gradient[:features],
        energy=energy[:features],
        codes=codes[:, :features],
    )


def code_in_stages(
    atoms: np.ndarray,
    patches: np.ndarray,
    penalty: Penalty,
    sparsity: float,
    *,
    precision: float,
    steps: int,
) -> Iterator[np.ndarray]:
    """The codes that `code` passes through: it is stopped later and later, up to these limits."""
    limits = [(precision, count) for count in range(steps + 1)]
    if penalty.smoothing == 0:  # The largest move comes first, so a coarse run begins a finer one.
        coarsest = max(2 * float(np.abs(patches @ atoms.T).max()) / sparsity, precision)
        limits = [(each, steps) for each in np.geomspace(coarsest, precision, _LASSO_STAGES + 1)]
    batch = Batch.evenly(patches)
    for fine, count in limits:
        yield code(atoms, batch, penalty, sparsity, precision=fine, steps=count, keep=True).codes
