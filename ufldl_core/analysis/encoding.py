"""From patches to codes and back. Each model has its own encoder and decoder."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from ufldl_core import kernels
from ufldl_core.analysis.new_patches import patches_for
from ufldl_core.analysis.picture_codes import CodeMaps, decode_picture, encode_pictures
from ufldl_core.data import Data, require_memory
from ufldl_core.errors import DataError, UfldlError
from ufldl_core.features import norms
from ufldl_core.models.pictures import NOT_ROWS, PictureModel
from ufldl_core.runs.run import Run
from ufldl_core.whitening import whiten_in_place


class Rebuild(NamedTuple):
    """A patch, put together from its j active features, the largest contribution first."""

    patch: np.ndarray  # (h, w, c)
    features: np.ndarray  # (j,)
    codes: np.ndarray  # (j,)
    stages: np.ndarray  # (j + 1, h, w, c): from no feature to all
    explained: np.ndarray  # (j + 1,): each stage's share of the whitened patch's energy


class Encoded(NamedTuple):
    """Codes, with where each row came from."""

    codes: np.ndarray  # (m, k) float32
    places: dict[str, np.ndarray]  # file, array, item, top and left, each (m,)
    notes: list[str]  # on what was skipped, cleaned, or could not be encoded


def encode(
    run: Run, data: Data = None, *, scale: float | None = None, **settings: Any
) -> np.ndarray:
    """The codes (m, k) of data, under the run's own preprocessing.

    Ready-cut patches are all encoded, in order. One that is damaged keeps its row, as NaN, with
    a warning. Images are sampled; `encode_with_places` tells where. A convolutional run codes
    whole images, and gives the records of all their `CodeMaps` end to end.

    Parameters
    ----------
    run
        Any run.
    data
        Files, folders, an array or one patch. By default, the files that the run was trained on.
    scale
        Multiplies the data, to bring it to the run's units.
    **settings
        Those of reading and sampling, such as `patches`.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(preset="pca", colour="grey", features=16, patches=1000)
    >>> encode(run).shape, encode(run, np.zeros((8, 8))).shape
    ((1000, 16), (1, 16))
    """
    if isinstance(run.model, PictureModel):
        found = encode_pictures(run, data, scale=scale, **settings)
        return np.concatenate([maps.codes for maps in found])
    codes, _, notes = encode_with_places(run, data, scale=scale, **settings)
    if np.isnan(codes[:, 0]).any():
        warnings.warn(notes[-1], stacklevel=2)
    return codes


def encode_with_places(
    run: Run, data: Data = None, *, scale: float | None = None, **settings: Any
) -> Encoded:
    """As `encode`, together with the place of each row's patch.

    Returns
    -------
    codes
        (m, k), as from `encode`.
    places
        Columns of m: the `file`; the `array` within it, if it has a name; the `item` within
        that, from 0, which for a movie is the first frame; and the patch's `top` row and `left`
        column, after any downscaling. A convolutional run has a row for each picture, with its
        `height` and `width` in place of the last two.
    notes
        What was skipped or cleaned.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(preset="pca", features=16, patches=1000)
    >>> codes, places, notes = encode_with_places(run, patches=5)
    >>> list(places)
    ['file', 'array', 'item', 'top', 'left']
    """
    if isinstance(run.model, PictureModel):
        return _encode_whole(run, data, scale, settings)
    patches, places, notes = patches_for(run, data, scale, **settings)
    rows = patches.reshape(len(patches), -1)
    unusable = np.flatnonzero(~np.isfinite(rows).all(axis=1))
    rows[unusable] = run.whitening.mean
    codes = _encode_in_place(run, rows, settings.get("threads", run.settings.threads))
    if len(unusable):
        codes[unusable], first = np.nan, unusable[0]
        notes.append(
            f"{len(unusable):,} of the {len(codes):,} rows are NaN, as their patches are damaged "
            f"or hold no-data values. The first is row {first}: item {places['item'][first]} of "
            f"{places['file'][first] or 'the array'}."
        )
    return Encoded(codes, places, notes)


def _encode_whole(run: Run, data: Data, scale: float | None, settings: dict[str, Any]) -> Encoded:
    notes: list[str] = []
    found = list(encode_pictures(run, data, scale=scale, notes=notes, **settings))
    rows = [maps.place | {"height": maps.shape[0], "width": maps.shape[1]} for maps in found]
    places = {name: np.array([row[name] for row in rows], object) for name in rows[0]}
    return Encoded(np.concatenate([maps.codes for maps in found]), places, notes)


def encode_patches(run: Run, patches: np.ndarray) -> np.ndarray:
    """The codes (m, k) of patches as the whitening takes them: (m, h, w, c) or (m, p)."""
    patches, shape = np.array(patches, _precision(run), order="C"), run.shape
    grey = [shape[:-1]] if shape.channels == 1 else []
    if patches.shape[1:] not in [shape, run.whitening.mean.shape, *grey]:
        raise DataError(f"The run encodes patches of shape {shape}, not {patches.shape[1:]}.")
    if not np.isfinite(patches).all():
        raise DataError("The patches hold NaN or infinite values. Remove or replace them.")
    return _encode_in_place(run, patches, run.settings.threads)


def decode(run: Run, codes: np.ndarray | CodeMaps, like: np.ndarray | None = None) -> np.ndarray:
    """The patches (m, h, w, c) that `codes` (m, k) stand for, as the whitening takes them.

    Codes hold no brightness if the run removes each patch's mean, and no contrast if it
    normalises that. The patches then get the data's usual ones, or those of the patches `like`.
    The `CodeMaps` of a picture give that picture (H, W, c).
    """
    if isinstance(codes, CodeMaps):
        return decode_picture(run, codes)
    if isinstance(run.model, PictureModel):
        raise DataError(NOT_ROWS)
    codes, count = np.asarray(codes, np.float32), len(run.weights)
    if codes.ndim != 2 or codes.shape[1] != count:
        raise DataError(f"The run has {count} features: codes are (m, {count}), not {codes.shape}.")
    patches = run.model.decode(run, codes) @ run.whitening.inverse.astype(np.float32)
    patches = patches.astype(_precision(run), copy=False)
    patches += run.whitening.mean.astype(patches.dtype)
    patches = patches.reshape(-1, *run.shape)
    if like is None:
        return patches
    if np.size(like) != patches.size:
        raise DataError(f"The codes stand for patches of {patches.shape}, not {np.shape(like)}.")
    return _restore(run, patches, np.reshape(like, patches.shape))


def _restore(run: Run, decoded: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Give back what no feature carries: each patch's own brightness and contrast."""
    if run.settings.remove_mean:
        decoded += (like - decoded).mean(axis=tuple(range(1, like.ndim)), keepdims=True)
    if run.whitening.contrast:
        decoded[:] = run.whitening.contrast.restore(decoded, like)
    return decoded


