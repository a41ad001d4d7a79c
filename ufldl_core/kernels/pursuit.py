"""Orthogonal matching pursuit of a picture's overlapping patches, on the Gram matrix.

Pictures are float32 planes (c, h, w) in units of the noise's standard deviation. A patch is named
by its *corner*, the flat index of its first pixel, and each channel's mean is kept out of its code.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import prange

from ufldl_core.kernels.chunks import INDEX_BITS, aligned_zeros, blocks, padded_atoms, ranked
from ufldl_core.kernels.compiler import parallel, serial

_MOST_ATOMS = 24  # in one code; the time grows with their square
_CHUNK = 64
_SPANNED = np.float32(1e-3)  # an atom with no more energy outside the chosen ones' span is spent


class Coded(NamedTuple):
    corners: np.ndarray  # (m,)
    support: np.ndarray  # (m, most atoms): the atoms, in the order chosen
    codes: np.ndarray  # (m, most atoms), ending in zeros
    estimates: np.ndarray  # (m, n): the patches without their noise
    variances: np.ndarray  # (m,): how much noise each estimate has let through


@serial
def _centred(
    planes: np.ndarray, corners: np.ndarray, offsets: np.ndarray, means: np.ndarray
) -> np.ndarray:
    """A chunk of patches less their `means` (patches, c), which are filled in."""
    chunk = np.empty((len(corners), len(planes) * len(offsets)), np.float32)
    for i in range(len(corners)):
        for channel in range(len(planes)):
            source, target = planes[channel, corners[i] :], chunk[i, channel * len(offsets) :]
            total = np.float32(0)
            for pixel in range(len(offsets)):
                target[pixel] = value = source[offsets[pixel]]
                total += value
            means[i, channel] = mean = total / np.float32(len(offsets))
            for pixel in range(len(offsets)):
                target[pixel] -= mean
    return chunk


@serial
def _inner(left: np.ndarray, right: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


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
) -> tuple[int, np.float32]:
    """Choose atoms for one patch, each time the one that lowers the residual's `energy` most.

    Gram-Schmidt turns them into orthonormal directions u. `overlaps[t]` becomes A u_t, and
    `heights[t]` the patch's coordinate on u_t. Returns their number and the energy left.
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
        new = overlaps[count]
        for j in range(len(correlations)):
            new[j] = scale * gram[atom, j]
        for earlier in range(count):
            shared = scale * overlaps[earlier, atom]
            for j in range(len(correlations)):
                new[j] -= shared * overlaps[earlier, j]
        for j in range(len(correlations)):
            correlations[j] -= height * new[j]
            outside[j] -= new[j] * new[j]
        support[count], heights[count] = atom, height
        energy -= height * height
        count += 1
    return count, max(energy, np.float32(0))


@serial
def _code_chunk(
    noisy: np.ndarray,
    corners: np.ndarray,
    offsets: np.ndarray,
    atoms: np.ndarray,
    gram: np.ndarray,
    residual: np.float32,
    support: np.ndarray,
    codes: np.ndarray,
    estimates: np.ndarray,
    variances: np.ndarray,
) -> None:
    one = np.float32(1)
    freedom = np.float32(len(noisy) * (len(offsets) - 1))
    enough = residual * freedom
    means = np.empty((len(corners), len(noisy)), np.float32)
    patches = _centred(noisy, corners, offsets, means)
    correlations = np.dot(patches, atoms.T, aligned_zeros(len(corners), len(atoms)))
    work, heights = aligned_zeros(_MOST_ATOMS + 1, len(atoms)), np.empty(_MOST_ATOMS, np.float32)
    outside, overlaps = work[0], work[1:]
    for i in range(len(corners)):
        patch, chosen, code, estimate = patches[i], support[i], codes[i], estimates[i]
        energy = _inner(patch, patch)
        count, left = _choose(
            correlations[i], energy, gram, enough, outside, overlaps, chosen, heights
        )
        # Detail that the atoms missed is not noise, so a share of the residual is kept.
        rest = max(freedom - np.float32(count), one)
        missed = max(left - enough, np.float32(0))
        kept = missed / (missed + rest)
        variances[i] = one + np.float32(count) + kept * kept * rest
        for t in range(count):
            code[t] = (one - kept) * heights[t]

        for channel in range(len(noisy)):
            start, mean = np.uint32(channel * len(offsets)), means[i, channel]
            for pixel in range(start, start + np.uint32(len(offsets))):
                estimate[pixel] = mean + kept * patch[pixel]
        for t in range(count - 1, -1, -1):  # from coordinates on the directions to codes of atoms
            for later in range(t + 1, count):
                code[t] -= overlaps[t, chosen[later]] * code[later]
            code[t] = value = code[t] / overlaps[t, chosen[t]]
            atom = atoms[chosen[t]]
            for pixel in range(len(atom)):
                estimate[pixel] += value * atom[pixel]


