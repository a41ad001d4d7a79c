"""Reading a basis that was learned elsewhere, or that this program exported."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core.data import SampleShape, list_arrays, read_items
from ufldl_core.errors import DataError, SettingError
from ufldl_core.runs.mat_basis import no_whitening, read_exercise, read_export
from ufldl_core.runs.record import Origin
from ufldl_core.runs.run import Run
from ufldl_core.settings import UNKNOWN, Settings

IMPORTED = "Imported: learned elsewhere."


def read_basis(path: str | Path, **reading: Any) -> Run:
    """The features in a file, as a run without data. `reading` are the reading settings."""
    path, chosen = Path(path), Settings().with_user_values(**reading)
    arrays = list_arrays(path)
    names = {array.name for array in arrays}
    if "weightMatrix" in names and not chosen.variable:
        chosen = chosen.with_user_values(variable="weightMatrix")
    own = None
    if "runSettings" in names and chosen.variable == "weightMatrix":
        # A file that was edited or saved again may no longer say; then the layout is guessed.
        with suppress(ValueError, KeyError, TypeError, NotImplementedError, SettingError):
            own = read_export(path)
    if names and not own:
        own = read_exercise(path, chosen)
    if chosen.item_type == "vectors" and not own:
        chosen = _features_in_rows(path, chosen)
    tiles = own.tiles if own else read_items(path, chosen)
    if not own and len(arrays) == 1 and len(arrays[0].shape) == 5:  # Clips come frame by frame.
        tiles = tiles.reshape(arrays[0].shape)
    shape, count = SampleShape(tiles.shape[1:]), len(tiles)
    settings, whitening = chosen.with_derived_values(model=UNKNOWN), None
    if own and own.whitening:
        settings, whitening = own.settings, own.whitening
    parameters = own.parameters if own else {}
    whitening = whitening or no_whitening(shape.size)
    try:
        size = {} if shape.is_vector else {"patch_size": max(shape.height, shape.width)}
        settings = settings.with_user_values(features=count, frames=shape.frames, **size)
    except SettingError as error:
        raise DataError(f"{path} does not hold a basis. {error}") from None
    summary = f"{count:,} imported features of {shape.extent}"
    no_patches = np.zeros((0, *shape), np.float32)
    return Run(
        settings.with_derived_values(start=str(path.absolute())),
        Origin(path.name, summary, "none"),
        whitening,
        state={"weights": whitening.from_pixels(tiles.reshape(count, -1)), **parameters},
        evaluation=no_patches,
        unfiltered=no_patches,
        held_out=False,
        given_groups=own.groups if own and own.whitening else None,
        imported=True,
        finished=IMPORTED,
    )


def _features_in_rows(path: Path, chosen: Settings) -> Settings:
    """Features may be fewer or more than their values, so the shape cannot tell which are which."""
    if chosen.layout == "auto" and path.suffix.lower() == ".mat":
        raise SettingError(
            f"The features in {path.name} may be its rows or its columns: MATLAB programs have "
            "both. Use --layout rows or --layout columns.",
            "layout",
        )
    return chosen.with_derived_values(
        layout=chosen.layout.replace("auto", "rows"),
        label_column=chosen.label_column.replace("auto", "none"),
    )
