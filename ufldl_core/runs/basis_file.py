"""Reading a basis that was learned elsewhere, or that this program exported."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ufldl_core.data import SampleShape, list_arrays, read_items
from ufldl_core.errors import DataError, SettingError
from ufldl_core.models import model_for
from ufldl_core.runs.run import Origin, Run
from ufldl_core.settings import UNKNOWN, Settings, restored, settings_in
from ufldl_core.solvers.groups import Groups, recognise_groups
from ufldl_core.whitening import Whitening

IMPORTED = "Imported: learned elsewhere."


class _Export(NamedTuple):
    """What one of this program's own .mat files says of itself."""

    tiles: np.ndarray
    settings: Settings
    whitening: Whitening | None
    groups: Groups | None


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
            own = _read_export(path)
    if chosen.item_type == "vectors" and not own:
        chosen = _features_in_rows(path, chosen)
    tiles = own.tiles if own else read_items(path, chosen)
    if not own and len(arrays) == 1 and len(arrays[0].shape) == 5:  # Clips come frame by frame.
        tiles = tiles.reshape(arrays[0].shape)
    shape, count = SampleShape(tiles.shape[1:]), len(tiles)
    settings, whitening = chosen.with_derived_values(model=UNKNOWN), None
    if own and own.whitening:
        settings, whitening = own.settings, own.whitening
    whitening = whitening or _no_whitening(shape.size)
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
        state={"weights": tiles.reshape(count, -1) @ whitening.rotation.T},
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


def _read_export(path: Path) -> _Export:
    """Whitened weights hardly show which way round their matrix is, but an export says so."""
    from scipy.io import loadmat

    mat = loadmat(path)
    about = json.loads(mat["runSettings"].item())
    of_the_data = (*settings_in("reading"), "start")
    settings = restored({k: v for k, v in about["settings"].items() if k not in of_the_data}, ())
    side, channels = int(mat["patchDim"].item()), int(mat["imageChannels"].item())
    shape, model = SampleShape(about.get("shape", (side, side, channels))), model_for(settings)
    order = np.argsort(np.arange(shape.size).reshape(shape).ravel("F"))  # undoes MATLAB's
    rows = mat["weightMatrix"].T if model.mat_layout == "columns" else mat["weightMatrix"]
    if rows.shape[1] != shape.size or not np.isfinite(rows).all():
        raise ValueError("the weights are not those that were exported")
    whitening = _whitening_of_matrix(
        mat["ZCAWhite"][np.ix_(order, order)],
        mat["meanPatch"].ravel()[order],
        about.get("whitening", settings.whitening),
        model.preprocessing.variance,
    )
    groups = recognise_groups(mat["groupMatrix"]) if settings.group_matrix else None
    # The first release did not record whether auto had filtered the images or left them.
    known = whitening.method != "auto"
    return _Export(
        rows[:, order].reshape(-1, *shape), settings, whitening if known else None, groups
    )


def _no_whitening(size: int) -> Whitening:
    ones, reason = np.ones(size), "The basis was learned elsewhere."
    return Whitening("none", reason, np.zeros(size), ones, np.eye(size), ones, size, 1.0)


def _whitening_of_matrix(
    matrix: np.ndarray, mean: np.ndarray, method: str, variance: float
) -> Whitening:
    """From a symmetric `matrix`. The data's spectrum is taken to be the one that it whitens."""
    scales, axes = np.linalg.eigh(matrix)
    kept = scales > 1e-10 * scales[-1]
    scales, axes = scales[kept], axes.T[kept]
    if np.ptp(scales) > 1e-9 * scales[-1]:
        method = "zca"
    else:
        scales = np.full_like(scales, scales.mean())
    eigenvalues = np.pad(variance / scales**2, (0, len(mean) - len(scales)))
    reason = "It came with the basis."
    return Whitening(method, reason, mean, eigenvalues, axes, scales, len(scales), 1.0)