def rebuild(run: Run, index: int) -> Rebuild:
    """Build evaluation patch `index` feature by feature."""
    if isinstance(run.model, PictureModel):
        raise DataError(NOT_ROWS)
    if not len(run.evaluation):
        raise DataError("This basis was imported without data, so it has no patches to rebuild.")
    if not 0 <= index < len(run.evaluation):
        raise UfldlError(f"There is no patch {index}. Use 0 to {len(run.evaluation) - 1}.")
    whitening, patch = run.whitening, run.evaluation[index]
    codes = encode_patches(run, patch[None])[0]
    sizes = np.abs(codes) * norms(run.weights)
    features = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    so_far = np.zeros((len(features) + 1, len(codes)))
    so_far[:, features] = np.tri(len(so_far), len(features), -1) * codes[features]
    sums = run.model.decode(run, so_far)
    errors = np.sum((whitening.apply(patch[None]) - sums) ** 2, axis=1)
    stages = _restore(
        run, whitening.mean.reshape(run.shape) + run.tiles("basis", sums), patch[None]
    )
    return Rebuild(patch, features, codes[features], stages, 1 - errors / (errors[0] or 1))


def _precision(run: Run) -> np.dtype:
    """float32, unless the run's data has an offset that calls for float64."""
    return run.evaluation.dtype if len(run.evaluation) else np.dtype(np.float32)


def _encode_in_place(run: Run, patches: np.ndarray, threads: int | None) -> np.ndarray:
    """Encode `patches`, which may be overwritten."""
    count, features = len(patches), len(run.weights)
    if count == 0:
        return np.zeros((0, features), np.float32)
    require_memory(8 * count * features, f"the codes of {count:,} patches")
    with kernels.threads.cores(threads):
        white = whiten_in_place(patches, run.whitening)
        return run.model.encode(run, white)
