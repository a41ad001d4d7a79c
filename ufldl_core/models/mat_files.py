"""What models share in reading and writing the exercises' .mat files."""

from typing import NamedTuple

import numpy as np

from ufldl_core.data import SampleShape


class Learned(NamedTuple):
    """What a model finds in the variables of its exercise."""

    tiles: np.ndarray  # (k, *shape)
    parameters: dict[str, np.ndarray]  # by the names in `Model.parameters`
    preset: str  # that has the exercise's settings
    middle: float  # of its inputs, for a file without a whitening


def matlab_order(shape: SampleShape) -> np.ndarray:
    """A flat sample's indices in MATLAB's order: column-major, and colour as whole planes."""
    return np.arange(shape.size).reshape(shape).ravel("F")
