"""When a solver has finished. A reason of "" means that it goes on."""

from collections.abc import Sequence

import numpy as np

STALLED = "Converged: no step lowers the cost any further."
OVERFITTED = "Converged: further steps would gain little but a closer fit to these very patches."
SILENT = "Stalled: nearly every code is zero, so little is learned. Lower the sparsity."

USUAL_TOLERANCE = 1e-5
WINDOW = 10  # iterations over which an exact cost is judged
PATIENCE = 4  # and the held-out cost, which is too noisy to judge one step by

_LEAST_GAIN, _CLEAR_RISE = 4e-4, 1e-3  # of the held-out cost
_LEAST_ENERGY = 0.005  # of the patches', for that of their codes


def settled(costs: Sequence[float], tolerance: float) -> str:
    """If an exact cost has all but stopped falling."""
    if len(costs) > WINDOW and costs[-WINDOW - 1] - costs[-1] < tolerance * abs(costs[-1]):
        return _converged(tolerance, WINDOW)
    return ""


def settled_on_average(costs: Sequence[float], tolerance: float, window: int) -> str:
    """The same for the noisy costs of batches: the last two stretches of them are compared."""
    if not tolerance or len(costs) < 2 * window:
        return ""
    earlier, later = np.mean(costs[-2 * window : -window]), np.mean(costs[-window:])
    return _converged(tolerance, window) if earlier - later < tolerance * later else ""


def overfitted(held_out_costs: Sequence[float]) -> str:
    """If the held-out cost has all but stopped falling."""
    if len(held_out_costs) <= PATIENCE:
        return ""
    earlier, latest = held_out_costs[-PATIENCE - 1], held_out_costs[-1]
    return OVERFITTED if earlier - latest < _LEAST_GAIN * abs(latest) else ""


def has_risen(held_out_costs: Sequence[float]) -> bool:
    """Whether the latest is so clearly above the least that its step is better not taken."""
    if not len(held_out_costs):
        return False
    latest = held_out_costs[-1]
    return latest > min(held_out_costs) + _CLEAR_RISE * abs(latest)


def unless_silent(reason: str, energy: np.ndarray, variances: np.ndarray) -> str:
    """`reason`, unless the cost has settled only because the codes have next to no `energy`."""
    return SILENT if reason and energy.sum() < _LEAST_ENERGY * variances.sum() else reason


def _converged(tolerance: float, window: int) -> str:
    return f"Converged: the cost fell by less than {100 * tolerance:g}% in {window} iterations."
