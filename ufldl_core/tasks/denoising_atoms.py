"""The denoiser's dictionaries: fixed cosines, learned on the picture, or taken from a run.

Atoms are (k, c, h, w), on the planes of `colour_axes`, with zero means and unit norm.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from ufldl_core import kernels
from ufldl_core.data import SampleShape
from ufldl_core.errors import UfldlError
from ufldl_core.kernels.batch import Batch
from ufldl_core.models.ksvd import KSVD
from ufldl_core.progress import report
from ufldl_core.runs.mat_basis import no_whitening
from ufldl_core.settings import Settings
from ufldl_core.solvers.alternation import Schedule
from ufldl_core.solvers.base import Problem
from ufldl_core.solvers.groups import Groups
from ufldl_core.tasks.pictures import colour_axes

if TYPE_CHECKING:
    from ufldl_core.runs.run import Run

MOST_ATOMS = 24  # in one code; the time grows with their square

_PATCH_SIDE = 8
_ITERATIONS = 6
_POOL_PATCHES = 100_000
_RESIDUAL = 1.25  # noise variances per pixel that a code may leave
_INERTIA = 300.0  # code energy that holds an atom in place, so that a rare one cannot fit noise


def _normalised(atoms: np.ndarray) -> np.ndarray:
    """Without their means, at unit norm, and less those that were flat or dead."""
    largest = np.abs(atoms).max(initial=0)
    atoms = atoms - atoms.mean(axis=(2, 3), keepdims=True)
    norms = np.sqrt(np.square(atoms).sum(axis=(1, 2, 3), keepdims=True))
    alive = norms.ravel() > 1e-6 * largest
    return atoms[alive] / norms[alive]


def _waves(side: int) -> np.ndarray:
    """Rows of cosines at twice the DCT's density, all but the first with zero mean."""
    waves = np.cos(np.outer(np.arange(2 * side - 1) / 2, np.arange(side) + 0.5) * np.pi / side)
    waves[1:] -= waves[1:].mean(axis=1, keepdims=True)
    return waves


def cosine_atoms(planes: np.ndarray) -> np.ndarray:
    """The overcomplete DCT, in grey."""
    height, width = np.minimum(_PATCH_SIDE, planes.shape[1:])
    products = np.einsum("ay,bx->abyx", _waves(height), _waves(width))
    return _normalised(products.reshape(-1, 1, height, width))


class _NoisyKSVD(KSVD):
    """On patches in units of their noise. No atom is replaced, as a patch would bring its noise."""

    schedule = Schedule(patches_per_feature=18, hot=0, renewing=0, growth=1, momentum=0.6)

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, MOST_ATOMS)
        self.enough = _RESIDUAL * (problem.shape.size - 1)

    def inertia(self, batch: Batch) -> float:
        return _INERTIA / len(batch.rows)


def learned_atoms(planes: np.ndarray) -> np.ndarray:
    """Grey atoms that start as cosines, and are trained by K-SVD (Elad and Aharon, 2006).

    They are learned on the brightness. Colour has the same edges, and less signal to learn from.
    """
    atoms, random = cosine_atoms(planes), np.random.default_rng(0)
    rows, columns = np.subtract(planes.shape[1:], atoms.shape[2:]) + 1
    picks = random.choice(rows * columns, min(rows * columns, _POOL_PATCHES), replace=False)
    tops, lefts = np.divmod(np.sort(picks), columns)
    pool = kernels.overlap.cut(planes[:1], tops * planes.shape[2] + lefts, atoms.shape[2:])
    # A patch that is no stronger than noise has an empty code, and teaches nothing.
    pool = pool[np.einsum("ij,ij->i", pool, pool) > _RESIDUAL * pool.shape[1]]
    if not len(pool):
        return atoms
    count, size = len(atoms), pool.shape[1]
    settings = Settings(features=count, tolerance=0)
    solver = _NoisyKSVD(
        Problem(pool, no_whitening(size), SampleShape((size,)), settings, Groups(count))
    )
    state: Any = solver.first_state(atoms.reshape(count, size).astype(np.float32))
    for done in range(_ITERATIONS):
        report("Learning the dictionary", done / _ITERATIONS)
        state = solver.step(state).state
    return _normalised(state.weights.reshape(atoms.shape).astype(float))


def run_atoms(run: "Run", planes: np.ndarray) -> np.ndarray:
    """A run's basis, cut down to the picture's size and colours where it exceeds them.

    Edges that were learned on filtered images serve as they are: undoing the filter gains nothing.
    """
    if not run.shape.is_picture or run.basis.shape[3] not in (1, 3):
        raise UfldlError(
            "This run's features are not grey or RGB pictures, so they cannot restore one. Use "
            "another run, or learn on the picture."
        )
    basis = run.basis[:, : planes.shape[1], : planes.shape[2]]
    atoms = np.einsum("pc,khwc->kphw", colour_axes(basis.shape[3]), basis)
    return _normalised(atoms if len(planes) == 3 else atoms[:, :1])
