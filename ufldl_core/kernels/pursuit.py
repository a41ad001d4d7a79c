"""Codes of a few atoms each, by orthogonal matching pursuit on the Gram matrix."""

from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.arrays import dot, zeros
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.chunks import INDEX_BITS, blocks, gather, inner, padded_atoms, ranked
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange
from ufldl_core.kernels.products import product

_CHUNK = 64
_SPANNED = np.float32(1e-3)  # an atom with no more energy outside the chosen ones' span is spent
_ROUNDING = np.float32(1e-6)  # of a patch's energy; no atom is spent on what is left below it


class Coded(NamedTuple):
    """The codes of m patches."""

    support: np.ndarray  # (m, most atoms): the atoms, in the order chosen
    codes: np.ndarray  # (m, most atoms), ending in zeros
    residuals: np.ndarray  # (m, n)
    errors: np.ndarray  # (m,): their energies


@serial
def _choose(
    correlations: np.ndarray,
    energy: np.float32,
    gram: np.ndarray,
    enough: np.float32,
    outside: np.ndarray,
    overlaps: np.ndarray,
    support: np.ndarray,
    heights: np.ndarray,
) -> int:
    """Choose atoms for one patch, each time the one that lowers the residual's `energy` most.

    Gram-Schmidt turns them into orthonormal directions u. `overlaps[t]` becomes A u_t, and
    `heights[t]` the patch's coordinate on u_t. Returns their number.
    """
    count = 0
    for j in range(len(correlations)):
        outside[j] = 1
    while count < len(support) and energy > enough:
        largest = np.int32(0)
        for j in range(len(correlations)):
            gain = correlations[j] * correlations[j] / outside[j]
            largest = max(largest, ranked(gain if outside[j] > _SPANNED else np.float32(0), j))
        atom = np.uint32(largest & INDEX_BITS)
        scale = np.float32(1) / np.sqrt(outside[atom])
        height = correlations[atom] * scale
        if not (outside[atom] > _SPANNED and height * height > 0):
            break
        support[count], heights[count], new = atom, height, overlaps[count]
        energy -= height * height
        if count + 1 == len(support) or energy <= enough:
            new[atom] = np.sqrt(outside[atom])  # No choice follows, so one entry will do.
            return count + 1
        for j in range(len(correlations)):
            new[j] = scale * gram[atom, j]
        for earlier in range(count):
            shared = scale * overlaps[earlier, atom]
            for j in range(len(correlations)):
                new[j] -= shared * overlaps[earlier, j]
        for j in range(len(correlations)):
            correlations[j] -= height * new[j]
            outside[j] -= new[j] * new[j]
        count += 1
    return count


@serial
def _code_chunk(
    chunk: np.ndarray,
    atoms: np.ndarray,
    gram: np.ndarray,
    enough: np.float32,
    support: np.ndarray,
    codes: np.ndarray,
    residuals: np.ndarray,
    errors: np.ndarray,
) -> None:
    correlations = dot(chunk, atoms.T, zeros((len(chunk), len(atoms)), np.float32))
    work = zeros((codes.shape[1] + 1, len(atoms)), np.float32)
    outside, overlaps = work[0], work[1:]
    for i in range(len(chunk)):
        patch, chosen, code, residual = chunk[i], support[i], codes[i], residuals[i]
        energy = inner(patch, patch)
        least = max(enough, _ROUNDING * energy)
        count = _choose(correlations[i], energy, gram, least, outside, overlaps, chosen, code)
        for pixel in range(len(patch)):
            residual[pixel] = patch[pixel]
        for t in range(count - 1, -1, -1):  # from coordinates on the directions to codes of atoms
            for later in range(t + 1, count):
                code[t] -= overlaps[t, chosen[later]] * code[later]
            code[t] = value = code[t] / overlaps[t, chosen[t]]
            atom = atoms[chosen[t]]
            for pixel in range(len(atom)):
                residual[pixel] -= value * atom[pixel]
        errors[i] = inner(residual, residual)


@parallel
def _code(
    patches: np.ndarray,
    rows: np.ndarray,
    atoms: np.ndarray,
    gram: np.ndarray,
    enough: np.float32,
    support: np.ndarray,
    codes: np.ndarray,
    residuals: np.ndarray,
    errors: np.ndarray,
) -> None:
    for index in prange(-(-len(rows) // _CHUNK)):
        start = index * _CHUNK
        stop = start + _CHUNK
        _code_chunk(
            gather(patches, rows[start:stop]),
            atoms,
            gram,
            enough,
            support[start:stop],
            codes[start:stop],
            residuals[start:stop],
            errors[start:stop],
        )


def pursue(
    atoms: np.ndarray, batch: Batch, most: int, *, enough: float = 0.0, stage: str = ""
) -> Coded:
    """Code float32 patches with `most` atoms, or with fewer if they leave only `enough` energy.

    `atoms` (k, n) have unit norm. Each choice is the atom that lowers the error most, as in SPAMS.
    """
    atoms, count = padded_atoms(atoms), len(batch.rows)
    gram = product(atoms, atoms.T, out=zeros((len(atoms), len(atoms)), np.float32))
    coded = Coded(
        np.zeros((count, most), np.uint16),
        np.zeros((count, most), np.float32),
        np.empty((count, atoms.shape[1]), np.float32),
        np.empty(count, np.float32),
    )
    for block in blocks(count, 4 * atoms.size + 4 * most * (most + 8) * len(atoms), stage):
        parts = (each[block] for each in coded)
        _code(batch.patches, batch.rows[block], atoms, gram, np.float32(enough), *parts)
    return coded
