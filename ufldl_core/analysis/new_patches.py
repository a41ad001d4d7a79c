"""Patches of new data, prepared as a run's own were."""

from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core import whitening as white
from ufldl_core.data import Dataset, Source, open_dataset, sample_patches
from ufldl_core.errors import DataError, SettingError
from ufldl_core.runs.run import Run
from ufldl_core.settings import Settings, flag, settings_in

_OTHER_UNITS = 30  # a ratio of sizes: beyond any change of scene, well short of 255
_ENOUGH_FOR_A_SPECTRUM = 200


def patches_for(run: Run, source: Source, scale: float | None, **chosen: Any) -> np.ndarray:
    """Patches (m, h, w, c) as the run's whitening takes them.

    `scale` multiplies the data. Without one, data that is plainly unlike the run's is refused.
    """
    if scale is not None and not 0 < scale < np.inf:
        raise SettingError(f"Scale cannot be {scale}: it must be a positive number.", "scale")
    settings = _settings(run, source, chosen)
    dataset = open_dataset(source, settings)
    settings, ready_cut = _fitted(run, dataset, settings)
    image_filter = white.image_filter(run.whitening.method)
    if image_filter and ready_cut:
        raise DataError(
            "This run filters whole images before it cuts them (frequency whitening), and these "
            "are ready-cut patches. Give it the images, or use a run with ZCA whitening."
        )
    patches = sample_patches(
        dataset,
        settings,
        image_filter=image_filter,
        max_images=1 if ready_cut and dataset.count == 1 else None,  # allows a lone patch
    ).patches
    if patches.shape[3] < run.shape[2]:
        patches = patches.repeat(3, axis=3)
    if image_filter:  # The filter brings every image to unit variance, whatever its units.
        return patches
    if scale is None:
        _require_alike(run, patches)
        return patches
    if settings.intensity == "log":
        return np.log1p(np.expm1(patches) * np.float32(scale))
    return patches * np.float32(scale)


def _settings(run: Run, source: Source, chosen: dict[str, Any]) -> Settings:
    """The run's way of sampling and, for its own files only, its way of reading."""
    own = run.settings
    fixed = {
        "patch_size": own.patch_size,
        "intensity": own.intensity,
        "colour": "grey" if run.shape[2] == 1 else "keep",
    }
    free = {*settings_in("reading", "sampling"), "seed", "threads"} - set(fixed)
    settings = Settings().with_user_values(**chosen | fixed)
    for name, value in chosen.items():
        if name not in free and value != getattr(own, name):
            raise SettingError(f"{flag(name)} is fixed by the run, at {getattr(own, name)}.", name)

    inherited = {name: getattr(own, name) for name in free - set(settings_in("reading"))}
    if isinstance(source, np.ndarray):
        size = run.shape[:2]  # A stack of a few patches could pass for an image.
        layouts = {size: "nhw", (*size, 1): "nhwc", (*size, 3): "nhwc"}
        inherited["layout"] = layouts.get(source.shape[1:], "auto")
    elif source and tuple(str(Path(path).absolute()) for path in source) == run.origin.paths:
        inherited |= {name: getattr(own, name) for name in settings_in("reading")}
    return settings.with_derived_values(**{k: v for k, v in inherited.items() if k not in chosen})


def _fitted(run: Run, dataset: Dataset, settings: Settings) -> tuple[Settings, bool]:
    """The settings for this data, and whether it is ready-cut. Such patches are all taken."""
    size = run.shape[:2]
    patch_sized = all(stack.shape[:2] == size for stack in dataset.stacks)
    if patch_sized and not settings.is_user_set("downscale"):
        settings = settings.with_derived_values(downscale=1.0)
    try:
        probe = sample_patches(
            dataset, settings.with_derived_values(patches=2, skip_flat=0.0), max_images=1
        )
    except SettingError as error:
        if error.setting != "patch_size":
            raise
        raise DataError(
            f"The run encodes patches of {size[0]} x {size[1]}, and {dataset.name} is too small "
            f"for them: {dataset.summary}."
        ) from None
    if probe.ready_cut:
        everything = {"patches": dataset.count, "skip_flat": 0.0}
        settings = settings.with_derived_values(
            **{k: v for k, v in everything.items() if not settings.is_user_set(k)}
        )
    return settings, probe.ready_cut


def _require_alike(run: Run, patches: np.ndarray) -> None:
    whitening, some = run.whitening, patches[:: len(patches) // 2000 + 1]
    override = "A scale of 1 encodes it as it is."
    size = np.sqrt(np.mean(np.square(some, dtype=np.float64)))
    usual = np.sqrt(np.mean(whitening.mean**2 + whitening.eigenvalues))
    if size and not 1 / _OTHER_UNITS < size / usual < _OTHER_UNITS:
        raise DataError(
            f"The data seems to be in other units than the run's: its values are about {size:.3g} "
            f"in size, and the run's about {usual:.3g}. Give the scale that converts them, such "
            f"as 255 from 0..1 to 0..255, or 0.003922 the other way. {override}"
        )
    if whitening.method == "none" and min(len(some), len(run.evaluation)) >= _ENOUGH_FOR_A_SPECTRUM:
        theirs, ours = white.spectral_slope(run.evaluation), white.spectral_slope(some)
        if theirs < white.WHITE_SLOPE < ours / 2:
            raise DataError(
                "The run learned from data that was whitened beforehand, and this data is not. "
                f"Whiten it in the same way, or train on raw images. {override}"
            )
