"""What is done about defects: lone ones are mended, and no patch comes near the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ufldl_core.data.sampling.defects import neighbours

_SIDES = [1, 3, 4, 6]  # the neighbours that share an edge with a pixel


class Damage(NamedTuple):
    """What cleaning did to some items of one file or array."""

    name: str
    example: float  # one of the values
    mended: int = 0  # pixels
    avoided: int = 0  # pixels
    dropped: int = 0  # whole items


def mend(name: str, items: np.ndarray, bad: np.ndarray) -> tuple[np.ndarray, Damage]:
    """A float copy of (n, h, w, c) items in which lone bad values are mended and others NaN.

    Leaving out every patch with a dead pixel in it could leave none, where patches are large.
    """
    mended = items.astype(np.result_type(items, np.float32))
    example = float(items[np.unravel_index(bad.argmax(), bad.shape)])
    mended[bad] = np.nan
    for channel in range(items.shape[3]):
        planes, holes = mended[..., channel], bad[..., channel]
        where = np.nonzero(holes & ~_surrounded(holes))
        ring = neighbours(planes, where)
        lone = np.isnan(ring).sum(axis=1) <= 3
        if lone.any():
            planes[tuple(axis[lone] for axis in where)] = np.nanmedian(ring[lone][:, _SIDES], 1)
    avoided = int(np.count_nonzero(np.isnan(mended).any(axis=3)))
    return mended, Damage(name, example, int(np.count_nonzero(bad.any(axis=3))) - avoided, avoided)


def _surrounded(holes: np.ndarray) -> np.ndarray:
    """The insides of large holes, which need no closer look."""
    inner = np.zeros(holes.shape, bool)
    across = holes[:, 1:-1, :-2] & holes[:, 1:-1, 2:]
    inner[:, 1:-1, 1:-1] = across & holes[:, :-2, 1:-1] & holes[:, 2:, 1:-1]
    return inner


def bridge_holes(image: np.ndarray, border: int) -> np.ndarray:
    """A copy of an (h, w, c) image that a filter can take, with each NaN from its nearest pixel.

    In `image` itself the holes grow by `border`, which is as far as the filter spreads them.
    """
    from scipy import ndimage

    holes = np.isnan(image).any(axis=2)
    if holes.all():
        return np.zeros_like(image)
    nearest = ndimage.distance_transform_edt(holes, return_distances=False, return_indices=True)
    bridged = image[tuple(nearest)]
    image[ndimage.maximum_filter(holes, 2 * border + 1)] = np.nan
    return bridged


def describe_damage(found: Sequence[Damage]) -> list[str]:
    """A note on all that was left out, or none."""
    if not found:
        return []
    done = {
        "lone pixels replaced from their neighbours": sum(each.mended for each in found),
        "pixels that no patch touches": sum(each.avoided for each in found),
        "whole patches": sum(each.dropped for each in found),
    }
    counts = "; ".join(f"{what}: {count:,}" for what, count in done.items() if count)
    example = f"{found[0].example:.6g}".replace("nan", "NaN")
    return [
        f"Left out no-data values or outliers, such as {example} in {found[0].name} ({counts}). "
        "With Cleaning set to none, every value is data."
    ]
