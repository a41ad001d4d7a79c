"""Patches of new data, prepared as a run's own were."""

import math
from typing import Any, NamedTuple

import numpy as np

from ufldl_core import whitening as white
from ufldl_core.analysis.new_data import open_for
from ufldl_core.analysis.units import (
    check_scale,
    holds_whole_numbers,
    require_like_run,
    rescaled,
    typical_size,
)
from ufldl_core.data import Data, Dataset, ImageFilter, sample_patches
from ufldl_core.data.sampling.whole_set import Places, locate, read_whole_set
from ufldl_core.errors import DataError
from ufldl_core.runs.run import Run
from ufldl_core.settings import Settings


class NewPatches(NamedTuple):
    """Patches as a run's whitening takes them. One that cannot be used is all NaN."""

    patches: np.ndarray
    places: Places
    notes: list[str]


def patches_for(run: Run, data: Data, scale: float | None, **chosen: Any) -> NewPatches:
    """The patches of `data`, or with None of the run's own.

    `scale` multiplies the data. Without one, data that is plainly unlike the run's is refused.
    """
    check_scale(scale)
    dataset, settings, own, ready_cut = open_for(run, data, chosen)
    image_filter = white.image_filter(run.whitening.method)
    if image_filter and ready_cut:
        raise DataError(
            "This run filters whole images before it cuts them (frequency whitening), and these "
            "are ready-cut patches, which cannot be filtered alike. Give it the images that they "
            "were cut from, or train a run for them with --whitening zca."
        )
    whole_numbers = not image_filter and holds_whole_numbers(dataset)
    if ready_cut and not chosen.keys() & {"patches", "skip_flat"}:
        dark = not own and (whole_numbers or typical_size(run) < np.log1p(4))
        patches, places, spoiled, notes = read_whole_set(dataset, settings, small_floats=dark)
        if scale is None and len(run.evaluation):
            spoiled[spoiled] = _beyond_all_seen(run, patches[spoiled])
            patches[spoiled] = np.nan
    else:
        patches, places, notes = _sample(dataset, settings, ready_cut, image_filter)
    if patches.shape[-1] < run.shape[-1]:
        patches = patches.repeat(run.shape.channels, axis=-1)
    if image_filter:  # The filter brings every image to unit variance, whatever its units.
        return NewPatches(patches, places, notes)
    if scale is not None:
        patches = rescaled(patches, scale, settings)
    elif not own:
        some = patches[:: len(patches) // 2000 + 1]
        if len(some := some[np.isfinite(some.reshape(len(some), -1)).all(axis=1)]):
            require_like_run(run, some, dataset)
    return NewPatches(patches, places, notes)


def _sample(
    dataset: Dataset, settings: Settings, ready_cut: bool, image_filter: ImageFilter | None
) -> tuple[np.ndarray, Places, list[str]]:
    lone = ready_cut and dataset.count == settings.frames
    if ready_cut and not settings.is_user_set("patches"):
        settings = settings.with_derived_values(patches=dataset.count)
    sample = sample_patches(
        dataset, settings, image_filter=image_filter, max_images=1 if lone else None
    )
    return sample.patches, locate(sample.stacks, sample.places), sample.notes


def _beyond_all_seen(run: Run, patches: np.ndarray) -> np.ndarray:
    """Other rows have a say in what cleaning finds, so the run's own patches have to agree."""
    low, high = float(run.evaluation.min()), float(run.evaluation.max())
    within = (patches >= 2 * low - high) & (patches <= 2 * high - low)
    return ~np.all(within.reshape(-1, math.prod(patches.shape[1:])), axis=1)
