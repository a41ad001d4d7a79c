"""From a source to whitened patches in memory, ready for any number of runs."""

import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ufldl_core import kernels
from ufldl_core import whitening as white
from ufldl_core.data import (
    Dataset,
    Sample,
    SampleShape,
    Source,
    open_dataset,
    own_files,
    require_memory,
    sample_patches,
)
from ufldl_core.data.sampling.crops import sample_crops
from ufldl_core.errors import DataError, MissingData, SettingError
from ufldl_core.models import model_for, resolve_settings
from ufldl_core.models.preprocessing import Choice
from ufldl_core.runs.pieces import Pieces
from ufldl_core.runs.record import Origin
from ufldl_core.runs.run import Run
from ufldl_core.settings import IN_MEMORY, Settings, settings_in

EVALUATION_PATCHES = 2000
MOST_VALUES = 4096  # in a patch: the covariance's eigenvectors take a time cubic in them
_USUAL_VALUES = 1536  # at most, where a preset's patch size meets many channels
_DATA_SETTINGS = ("reading", "sampling", "whitening")


@dataclass(frozen=True, eq=False)
class Prepared:
    """Whitened patches, with all that a run needs to know of them."""

    origin: Origin
    patches: np.ndarray  # float32, whitened: (m, n), or crops (m, H, W, c)
    whitening: white.Whitening
    evaluation: np.ndarray  # (count, h, w, c), as the whitening takes them
    unfiltered: np.ndarray  # the same before the frequency filter
    held_out: bool
    resolved: dict[str, Any]  # the data's settings as they were really used
    notes: tuple[str, ...]
    pieces: Pieces = field(default_factory=Pieces)
    crops: np.ndarray | None = None  # that `evaluation` is cut from

    @property
    def shape(self) -> SampleShape:
        """Of one sample."""
        return SampleShape(self.evaluation.shape[1:])

    def resolve(self, settings: Settings, notes: list[str]) -> Settings:
        """Settings that work on these patches. `notes` gets the data's, and what had to move."""
        notes += self.notes
        if settings.start:
            name = "the given basis" if settings.start == IN_MEMORY else settings.describe("start")
            notes.append(f"Starts from {name}, and not from random weights.")
        settings = self.pieces.fit_features(settings.with_derived_values(**self.resolved), notes)
        return resolve_settings(settings, self.whitening.size, notes)

    def make_run(self, settings: Settings, state: dict[str, Any], notes: list[str]) -> Run:
        """A run on these patches, with no history yet."""
        return Run(
            settings,
            self.origin,
            self.whitening,
            state,
            evaluation=self.evaluation,
            unfiltered=self.unfiltered,
            held_out=self.held_out,
            given_groups=self.pieces.groups if settings.group_matrix else None,
            notes=tuple(notes),
            crops=self.crops,
        )


def preparation_key(settings: Settings) -> tuple[Any, ...]:
    """Settings with equal keys get the same `Prepared` from the same source."""
    values = [
        (getattr(settings, name), settings.is_user_set(name))
        for name in settings_in(*_DATA_SETTINGS)
    ]
    return (*values, settings.seed, model_for(settings).preprocessing, *settings.files.items())


def prepare(
    source: Source,
    settings: Settings,
    given: dict[str, Any] | None = None,
    *,
    may_raise_patches: bool = True,
) -> Prepared:
    """Read, sample and whiten. `given` holds arrays or runs in place of the settings' files."""
    pieces, notes = Pieces.load(settings, given or {}), list[str]()
    settings = pieces.fit_sampling(settings, notes)
    dataset = open_dataset(source, settings)
    if settings.normalise_contrast and not settings.is_user_set("remove_mean"):
        settings = settings.with_derived_values(remove_mean=True)
    settings = fit_to_items(dataset, settings, notes)
    preprocessing = model_for(settings).preprocessing
    settings = preprocessing.adapt(dataset, settings, notes)
    some = probe(dataset, settings)
    choice, values = _choose_whitening(dataset, some, settings), math.prod(some.patches.shape[1:])
    del some
    wanted = (
        preprocessing.count_patches(values, settings) if may_raise_patches else settings.patches
    )
    sample = _sample(dataset, choice.settings.with_derived_values(patches=wanted), choice.method)
    settings.adapted("patches", wanted, f"patches of {values:,} values need more", notes)
    contrast = None
    if sample.settings.normalise_contrast:
        contrast = white.Contrast.fit(
            sample.patches, settings.contrast_floor, sample.settings.remove_mean
        )
        contrast.normalise_in_place(sample.patches)
    with kernels.threads.cores(settings.threads):
        whitening = preprocessing.fit(sample.patches, choice._replace(settings=sample.settings))
    prepared = _prepared(_origin(dataset), sample, replace(whitening, contrast=contrast))
    return replace(prepared, pieces=pieces, notes=(*notes, *prepared.notes))


