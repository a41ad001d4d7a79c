"""From a data set to the patches that a run learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ufldl_core import progress
from ufldl_core.data.dataset import Dataset
from ufldl_core.data.sampling.cleaning import describe_damage
from ufldl_core.data.sampling.cutting import Cutter
from ufldl_core.data.sampling.depths import equalise_depths
from ufldl_core.data.sampling.drawn import Drawn
from ufldl_core.data.sampling.fitting import fit_frames, fit_patch_size
from ufldl_core.data.sampling.pixels import Conversion
from ufldl_core.data.sampling.ready_cut import Picker
from ufldl_core.data.sampling.windows import ImageFilter
from ufldl_core.data.stacks import Stack, spread
from ufldl_core.errors import DataError, SettingError
from ufldl_core.settings import Settings

_HELD_OUT_PARTS = 10  # of a small set, one is held out
_FEW_CLIPS = 32
_FEWEST_PATCHES = 2
_MOST_SKIPPED_NOTES = 10
_RANGE_CHUNK = 1 << 18


@dataclass(frozen=True)
class Sample:
    """Patches (m, ...) in the data's own units, and how they were drawn.

    They are float32, or float64 where the data has an offset that leaves float32 too few bits.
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
    stacks: Sequence[Stack]
    places: np.ndarray  # (m, 4): each patch's place in `stacks`, its item, and its top and left
    evaluation_places: np.ndarray
    crops: np.ndarray | None = None  # (count, H, W, c), if the patches were cut from such
    evaluation_crops: np.ndarray | None = None


def sample_patches(
    dataset: Dataset,
    settings: Settings,
    *,
    held_out: int = 0,
    image_filter: ImageFilter | None = None,
    max_images: int | None = None,
) -> Sample:
    """Draw patches, and up to `held_out` more. The result depends on `settings.seed` alone.

    Where a preset's number would leave too few to hold out, it is lowered; the user's never is.
    `image_filter` is applied to each whole image before it is cut. `max_images` makes a preview:
    it decodes at most that many image files, and returns however few patches they hold.
    """
    notes: list[str] = []
    border = image_filter.border if image_filter else 0
    clips, settings = fit_frames(dataset.stacks, dataset.kind == "samples", settings, notes)
    settings, ready_cut = fit_patch_size(clips, dataset.name, settings, border, notes)
    conversion = plan_conversion(dataset, settings, ready_cut, notes)
    stacks, skipped = [], list(dataset.skipped)
    for stack in clips:
        if stack.count < settings.frames:
            skipped.append(f"{stack.name} is a clip of fewer than {settings.frames} frames.")
        elif ready_cut or min(stack.size(settings.downscale)) >= settings.patch_size + 2 * border:
            stacks.append(stack)
        else:
            skipped.append(f"{stack.name} is too small for patches of this size.")
    shown = stacks if max_images is None else _few_files(stacks, max_images, settings.frames)

    source: Cutter | Picker
    if ready_cut:
        source = Picker(shown, conversion, settings)
    else:
        source = Cutter(shown, conversion, settings, image_filter)
    capacity = source.capacity()
    claim = 0 if settings.is_user_set("patches") else held_out
    wanted = _training_share(settings.patches, capacity, claim)
    drawn = _draw(source, wanted, held_out)
    count = len(drawn.training.values)

    if count < _FEWEST_PATCHES and (max_images is None or (not count and shown == stacks)):
        raise _too_few(dataset, settings, capacity, drawn)
    if max_images is not None:
        settings = settings.with_derived_values(patches=count)
    else:
        usable = count + len(drawn.spare.values)
        if usable < min(wanted + held_out, capacity):
            count = _training_share(count, usable, claim)
        reason = f"the data holds only {usable:,} usable {dataset.stacks[0].sample_shape.noun}"
        if count < usable:
            reason += f", of which {usable - count:,} are held out"
        settings = settings.adapted("patches", count, reason, notes, use=f"at most {count}")
        if count < wanted:
            # Their order depends on the number asked for, and `settings` must reproduce it.
            del drawn
            wanted = count
            drawn = _draw(source, wanted, held_out)

    is_held_out = len(drawn.spare.values) > 0
    if held_out and count and not is_held_out:
        drawn = _lend_training_patches(source, drawn, held_out, settings.seed)
    by_item = not ready_cut and settings.frames == 1
    notes += equalise_depths(drawn, shown, conversion, by_item, filtered=bool(image_filter))
    notes += describe_damage(drawn.damage)
    if conversion.channels == 3 and count and _is_grey(drawn.training.values):
        notes.append("The three colour channels are equal: these are grey pictures saved as RGB.")
    notes += _skipped_notes(list(dict.fromkeys(skipped + drawn.failures)))
    patches, evaluation, unfiltered = (
        each[:, 0, :, 0] if stacks[0].vectors else each
        for each in (drawn.training.values, drawn.spare.values, drawn.spare.raw)
    )
    return Sample(
        patches,
        evaluation,
        unfiltered,
        held_out=is_held_out,
        ready_cut=ready_cut,
        settings=settings,
        notes=notes,
        value_range=_value_range(patches),
        stacks=shown,
        places=drawn.training.places,
        evaluation_places=drawn.spare.places,
    )


