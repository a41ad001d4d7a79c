"""K-SVD's sweep: each atom in turn, with its codes, is fitted to the patches that use it."""

import numpy as np

from ufldl_core.kernels.arrays import empty, zeros
from ufldl_core.kernels.chunks import inner
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange
from ufldl_core.kernels.pursuit import Coded


@serial
def _refit_atom(
    atom: np.ndarray,
    users: np.ndarray,
    codes: np.ndarray,
    sample_weight: np.ndarray,
    residuals: np.ndarray,
    inertia: np.float32,
) -> np.float32:
    """One power step towards the best rank-one fit of what the other atoms leave to this one."""
    new, energy = zeros(atom.shape, atom.dtype), np.float32(0)
    for user in range(len(users)):
        residual, weighted = residuals[users[user]], sample_weight[users[user]] * codes[user]
        energy += weighted * codes[user]
        for pixel in range(len(atom)):
            new[pixel] += weighted * residual[pixel]
    for pixel in range(len(atom)):
        new[pixel] = atom[pixel] + new[pixel] / (energy + inertia)
    scale = np.float32(1) / np.sqrt(inner(new, new))
    for pixel in range(len(atom)):
        new[pixel] *= scale
    kept = inner(new, atom)
    for user in range(len(users)):
        residual, old = residuals[users[user]], codes[user]
        code = inner(residual, new) + old * kept
        for pixel in range(len(atom)):
            residual[pixel] += old * atom[pixel] - code * new[pixel]
    for pixel in range(len(atom)):
        atom[pixel] = new[pixel]
    return energy


@serial
def _by_atom(
    support: np.ndarray, codes: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The patches and values of the active codes, atom by atom, and where each atom's begin."""
    starts = zeros(count + 2, np.int64)
    for i in range(len(codes)):
        for t in range(codes.shape[1]):
            starts[support[i, t] + 2] += codes[i, t] != 0
    for atom in range(count):
        starts[atom + 2] += starts[atom + 1]
    users, values = empty(starts[-1], np.uint32), empty(starts[-1], np.float32)
    for i in range(len(codes)):
        for t in range(codes.shape[1]):
            if codes[i, t] != 0:
                place = starts[support[i, t] + 1]
                users[place], values[place] = i, codes[i, t]
                starts[support[i, t] + 1] += 1
    return users, values, starts


@parallel
def _refit(
    atoms: np.ndarray,
    support: np.ndarray,
    codes: np.ndarray,
    residuals: np.ndarray,
    sample_weight: np.ndarray,
    inertia: np.float32,
    energies: np.ndarray,
) -> None:
    for _ in prange(1):  # Each atom waits for the residuals that the last one leaves.
        users, values, starts = _by_atom(support, codes, len(atoms))
        for j in range(len(atoms)):
            first, last = starts[j], starts[j + 1]
            energies[j] = _refit_atom(
                atoms[j], users[first:last], values[first:last], sample_weight, residuals, inertia
            )


def refit(
    atoms: np.ndarray, coded: Coded, sample_weight: np.ndarray, inertia: float
) -> tuple[np.ndarray, np.ndarray]:
    """The atoms after one K-SVD sweep, and their codes' energies. It spends `coded.residuals`.

    A power step stands in for each SVD (Rubinstein, Zibulevsky and Elad, 2008). `inertia` is code
    energy that holds an atom in place, so that a rare one does not fit a single patch.
    """
    atoms, energies = np.array(atoms, np.float32, order="C"), np.empty(len(atoms), np.float32)
    _refit(
        atoms,
        coded.support,
        coded.codes,
        coded.residuals,
        sample_weight,
        np.float32(max(inertia, 1e-30)),
        energies,
    )
    return atoms, energies
