"""The denoiser's dictionaries: fixed cosines, learned on the picture, or taken from a run.

Atoms are (k, c, h, w), on the planes of `colour_axes`, with zero means and unit norm.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ufldl_core.errors import UfldlError
from ufldl_core.progress import report
from ufldl_core.tasks.pictures import colour_axes, strips

if TYPE_CHECKING:
    from ufldl_core.runs.run import Run

_PATCH_SIDE = 8
_ROUNDS = 24
_ROUND_PATCHES = 4000
_POOL_PATCHES = 100_000
_RESIDUAL = 1.25  # noise variances per pixel that a code may leave
_INERTIA = 300.0  # code energy that holds an atom in place, so that a rare one cannot fit noise
_MOMENTUM = 0.6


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


def learned_atoms(planes: np.ndarray) -> np.ndarray:
    """Grey atoms that start as cosines, and are fitted to a fresh sample in each round.

    They are learned on the brightness. Colour has the same edges, and less signal to learn from.
    """
    atoms, random = cosine_atoms(planes), np.random.default_rng(0)
    windows = sliding_window_view(planes[0], atoms.shape[2:])
    places = windows.shape[0] * windows.shape[1]
    picks = random.choice(places, min(places, _POOL_PATCHES), replace=False)
    # A patch that is no stronger than noise has an empty code, and teaches nothing.
    strengths = [
        windows[np.divmod(picks[part], windows.shape[1])].var(axis=(1, 2))
        for part in strips(picks, _ROUND_PATCHES)
    ]
    pool = picks[np.concatenate(strengths) > _RESIDUAL]
    velocity = np.zeros_like(atoms)
    for done in range(_ROUNDS if len(pool) else 0):
        report("Learning the dictionary", done / _ROUNDS)
        sample = np.sort(random.choice(pool, min(len(pool), _ROUND_PATCHES), replace=False))
        tops, lefts = np.divmod(sample, windows.shape[1])
        corners = tops * planes.shape[2] + lefts
        velocity = _MOMENTUM * velocity + _step(planes[:1], corners, windows[tops, lefts], atoms)
        atoms = _normalised(atoms + velocity)
    return atoms


def _step(
    plane: np.ndarray, corners: np.ndarray, patches: np.ndarray, atoms: np.ndarray
) -> np.ndarray:
    """The damped least-squares move of all atoms at once, with the patches' codes held fixed."""
    from scipy import linalg, sparse

    from ufldl_core.kernels.pursuit import Coded, pursue

    parts = pursue(plane, corners, atoms, _RESIDUAL)
    coded = Coded(*map(np.concatenate, zip(*parts, strict=True)))
    used = coded.codes != 0
    starts = np.append(0, used.sum(axis=1).cumsum())
    # Faint noise makes the codes huge, and float32 would round the inertia away.
    entries = (coded.codes[used].astype(float), coded.support[used], starts)
    codes = sparse.csr_array(entries, (len(corners), len(atoms)))
    usage = (codes.T @ codes).toarray() + _INERTIA * np.eye(len(atoms))
    neg_gradient = codes.T @ (patches.reshape(coded.estimates.shape) - coded.estimates)
    return linalg.cho_solve(linalg.cho_factor(usage), neg_gradient).reshape(atoms.shape)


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
