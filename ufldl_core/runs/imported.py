"""A basis that was learned elsewhere, as a run that can be viewed and compared."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core.data import list_arrays, read_items
from ufldl_core.errors import DataError, SettingError
from ufldl_core.models import model_for
from ufldl_core.runs.run import Origin, Run
from ufldl_core.settings import Settings
from ufldl_core.whitening import Whitening


def import_basis(path: str | Path, **reading: Any) -> Run:
    """Read the tiles of a .mat or .npy file. `reading` may give `variable`, `layout` and so on."""
    if "variable" not in reading:
        reading = _own_reading(path) | reading
    settings = Settings().with_user_values(**reading)
    tiles = read_items(path, settings)
    count, height, width, channels = tiles.shape
    try:
        settings = settings.with_user_values(features=count, patch_size=max(height, width))
    except SettingError as error:
        raise DataError(f"{path} does not hold a basis. {error}") from None
    pixels = height * width * channels
    whitening = Whitening(
        "none",
        "The basis was learned elsewhere.",
        np.zeros(pixels),
        np.ones(pixels),
        np.eye(pixels),
        np.ones(pixels),
        pixels,
        1.0,
    )
    summary = f"{count:,} imported features of {height} x {width}"
    no_patches = np.zeros((0, *tiles.shape[1:]), np.float32)
    return Run(
        settings,
        Origin(Path(path).name, summary, "basis", (str(Path(path).absolute()),)),
        whitening,
        state={"weights": tiles.reshape(count, pixels)},
        evaluation=no_patches,
        unfiltered=no_patches,
        held_out=False,
        finished="Imported: learned elsewhere.",
    )


def _own_reading(path: str | Path) -> dict[str, str]:
    """The reading settings that find the basis in a file of the exercises' variables.

    Whitened weights hardly show which way round their matrix is, but an export says so itself.
    """
    from scipy.io import loadmat

    names = {array.name for array in list_arrays(path)}
    reading = {"variable": "weightMatrix"} if "weightMatrix" in names else {}
    if reading and "runSettings" in names:
        # A file that was edited or saved again may no longer say; then the layout is guessed.
        with suppress(ValueError, KeyError, TypeError, NotImplementedError):
            about = ("runSettings", "patchDim", "imageChannels")
            mat = loadmat(path, variable_names=about, squeeze_me=True)
            model = model_for(Settings(model=json.loads(mat["runSettings"])["settings"]["model"]))
            side, channels = int(mat["patchDim"]), int(mat["imageChannels"])
            reading["layout"] = model.mat_layout
            reading |= {"item_shape": f"{side}x{side}x{channels}", "colour_order": "planar"}
    return reading
