"""One feature from every side."""

from typing import NamedTuple

import numpy as np

from ufldl_core.analysis.evaluation import evaluation_codes
from ufldl_core.analysis.gabor import Gabors, fit_gabors
from ufldl_core.analysis.motion import Motion, measure_motion, strongest_frames
from ufldl_core.analysis.statistics import kurtosis
from ufldl_core.errors import UfldlError
from ufldl_core.features import is_dead
from ufldl_core.runs.run import Run

_BINS = 41  # odd, so that zero is the middle of one
_TOP_PATCHES = 16
_SPECTRUM_SIDE = 64


class Inspection(NamedTuple):
    """The histogram and the patches are empty where the feature has no responses."""

    tile: np.ndarray  # (h, w, c)
    spectrum: np.ndarray  # amplitude, zero-padded to a square, with frequency 0 in the middle
    gabor: Gabors | None  # of length 1; a vector has none, and a one-sided spectrum
    bin_centres: np.ndarray
    density: np.ndarray  # of the feature's codes on the evaluation sample
    gaussian: np.ndarray  # the density of a Gaussian of equal mean and variance
    kurtosis: float  # excess
    top_patches: np.ndarray  # (up to 16, h, w, c): those with the largest codes, of either sign
    group: list[int]
    motion: Motion | None  # of length 1, for a movie


def inspect_feature(run: Run, index: int, view: str = "weights") -> Inspection:
    """Look at feature `index`, in one of `whitening.VIEWS`."""
    if not 0 <= index < len(run.weights):
        raise UfldlError(f"There is no feature {index}. Use 0 to {len(run.weights) - 1}.")
    tiles = run.tiles(view, run.weights[index : index + 1])
    gabor = None if run.shape.is_vector else fit_gabors(tiles * ~is_dead(run.weights)[index])
    codes = evaluation_codes(run)[:, index].astype(np.float64)
    strongest = np.argsort(-np.abs(codes))[: min(_TOP_PATCHES, np.count_nonzero(codes))]
    return Inspection(
        tiles[0],
        _spectrum(strongest_frames(tiles)[0]),
        gabor,
        *_distribution(codes),
        run.evaluation[strongest],
        run.groups.members(index),
        measure_motion(tiles) if run.shape.frames > 1 else None,
    )


def _spectrum(tile: np.ndarray) -> np.ndarray:
    if tile.ndim == 1:
        return np.abs(np.fft.rfft(tile))
    side = max(_SPECTRUM_SIDE, 2 * max(tile.shape[:2]))
    return np.fft.fftshift(np.linalg.norm(np.fft.fft2(tile, (side, side), axes=(0, 1)), axis=2))


def _distribution(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    if len(codes) == 0 or np.ptp(codes) == 0:
        return np.zeros(0), np.zeros(0), np.zeros(0), np.nan
    reach, deviation = np.abs(codes).max(), codes.std()
    density, edges = np.histogram(codes, _BINS, (-reach, reach), density=True)
    centres = (edges[:-1] + edges[1:]) / 2
    bell = np.exp(-0.5 * ((centres - codes.mean()) / deviation) ** 2)
    return centres, density, bell / (deviation * np.sqrt(2 * np.pi)), float(kurtosis(codes))
