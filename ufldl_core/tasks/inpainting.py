"""Inpainting: a smooth fill, whose errors are then removed like an ever weaker noise.

docs/inpainting.md describes the method.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ufldl_core import kernels, progress
from ufldl_core.data import require_memory
from ufldl_core.data.transparency import opaque_value
from ufldl_core.errors import DataError
from ufldl_core.tasks.denoising import code_patches
from ufldl_core.tasks.denoising_atoms import run_atoms
from ufldl_core.tasks.holes import alpha_of, fill_smoothly, find_missing
from ufldl_core.tasks.pictures import (
    ImageLike,
    colour_axes,
    colours,
    load_picture,
    pages,
    stored_as,
)

if TYPE_CHECKING:
    from ufldl_core.runs.run import Run

_SIDE = 8
_REACH = 6  # pixels from the nearest known one, past which patches have nothing to go on
_MARGIN = 64  # around the holes, in which similar patches are looked for
_ROUNDS = 14  # with up to half of the pixels missing; more take up to twice as many
_GROUP_NOISE = (0.25, 0.006)  # in the first round and the last, as shares of the contrast
_ATOM_NOISE = (0.06, 0.01)
_STEP, _MOMENTUM = 2.0, 0.5  # stable while the step is under 2 (1 + momentum)


class Inpainted(NamedTuple):
    """What `inpaint` returns."""

    image: np.ndarray  # of the input's shape and type
    missing: np.ndarray  # bool (h, w), or (n, h, w) for a stack: the pixels that were filled
    note: str  # on holes too large for patches; otherwise empty


def inpaint(image: ImageLike, mask: ImageLike | None = None, run: "Run | None" = None) -> Inpainted:
    """Fill in missing pixels, and leave all others exactly as they are.

    Parameters
    ----------
    image : array or path
        (h, w) or (h, w, c): grey or RGB, with or without alpha. A stack has its pages first.
        NaN counts as missing, and without a mask so does full transparency.
    mask : array or path, optional
        (h, w), or one for each page: true, or white, where a pixel is missing.
    run : Run, optional
        Rebuild patches from its basis. By default, each group of similar patches learns its own.

    Returns
    -------
    image : array
        Of the input's shape and type.
    missing : bool array
        The pixels that were filled.
    note : str
        Says if a hole was too large for patches, and got a smooth fill.

    Examples
    --------
    >>> stripes = np.tile([0.0, 0, 1, 1], (32, 8))
    >>> scratched = stripes.copy()
    >>> scratched[15:17] = np.nan
    >>> bool(np.abs(inpaint(scratched).image - stripes).max() < 0.05)
    True
    """
    result = np.array(load_picture(image))
    stack, missing = pages(result), find_missing(result, mask)
    require_memory(result.nbytes + 48 * stack[0].size, "inpainting this picture")
    smooth = 0
    with kernels.threads.cores():
        for done, (page, holes) in enumerate(zip(stack, missing, strict=True)):
            with progress.part("Inpainting", done / len(stack), (done + 1) / len(stack)):
                smooth += _fill_page(page, holes, run) if holes.any() else 0
    note = ""
    if smooth:
        note = (
            f"{smooth:,} pixels lie more than {_REACH} from any known one. That is too far for "
            "patches to reach, so they got a smooth fill."
        )
    return Inpainted(result, missing if len(stack) > 1 else missing[0], note)


def _fill_page(page: np.ndarray, holes: np.ndarray, run: "Run | None") -> int:
    """Fill the holes of (h, w, c) pixels in place, and count those that only got a smooth fill."""
    from scipy.ndimage import minimum_filter

    rows, columns = (np.flatnonzero(holes.any(axis=axis)) for axis in (1, 0))
    box = tuple(slice(max(at[0] - _MARGIN, 0), at[-1] + _MARGIN + 1) for at in (rows, columns))
    pixels, holes, alpha = colours(page[box]), holes[box], alpha_of(page[box])
    unknown = holes if alpha is None else holes | (alpha == 0)  # what is hidden may be anything
    if unknown.all():
        raise DataError(
            "Every pixel is missing, so there is nothing to go on. A mask is white where pixels "
            "are missing, and black where they are known."
        )
    known = pixels[~unknown].astype(float)
    low, high = np.quantile(known[:: len(known) // 100_000 + 1], [0.002, 0.998])
    contrast = high - low or np.ptp(known) or 1
    axes = colour_axes(pixels.shape[2])
    planes = np.zeros((len(axes), *holes.shape), np.float32)
    planes[:, ~unknown] = axes @ (known - low).T / contrast

    deep = minimum_filter(unknown, 2 * _REACH + 1, mode="nearest")
    planes = np.array([fill_smoothly(plane, unknown) for plane in planes])
    _sharpen(planes, unknown & ~deep, run)
    planes = np.array([fill_smoothly(plane, deep) for plane in planes])

    values = planes[:, holes].T @ axes * contrast + low
    values = stored_as(values.clip(known.min(axis=0), known.max(axis=0)), page.dtype)
    # NaN in one channel leaves the pixel's others known.
    old = pixels[holes]
    partly = ~np.isfinite(old).all(axis=1, keepdims=True)
    pixels[holes] = np.where(partly & np.isfinite(old), old, values)
    if alpha is not None:
        alpha[holes & ~(alpha > 0)] = opaque_value(alpha)
    return int((deep & holes).sum())


def _sharpen(planes: np.ndarray, missing: np.ndarray, run: "Run | None") -> None:
    """Move the missing values towards what their patches suggest, round by round, in place."""
    from scipy.ndimage import maximum_filter

    touching = maximum_filter(missing, _SIDE, origin=-_SIDE // 2, mode="constant")  # by corner
    rounds = round(_ROUNDS * np.clip(0.5 / (1 - missing.mean()), 1, 2))
    atoms = None if run is None else run_atoms(run, planes)
    places, flat = np.flatnonzero(missing), planes.reshape(len(planes), -1)
    velocity = np.zeros((len(planes), len(places)), np.float32)
    levels = np.geomspace(*(_GROUP_NOISE if run is None else _ATOM_NOISE), rounds).tolist()
    for done, sigma in enumerate(levels):
        scaled = planes / sigma
        with progress.part("", done / rounds, (done + 1) / rounds):
            if atoms is None:
                grouping = kernels.similar.Grouping(
                    side=_SIDE, size=32, stride=_SIDE, enough=1, ridge=1.0, window=32
                )
                estimate = kernels.similar.filter_groups(
                    scaled, scaled, grouping, wanted=touching, offset=3 * done
                )
            else:
                estimate = code_patches(scaled, atoms, stride=2)
        change = sigma * estimate.reshape(flat.shape)[:, places] - flat[:, places]
        velocity = change if done == rounds - 1 else _STEP * change + _MOMENTUM * velocity
        flat[:, places] += velocity
