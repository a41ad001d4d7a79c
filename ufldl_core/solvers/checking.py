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


def directional_error(cost: Cost, point: np.ndarray, random: np.random.Generator) -> float:
    """The like along a few random directions, which takes a few calls however large the point.

    The median over two step lengths passes over a corner that one step crosses.
    """
    gradient, errors = cost(point)[1], []
    for length in (1e-4, 1e-6) * 3:
        direction = gradient / (np.linalg.norm(gradient) or 1) + random.normal(size=point.shape) / 4
        direction *= length / np.linalg.norm(direction)
        numerical = (cost(point + direction)[0] - cost(point - direction)[0]) / 2
        size = length * np.linalg.norm(gradient) / point.size**0.5
        errors.append(
            abs(numerical - np.vdot(gradient, direction)) / max(abs(numerical), size, 1e-300)
        )
    return float(np.sort(errors)[2])
