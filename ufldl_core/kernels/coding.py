"""Sparse codes of a batch under unit-norm atoms, and what a dictionary update needs of them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from ufldl_core.kernels import lasso, smooth_codes
from ufldl_core.kernels.arrays import zeros
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.chunks import blocks, lane_edges, padded_atoms
from ufldl_core.kernels.penalty import Penalty
from ufldl_core.kernels.products import product, spectral_norm

_FINEST_MOVE = 1e-3  # of a code; under a tiny λ, finer ones would only chase rounding errors
_LASSO_STAGES = 20

Kept = Literal["terms", "codes", "residuals"]  # each with those before it


class Coded(NamedTuple):
    """Means over a batch. The cost is residual + λ · penalty."""

    residual: float
    penalty: float
    codes: np.ndarray  # (patches, k), or empty unless asked for
    residuals: np.ndarray  # (patches, n): x - s A, likewise


def code(
    atoms: np.ndarray,
    batch: Batch,
    penalty: Penalty,
    sparsity: float,
    *,
    precision: float,
    steps: int,
    keep: Kept = "terms",
    guide: Penalty | None = None,
) -> Coded:
    """Minimise ‖s A - x‖² + λ P(s) for each float32 patch x.

    Plain L1 stops once no code would move by `precision` · λ/2. Any other penalty takes `steps`
    accelerated steps, which follow the groups of `guide` if there is one.
    """
    (features, size), count, threshold = atoms.shape, len(batch.rows), np.float32(sparsity / 2)
    options: tuple[object, ...]
    if penalty.smoothing == 0:
        atoms = padded_atoms(atoms)
        coupling = zeros((len(atoms), len(atoms)), np.float32)
        product(atoms, atoms.T, out=coupling)
        np.fill_diagonal(coupling, 0)
        kernel, chunk, unit = lasso.lasso_pass, lasso.CHUNK, 4
        options = (coupling, threshold, np.float32(max(precision * sparsity / 2, _FINEST_MOVE)))
        flops = 2 * atoms.size + 4 * coupling.size
    else:
        atoms = np.ascontiguousarray(atoms, np.float32)
        wide = features > 2 * size  # Then A and Aᵀ together are smaller than A Aᵀ.
        gram = product(atoms.T, atoms) if wide else product(atoms, atoms.T)
        safe_rate = np.float32(1 / (1.05 * spectral_norm(gram, 6)))  # Too long a step diverges.
        kernel, chunk, unit = smooth_codes.fista_pass, smooth_codes.CHUNK, 32
        guide = guide or penalty
        options = (gram[:0] if wide else gram, penalty, guide, safe_rate, threshold, steps)
        flops = 4 * atoms.size + 3 * steps * features * min(features, 2 * size)

    codes = np.empty((0 if keep == "terms" else count, features), np.float32)
    residuals = np.empty((count if keep == "residuals" else 0, size), np.float32)
    total = np.zeros(2)
    for block in blocks(count, flops, "Encoding" if keep == "codes" else ""):
        edges = lane_edges(block.start, block.stop, chunk, unit)
        terms = np.zeros((len(edges) - 1, 2))
        kernel(*batch[:3], atoms, *options, edges, terms, codes, residuals)
        total += terms.sum(axis=0)
    return Coded(float(total[0]), float(total[1]), codes, residuals)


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
        yield code(atoms, batch, penalty, sparsity, precision=fine, steps=count, keep="codes").codes
