"""A run's arrays, for NumPy and for the exercises' MATLAB code."""

import json
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ufldl_core.export.subject import Subject
from ufldl_core.solvers.groups import group_factors
from ufldl_core.solvers.models import MODELS


def write_npy(subject: Subject, file: BinaryIO) -> None:
    np.save(file, subject.tiles())


def write_mat(subject: Subject, file: BinaryIO) -> None:
    """The exercises' variables, with pixels column-major and colour as whole planes.

    Weights and whitening are both rotated back to pixel positions. So `ZCAWhite` is p x p even
    after PCA or a loss of rank, and its product with `weightMatrix` is still the run's own.
    """
    from scipy.io import savemat

    run, whitening = subject.run, subject.run.whitening
    order = np.arange(len(whitening.mean)).reshape(whitening.shape).ravel("F")
    weights = run.weight_tiles.reshape(len(run.weights), -1)[:, order]
    zca = whitening.matrix if whitening.in_pixels else whitening.rotation.T @ whitening.matrix
    variables = {
        "weightMatrix": weights.T if run.model.infers_codes else weights,
        "ZCAWhite": zca[np.ix_(order, order)],
        "meanPatch": whitening.mean[order],
        "patchDim": float(whitening.shape[0]),
        "imageChannels": float(whitening.shape[2]),
        "costHistory": run.history["cost"],
        "runSettings": subject.description(),
    }
    if factors := group_factors(run.settings):
        variables["groupMatrix"] = reduce(np.matmul, reversed(factors)).astype(np.float64)
    savemat(file, variables, oned_as="column")


def basis_reading(path: str | Path) -> dict[str, str]:
    """The reading settings that find the basis in a file of the exercises' variables.

    Whitened weights hardly show which way round their matrix is, but an export says so itself.
    """
    from scipy.io import loadmat

    from ufldl_core.data import list_arrays

    names = {array.name for array in list_arrays(path)}
    reading = {"variable": "weightMatrix"} if "weightMatrix" in names else {}
    if reading and "runSettings" in names:
        # A file that was edited or saved again may no longer say; then the layout is guessed.
        with suppress(ValueError, KeyError, TypeError, NotImplementedError):
            about = ("runSettings", "patchDim", "imageChannels")
            mat = loadmat(path, variable_names=about, squeeze_me=True)
            model = MODELS[json.loads(mat["runSettings"])["settings"]["model"]]
            side, channels = int(mat["patchDim"]), int(mat["imageChannels"])
            reading["layout"] = "columns" if model.infers_codes else "rows"
            reading |= {"item_shape": f"{side}x{side}x{channels}", "colour_order": "planar"}
    return reading