def plan_conversion(
    dataset: Dataset, settings: Settings, ready_cut: bool, notes: list[str]
) -> Conversion:
    """What is done to every item. Colour `auto` leaves alone channels that are not colours."""
    photographs = all(stack.is_rgb or stack.shape[2] == 1 for stack in dataset.stacks)
    grey = settings.colour == "grey" or (
        settings.colour == "auto" and photographs and not ready_cut
    )
    return Conversion.plan(dataset.stacks, grey, settings, notes)


def _training_share(wanted: int, available: int, held_out: int) -> int:
    return min(wanted, available - min(held_out, available // _HELD_OUT_PARTS))


def _draw(source: Cutter | Picker, wanted: int, held_out: int) -> Drawn:
    return source.cut(wanted, min(held_out, source.capacity() - wanted))


def _lend_training_patches(source: Cutter | Picker, drawn: Drawn, most: int, seed: int) -> Drawn:
    """Some training patches in place of spare ones, where the user has asked for them all."""
    raw = drawn.training.values
    if isinstance(source, Cutter) and source.image_filter:
        same_places = source.image_filter._replace(apply=lambda image: image)
        raw = _draw(replace(source, image_filter=same_places), len(raw), most).training.values
    subset = np.random.default_rng(seed).choice(len(raw), min(most, len(raw)), replace=False)
    return replace(drawn, spare=drawn.training.take(subset)._replace(raw=raw[subset]))


def _few_files(stacks: Sequence[Stack], most: int, frames: int) -> list[Stack]:
    """The arrays, and at most `most` image files, evenly spaced among them, or starts of clips."""
    files = [stack for stack in stacks if stack.image_file]
    arrays = [stack for stack in stacks if not stack.image_file]
    if len(files) > most:
        stacks = arrays + [files[index] for index in spread(len(files), max(most, 1))]
    elif frames > 1 and len(arrays) > _FEW_CLIPS:
        stacks = files + [arrays[index] for index in spread(len(arrays), _FEW_CLIPS)]
    if frames == 1:
        return list(stacks)
    return [replace(s, count=min(s.count, 2 * frames)) if s.image_file else s for s in stacks]


def _too_few(
    dataset: Dataset, settings: Settings, capacity: int, drawn: Drawn
) -> DataError | SettingError:
    if drawn.failures:
        return DataError(f"Too little of {dataset.name} can be read. {drawn.failures[0]}")
    if drawn.damage:
        return DataError(
            f"Nearly every patch of {dataset.name} holds NaN or Inf, or a no-data value. Fill "
            "those in, or use a smaller --patch-size."
        )
    if settings.skip_flat and capacity != 1:
        return SettingError(
            f"The patches in {dataset.name} are all too flat. Use a smaller --skip-flat.",
            "skip_flat",
        )
    if dataset.stacks[0].vectors:
        return DataError(
            f"{dataset.name} holds too few vectors to learn from. Cut a long signal into windows, "
            "and save one in each row."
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
