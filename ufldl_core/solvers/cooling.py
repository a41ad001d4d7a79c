"""The schedule of fast sparse coding: a hot spell, a fall of the rate, and a cold tail."""

from typing import NamedTuple

import numpy as np

from ufldl_core.solvers.groups import Groups, Torus

_BATCH_UNIT, _LARGEST_BATCH = 256, 6144
_COLD = 0.03  # of the hot rate
_MOST_GROWTH = 6
_ROUGHEST, _FINEST = 0.4, 0.15  # the precision of plain L1 codes
_FEWEST_STEPS, _MOST_STEPS = 7, 15  # of inference while hot, for any other codes


class Stage(NamedTuple):
    """What one iteration uses."""

    numbers: range  # of its batches
    size: int  # of each
    rate: float
    turn: float
    precision: float
    steps: int


class Schedule(NamedTuple):
    """Noise carries the atoms past poor minima. As the rate falls, they average it away."""

    hot: int  # iterations before the rate starts to fall
    cold: int  # and before it has fallen
    batches: int  # in an iteration
    patches_per_feature: int  # in a batch
    rate: float
    turn: float
    momentum: float
    steps: float  # of inference while hot, at a `shrinkage` of 1

    def stage(self, n_steps: int, features: int, shrinkage: float = 1.0) -> Stage:
        """The iteration after `n_steps`. In the tail, batches grow while the rate falls on."""
        progress = max(0, (n_steps - self.hot) / (self.cold - self.hot))
        cooled, overtime = min(progress, 1), max(progress, 1)
        wanted = self.patches_per_feature * features
        size = _batch_size(wanted)
        # Batches come in whole units. A fuller one has less noise, so it earns a longer step.
        fullness = min(size / wanted, 1.3)
        # A weak penalty leaves the codes ill conditioned.
        steps = self.steps * shrinkage**-0.5
        return Stage(
            numbers=range(n_steps * self.batches, (n_steps + 1) * self.batches),
            size=_batch_size(size * min(overtime**2, _MOST_GROWTH)),
            rate=self.rate * fullness * max(1 - cooled, _COLD / overtime),
            turn=self.turn / fullness**0.5,
            precision=_ROUGHEST * (_FINEST / _ROUGHEST) ** cooled,
            steps=round(min(max(steps, _FEWEST_STEPS), _MOST_STEPS) * (1 + cooled / 3)),
        )


# A map needs a long hot spell to order itself; lone atoms settle at once.
PLAIN = Schedule(
    hot=8, cold=86, batches=4, patches_per_feature=4, rate=0.4, turn=0.22, momentum=0.5, steps=8
)
GROUPED = Schedule(
    hot=100,
    cold=190,
    batches=2,
    patches_per_feature=2,
    rate=0.13,
    turn=0.34,
    momentum=0.9,
    steps=3.7,
)


def schedule_for(groups: Groups, overcompleteness: float = 1.0) -> Schedule:
    """The schedule that suits these groups. A crowded map settles slowly, and gets more batches."""
    if not groups.grouped:
        return PLAIN
    return GROUPED._replace(batches=GROUPED.batches + min(int(overcompleteness / 3), 2))


def measure_shrinkage(groups: Groups, sparsity: float) -> float:
    """How hard the penalty pulls on the average code, where all codes are of one size."""
    return sparsity * float(np.sqrt(groups.matrix.sum(axis=1)).sum()) / groups.features


def regroupings(groups: Groups) -> tuple[int, ...]:
    """A map sorts itself out, but separate groups can hold on to a stray atom for good."""
    return (40, 80) if groups.grouped and not isinstance(groups, Torus) else ()


def first_release_rates(groups: Groups, n_steps: np.ndarray) -> np.ndarray:
    """The rates that release 0.1.0 used, which its run files do not hold."""
    rate, decay = (0.12, 2) if groups.grouped else (0.5, 0.5)
    cooling = np.maximum(1, n_steps / schedule_for(groups).hot)
    return rate * cooling**-decay * np.minimum(1, 6 / cooling)


def _batch_size(wanted: float) -> int:
    return min(_BATCH_UNIT * max(1, round(wanted / _BATCH_UNIT)), _LARGEST_BATCH)
