"""A small labelled set that needs no download: tiles of the pictures that scikit-image ships."""

from functools import cache
from typing import Any

import numpy as np

from ufldl_core.data import read_image, sample_photographs
from ufldl_core.data.stacks import spread
from ufldl_core.errors import DataError
from ufldl_core.runs.run import Run

_PICTURES = {
    "brick": "brick.png",
    "cat": "chelsea.png",
    "coins": "coins.png",
    "grass": "grass.png",
    "gravel": "gravel.png",
    "moon": "moon.png",
    "print": "page.png",
    "tissue": "ihc.png",
}
_SIDE, _TILES = 24, 112  # of each class: all that the page holds
_GREY = 128


@cache
def sample_textures() -> tuple[np.ndarray, np.ndarray]:
    """Grey tiles (896, 24, 24) uint8 of eight pictures, and the name of each one's picture.

    No two overlap. All have the same mean, so that brightness gives nothing away.

    Examples
    --------
    >>> images, labels = sample_textures()
    >>> images.shape, str(labels[0])
    ((896, 24, 24), 'brick')
    """
    folder, tiles = sample_photographs()[0].parent, []
    for name in _PICTURES.values():
        grey = np.atleast_3d(read_image(folder / name)).mean(axis=2)
        rows, columns = (length // _SIDE for length in grey.shape)
        cut = grey[: rows * _SIDE, : columns * _SIDE].reshape(rows, _SIDE, columns, _SIDE)
        tiles.append(cut.swapaxes(1, 2).reshape(-1, _SIDE, _SIDE)[spread(rows * columns, _TILES)])
    values = np.concatenate(tiles)
    values += _GREY - values.mean(axis=(1, 2), keepdims=True)
    images, labels = values.round().clip(0, 255).astype(np.uint8), np.repeat([*_PICTURES], _TILES)
    images.flags.writeable = labels.flags.writeable = False
    return images, labels


def sample_for(run: Run) -> dict[str, Any]:
    """The arguments of `classify` that try a run on the sample, whatever the run's units."""
    if run.shape.is_vector or max(run.shape.height, run.shape.width) > _SIDE:
        raise DataError(f"The sample is pictures of {_SIDE} x {_SIDE}, too unlike this run's data.")
    images, labels = sample_textures()
    values = run.unfiltered if run.settings.intensity == "plain" else np.expm1(run.unfiltered)
    usual = float(np.abs(values).max()) if values.size else 1.0
    return {"data": images, "labels": labels, "scale": usual / 255, "downscale": 1, "layout": "nhw"}
