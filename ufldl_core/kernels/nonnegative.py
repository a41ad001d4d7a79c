"""Non-negative least squares, for the codes of parts and for the parts themselves.

Parts overlap, so their Gram matrix G has one huge eigenvalue, on which coordinate descent crawls.
Codes come from the modulus iteration instead (Bai, 2010). With s = |t| + t and the multipliers
ρ(|t| - t), the conditions for a minimum become (ρI + G) t = (ρI - G)|t| + A x - λ/2. A step
towards that fixed point is one matrix product, and the codes have true zeros.
"""

from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.arrays import dot, empty
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.chunks import add_product, chunks_of, gather, inner, span
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange
from ufldl_core.kernels.products import product
from ufldl_core.kernels.sums import sum_over_lanes

_CHUNK = _PANEL = 128
_SHIFT = 0.35  # ρ: best near the geometric mean of G's eigenvalues, for atoms of unit norm
_RELAXATION = np.float32(0.85)  # a full step would swing for ever along the largest of them


class Coded(NamedTuple):
    """Means over a batch. The cost is residual + λ · penalty."""

    residual: float
    penalty: float
    usage: np.ndarray  # (k, k): sᵀs
    targets: np.ndarray  # (k, n): sᵀx
    codes: np.ndarray  # (patches, k), or empty unless asked for


@serial
def _settle(
    correlations: np.ndarray,
    energies: np.ndarray,
    inverse: np.ndarray,
    feedback: np.ndarray,
    threshold: np.float32,
    precision: np.float32,
    steps: int,
) -> np.ndarray:
    """The codes at t = |t| `feedback` + (A x - λ/2) `inverse`. Each patch stops on its own."""
    drives = dot(correlations - threshold, inverse)
    halves = drives * np.float32(0.5)
    moduli, fed = np.abs(halves), empty(halves.shape, halves.dtype)
    moving = np.ones(len(halves), np.bool_)
    for _ in range(steps):
        dot(moduli, feedback, fed)
        for i in range(len(halves)):
            if moving[i]:
                moved = np.float32(0)
                for j in range(len(feedback)):
                    move = _RELAXATION * (fed[i, j] + drives[i, j] - halves[i, j])
                    halves[i, j] = half = halves[i, j] + move
                    moduli[i, j] = abs(half)
                    moved += move * move
                moving[i] = moved > precision * energies[i]
        if not moving.any():
            break
    return halves + moduli


@serial
def _row_energies(rows: np.ndarray) -> np.ndarray:
    energies = empty(len(rows), np.float32)
    for i in range(len(rows)):
        energies[i] = inner(rows[i], rows[i])
    return energies


@serial
def _account(
    energies: np.ndarray,
    correlations: np.ndarray,
    explained: np.ndarray,
    codes: np.ndarray,
    sample_weight: np.ndarray,
    terms: np.ndarray,
) -> np.ndarray:
    """Add up the cost's terms, given `explained` = s G. Returns the weighted codes."""
    weighted = empty(codes.shape, codes.dtype)
    for i in range(len(codes)):
        gain, total = np.float32(0), np.float32(0)
        for j in range(codes.shape[1]):
            gain += codes[i, j] * (correlations[i, j] + correlations[i, j] - explained[i, j])
            total += codes[i, j]
            weighted[i, j] = sample_weight[i] * codes[i, j]
        terms[0] += sample_weight[i] * (energies[i] - gain)
        terms[1] += sample_weight[i] * total
    return weighted


