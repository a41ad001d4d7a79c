"""Every ready-cut patch of a data set, in rows that no damaged file shifts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ufldl_core.data.dataset import Dataset
from ufldl_core.data.sampling.clips import Clip, find_clips
from ufldl_core.data.sampling.depths import equalise_depths
from ufldl_core.data.sampling.ready_cut import Picker
from ufldl_core.data.sampling.sample import plan_conversion
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings

Places = dict[str, np.ndarray]


class WholeSet(NamedTuple):
    """Patches in their order. A damaged file's are NaN."""

    patches: np.ndarray
    places: Places
    spoiled: np.ndarray  # which of them cleaning would keep from training
    notes: list[str]


def read_whole_set(dataset: Dataset, settings: Settings, small_floats: bool) -> WholeSet:
    """All the items of a data set of ready-cut patches.

    With `small_floats`, floats near 0..1 are in the same unit as larger ones, and merely dark.
    """
    notes: list[str] = []
    conversion = plan_conversion(dataset, settings, ready_cut=True, notes=notes)
    if small_floats and conversion.peak is not None:
        conversion = replace(conversion, peak=max(conversion.peak, 255))
    stacks = with_stand_ins(dataset)
    stacks = find_clips(stacks) if settings.frames > 1 else stacks
    drawn, spoiled = Picker(stacks, conversion, settings).read_all()
    notes += equalise_depths(drawn, stacks, conversion, by_item=False, filtered=False)
    patches = drawn.training.values
    patches = patches[:, 0, :, 0] if stacks[0].vectors else patches
    return WholeSet(patches, locate(stacks, drawn.training.places), spoiled, notes + drawn.failures)


def with_stand_ins(dataset: Dataset) -> list[Stack]:
    """The stacks, with one that cannot be read in the place of each damaged file."""
    stacks = list(dataset.stacks)
    for position, file, reason in reversed(dataset.damaged):
        if any(stack.count > 1 for stack in dataset.stacks) or not stacks[0].image_file:
            raise DataError(
                f"{reason} Without it, the rows after it would not be where they belong. "
                "Repair the file, or take it away."
            )

        def fail(indices: np.ndarray, reason: str = reason) -> np.ndarray:
            raise DataError(reason)

        stacks.insert(position, replace(stacks[0], name=file, file=file, fetch=fail))
    return stacks


def locate(stacks: Sequence[Stack], places: np.ndarray) -> Places:
    """The `places` of a `Sample` as columns: file, item within it, and top and left pixel."""
    owner, item, top, left = places.T.astype(np.int64)
    parts = [stack.frames if isinstance(stack, Clip) else (stack,) for stack in stacks]
    in_files = np.array([isinstance(stack, Clip) for stack in stacks])[owner]
    part = np.cumsum([0, *map(len, parts)])[owner] + np.where(in_files, item, 0)
    flat = [stack for frames in parts for stack in frames]
    # Objects, so that a million rows share their few names.
    files = np.array([stack.file for stack in flat], object)
    arrays = np.array([_array_name(stack) for stack in flat], object)
    item = np.array([stack.first for stack in flat])[part] + np.where(in_files, 0, item)
    return {"file": files[part], "array": arrays[part], "item": item, "top": top, "left": left}


def _array_name(stack: Stack) -> str:
    """Its name, unless that is just the file's."""
    return "" if stack.file.replace("\\", "/").endswith(stack.name) else stack.name
