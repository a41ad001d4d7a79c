"""One step of the atoms, from a batch's codes and residuals. Threads share out the atoms.

The cost is steep where a step changes what the atoms span, and flat where they turn into each
other, since the codes then turn with them. Such a rotation, Ω A with Ω antisymmetric, also leaves
out most of a batch's noise. So it is found apart from the rest, and taken much further.
"""

from typing import NamedTuple

import numpy as np

from ufldl_core.kernels.arrays import dot, empty
from ufldl_core.kernels.chunks import blocks, copy_rows, inner, lane_edges
from ufldl_core.kernels.compiler import parallel
from ufldl_core.kernels.lanes import prange

_PANEL = 64  # atoms
_MEMORY = np.float32(0.8)  # of the energies, from one batch to the next
_ENERGY_FLOOR = 0.02  # of the mean, so that a rarely used atom is not thrown about
_LONGEST_PULL = np.float32(2)
_TINY = np.float32(1e-20)


class Motion(NamedTuple):
    """Atoms (k, n) of unit norm, and what they carry from one step to the next."""

    atoms: np.ndarray
    velocity: np.ndarray  # (k, n): a fading sum of the gradients
    energy: np.ndarray  # (k,): the recent mean s² of each atom, or empty at the start


class Stride(NamedTuple):
    """How far a step goes."""

    rate: float  # at 1, and without momentum, an atom lands on its own least squares fit
    turn: float  # radians of rotation, at a rate of 1
    momentum: float


@parallel
def _pull(
    atoms: np.ndarray,
    codes: np.ndarray,
    residuals: np.ndarray,
    sample_weight: np.ndarray,
    edges: np.ndarray,
    pulls: np.ndarray,
    overlaps: np.ndarray,
    energy: np.ndarray,
) -> None:
    """`pulls` is the tangent part of sᵀ(x - s A), and `overlaps` is that times Aᵀ."""
    for lane in prange(len(edges) - 1):
        start, stop = edges[lane], edges[lane + 1]
        weighted, squares = empty((len(codes), stop - start), np.float32), energy[start:stop]
        for i in range(len(codes)):
            own = codes[i, start:stop]
            for j in range(len(own)):
                weighted[i, j] = sample_weight[i] * own[j]
                squares[j] += weighted[i, j] * own[j]
        dot(weighted.T, residuals, pulls[start:stop])
        for j in range(start, stop):
            pull, atom = pulls[j], atoms[j]
            along = inner(pull, atom)
            for pixel in range(len(atom)):
                pull[pixel] -= along * atom[pixel]
        dot(pulls[start:stop], atoms.T, overlaps[start:stop])


@parallel
def _move(
    atoms: np.ndarray,
    velocity: np.ndarray,
    pulls: np.ndarray,
    overlaps: np.ndarray,
    scales: np.ndarray,
    stride: np.ndarray,
    edges: np.ndarray,
    new_atoms: np.ndarray,
    new_velocity: np.ndarray,
) -> None:
    """Nesterov's step on the unit spheres. `scales` stands in for each atom's curvature."""
    for lane in prange(len(edges) - 1):
        start, stop = edges[lane], edges[lane + 1]
        rate, turn, momentum = stride[0], stride[1], stride[2]
        spin = empty((len(atoms), stop - start), np.float32)
        own_scales = scales[start:stop]
        copy_rows(overlaps[start:stop].T, spin)
        for i in range(len(atoms)):
            across = overlaps[i, start:stop]
            for j in range(len(across)):
                spin[i, j] = (spin[i, j] - across[j]) / (scales[i] + own_scales[j])
        rotations = dot(spin.T, atoms)
        for j in range(start, stop):
            atom, pull, rotation = atoms[j], pulls[j], rotations[j - start]
            old, new, moved = velocity[j], new_velocity[j], new_atoms[j]
            along = inner(rotation, atom)
            for pixel in range(len(atom)):
                rotation[pixel] -= along * atom[pixel]
            turning = turn / np.sqrt(inner(rotation, rotation) + _TINY)
            pulling = np.float32(1) / max(scales[j], np.sqrt(inner(pull, pull)) / _LONGEST_PULL)
            along = inner(old, atom)
            for pixel in range(len(atom)):
                push = pulling * pull[pixel] + turning * rotation[pixel]
                new[pixel] = momentum * (old[pixel] - along * atom[pixel]) - push
                moved[pixel] = atom[pixel] - rate * (momentum * new[pixel] - push)
            shrink = np.float32(1) / np.sqrt(inner(moved, moved))
            for pixel in range(len(atom)):
                moved[pixel] *= shrink


def move_atoms(
    motion: Motion,
    codes: np.ndarray,
    residuals: np.ndarray,
    sample_weight: np.ndarray,
    stride: Stride,
) -> Motion:
    """Step down the weighted sum of ‖s A - x‖² over a batch. All arrays are float32.

    `codes` is (patches, k), and `residuals` is x - s A.
    """
    atoms, count = motion.atoms, len(motion.atoms)
    pulls, overlaps = np.empty_like(atoms), np.empty((count, count), np.float32)
    energy = np.zeros(count, np.float32)
    for block in blocks(count, 2 * (residuals.size + atoms.size)):
        _pull(
            atoms,
            codes,
            residuals,
            sample_weight,
            lane_edges(block.start, block.stop, _PANEL),
            pulls,
            overlaps,
            energy,
        )
    if len(motion.energy):
        energy += _MEMORY * (motion.energy - energy)
    scales = energy + np.float32(_ENERGY_FLOOR * energy.mean() + _TINY)
    new = Motion(np.empty_like(atoms), np.empty_like(atoms), energy)
    known = (atoms, motion.velocity, pulls, overlaps, scales, np.array(stride, np.float32))
    for block in blocks(count, 2 * atoms.size):
        _move(*known, lane_edges(block.start, block.stop, _PANEL), new.atoms, new.velocity)
    return new
