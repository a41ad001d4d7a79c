"""The code maps of whole pictures, under a model whose filters slide."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ufldl_core import kernels
from ufldl_core import whitening as white
from ufldl_core.analysis.new_data import open_for
from ufldl_core.analysis.new_patches import check_scale, require_like_run, rescaled
from ufldl_core.data import Data, require_memory
from ufldl_core.data.sampling.cleaning import bridge_holes, describe_damage
from ufldl_core.data.sampling.crops import cut_cells
from ufldl_core.data.sampling.whole_set import read_pictures
from ufldl_core.errors import DataError
from ufldl_core.models.pictures import PictureModel
from ufldl_core.runs.run import Run
from ufldl_core.settings import flag

_MIRRORED = 16  # pixels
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
    place
        The picture's `file`, the `array` within it, and the `item` within that.
    """

    codes: np.ndarray
    shape: tuple[int, int, int]
    place: dict[str, Any]

    def toarray(self) -> np.ndarray:
        """The maps (H, W, k) in float32, zeros and all."""
        require_memory(4 * int(np.prod(self.shape)), "the code maps as one array")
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
        Is given what was skipped or cleaned.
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
    model, notes = _picture_model(run), [] if notes is None else notes
    check_scale(scale)
    dataset, reading, checked, _ = open_for(run, data, settings)
    for name in {"patches", "skip_flat"} & settings.keys():
        notes.append(f"{flag(name)} has no effect, as whole pictures are coded.")
    largest = max(int(np.prod(stack.size(reading.downscale))) for stack in dataset.stacks)
    require_memory(_BYTES_PER_VALUE * largest * run.shape.channels, "the largest picture")
    number, damage = 0, []
    for pictures, places, found in read_pictures(dataset, reading, notes):
        damage += found
        if pictures.shape[-1] < run.shape.channels:
            pictures = pictures.repeat(run.shape.channels, axis=-1)
        if white.image_filter(run.whitening.method):
            pictures = np.array([_filter_mirrored(each) for each in pictures])
        elif scale is not None:
            pictures = rescaled(pictures, scale, reading)
        elif not checked and min(pictures.shape[1:3]) >= run.shape.width:
            cells = cut_cells(np.nan_to_num(pictures), run.shape.width)
            require_like_run(run, cells[:: len(cells) // 2000 + 1], dataset)
            checked = True
        pictures = run.whitening.scale_pictures(pictures)
        pictures[np.isnan(pictures)] = 0
        for index, picture in enumerate(pictures):
            with kernels.threads.cores(settings.get("threads", run.settings.threads)):
                codes = model.encode_picture(run, picture)
            codes["picture"], number = number, number + 1
            place = {name: places[name].item(index) for name in ("file", "array", "item")}
            yield CodeMaps(codes, (len(picture), picture.shape[1], len(run.weights)), place)
    notes += describe_damage(damage)
    if not number:
        raise DataError(f"Nothing in {dataset.name} can be read. {' '.join(notes[-1:])}")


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


def _filter_mirrored(picture: np.ndarray) -> np.ndarray:
    """The filter wraps round, which training avoids by a border, and this by mirroring."""
    from scipy.fft import next_fast_len

    holes, (height, width) = np.isnan(picture), picture.shape[:2]
    if holes.all():
        return np.zeros(picture.shape, np.float32)
    if holes.any():
        picture = bridge_holes(picture, white.FREQUENCY_FILTER.border)
    after = [next_fast_len(n + 2 * _MIRRORED, real=True) - n - _MIRRORED for n in (height, width)]
    framed = np.pad(picture, [*((_MIRRORED, each) for each in after), (0, 0)], "symmetric")
    # The filter divides by the contrast of what it is given, which should be the picture's own.
    gain = float(framed.std(dtype=np.float64) / (picture.std(dtype=np.float64) or 1))
    filtered = white.frequency_filter(framed)[_MIRRORED:, _MIRRORED:][:height, :width]
    filtered *= gain
    filtered[holes] = 0
    return filtered
