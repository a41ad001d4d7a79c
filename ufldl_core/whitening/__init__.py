"""Whitening: a map for patches, a filter for whole images, and whether data needs either."""

from ufldl_core.whitening.contrast import Contrast
from ufldl_core.whitening.frequency import (
    FILTER_CUTOFF,
    FREQUENCY_FILTER,
    filter_mirrored,
    frequency_filter,
    image_filter,
)
from ufldl_core.whitening.patches import (
    VIEWS,
    Whitening,
    fit_scaling,
    fit_whitening,
    whiten_in_place,
)
from ufldl_core.whitening.spectrum import WHITE_SLOPE, is_white, spectral_slope

__all__ = [
    "FILTER_CUTOFF",
    "FREQUENCY_FILTER",
    "VIEWS",
    "WHITE_SLOPE",
    "Contrast",
    "Whitening",
    "filter_mirrored",
    "fit_scaling",
    "fit_whitening",
    "frequency_filter",
    "image_filter",
    "is_white",
    "spectral_slope",
    "whiten_in_place",
]
