"""What every solver offers to the training loop."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ufldl_core import kernels
from ufldl_core.data import SampleShape
from ufldl_core.features import unit_rows
from ufldl_core.settings import Settings
from ufldl_core.solvers.groups import Groups
from ufldl_core.solvers.stopping import USUAL_TOLERANCE
from ufldl_core.whitening import Whitening


@dataclass(frozen=True, eq=False)
class State:
    """All that a solver remembers: numbers, arrays and sequences of them. None is mutated."""

    weights: np.ndarray
    n_steps: int = 0  # steps since the schedule began


class Step(NamedTuple):
    """What one iteration gives."""

    state: State
    terms: dict[str, float]  # the cost per patch is their sum
    step_size: float
    finished: str = ""  # why there is no point in another step


class Milestone(NamedTuple):
    """After so many steps, a solver does something new."""

    n_steps: int
    label: str


@dataclass(frozen=True, eq=False)
class Problem:
    """What a solver is given. It works in the precision of the `patches`."""

    patches: np.ndarray  # (m, n), whitened; or crops (m, H, W, c), for a model that asks for them
    whitening: Whitening
    shape: SampleShape
    settings: Settings
    groups: Groups
    held_out: np.ndarray | None = None  # like `patches`; given only to a solver that stops by them


def make_penalty(
    groups: Groups, settings: Settings, dtype: np.dtype, variance: float = 1.0
) -> "kernels.penalty.Penalty":
    """P(s), in the form that kernels take.

    As in Olshausen and Field, log(1 + s²) and log cosh s measure s against the data's `variance`.
    Otherwise the codes would lie where those are quadratic, and nothing would be sparse.
    """
    smoothing = settings.smoothing if settings.penalty == "sqrt" else variance
    return kernels.penalty.make_penalty(groups.factors, smoothing, dtype, settings.penalty)


class Solver(ABC):
    """Minimises one model's cost.

    `step` is a pure function of the state. So a step that is cancelled leaves no trace, and a
    saved state continues to the very result of an unbroken run.
    """

    state_type: ClassVar[type[State]] = State
    variance: ClassVar[float] = 1.0  # of the whitened values

    def __init__(self, problem: Problem) -> None:
        self.problem, self.patches, self.settings = problem, problem.patches, problem.settings
        self.penalty = make_penalty(
            problem.groups, self.settings, self.patches.dtype, self.variance
        )
        fallback = USUAL_TOLERANCE if problem.held_out is None else 0.0
        self.tolerance = fallback if self.settings.tolerance is None else self.settings.tolerance
        self.shape = (problem.settings.features, problem.patches.shape[1])

    def random(self, *purpose: int) -> np.random.Generator:
        """The run's random numbers for one purpose, such as one iteration."""
        return np.random.default_rng([self.settings.seed, 1, *purpose])

    @abstractmethod
    def first_weights(self) -> np.ndarray:
        """Where a run starts."""

    def adopt_weights(self, weights: np.ndarray) -> np.ndarray:
        """The nearest start to rows (k, n) that were learned elsewhere, none of them zero."""
        return unit_rows(weights).astype(self.patches.dtype)

    def first_state(self, weights: np.ndarray) -> State:
        """The state in which a run begins, given only its weights."""
        return self.state_type(weights)

    def rebuild_state(self, weights: np.ndarray, n_steps: int, step_size: float) -> State:
        """The state at a snapshot, as far as its weights and the last step's size tell."""
        return self.state_type(weights, n_steps)

    @abstractmethod
    def step(self, state: Any) -> Step:
        """Take one iteration from `state`, a `state_type`."""