@parallel
def _pass(
    patches: np.ndarray,
    rows: np.ndarray,
    sample_weight: np.ndarray,
    atoms: np.ndarray,
    gram: np.ndarray,
    inverse: np.ndarray,
    feedback: np.ndarray,
    threshold: np.float32,
    precision: np.float32,
    steps: int,
    terms: np.ndarray,
    usages: np.ndarray,
    targets: np.ndarray,
    kept: np.ndarray,
) -> None:
    for lane in prange(len(terms)):
        for start, stop in chunks_of(lane, len(terms), len(rows), _CHUNK):
            chunk = gather(patches, rows[start:stop])
            energies, correlations = _row_energies(chunk), dot(chunk, atoms.T)
            codes = _settle(correlations, energies, inverse, feedback, threshold, precision, steps)
            weighted = _account(
                energies,
                correlations,
                dot(codes, gram),
                codes,
                sample_weight[start:stop],
                terms[lane],
            )
            if len(kept):
                for i in range(len(codes)):
                    for j in range(len(atoms)):
                        kept[start + i, j] = codes[i, j]
            else:
                add_product(usages[lane], weighted.T, codes)
                add_product(targets[lane], weighted.T, chunk)


def code(
    atoms: np.ndarray,
    batch: Batch,
    sparsity: float,
    *,
    precision: float,
    steps: int,
    keep: bool = False,
) -> Coded:
    """Minimise ‖s A - x‖² + λ Σ s over s ≥ 0, for float32 patches and atoms of norm 1 or 0.

    A patch is done after `steps`, or once a step moves its codes by the share `precision` of its
    energy. With `keep` the codes are returned, in place of the sums that refit the atoms.
    """
    from scipy.linalg import inv

    atoms = np.ascontiguousarray(atoms, np.float32)
    gram, shift = product(atoms, atoms.T), _SHIFT * np.eye(len(atoms), dtype=np.float32)
    inverse = np.ascontiguousarray(inv(gram + shift, check_finite=False))
    feedback = 2 * _SHIFT * inverse - shift / _SHIFT
    options = (atoms, gram, inverse, feedback, np.float32(sparsity / 2), np.float32(precision))
    codes = np.empty((len(batch.rows), len(atoms)) if keep else (0, 0), np.float32)

    def launch(block: slice, *sums: np.ndarray) -> None:
        rows, sample_weight = batch.rows[block], batch.sample_weight[block]
        _pass(batch.patches, rows, sample_weight, *options, steps, *sums, codes[block])

    terms, usage, targets = sum_over_lanes(
        launch,
        batch,
        [np.zeros(2), gram, atoms],
        least=2 * _CHUNK,
        flops_per_patch=4 * atoms.size + 2 * min(steps, 50) * gram.size,
        stage="Encoding" if keep else "",
    )
    return Coded(max(0.0, float(terms[0])), float(terms[1]), usage, targets, codes)


@parallel
def _refit(
    atoms: np.ndarray, usage: np.ndarray, targets: np.ndarray, inertia: np.float32, out: np.ndarray
) -> None:
    panels = -(-atoms.shape[1] // _PANEL)  # of pixels, which do not affect one another
    for index in prange(panels):
        start, stop = span(atoms.shape[1], panels, index)
        panel, rebuilt = empty((len(atoms), stop - start), np.float32), out[0, start:stop].copy()
        for j in range(len(atoms)):
            source = atoms[j, start:stop]
            for pixel in range(len(source)):
                panel[j, pixel] = source[pixel]
        for j in range(len(atoms)):
            np.dot(usage[j], panel, rebuilt)
            rate = np.float32(1) / (usage[j, j] + inertia)
            wanted, result = targets[j, start:stop], out[j, start:stop]
            for pixel in range(len(rebuilt)):
                value = panel[j, pixel] + rate * (wanted[pixel] - rebuilt[pixel])
                panel[j, pixel] = result[pixel] = value if value > 0 else np.float32(0)


def refit(atoms: np.ndarray, coded: Coded, inertia: float) -> np.ndarray:
    """Each atom in turn as the best non-negative one, given the others and the codes.

    This is hierarchical alternating least squares (Cichocki and Phan, 2009). `inertia` is code
    energy that holds an atom in place, so that a rare one does not fit a single patch.
    """
    fitted = np.empty_like(atoms)
    _refit(atoms, coded.usage, coded.targets, np.float32(inertia), fitted)
    return fitted
