"""Denoising: sparse codes of overlapping patches, then similar patches coded together.

docs/denoising.md describes the method.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ufldl_core import kernels, progress
from ufldl_core.data import require_memory
from ufldl_core.data.stacks import spread
from ufldl_core.kernels.batch import Batch
from ufldl_core.tasks.denoising_atoms import MOST_ATOMS, cosine_atoms, learned_atoms, run_atoms
from ufldl_core.tasks.noise import Noise, checked_sigma
from ufldl_core.tasks.noise_estimation import resolve_noise
from ufldl_core.tasks.pictures import (
    ImageLike,
    colour_axes,
    colours,
    load_picture,
    pages,
    stored_as,
    strips,
)

if TYPE_CHECKING:
    from ufldl_core.runs.run import Run

_BLOCK = 4096  # patches, which stay in cache
_RESIDUAL = 1.1  # noise variances per pixel that a patch's code may leave
_DROWNED = 2.0  # a contrast, in units of the noise, below which it takes large patches to match
_LARGE = 4_000_000  # values in a picture, past which patches are taken at longer strides


class Denoised(NamedTuple):
    """What `denoise` returns."""

    image: np.ndarray  # of the input's shape and type
    sigma: float  # as given or estimated, in the picture's units
    atoms: np.ndarray  # (k, h, w, c); grey ones serve each plane of a colour picture


def denoise(image: ImageLike, sigma: float | None = None, run: "Run | None" = None) -> Denoised:
    """Remove noise, with a dictionary learned on the picture itself or taken from `run`.

    Parameters
    ----------
    image : array or path
        (h, w) or (h, w, c): grey or RGB, with or without alpha. A stack has its pages first.
    sigma : float, optional
        The noise's standard deviation, in the picture's own units. By default it is estimated.
    run : Run, optional
        Its basis is the dictionary.

    Returns
    -------
    image : array
        Of the input's shape and type.
    sigma : float
        As given or estimated; for a stack, the median over its pages.
    atoms : array (k, h, w, c)

    Examples
    --------
    >>> clean = np.kron(np.eye(2), np.full((24, 24), 100.0))
    >>> image, sigma, atoms = denoise(clean + np.random.default_rng(0).normal(0, 10, (48, 48)))
    >>> round(sigma), bool(np.std(image - clean) < 3)
    (10, True)
    """
    return _denoise(image, sigma, learned_atoms if run is None else partial(run_atoms, run))


def denoise_dct(image: ImageLike, sigma: float | None = None) -> Denoised:
    """The baseline: the same method, with the cosines that learning starts from."""
    return _denoise(image, sigma, cosine_atoms)


def _denoise(
    image: ImageLike, sigma: float | None, dictionary: Callable[[np.ndarray], np.ndarray]
) -> Denoised:
    result = np.array(load_picture(image))
    stack = [colours(page) for page in pages(result)]
    require_memory(result.nbytes + 20 * stack[0].size, "denoising this picture")
    sigma = sigma if sigma is None else checked_sigma(sigma)
    noises = []
    for done, pixels in enumerate(stack):
        progress.report("Measuring the noise", done / len(stack))
        noises.append(resolve_noise(pixels, sigma))
    with kernels.threads.cores():
        atoms = dictionary(_training_planes(stack, noises))
        for done, (pixels, noise) in enumerate(zip(stack, noises, strict=True)):
            with progress.part("Denoising", done / len(stack), (done + 1) / len(stack)):
                _remove(noise, pixels, atoms)
    if sigma is None:
        sigma = float(np.median([noise.sigma for noise in noises]))
    return Denoised(result, sigma, as_tiles(atoms))


def _training_planes(stack: list[np.ndarray], noises: list[Noise]) -> np.ndarray:
    """Whitened planes from all through a stack, one below the other, to learn one dictionary on."""
    noisy = [index for index, noise in enumerate(noises) if noise.spectra.any()]
    if not noisy:
        return np.zeros((1, *stack[0].shape[:2]), np.float32)
    chosen = [noisy[at] for at in spread(len(noisy), max(1, _LARGE // stack[0].size))]
    planes = [noises[index].whiten(stack[index]) for index in chosen]
    shared = min(noises[index].spectra.any(axis=1).sum() for index in noisy)
    return np.concatenate([each[:shared] for each in planes], axis=1)


def _remove(noise: Noise, pixels: np.ndarray, atoms: np.ndarray) -> None:
    """Subtract what is found to be noise, in place, so that all else stays exactly as it was."""
    noisy = noise.whiten(pixels)
    if len(noisy):
        noisy -= _restore(noisy, atoms)
        removed, mixing = noise.colour(noisy)
        for rows in strips(pixels):
            values = pixels[rows] - np.tensordot(removed[:, rows], mixing, (0, 0))
            pixels[rows] = stored_as(values, pixels.dtype)


def _restore(noisy: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """Planes without their white noise, whose variance is 1."""
    large, similar = noisy.size > _LARGE, kernels.similar
    passes = [
        similar.Grouping(side=6, size=32, stride=5, enough=2, ridge=0.7, blend=0.2, match=0.5),
        similar.Grouping(side=8, size=48, stride=4, enough=1, ridge=0.25, match=0.2),
    ]
    if not large and noisy[0].std() < _DROWNED:
        passes.insert(0, passes[0]._replace(side=12, stride=8, enough=1, ridge=0.8, blend=0.35))
    shares = np.linspace(0, 1, len(passes) + 2)
    with progress.part("", *shares[:2]):
        estimate = code_patches(noisy, atoms, stride=3 if large else 1)
    for index, grouping in enumerate(passes):
        if large:
            grouping = grouping._replace(stride=grouping.side, enough=1)
        with progress.part("", *shares[index + 1 : index + 3]):
            estimate = similar.filter_groups(noisy, estimate, grouping, offset=2 * index)
    return estimate


def code_patches(noisy: np.ndarray, atoms: np.ndarray, stride: int) -> np.ndarray:
    """The weighted mean of overlapping patches' sparse approximations, for noise of variance 1."""
    channels, height, width = atoms.shape[1:]
    tops = kernels.similar.starts(noisy.shape[1], height, stride)
    lefts = kernels.similar.starts(noisy.shape[2], width, stride)
    corners = (tops[:, None] * noisy.shape[2] + lefts).ravel()
    estimate = np.empty_like(noisy)
    for first in range(0, len(noisy), channels):  # grey atoms take the planes one by one
        planes = slice(first, first + channels)
        sums = np.zeros((channels + 1, *noisy.shape[1:]), np.float32)
        with progress.part("", planes.start / len(noisy), planes.stop / len(noisy)):
            for start in range(0, len(corners), _BLOCK):
                stop = min(start + _BLOCK, len(corners))
                with progress.part("", start / len(corners), stop / len(corners)):
                    _add_noise_found(noisy[planes], corners[start:stop], atoms, sums)
        np.divide(sums[:-1], sums[-1], out=estimate[planes])
    return np.subtract(noisy, estimate, out=estimate)


def _add_noise_found(
    planes: np.ndarray, corners: np.ndarray, atoms: np.ndarray, sums: np.ndarray
) -> None:
    """Overlay what the atoms leave of each patch, with more weight where they keep less noise."""
    size = atoms.shape[2:]
    patches, freedom = kernels.overlap.cut(planes, corners, size), atoms[0].size - len(planes)
    enough = _RESIDUAL * freedom
    coded = kernels.pursuit.pursue(atoms, Batch.evenly(patches), MOST_ATOMS, enough=enough)
    # Detail that the atoms missed is not noise, so a share of the residual is kept.
    used = np.count_nonzero(coded.codes, axis=1).astype(np.float32)
    rest, missed = np.maximum(freedom - used, 1), np.maximum(coded.errors - enough, 0)
    kept = missed / (missed + rest)
    noise = np.multiply(coded.residuals, 1 - kept[:, None], out=patches)
    kernels.overlap.overlay(noise, 1 / (1 + used + kept**2 * rest), corners, size, sums)


def as_tiles(atoms: np.ndarray) -> np.ndarray:
    """Atoms (k, planes, h, w) as (k, h, w, channels)."""
    return np.einsum("pc,kphw->khwc", colour_axes(atoms.shape[1]), atoms)
