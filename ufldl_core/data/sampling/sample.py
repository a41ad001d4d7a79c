"""From a data set to the patches that a run learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ufldl_core import progress
from ufldl_core.data.dataset import Dataset
from ufldl_core.data.sampling.cutting import Cutter, Drawn
from ufldl_core.data.sampling.pixels import Conversion
from ufldl_core.data.sampling.ready_cut import Picker
from ufldl_core.data.sampling.windows import ImageFilter
from ufldl_core.data.stacks import Stack, spread
from ufldl_core.errors import DataError, SettingError
from ufldl_core.settings import Settings

_LARGEST_READY_CUT = 24  # larger items are images, unless the user says otherwise
_FEWEST_PATCHES = 2
_MOST_SKIPPED_NOTES = 10
_RANGE_CHUNK = 1 << 18


@dataclass(frozen=True)
class Sample:
    """Patches as (m, h, w, c) float32 in the data's own units, and how they were drawn.

    `evaluation` is a further small set, and `unfiltered` is the same set without the image
    filter. Where the data had none to spare they are training patches, and `held_out` is false.
    Sampling again with `settings` gives the same patches.
    """

    patches: np.ndarray
    evaluation: np.ndarray
    unfiltered: np.ndarray
    held_out: bool
    ready_cut: bool
    settings: Settings
    notes: list[str]
    value_range: tuple[float, float]


def sample_patches(
    dataset: Dataset,
    settings: Settings,
    *,
    held_out: int = 0,
    image_filter: ImageFilter | None = None,
    max_images: int | None = None,
) -> Sample:
    """Draw patches, and up to `held_out` more. The result depends on `settings.seed` alone.

    `image_filter` is applied to each whole image before it is cut. `max_images` makes a preview:
    it decodes at most that many image files, and returns however few patches they hold.
    """
    notes: list[str] = []
    border = image_filter.border if image_filter else 0
    settings, ready_cut = _fit_patch_size(dataset, settings, border, notes)
    grey = settings.colour == "grey" or (settings.colour == "auto" and not ready_cut)
    conversion = Conversion.plan(dataset.stacks, grey, settings, notes)
    needed = settings.patch_size + (0 if ready_cut else 2 * border)
    stacks, skipped = [], list(dataset.skipped)
    for stack in dataset.stacks:
        if min(stack.size(settings.downscale)) >= needed:
            stacks.append(stack)
        else:
            skipped.append(f"{stack.name} is too small for patches of this size.")
    shown = stacks if max_images is None else _few_files(stacks, max_images)

    source: Cutter | Picker
    if ready_cut:
        source = Picker(shown, conversion, settings)
    else:
        source = Cutter(shown, conversion, settings, image_filter)
    capacity = source.capacity()
    wanted = min(settings.patches, capacity)
    drawn = _draw(source, wanted, held_out)
    count = len(drawn.patches)

    if count < _FEWEST_PATCHES and (max_images is None or (not count and shown == stacks)):
        raise _too_few(dataset, settings, capacity, drawn.failures)
    if max_images is not None:
        settings = settings.with_derived_values(patches=count)
    else:
        reason = f"the data holds only {count:,} usable patches"
        settings = settings.adapted("patches", count, reason, f"at most {count}", notes)
        if count < wanted:
            # Their order depends on the number asked for, and `settings` must reproduce it.
            del drawn
            wanted = count
            drawn = _draw(source, wanted, held_out)

    is_held_out = len(drawn.spare) > 0
    if held_out and count and not is_held_out:
        raw = drawn.patches
        if isinstance(source, Cutter) and image_filter:
            same_places = image_filter._replace(apply=lambda image: image)
            raw = _draw(replace(source, image_filter=same_places), wanted, held_out).patches
        rng = np.random.default_rng(settings.seed)
        subset = rng.choice(count, min(held_out, count), replace=False)
        drawn = replace(drawn, spare=drawn.patches[subset], spare_raw=raw[subset])
    if conversion.channels == 3 and count and _is_grey(drawn.patches):
        notes.append("The three colour channels are equal: these are grey pictures saved as RGB.")
    notes += _skipped_notes(list(dict.fromkeys(skipped + drawn.failures)))
    return Sample(
        drawn.patches,
        drawn.spare,
        drawn.spare_raw,
        is_held_out,
        ready_cut,
        settings,
        notes,
        _value_range(drawn.patches),
    )


def _draw(source: Cutter | Picker, wanted: int, held_out: int) -> Drawn:
    return source.cut(wanted, min(held_out, source.capacity() - wanted))


def _fit_patch_size(
    dataset: Dataset, settings: Settings, border: int, notes: list[str]
) -> tuple[Settings, bool]:
    """The settings with a patch size that fits, and whether the items are patches already."""
    sizes = {stack.size(settings.downscale) for stack in dataset.stacks}
    height, width = max(sizes, key=min)
    side = min(height, width)
    described = f"{height} x {width}" + " after downscaling" * (settings.downscale > 1)
    if len(sizes) == 1 and height == width >= 2:
        small = side <= _LARGEST_READY_CUT and dataset.count > 1
        if small and not settings.is_user_set("patch_size"):
            reason = f"the items are ready-cut patches of {described}"
            settings = settings.adapted("patch_size", side, reason, str(side), notes)
        if settings.patch_size == side:
            return settings, True

    room = side - 2 * border
    reason = f"the {'largest image is' if len(sizes) > 1 else 'items are'} {described}"
    reason += f", less a border of {border}" * bool(border)
    if room < 2 and settings.downscale > 1:
        raise SettingError(f"No patch fits: {reason}. Use a smaller --downscale.", "downscale")
    if room < 2:
        raise DataError(f"No patch fits in {dataset.name}: {reason}. Use larger images.")
    fitted = min(settings.patch_size, room)
    settings = settings.adapted("patch_size", fitted, reason, f"at most {room}", notes)
    return settings, sizes == {(fitted, fitted)}


def _few_files(stacks: Sequence[Stack], most: int) -> list[Stack]:
    """The arrays, and at most `most` image files, evenly spaced among them."""
    files = [stack for stack in stacks if stack.image_file]
    arrays = [stack for stack in stacks if not stack.image_file]
    if len(files) <= most:
        return list(stacks)
    return arrays + [files[index] for index in spread(len(files), max(most, 1))]


def _too_few(
    dataset: Dataset, settings: Settings, capacity: int, failures: list[str]
) -> DataError | SettingError:
    if failures:
        return DataError(f"Too little of {dataset.name} can be read. {failures[0]}")
    if settings.skip_flat and capacity != 1:
        return SettingError(
            f"The patches in {dataset.name} are all too flat. Use a smaller --skip-flat.",
            "skip_flat",
        )
    if capacity == 1:
        return SettingError(
            f"A patch of {settings.patch_size} x {settings.patch_size} is as large as the only "
            f"image in {dataset.name}. Use a smaller --patch-size.",
            "patch_size",
        )
    return DataError(
        f"The images in {dataset.name} are constant, so there is nothing to learn from them. "
        "Use pictures with some contrast."
    )


def _is_grey(patches: np.ndarray) -> bool:
    some = patches[spread(len(patches), 1000)]
    return bool((some == some[..., :1]).all())


def _skipped_notes(skipped: list[str]) -> list[str]:
    notes = [f"Skipped: {reason}" for reason in skipped[:_MOST_SKIPPED_NOTES]]
    if len(skipped) > _MOST_SKIPPED_NOTES:
        notes.append(f"Skipped {len(skipped) - _MOST_SKIPPED_NOTES:,} more files.")
    return notes


def _value_range(patches: np.ndarray) -> tuple[float, float]:
    values = patches.reshape(-1)
    lows, highs = [], []
    for start in range(0, len(values), _RANGE_CHUNK):
        progress.report()
        chunk = values[start : start + _RANGE_CHUNK]
        lows.append(float(chunk.min()))
        highs.append(float(chunk.max()))
    return min(lows, default=0), max(highs, default=0)
