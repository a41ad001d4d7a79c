"""The code maps of whole pictures, under a model whose filters slide."""

import warnings
from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ufldl_core import kernels
from ufldl_core.analysis.images import Images
from ufldl_core.data import Data, require_memory
from ufldl_core.errors import DataError
from ufldl_core.kernels.code_maps import CODE
from ufldl_core.models.pictures import PictureModel
from ufldl_core.runs.run import Run
from ufldl_core.settings import flag

_BYTES_PER_VALUE = 32  # for the frequency filter's copies; coding takes fewer


class CodeMaps(NamedTuple):
    """One picture's codes.

    Attributes
    ----------
    codes
        A record for each that is not zero: the `picture`'s number, the pixel `y` and `x` at the
        middle of the filter, the `feature` and the `value`.
    shape
        (H, W, k): a map for each feature, as large as the picture after any downscaling.
        One that is damaged, or smaller than a filter, has maps of 0 x 0.
    place
        The picture's `file`, the `array` within it, and the `item` within that.
    """

    codes: np.ndarray
    shape: tuple[int, int, int]
    place: dict[str, Any]

    def toarray(self) -> np.ndarray:
        """The maps (H, W, k) in float32, zeros and all."""
        require_memory(4 * prod(self.shape), "the code maps as one array")
        maps, codes = np.zeros(self.shape, np.float32), self.codes
        maps[codes["y"], codes["x"], codes["feature"]] = codes["value"]
        return maps


def encode_pictures(
    run: Run,
    data: Data = None,
    *,
    scale: float | None = None,
    notes: list[str] | None = None,
    **settings: Any,
) -> Iterator[CodeMaps]:
    """The code maps of each picture in turn, under the run's own preprocessing.

    Parameters
    ----------
    run
        A convolutional one.
    data
        Files, folders or an array, with pictures of any size. By default, the run's own.
    scale
        Multiplies the data, to bring it to the run's units.
    notes
        Is given what was cleaned or could not be used. Without it, the latter is a warning.
    **settings
        Those of reading, and `downscale`.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(preset="convolutional", features=8, patches=2000, max_iterations=3)
    >>> maps = next(encode_pictures(run, downscale=4))
    >>> maps.toarray().shape, ufldl_core.decode(run, maps).shape
    ((128, 128, 8), (128, 128, 1))
    """
    model = _picture_model(run)
    images, count = Images(run, data, scale, mirrored=True, **settings), len(run.weights)
    sizes = (stack.size(images.settings.downscale) for stack in images.stacks)
    require_memory(_BYTES_PER_VALUE * max(map(prod, sizes)) * run.shape.channels, "a picture")
    places, threads = images.places, settings.get("threads", run.settings.threads)
    for number, picture in enumerate(_each_whitened(run, images)):
        codes = np.zeros(0, CODE)
        if picture.size:
            with kernels.threads.cores(threads):
                codes = model.encode_picture(run, picture)
        codes["picture"] = number
        place = {name: column.item(number) for name, column in places.items()}
        yield CodeMaps(codes, (len(picture), picture.shape[1], count), place)
    idle = sorted({"patches", "skip_flat"} & settings.keys())
    said = images.notes + [f"{flag(name)} has no effect on whole pictures." for name in idle]
    if len(images.failures) == len(images):
        raise DataError(images.describe_failures())
    if notes is not None:
        notes += [*said, images.describe_failures()] if images.failures else said
    elif images.failures:
        warnings.warn(images.describe_failures(), stacklevel=2)


def _each_whitened(run: Run, images: Images) -> Iterator[np.ndarray]:
    """All of them in order, with no pixels in place of one that cannot be used."""
    done, nothing = 0, np.zeros((0, 0))
    for block in images.blocks(np.arange(len(images))):
        for number, picture in zip(block.at.tolist(), block.filtered, strict=True):
            yield from [nothing] * (number - done)
            yield run.whitening.scale_pictures(picture)
            done = number + 1
    yield from [nothing] * (len(images) - done)


def decode_picture(run: Run, maps: CodeMaps) -> np.ndarray:
    """The picture (H, W, c) that `maps` stand for, as the whitening takes it."""
    model, codes, limits = _picture_model(run), maps.codes, (*maps.shape[:2], len(run.weights))
    for name, limit in zip(("y", "x", "feature"), limits, strict=True):
        if len(codes) and not 0 <= codes[name].min() <= codes[name].max() < limit:
            raise DataError(f"Each code's {name} must be from 0 to {limit - 1}.")
    with kernels.threads.cores(run.settings.threads):
        rebuilt = model.decode_picture(run, codes, maps.shape)
    return run.whitening.unscale_pictures(rebuilt).astype(run.evaluation.dtype, copy=False)


def _picture_model(run: Run) -> PictureModel:
    if not isinstance(run.model, PictureModel):
        raise DataError(
            f"There are no code maps in {run.model.title}, which codes patch by patch. "
            "Train with --preset convolutional."
        )
    return run.model
