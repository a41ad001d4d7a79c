"""Checking a gradient against finite differences, as the exercises do."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ufldl_core.progress import report

_NUDGE = 1e-4

Cost = Callable[[np.ndarray], tuple[float, np.ndarray]]  # a value and its gradient


class Check(NamedTuple):
    """One numerical check, which passes if its `error` is below its `limit`."""

    name: str
    error: float
    limit: float

    @property
    def passed(self) -> bool:
        return bool(self.error < self.limit)

    @property
    def cells(self) -> list[str]:
        verdict = "passed" if self.passed else "FAILED"
        return [self.name, f"{self.error:.1e}", f"{self.limit:.0e}", verdict]


def gradient_error(cost: Cost, point: np.ndarray) -> float:
    """‖numerical - analytic‖ / ‖numerical + analytic‖, by five-point differences."""
    numerical = np.zeros(point.shape)
    for index, nudge in enumerate(_NUDGE * np.eye(point.size).reshape(-1, *point.shape)):
        report("Checking gradients", index / point.size)
        near, far = (cost(point + n * nudge)[0] - cost(point - n * nudge)[0] for n in (1, 2))
        numerical.flat[index] = (8 * near - far) / (12 * _NUDGE)
    analytic = cost(point)[1]
    return float(np.linalg.norm(numerical - analytic) / np.linalg.norm(numerical + analytic))
