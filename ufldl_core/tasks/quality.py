"""Scoring a restored picture against the clean one."""

import math
from typing import NamedTuple

import numpy as np

from ufldl_core.errors import DataError
from ufldl_core.tasks.pictures import ImageLike, colours, full_scale, load_picture, strips

_SSIM_WINDOW = 7


class Quality(NamedTuple):
    """How near a picture is to the clean one."""

    psnr: float  # in dB; infinite for equal pictures
    ssim: float


def quality(clean: ImageLike, other: ImageLike) -> Quality:
    """PSNR and SSIM of `other`, on the full scale of `clean`. Alpha does not count."""
    from skimage.metrics import mean_squared_error, structural_similarity

    clean, other = colours(load_picture(clean)), colours(load_picture(other))
    if clean.shape != other.shape:
        raise DataError(f"Pictures of shapes {clean.shape} and {other.shape} cannot be compared.")
    white, error, similarity = full_scale(clean), 0.0, 0.0
    for rows in strips(clean):
        mine, theirs = (image[rows].astype(float) for image in (clean, other))
        error += mean_squared_error(mine, theirs) * len(mine) / len(clean)

    if min(clean.shape[:2]) < _SSIM_WINDOW:
        padding = [(0, max(0, _SSIM_WINDOW - side)) for side in clean.shape[:2]] + [(0, 0)]
        clean, other = (np.pad(image, padding, "symmetric") for image in (clean, other))
    tops = clean[: len(clean) - _SSIM_WINDOW + 1]
    for rows in strips(tops):
        covered = slice(rows.start, rows.stop + _SSIM_WINDOW - 1)
        mine, theirs = (image[covered].astype(float) for image in (clean, other))
        score = structural_similarity(mine, theirs, data_range=white, channel_axis=2)
        similarity += score * len(tops[rows]) / len(tops)
    return Quality(10 * math.log10(white**2 / error) if error else math.inf, float(similarity))
