"""How far a plot must reach, short of its outliers."""

import numpy as np


def robust_top(values: np.ndarray, least: float = 1.0) -> float:
    """An axis's upper end that holds all but the outliers, by Tukey's fence.

    Examples
    --------
    >>> robust_top(np.array([0.9, 1.0, 1.1, 1.2, 1.3, 40.0]))
    1.3
    """
    if not values.size:
        return least
    lower, upper = np.percentile(values, [25, 75])
    return max(least, float(values[values <= upper + 1.5 * (upper - lower)].max()))
