"""The autoencoder exercises' `optTheta`: W₁, W₂, b₁ and b₂ in one column, each column-major."""

from collections.abc import Mapping
from math import isqrt

import numpy as np

from ufldl_core.data import SampleShape
from ufldl_core.errors import DataError
from ufldl_core.models.mat_files import Learned, matlab_order
from ufldl_core.solvers.network import Network

_NAMES = ("optTheta", "opttheta")  # The first exercise spells it the second way.
_EXERCISES = (SampleShape((8, 8, 1)), SampleShape((8, 8, 3)), SampleShape((28, 28, 1)))


def pack(network: Network, shape: SampleShape, squashed: bool) -> np.ndarray:
    """Of a network whose weights are at pixel positions. Squashed inputs there lie about ½."""
    order = matlab_order(shape)
    encoder, decoder = network.weights[:, order], network.decoder[:, order].T
    bias = network.hidden_bias - _middle(squashed) * encoder.sum(axis=1)
    return np.concatenate(
        [encoder.ravel("F"), decoder.ravel("F"), bias, network.output_bias[order]]
    )


def read(
    mat: Mapping[str, np.ndarray], shape: SampleShape | None, squashed: bool, preset: str
) -> Learned | None:
    """The network in `mat`, if it holds one of this kind. `shape` is that of a sample, if known.

    Of the exercises, only the linear decoder's saves its whitening. An export says what it is.
    """
    name = next((each for each in _NAMES if each in mat), None)
    if not name or ("runSettings" not in mat and squashed == ("ZCAWhite" in mat)):
        return None
    theta = mat[name].ravel()
    shape = _fitting_shape(name, len(theta), [shape] if shape else _likely_shapes(mat))
    pixels, order = shape.size, np.argsort(matlab_order(shape))
    units = (len(theta) - pixels) // (2 * pixels + 1)
    encoder, decoder, bias, offset = np.split(theta, np.cumsum([units * pixels] * 2 + [units]))
    encoder = encoder.reshape(pixels, units).T[:, order]
    parameters = {
        "hidden_bias": bias + _middle(squashed) * encoder.sum(axis=1),
        "decoder": np.ascontiguousarray(decoder.reshape(units, pixels)[:, order]),
        "output_bias": offset[order],
    }
    return Learned(encoder.reshape(units, *shape), parameters, preset, _middle(squashed))


def _middle(squashed: bool) -> float:
    return 0.5 if squashed else 0.0


def _likely_shapes(mat: Mapping[str, np.ndarray]) -> list[SampleShape]:
    if "ZCAWhite" not in mat:
        return list(_EXERCISES)
    pixels = len(mat["ZCAWhite"])
    squares = [SampleShape((side := isqrt(pixels // depth), side, depth)) for depth in (1, 3)]
    return [shape for shape in squares if shape.size == pixels]


def _fitting_shape(name: str, length: int, shapes: list[SampleShape]) -> SampleShape:
    fitting = [
        shape
        for shape in shapes
        if length > shape.size and (length - shape.size) % (2 * shape.size + 1) == 0
    ]
    if len(fitting) != 1:
        raise DataError(
            f"{name} holds {length:,} values. With k features of p values it would hold "
            "2kp + k + p, and p is unclear. Give the patches' --item-shape, such as 12x12."
        )
    return fitting[0]
