"""The denoiser's dictionaries: fixed cosines, learned on the picture, or taken from a run.

Atoms are (k, c, h, w), on the planes of `OPPONENT` if in colour, with zero means and unit norm.
"""

from typing import TYPE_CHECKING

import numpy as np

from ufldl_core.errors import UfldlError
from ufldl_core.progress import report
from ufldl_core.whitening import WHITE_SLOPE, spectral_slope

if TYPE_CHECKING:
    from ufldl_core.runs.run import Run

# Brightness, red against blue, and green against both. A rotation, so that white noise stays white.
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])

PATCH_SIDE = 8
_ROUNDS = 12
_ROUND_PATCHES = 10_000
_LEARNING_STOP = (1.25, 0.0)
_INERTIA = 100.0
_OVER = 2


def colour_axes(channels: int) -> np.ndarray:
    """The rotation from a picture's channels to the denoiser's planes."""
    return OPPONENT if channels == 3 else np.eye(1)


def _normalised(atoms: np.ndarray) -> np.ndarray:
    """Without their means, at unit norm, and less those that were flat or dead."""
    largest = np.abs(atoms).max(initial=0)
    atoms = atoms - atoms.mean(axis=(2, 3), keepdims=True)
    norms = np.sqrt(np.square(atoms).sum(axis=(1, 2, 3), keepdims=True))
    alive = norms.ravel() > 1e-6 * largest
    return atoms[alive] / norms[alive]


def _cosines(height: int, width: int, density: float) -> np.ndarray:
    """(k, h, w) products of cosines, with `density` times the DCT's frequencies on each axis."""

    def waves(side: int) -> np.ndarray:
        frequencies = np.arange(0, side, 1 / density) if side > 1 else np.zeros(1)
        rows = np.cos(np.outer(frequencies, np.arange(side) + 0.5) * np.pi / side)
        rows[1:] -= rows[1:].mean(axis=1, keepdims=True)
        return rows

    return np.einsum("ay,bx->abyx", waves(height), waves(width)).reshape(-1, height, width)


def cosine_atoms(planes: np.ndarray) -> np.ndarray:
    """The overcomplete DCT for brightness, and the plain DCT for each plane of colour."""
    channels, (height, width) = len(planes), np.minimum(PATCH_SIDE, planes.shape[1:])
    parts = [
        plane[:, None, None] * _cosines(height, width, 1 if index else _OVER)[:, None]
        for index, plane in enumerate(np.eye(channels))
    ]
    return _normalised(np.concatenate(parts))


def learned_atoms(planes: np.ndarray) -> np.ndarray:
    """From cosines on, code a fresh sample of patches, and move the atoms to fit it better."""
    from scipy import linalg, sparse

    from ufldl_core.kernels.pursuit import MOST_ATOMS, Stop, pursue

    atoms, random = cosine_atoms(planes), np.random.default_rng(0)
    if not len(atoms):
        return atoms
    windows = np.lib.stride_tricks.sliding_window_view(planes, atoms.shape[1:])[0]
    places = windows.shape[0] * windows.shape[1]
    for done in range(_ROUNDS):
        report("Learning the dictionary", done / _ROUNDS)
        picks = np.sort(random.choice(places, min(places, _ROUND_PATCHES), replace=False))
        tops, lefts = np.divmod(picks, windows.shape[1])
        usage = _INERTIA * np.eye(len(atoms))
        pull = np.zeros((len(atoms), atoms[0].size))
        for coded in pursue(planes, tops * planes.shape[2] + lefts, atoms, Stop(*_LEARNING_STOP)):
            used = coded.codes != 0
            starts = np.append(0, used.sum(axis=1).cumsum())
            codes = sparse.csr_array(
                (coded.codes[used], coded.support[used], starts), (len(used), len(atoms))
            )
            patches = windows[np.divmod(coded.corners, planes.shape[2])].reshape(len(used), -1)
            usage += (codes.T @ codes).toarray()
            pull += codes.T @ (patches - coded.estimates)
        step = linalg.cho_solve(linalg.cho_factor(usage), pull)
        atoms = _normalised(atoms + step.reshape(atoms.shape))
    return atoms


def run_atoms(run: "Run", planes: np.ndarray) -> np.ndarray:
    """A run's basis, cut down to the picture's size and colours where it exceeds them."""
    whitening, remedy = run.whitening, "or denoise without a run, to learn on the picture itself"
    if whitening.method == "frequency":
        raise UfldlError(
            "This run learned from frequency-whitened images, so its basis does not build "
            f"ordinary pictures. Train one with the whitening set to zca, {remedy}."
        )
    if len(run.evaluation) > 1 and spectral_slope(run.evaluation) < WHITE_SLOPE:
        raise UfldlError(
            "This run's data was white already, so its basis does not build ordinary pictures. "
            f"Train one on photographs with the whitening set to zca, {remedy}."
        )
    basis = run.basis[:, : planes.shape[1], : planes.shape[2]]
    atoms = np.einsum("pc,khwc->kphw", colour_axes(basis.shape[3]), basis)
    return _normalised(atoms[:, : len(planes)])
