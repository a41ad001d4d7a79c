"""Denoising by sparse codes of overlapping patches. docs/denoising.md describes the method."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ufldl_core.data import require_memory
from ufldl_core.progress import report
from ufldl_core.tasks.denoising_atoms import colour_axes, cosine_atoms, learned_atoms, run_atoms
from ufldl_core.tasks.noise import checked_sigma, estimate_sigma
from ufldl_core.tasks.pictures import (
    Picture,
    colours,
    load_picture,
    stored_as,
    strips,
    value_range,
)

if TYPE_CHECKING:
    from ufldl_core.runs.run import Run

_FIRST_RESIDUAL = 1.2  # noise variances per pixel that a first code may leave
_GUIDED_GAIN = 0.6  # noise variances that an atom must explain of the first estimate
_MOST_PATCHES = 4_000_000  # in a plane; a larger one is covered at a stride
_NEGLIGIBLE = 1e-6  # of the picture's range: float32 cannot tell such noise from rounding


class Denoised(NamedTuple):
    image: np.ndarray  # of the input's shape and type
    sigma: float  # as given or estimated, in the picture's units
    atoms: np.ndarray  # (k, h, w, c); grey ones serve each plane of a colour picture


def denoise(image: Picture, sigma: float | None = None, run: "Run | None" = None) -> Denoised:
    """Remove white noise, with a dictionary learned on the picture itself or taken from `run`.

    `sigma` is the noise's standard deviation in the picture's own units; None estimates it.
    """
    return _denoise(image, sigma, learned_atoms if run is None else partial(run_atoms, run))


def denoise_dct(image: Picture, sigma: float | None = None) -> Denoised:
    """The baseline: the same method, with the cosines that learning starts from."""
    return _denoise(image, sigma, cosine_atoms)


def _denoise(
    image: Picture, sigma: float | None, dictionary: Callable[[np.ndarray], np.ndarray]
) -> Denoised:
    from ufldl_core.kernels.threads import cores

    image = load_picture(image)
    sigma = estimate_sigma(image) if sigma is None else checked_sigma(sigma)
    pixels = colours(image)
    low, high = value_range(pixels)
    require_memory(image.nbytes + 16 * pixels.size, "denoising this picture")
    # Grey saved as RGB has the same noise in every channel, which is not white across them.
    if all((pixels[rows] == pixels[rows, :, :1]).all() for rows in strips(pixels)):
        pixels = pixels[..., :1]
    axes, middle = colour_axes(pixels.shape[2]), low / 2 + high / 2
    noiseless = low == high or sigma <= _NEGLIGIBLE * (high - low)
    unit = (high - low or 1) if noiseless else min(sigma, (high - low) / _NEGLIGIBLE)
    planes = np.empty((len(axes), *pixels.shape[:2]), np.float32)
    for rows in strips(pixels):
        planes[:, rows] = np.tensordot(axes, (pixels[rows].astype(float) - middle) / unit, (1, 2))

    result = image.copy()
    with cores():
        atoms = dictionary(planes)
        if not noiseless:
            planes = _restored(planes, atoms)
            for rows in strips(pixels):
                values = np.tensordot(planes[:, rows], axes, (0, 0)) * unit + middle
                colours(result)[rows] = stored_as(values, image.dtype)
    tiles = np.einsum("pc,kphw->khwc", colour_axes(atoms.shape[1]), atoms)
    return Denoised(result, sigma, tiles)


def _restored(noisy: np.ndarray, atoms: np.ndarray) -> np.ndarray:
    """A first estimate by plain pursuit, then a better one that the first guides; in place."""
    from ufldl_core.kernels.pursuit import Stop, overlay, pursue

    channels, height, width = atoms.shape[1:]
    stride = int(np.ceil(np.sqrt(noisy[0].size / _MOST_PATCHES)))
    tops, lefts = _starts(noisy.shape[1], height, stride), _starts(noisy.shape[2], width, stride)
    corners = (tops[:, None] * noisy.shape[2] + lefts).ravel()
    stops = Stop(residual=_FIRST_RESIDUAL), Stop(gain=_GUIDED_GAIN)
    groups = np.split(noisy, len(noisy) // channels)  # grey atoms take the planes one by one
    done, total = 0, len(groups) * len(stops) * len(corners)
    for planes in groups:
        guide = None
        for stop in stops:
            sums = np.zeros((channels + 1, *planes.shape[1:]), np.float32)
            for coded in pursue(planes, corners, atoms, stop, guide):
                overlay(coded, atoms, sums)
                done += len(coded.corners)
                report("Denoising", done / total)
            guide = np.divide(sums[:-1], sums[-1], out=sums[:-1])
        planes[:] = guide
    return noisy


def _starts(length: int, side: int, stride: int) -> np.ndarray:
    """Where patches start along one axis, so that they overlap and reach both ends."""
    return np.append(np.arange(0, length - side, min(stride, max(1, side // 2))), length - side)
