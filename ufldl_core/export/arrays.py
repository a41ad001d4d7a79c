"""A run's arrays, for NumPy and for the exercises' MATLAB code."""

from typing import BinaryIO

import numpy as np

from ufldl_core.data.own_files import write_array
from ufldl_core.export.rendering import RunRendering
from ufldl_core.models.mat_files import matlab_order


def write_npy(rendering: RunRendering, file: BinaryIO) -> None:
    """The tiles of the style's view, (k, *shape)."""
    write_array(file, rendering.tiles())


def write_mat(rendering: RunRendering, file: BinaryIO) -> None:
    """The exercises' variables, with pixels column-major and colour as whole planes.

    Weights and whitening are both rotated back to pixel positions. So `ZCAWhite` is p x p even
    after PCA or a loss of rank, and its product with `weightMatrix` is still the run's own.
    """
    from scipy.io import savemat

    run, whitening = rendering.run, rendering.run.whitening
    order = matlab_order(run.shape)
    zca = whitening.matrix if whitening.in_pixels else whitening.rotation.T @ whitening.matrix
    variables = {
        **run.model.mat_variables(run),
        "ZCAWhite": zca[np.ix_(order, order)],
        "meanPatch": whitening.mean[order],
        "patchDim": float(run.shape.width),
        "imageChannels": float(run.shape.channels),
        "costHistory": run.history["cost"],
        "runSettings": rendering.description(),
    }
    if run.groups.grouped or run.given_groups:
        variables["groupMatrix"] = run.groups.matrix
    savemat(file, variables, oned_as="column")
