"""A basis that was learned elsewhere, as a run that can be viewed and compared."""

from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core.data import read_items
from ufldl_core.errors import DataError, SettingError
from ufldl_core.runs.run import Origin, Run
from ufldl_core.settings import Settings
from ufldl_core.whitening import Whitening


def import_basis(path: str | Path, **reading: Any) -> Run:
    """Read the tiles of a .mat or .npy file. `reading` may give `variable`, `layout` and so on."""
    settings = Settings().changed(**reading)
    tiles = read_items(path, settings)
    count, height, width, channels = tiles.shape
    try:
        settings = settings.changed(features=count, patch_size=max(height, width))
    except SettingError as error:
        raise DataError(f"{path} does not hold a basis. {error}") from None
    pixels = height * width * channels
    whitening = Whitening(
        "none", "The basis was learned elsewhere.", (height, width, channels), np.zeros(pixels),
        np.ones(pixels), np.eye(pixels), np.ones(pixels), pixels, 1.0,
    )  # fmt: skip
    summary = f"{count:,} imported features of {height} x {width}"
    return Run(
        settings,
        Origin(Path(path).name, summary, "basis", (str(Path(path).absolute()),)),
        whitening,
        state={"weights": tiles.reshape(count, pixels)},
        evaluation=np.zeros((0, *whitening.shape), np.float32),
        held_out=False,
        finished="Imported: learned elsewhere.",
    )
