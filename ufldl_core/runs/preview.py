"""A quick look at how a source would be read, before it is read in full."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ufldl_core.data import SampleShape, Source, open_dataset
from ufldl_core.data.limits import in_bytes
from ufldl_core.data.stacks import Stack
from ufldl_core.models import model_for
from ufldl_core.runs.basis_file import read_basis
from ufldl_core.runs.preparation import fit_to_items, probe
from ufldl_core.settings import Settings, settings_in

_THUMBNAIL = 512  # pixels


class Preview(NamedTuple):
    """What the import dialog shows."""

    patches: np.ndarray  # some, as read: (count, h, w, c)
    facts: list[str]
    reading: dict[str, str]  # what the reading settings that apply resolved to
    picture: np.ndarray | None = None  # the first item (h, w, c), if patches are cut from it


def preview_data(source: Source, settings: Settings) -> Preview:
    """Some patches as they would be read, from a few images at most."""
    dataset = open_dataset(source, settings)
    settings = model_for(settings).preprocessing.adapt(dataset, settings, [])
    notes: list[str] = []
    settings = fit_to_items(dataset, settings, notes)
    sample = probe(dataset, settings)
    count = min(settings.patches, dataset.count) if sample.ready_cut else settings.patches
    shape, (low, high) = SampleShape(sample.patches.shape[1:]), sample.value_range
    size = count * shape.size * sample.patches.itemsize
    facts = [
        f"Read as {dataset.summary}.",
        f"{'' if sample.ready_cut else 'Up to '}{count:,} {shape.noun} ({shape.describe()}) "
        f"need {in_bytes(size)}.",
        f"The previewed values run from {low:.5g} to {high:.5g}.",
        *notes,
        *sample.notes,
    ]
    picture = None if sample.ready_cut else _thumbnail(dataset.stacks[0])
    return Preview(sample.patches, facts, dataset.reading, picture)


def _thumbnail(stack: Stack) -> np.ndarray:
    """The first item, thinned, and without the outliers that would take all its contrast."""
    step = -(-max(stack.shape[:2]) // _THUMBNAIL)
    picture = stack.read(np.array([0]))[0, ::step, ::step].astype(np.float32)
    known = picture[np.isfinite(picture)]
    low, high = np.percentile(known, [0.5, 99.5]) if known.size else (0, 0)
    picture = np.where(np.isfinite(picture), picture, np.float32(low))
    return picture.clip(low, high) if low < high else picture


def preview_basis(path: Path, settings: Settings) -> Preview:
    """The features of a basis as they would be read."""
    reading = {
        name: getattr(settings, name)
        for name in settings_in("reading")
        if settings.is_user_set(name)
    }
    run = read_basis(path, **reading)
    of_pictures = ("item_shape", "pixel_order", "colour_order")
    applicable = dict.fromkeys(
        ("layout", "item_type", *(() if run.shape.is_vector else of_pictures)), ""
    )
    return Preview(run.weight_tiles, [f"Read as {run.origin.summary}."], applicable)
