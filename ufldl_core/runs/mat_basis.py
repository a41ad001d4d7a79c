"""A .mat file that says what it holds: one of this program's exports, or an exercise's result."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ufldl_core.data import SampleShape, require_memory
from ufldl_core.data.files import reading
from ufldl_core.data.sources import absolute, survey
from ufldl_core.errors import DataError
from ufldl_core.models import MODELS, model_for
from ufldl_core.models.mat_files import matlab_order
from ufldl_core.settings import Settings, make_settings, restored, settings_in
from ufldl_core.solvers.groups import Groups, recognise_groups
from ufldl_core.whitening import Contrast, Whitening

WITHOUT_WHITENING = "The basis was learned elsewhere."


class Described(NamedTuple):
    """Features, and what their file says of them."""

    tiles: np.ndarray
    parameters: dict[str, np.ndarray]
    settings: Settings
    whitening: Whitening | None  # None if the file leaves it open, and with it the model
    groups: Groups | None = None


def read_export(path: Path) -> Described:
    """Whitened weights hardly show which way round their matrix is, but an export says so."""
    from scipy.io import loadmat

    mat = loadmat(path, spmatrix=False)
    about = json.loads(mat["runSettings"].item())
    of_the_data = (*settings_in("reading"), "start")
    settings = restored({k: v for k, v in about["settings"].items() if k not in of_the_data}, ())
    side, channels = int(mat["patchDim"].item()), int(mat["imageChannels"].item())
    shape, model = SampleShape(about.get("shape", (side, side, channels))), model_for(settings)
    rows = mat["weightMatrix"].T if model.mat_layout == "columns" else mat["weightMatrix"]
    if rows.shape[1] != shape.size or not np.isfinite(rows).all():
        raise ValueError("the weights are not those that were exported")
    tiles, parameters = rows[:, np.argsort(matlab_order(shape))].reshape(-1, *shape), {}
    if learned := model.read_mat(mat, shape):
        tiles, parameters = learned.tiles, learned.parameters
    whitening = _whitening_in(mat, shape, about.get("whitening", settings.whitening), settings)
    groups = recognise_groups(mat["groupMatrix"]) if settings.group_matrix else None
    # The first release did not record whether auto had filtered the images or left them.
    known = whitening.method != "auto"
    return Described(tiles, parameters, settings, whitening if known else None, groups)


def read_exercise(path: Path, chosen: Settings) -> Described | None:
    """The result of an exercise whose variables some model knows. `chosen` says how to read."""
    mat, shape = _Variables(path, chosen.variable), None
    if chosen.item_shape:
        shape = SampleShape((*map(int, chosen.item_shape.split("x")), 1)[:3])
    learned = next(filter(None, (model.read_mat(mat, shape) for model in MODELS)), None)
    if not learned:
        return None
    settings, shape = make_settings(learned.preset), SampleShape(learned.tiles.shape[1:])
    if "ZCAWhite" not in mat:
        whitening = no_whitening(shape.size, learned.middle)
    elif (
        mat["ZCAWhite"].shape == (shape.size,) * 2
        and np.size(mat.get("meanPatch", ())) == shape.size
    ):
        whitening = _whitening_in(mat, shape, "zca", settings)
    else:
        raise DataError(
            f"{path.name} needs a ZCAWhite of {shape.size} x {shape.size}, and a meanPatch of "
            f"{shape.size} values. Save both with the features."
        )
    return Described(learned.tiles, learned.parameters, settings, whitening)


def no_whitening(size: int, middle: float = 0.0) -> Whitening:
    """For features that come alone. It only subtracts `middle`."""
    ones = np.ones(size)
    return Whitening("none", WITHOUT_WHITENING, middle * ones, ones, np.eye(size), ones, size, 1.0)


class _Variables(Mapping[str, np.ndarray]):
    """The numeric arrays of a file in any format, read when asked for.

    Where the user has chosen one, it hides the others, but for the whitening.
    """

    def __init__(self, path: Path, chosen: str | None) -> None:
        shown = (chosen, "ZCAWhite", "meanPatch")
        self._name = path.name
        self._arrays = {
            array.name: array
            for array in survey(absolute(path), Settings()).arrays
            if not (array.defect or array.parts) and (not chosen or array.name in shown)
        }

    def __getitem__(self, name: str) -> np.ndarray:
        array = self._arrays[name]
        require_memory(32 * int(np.prod(array.shape)), f"{name} in {self._name}")
        with reading(self._name):
            values = np.asarray(array.read((slice(None),) * len(array.shape)), float)
        if not np.isfinite(values).all():
            raise DataError(f"{name} in {self._name} holds NaN or Inf: its training diverged.")
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


def _whitening_in(
    mat: Mapping[str, np.ndarray], shape: SampleShape, method: str, settings: Settings
) -> Whitening:
    """From a symmetric matrix. The data's spectrum is taken to be the one that it whitens."""
    order = np.argsort(matlab_order(shape))
    scales, axes = np.linalg.eigh(mat["ZCAWhite"][np.ix_(order, order)])
    kept = scales > 1e-10 * scales[-1]
    scales, axes = scales[kept], axes.T[kept]
    if not len(scales):
        raise DataError("ZCAWhite has no positive eigenvalue, so it is no whitening.")
    spectrum = scales**-2.0
    if np.ptp(scales) > 1e-9 * scales[-1]:
        added = spectrum.mean() * settings.regularisation / (1 + settings.regularisation)
        method, spectrum = "zca", spectrum - min(added, 0.9999 * spectrum.min())
    else:
        scales = np.full_like(scales, scales.mean())
    spectrum *= model_for(settings).preprocessing.variance / np.mean(spectrum * scales**2)
    eigenvalues, mean = np.pad(spectrum, (0, shape.size - len(scales))), mat["meanPatch"].ravel()
    reason = "It came with the basis."
    whitening = Whitening(method, reason, mean[order], eigenvalues, axes, scales, len(scales), 1.0)
    if settings.normalise_contrast:
        return replace(whitening, contrast=Contrast.from_array(mat["contrast"]))
    return whitening