@parallel
def _code(
    noisy: np.ndarray,
    corners: np.ndarray,
    offsets: np.ndarray,
    atoms: np.ndarray,
    gram: np.ndarray,
    residual: np.float32,
    support: np.ndarray,
    codes: np.ndarray,
    estimates: np.ndarray,
    variances: np.ndarray,
) -> None:
    for index in prange(-(-len(corners) // _CHUNK)):
        start = np.int64(index) * _CHUNK
        stop = start + _CHUNK
        _code_chunk(
            noisy,
            corners[start:stop],
            offsets,
            atoms,
            gram,
            residual,
            support[start:stop],
            codes[start:stop],
            estimates[start:stop],
            variances[start:stop],
        )


@parallel
def _overlay(
    corners: np.ndarray,
    offsets: np.ndarray,
    estimates: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add weighted estimates to the planes of `sums`, and their weights to its last one."""
    for plane in prange(len(sums)):
        for i in range(len(corners)):
            target, weight = sums[plane, corners[i] :], weights[i]
            if plane == len(sums) - 1:
                for pixel in range(len(offsets)):
                    target[offsets[pixel]] += weight
            else:
                source = estimates[i, np.int64(plane) * len(offsets) :]
                for pixel in range(len(offsets)):
                    target[offsets[pixel]] += weight * source[pixel]


def _offsets(planes: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """Where a patch's pixels lie in a flat plane, from its corner."""
    rows, columns = np.indices(atoms.shape[2:])
    return (rows * planes.shape[2] + columns).astype(np.uint64).ravel()


def pursue(
    noisy: np.ndarray, corners: np.ndarray, atoms: np.ndarray, residual: float
) -> Iterator[Coded]:
    """Code patches block by block, with `atoms` (k, c, h, w) of unit norm and zero means.

    A pursuit ends when it leaves `residual` noise variances per pixel.
    """
    rows, offsets = padded_atoms(atoms), _offsets(noisy, atoms)
    gram = np.matmul(rows, rows.T, out=aligned_zeros(len(rows), len(rows)))
    flat = noisy.reshape(len(noisy), -1)
    for block in blocks(len(corners), 4 * rows.size + 4 * _MOST_ATOMS**2 * len(rows)):
        count = len(corners[block])
        coded = Coded(
            corners[block],
            np.zeros((count, _MOST_ATOMS), np.uint32),
            np.zeros((count, _MOST_ATOMS), np.float32),
            np.empty((count, rows.shape[1]), np.float32),
            np.empty(count, np.float32),
        )
        _code(flat, coded.corners, offsets, rows, gram, np.float32(residual), *coded[1:])
        yield coded


def overlay(coded: Coded, atoms: np.ndarray, sums: np.ndarray) -> None:
    """Add estimates to `sums` (c + 1, h, w), the quieter ones with more weight."""
    _overlay(
        coded.corners,
        _offsets(sums, atoms),
        coded.estimates,
        1 / coded.variances,
        sums.reshape(len(sums), -1),
    )
