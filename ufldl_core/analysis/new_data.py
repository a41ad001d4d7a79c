"""Opening data for a run to encode: its own as it read it, and any other as its shape suggests."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ufldl_core.data import Data, Dataset, SampleShape, Source, as_source, list_arrays, open_dataset
from ufldl_core.data.given import paths_of
from ufldl_core.data.sampling.fitting import fit_frames, fit_patch_size
from ufldl_core.errors import DataError, MissingData, SettingError
from ufldl_core.runs.run import Run
from ufldl_core.settings import FIXED_BY_RUN, Settings, flag, settings_in


class Opened(NamedTuple):
    """A data set with the settings that cut the run's kind of patch from it."""

    dataset: Dataset
    settings: Settings
    own: bool  # whether the run was trained on it
    ready_cut: bool


def open_for(run: Run, data: Data, chosen: dict[str, Any]) -> Opened:
    """`data`, or with None the run's own, under the run's sampling and the `chosen` settings."""
    source = _own_source(run) if data is None else as_source(data)
    settings = _settings(run, chosen)
    as_read = {n: getattr(run.settings, n) for n in settings_in("reading") if n not in chosen}
    dataset, own = None, False
    with suppress(DataError, SettingError):  # Other data need not be readable in the run's way.
        if not run.imported or data is None:
            dataset = open_dataset(source, settings.with_derived_values(**as_read))
            own = dataset.fingerprint() == run.origin.fingerprint
    if dataset and (own or data is None):
        settings = settings.with_derived_values(**as_read)
    else:
        source, guessed = _by_shape(run.shape, source) if "layout" not in chosen else (source, {})
        if run.shape.is_vector:
            guessed["item_type"] = "vectors"
        settings = settings.with_derived_values(**guessed)
        if not dataset or any(getattr(settings, n) != value for n, value in as_read.items()):
            dataset = open_dataset(source, settings)
    settings, ready_cut = _fitted(run.shape, dataset, settings)
    return Opened(dataset, settings, own, ready_cut)


def _own_source(run: Run) -> Source:
    if run.origin.kind == "samples":
        return as_source(None)
    if not run.origin.paths or not len(run.evaluation):
        raise MissingData("The run has no data files of its own. Give the data to encode.")
    if missing := [path for path in run.origin.paths if not Path(path).exists()]:
        raise MissingData(f"The run's data, {missing[0]}, is gone. Give the data to encode.")
    return run.origin.paths


def _settings(run: Run, chosen: dict[str, Any]) -> Settings:
    """The run's way of sampling, with the user's where they have a say."""
    own = run.settings
    free = {*settings_in("reading", "sampling"), "seed", "threads"} - {*FIXED_BY_RUN}
    fixed = {name: getattr(own, name) for name in FIXED_BY_RUN}
    fixed["colour"] = "grey" if run.shape.channels == 1 else "keep"
    settings = Settings().with_user_values(**chosen | fixed)
    for name, value in chosen.items():
        if name not in free and value != getattr(own, name):
            raise SettingError(f"{flag(name)} is fixed by the run, at {getattr(own, name)}.", name)
    inherited = {*free - {*settings_in("reading")}, "alpha", "tiff_pages"} - {*chosen}
    return settings.with_derived_values(**{name: getattr(own, name) for name in inherited})


def _by_shape(shape: SampleShape, source: Source) -> tuple[Source, dict[str, str]]:
    """The layout of an array of the run's samples. A few of them could pass for an image."""
    found: tuple[int, ...] = ()
    if isinstance(source, np.ndarray):
        too_few_rows = source.ndim == 2 and len(source) < 2 * shape.height
        if source.shape[-1:] == (shape.size,) and (source.ndim == 1 or too_few_rows):
            source = source.reshape(-1, *shape)
        found = source.shape
    elif len(paths := paths_of(source)) == 1 and Path(paths[0]).is_file():
        with suppress(DataError):
            arrays = [array for array in list_arrays(paths[0]) if array.usable]
            found = arrays[0].shape if len(arrays) == 1 else ()
    if shape.is_vector:
        return source, {"layout": "rows"} if found[1:] == shape else {}
    plane, axes = tuple(shape[:-1]), "hw" if shape.is_picture else "thw"
    layouts = {plane: axes}
    for channels in (1, 3, shape.channels):
        layouts[(*plane, channels)] = axes + "c"
    if found[1:] in layouts:
        return source, {"layout": "n" + layouts[found[1:]]}
    return source, {"layout": layouts[found].replace("t", "n")} if found in layouts else {}


def _fitted(shape: SampleShape, dataset: Dataset, settings: Settings) -> tuple[Settings, bool]:
    """The settings for this data, and whether it is ready-cut."""
    stacks, size = dataset.stacks, (shape.height, shape.width)
    if all(stack.shape[:2] == size for stack in stacks) and not settings.is_user_set("downscale"):
        settings = settings.with_derived_values(downscale=1.0)
    channels = {stack.shape[2] for stack in stacks}
    fits = shape.channels == 1 or channels <= {shape.channels, 1 if shape.channels == 3 else 0}
    if not fits or (shape.is_vector and any(stack.sample_shape != shape for stack in stacks)):
        raise DataError(
            f"The run encodes samples of {shape.describe()}, and {dataset.name} holds "
            f"{dataset.summary}."
        )
    try:
        clips, _ = fit_frames(stacks, dataset.kind == "samples", settings, [])
        return settings, fit_patch_size(clips, dataset.name, settings, 0, [])[1]
    except SettingError as error:
        if error.setting not in FIXED_BY_RUN:
            raise
        raise DataError(
            f"The run encodes patches of {shape.extent}, and {dataset.name} is too small for "
            f"them: {dataset.summary}."
        ) from None
