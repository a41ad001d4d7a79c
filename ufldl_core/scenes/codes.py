"""A scene under a run's model: a sample's code, a feature's responses, and the whole rebuilt."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ufldl_core.analysis.encoding import decode, encode_patches
from ufldl_core.analysis.statistics import explained_share
from ufldl_core.features import active_shares, norms
from ufldl_core.models.pictures import PictureModel
from ufldl_core.runs.run import Run
from ufldl_core.scenes import maps
from ufldl_core.scenes.scene import Place, Scene

_FIRST_SHARE = 1 / 32  # of the samples, by which the encoder's pace is found
_weighs_sparsity: dict[type, bool] = {}


class Sum(NamedTuple):
    """A whitened sample as a weighted sum of features."""

    white: np.ndarray  # (n,)
    codes: np.ndarray  # (k,)
    features: np.ndarray  # (j,): those whose code is not zero, the largest contribution first
    amounts: np.ndarray  # (j,): their codes. A filter that slides may come more than once.
    parts: np.ndarray  # (j, n): what each amount multiplies
    used: int  # how many of them are in `total`
    total: np.ndarray  # (n,)
    explained: float  # its share of the sample's energy


class Rebuilt(NamedTuple):
    """A scene, put together again from its codes."""

    values: np.ndarray  # like `Scene.original`
    samples: np.ndarray  # the same as `Scene.cut` gives them, before `unfilter`
    active: float = np.nan  # codes for each patch's worth of pixels
    explained: float = np.nan  # the share of the whitened energy

    @property
    def is_complete(self) -> bool:
        """Until it is, there are no figures."""
        return not np.isnan(self.active)


def own_sparsity(run: Run) -> float:
    """The λ under which the run encodes; 0 where its codes are not a trade-off, as in ICA."""
    kind = type(run.model)
    if kind not in _weighs_sparsity and run.uses("sparsity"):
        # Some models weigh sparsity only in learning, and then encode by a fixed formula.
        some = run.evaluation[:64]
        weak, strong = (encode_patches(run.under(each), some) for each in (0.1, 1))
        if weak.any():
            _weighs_sparsity[kind] = not np.array_equal(weak, strong)
    return run.settings.sparsity if run.uses("sparsity") and _weighs_sparsity.get(kind, True) else 0


def encode_under(run: Run, samples: np.ndarray, sparsity: float | None = None) -> np.ndarray:
    """The codes (m, k) of samples as the whitening takes them, under another λ than the run's.

    Where the encoder has no λ, its codes are shrunk by λ/2. For an orthonormal basis, that
    minimises ‖s W - x‖² + λ‖s‖₁ exactly.
    """
    if sparsity is None:
        return encode_patches(run, samples)
    if own_sparsity(run):
        return encode_patches(run.under(sparsity), samples)
    codes = encode_patches(run, samples)
    threshold = (sparsity / 2 / np.maximum(norms(run.weights), 1e-12)).astype(codes.dtype)
    return codes - codes.clip(-threshold, threshold)


def decompose(
    run: Run, sample: np.ndarray, sparsity: float | None = None, most: int | None = None
) -> Sum:
    """One sample, as the whitening takes it, as the sum of its `most` strongest features."""
    codes = encode_under(run, sample[None], sparsity)[0]
    sizes = np.abs(codes) * norms(run.weights)
    features = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    used, kept = features[:most], np.zeros_like(codes)
    kept[used] = codes[used]
    white, total = run.whitening.apply(sample[None])[0], run.model.decode(run, kept[None])[0]
    terms = features, codes[features], run.weights[features]
    return Sum(white, codes, *terms, len(used), total, explained_share(white, total))


def decompose_at(
    run: Run, scene: Scene, place: Place, sparsity: float | None = None, most: int | None = None
) -> Sum:
    """As `decompose`, for the sample at a place. Filters that slide reach it from all around."""
    sample = scene.sample_at(scene.filtered, place)
    if not isinstance(run.model, PictureModel):
        return decompose(run, sample, sparsity, most)
    found, parts = maps.filters_over(run, scene, place, sparsity)
    order = np.argsort(-np.abs(found["value"]) * np.linalg.norm(parts, axis=1), kind="stable")
    features, amounts, parts = found["feature"][order], found["value"][order], parts[order]
    codes = np.zeros(len(run.weights), np.float32)
    codes[features[::-1]] = amounts[::-1]  # each feature's largest contribution
    white, total = run.whitening.apply(sample[None])[0], amounts[:most] @ parts[:most]
    used = len(amounts[:most])
    return Sum(white, codes, features, amounts, parts, used, total, explained_share(white, total))


def response_map(run: Run, scene: Scene, feature: int, sparsity: float | None = None) -> np.ndarray:
    """A feature's dot product with the whitened sample at each of the scene's places.

    That is ICA's code, and what drives a sparse code. A `PictureModel` gives its code map.
    """
    if isinstance(run.model, PictureModel):
        return maps.code_map(run, scene, feature, sparsity)
    return scene.respond(run.weights[[feature]], run.whitening)[..., 0]


def rebuild_scene(run: Run, scene: Scene, sparsity: float | None = None) -> Rebuilt:
    """Encode a scene and decode it again, under the run's own λ or another.

    Examples
    --------
    >>> import ufldl_core
    >>> from ufldl_core.scenes.album import Album
    >>> run = ufldl_core.train(preset="pca", patches=2000, colour="grey")
    >>> scene = Album(run).scene(1)
    >>> [round(rebuild_scene(run, scene, sparsity).explained, 1) for sparsity in (None, 1000)]
    [1.0, 0.0]
    """
    return next(rebuild_in_stages(run, scene, sparsity))


def rebuild_in_stages(
    run: Run,
    scene: Scene,
    sparsity: float | None = None,
    *,
    seconds: float = np.inf,
    near: Place = (0, 0),
    before: Rebuilt | None = None,
) -> Iterator[Rebuilt]:
    """As `rebuild_scene`, with the work so far after each `seconds` of it, for a slow encoder.

    It spreads from the place `near`. Where it has not reached, the scene is as `before`.
    """
    samples = scene.cut(scene.filtered)

    def finished(values: np.ndarray, decoded: np.ndarray, active: float) -> Rebuilt:
        matrix, flat = run.whitening.matrix.T.astype(np.float32), samples.reshape(len(samples), -1)
        mean = run.whitening.mean.astype(flat.dtype)
        both = [flat, decoded.reshape(flat.shape)]
        if contrast := run.whitening.contrast:
            both = [contrast.normalise(each, like=flat) for each in both]
        white, rebuilt = ((each - mean) @ matrix for each in both)
        return Rebuilt(values, decoded, active, explained_share(white, rebuilt))

    if isinstance(run.model, PictureModel):
        values, active = maps.rebuild_photograph(run, scene, sparsity)
        shown = values if scene.filtered is scene.read else scene.unfilter(values)  # no seams
        yield finished(shown, scene.cut(values), active)
        return
    codes = np.zeros((len(samples), len(run.weights)), np.float32)
    decoded = before.samples.copy() if before else _decode(run, codes, samples)
    order = np.argsort(np.hypot(*(scene.cut_places - near).T), kind="stable")
    count = least = math.ceil(_FIRST_SHARE * len(order))
    due = time.monotonic() + seconds
    while len(order):
        rows, order, began = order[:count], order[count:], time.monotonic()
        codes[rows] = encode_under(run, samples[rows], sparsity)
        decoded[rows] = _decode(run, codes[rows], samples[rows])
        pace = len(rows) / max(time.monotonic() - began, 1e-4)
        if len(order) and pace * (due - time.monotonic()) < least:
            yield Rebuilt(scene.unfilter(scene.assemble(decoded.copy())), decoded.copy())
            due = time.monotonic() + seconds
        count = max(least, int(min(pace * (due - time.monotonic()), len(order))))
    values = scene.unfilter(scene.assemble(decoded))
    yield finished(values, decoded, float(active_shares(codes).sum()))


def _decode(run: Run, codes: np.ndarray, samples: np.ndarray) -> np.ndarray:
    return decode(run, codes, like=samples).astype(samples.dtype, copy=False)