def fit_to_items(dataset: Dataset, settings: Settings, notes: list[str]) -> Settings:
    """A preset is made for grey or colour pictures; this adapts it to vectors or many channels."""
    shape = dataset.stacks[0].sample_shape
    if shape.is_vector:
        if not settings.is_user_set("remove_mean"):
            reason = "a vector's mean is not a brightness"
            settings = settings.adapted("remove_mean", False, reason, notes)
        return settings.with_derived_values(item_type="vectors")
    if shape.channels <= 3 or settings.colour == "grey" or settings.is_user_set("patch_size"):
        return settings
    side = min(settings.patch_size, max(2, math.isqrt(_USUAL_VALUES // shape.channels)))
    return settings.adapted("patch_size", side, f"there are {shape.channels} channels", notes)


def prepare_again(run: Run, source: Source | None = None) -> Prepared:
    """The very patches that `run` was learning from: where it found them, or in `source`."""
    origin, remedy = run.origin, "Point to the data that the run was trained on."
    if run.imported:
        raise DataError("An imported basis was not trained here. Train on from it with --start.")
    if source is None and origin.kind == "array":
        raise MissingData(f"The run was trained on an array in memory. {remedy}")
    source = origin.paths if source is None else source
    settings = run.settings.with_user_values(**dict(run.settings))
    changed = MissingData(f"The data is not what the run was trained on ({origin.name}). {remedy}")
    try:
        dataset = open_dataset(source, settings)
        if dataset.fingerprint() != origin.fingerprint:
            with own_files.taken_as_data(), suppress(DataError, SettingError):
                dataset = open_dataset(source, settings)
            if dataset.fingerprint() != origin.fingerprint:
                raise changed
        sample = _sample(dataset, settings, run.whitening.method)
    except MissingData:
        raise
    except (DataError, SettingError) as error:
        raise MissingData(f"The run's data cannot be read. {error} {remedy}") from error
    if run.whitening.contrast:
        run.whitening.contrast.normalise_in_place(sample.patches)
    if not run.learned_from(_mean(sample.patches)):
        raise changed
    return _prepared(_origin(dataset), sample, run.whitening)


def _mean(patches: np.ndarray) -> np.ndarray:
    """With a large offset, only the whitening's own sum gives its last digits again."""
    rows = patches.reshape(len(patches), -1)
    if rows.dtype == np.float32:
        return rows.mean(axis=0, dtype=np.float64)
    with kernels.threads.cores():
        return kernels.moments.mean_and_covariance(rows)[0]


def _origin(dataset: Dataset) -> Origin:
    paths = tuple(map(str, dataset.paths))
    return Origin(dataset.name, dataset.summary, dataset.kind, paths, dataset.fingerprint())


def probe(dataset: Dataset, settings: Settings) -> Sample:
    """A few thousand unfiltered patches from a few images: enough to judge the data by."""
    sample = sample_patches(dataset, settings.with_derived_values(patches=4000), max_images=8)
    values = int(np.prod(sample.patches.shape[1:]))
    if values > MOST_VALUES and dataset.stacks[0].vectors:
        raise DataError(
            f"The vectors in {dataset.name} hold {values:,} values, past the limit of "
            f"{MOST_VALUES:,}. Resample them, or cut them into windows."
        )
    if values > MOST_VALUES:
        raise SettingError(
            f"A patch would hold {values:,} values, past the limit of {MOST_VALUES:,}. Use a "
            "smaller --patch-size, or fewer --frames: a still fits to 36 in colour, 64 in grey.",
            "patch_size",
        )
    require_memory(64 * values**2, "the covariance of the patches")
    return sample


def _choose_whitening(dataset: Dataset, some: Sample, settings: Settings) -> Choice:
    if settings.whitening == "frequency" and some.ready_cut:
        raise SettingError(
            "Frequency whitening filters whole images, and these are ready-cut patches. "
            "Use auto, zca, pca or none.",
            "whitening",
        )
    if settings.whitening != "auto":
        return Choice(settings.whitening, "That was chosen in the settings.", settings)
    return model_for(settings).preprocessing.choose(dataset, some, settings)


def _sample(dataset: Dataset, settings: Settings, method: str) -> Sample:
    count = EVALUATION_PATCHES if settings.patch_size <= 16 else EVALUATION_PATCHES // 4
    image_filter = white.image_filter(method)
    if side := model_for(settings).preprocessing.crop_side(dataset, settings, method):
        return sample_crops(dataset, settings, side, count, image_filter)
    return sample_patches(dataset, settings, held_out=count, image_filter=image_filter)


def _prepared(origin: Origin, sample: Sample, whitening: white.Whitening) -> Prepared:
    """The contrast of `sample.patches` is normalised already."""
    notes, pixels = list(sample.notes), len(whitening.mean)
    if whitening.size <= whitening.rank < pixels - sample.settings.remove_mean:
        notes.append(
            f"The patches vary in only {whitening.rank} of their {pixels} dimensions; "
            "training stays within those."
        )
    if sample.crops is not None:
        patches = whitening.scale_pictures(sample.crops)
    else:
        with kernels.threads.cores(sample.settings.threads):
            patches = white.whiten_in_place(sample.patches, replace(whitening, contrast=None))
    resolved = {name: getattr(sample.settings, name) for name in settings_in(*_DATA_SETTINGS)}
    return Prepared(
        origin,
        patches,
        whitening,
        sample.evaluation,
        sample.unfiltered,
        sample.held_out,
        resolved,
        tuple(notes),
        crops=sample.evaluation_crops,
    )
