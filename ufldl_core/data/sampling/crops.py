"""Patches that come side by side in crops, for a model that needs their surroundings.

To such a model, a crop that is shifted by a few pixels is the same data. So the crops that are
held out share no pixel with each other, nor with any that training gets.
"""

from dataclasses import replace

import numpy as np

from ufldl_core.data.dataset import Dataset
from ufldl_core.data.sampling.sample import Sample, sample_patches
from ufldl_core.data.sampling.windows import ImageFilter
from ufldl_core.settings import Settings, restored

_CANDIDATES = 3  # are drawn for each crop that is to be held out
_LEAST_KEPT = 0.6  # of the training crops


def sample_crops(
    dataset: Dataset, settings: Settings, side: int, held_out: int, image_filter: ImageFilter | None
) -> Sample:
    """Crops of `side`, with as many pixels as `settings.patches` have, less those held out.

    The sample's `patches` and `evaluation` are cut from its `crops` and `evaluation_crops`.
    """
    size, notes = settings.patch_size, list[str]()
    wanted, spare = (-(-count * size**2 // side**2) for count in (settings.patches, held_out))
    of_crops = restored(dict(settings), {"patch_size"})
    of_crops = of_crops.with_derived_values(patch_size=side, patches=max(wanted, 2))
    drawn = sample_patches(
        dataset, of_crops, held_out=_CANDIDATES * spare, image_filter=image_filter
    )
    if len(drawn.patches) < wanted:
        most = len(drawn.patches) * side**2 // size**2
        reason = f"the data holds only {len(drawn.patches):,} usable crops of {side} x {side}"
        settings = settings.adapted("patches", most, reason, notes, use=f"at most {most}")
    kept, apart = _set_apart(drawn.places, drawn.evaluation_places, side, spare)
    is_held_out = drawn.held_out and len(apart) > 0
    shown = apart if is_held_out else np.arange(min(spare, len(drawn.evaluation)))
    crops = drawn.patches[kept] if is_held_out else drawn.patches
    return replace(
        drawn,
        patches=cut_cells(crops, size),
        evaluation=cut_cells(drawn.evaluation[shown], size),
        unfiltered=cut_cells(drawn.unfiltered[shown], size),
        held_out=is_held_out,
        settings=settings,
        notes=notes + [note for note in drawn.notes if not note.startswith("Patches: ")],
        crops=crops,
        evaluation_crops=drawn.evaluation[shown],
    )


def cut_cells(crops: np.ndarray, size: int) -> np.ndarray:
    """The patches that lie side by side in `crops` (m, H, W, c), row by row from the upper left."""
    count, height, width, channels = crops.shape
    rows, columns = height // size, width // size
    cells = crops[:, : rows * size, : columns * size].reshape(count, rows, size, columns, -1)
    return cells.swapaxes(2, 3).reshape(-1, size, size, channels)


def _set_apart(
    training: np.ndarray, spare: np.ndarray, side: int, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Which training crops to keep and which spare ones to hold out, given their places."""

    def clear_of(place: np.ndarray, places: np.ndarray) -> np.ndarray:
        return (np.abs(places - place) >= [1, 1, side, side]).any(axis=1)

    kept, apart = np.ones(len(training), bool), list[int]()
    for index, place in enumerate(spare):
        if len(apart) < most and clear_of(place, spare[apart]).all():
            left = kept & clear_of(place, training)
            if left.mean() >= _LEAST_KEPT:
                kept = left
                apart.append(index)
    return kept, np.array(apart, int)
