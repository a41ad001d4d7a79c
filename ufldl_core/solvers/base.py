"""What every solver offers to the training loop."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ufldl_core.kernels.penalty import make_penalty
from ufldl_core.settings import Settings
from ufldl_core.solvers.groups import group_factors
from ufldl_core.whitening import Whitening


@dataclass(frozen=True, eq=False)
class State:
    """All that a solver remembers: numbers, arrays and sequences of them. None is mutated."""

    weights: np.ndarray
    n_steps: int = 0  # steps since the schedule began


class Step(NamedTuple):
    state: State
    terms: dict[str, float]  # the cost per patch is their sum
    step_size: float
    finished: str = ""  # why there is no point in another step


class Solver(ABC):
    """Minimises one model's cost on whitened `patches` (m, n), in their precision.

    `step` is a pure function of the state. So a step that is cancelled leaves no trace, and a
    saved state continues to the very result of an unbroken run.
    """

    state_type: ClassVar[type[State]] = State

    def __init__(self, patches: np.ndarray, whitening: Whitening, settings: Settings) -> None:
        self.patches, self.whitening, self.settings = patches, whitening, settings
        self.penalty = make_penalty(group_factors(settings), settings.smoothing, patches.dtype)
        self.shape = (settings.features, patches.shape[1])

    def random(self, *purpose: int) -> np.random.Generator:
        """The run's random numbers for one purpose, such as one iteration."""
        return np.random.default_rng([self.settings.seed, 1, *purpose])

    @abstractmethod
    def first_weights(self) -> np.ndarray:
        """Where a run starts."""

    @abstractmethod
    def step(self, state: Any) -> Step:
        """Take one iteration from `state`, a `state_type`."""
