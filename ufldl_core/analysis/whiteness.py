"""What whitening does to a run's patches, or to those that are prepared for one."""

from typing import NamedTuple

import numpy as np

from ufldl_core.runs.preparation import Prepared
from ufldl_core.runs.run import Run

_MOST_ROWS = 256  # of a covariance matrix; more would not show


class Correlations(NamedTuple):
    """How pixels vary together at one stage."""

    spectrum: np.ndarray  # the covariance's eigenvalues, as shares of the largest
    covariance: np.ndarray  # between the first pixels


def before_and_after(data: Prepared | Run) -> tuple[Correlations, Correlations]:
    """Of the patches as they were read, and as the model sees them."""
    whitening, raw = data.whitening, data.unfiltered.reshape(len(data.unfiltered), -1)
    raw = raw - raw.mean(axis=0, dtype=np.float64)
    before = whitening.eigenvalues[: whitening.rank]
    if whitening.method == "frequency":  # Its eigenvalues are those of the filtered images.
        before = np.linalg.svd(raw, compute_uv=False)[: min(len(raw) - 1, whitening.rank)] ** 2
    corner, after = raw[:, :_MOST_ROWS], whitening.variances[: whitening.rank]
    axes = whitening.axes[:, :_MOST_ROWS]  # Among components, even raw data looks decorrelated.
    return (
        Correlations(before / (before.max(initial=0) or 1), corner.T @ corner / len(raw)),
        Correlations(after / after.max(), axes.T @ (after[:, None] * axes)),
    )
