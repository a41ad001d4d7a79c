"""What happens inside a step, told by the solver as it takes it.

A solver calls `note` as it goes, which does nothing unless someone is `recording`. So what is shown
of a step comes from the very code that trains, and a solver that notes nothing still works.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

import numpy as np

from ufldl_core.solvers.geometry import Geometry

_SHOWN_PATCHES = 8


class Line(NamedTuple):
    """A line search begins. It tries `geometry.project(weights - size * direction)`."""

    weights: np.ndarray
    direction: np.ndarray
    geometry: Geometry
    cost_of: Callable[[np.ndarray], float]
    cost: float  # at `weights`
    slope: float  # how fast the cost falls there
    demand: float  # the share of that fall which a trial must deliver; 0 where there is no test


class Trial(NamedTuple):
    """The search tried a step. It ends with the first that it accepts."""

    size: float
    cost: float


class Codes(NamedTuple):
    """Inference has got this far, on a few patches of the batch."""

    patches: np.ndarray  # (j, n)
    codes: np.ndarray  # (j, k)


Event = Line | Trial | Codes | str  # a string says in a sentence what the solver does

_listener: ContextVar[Callable[[Event], None] | None] = ContextVar("listener", default=None)


@contextmanager
def recording() -> Iterator[list[Event]]:
    """Collect what this thread's solver notes, for the length of the block."""
    events: list[Event] = []
    token = _listener.set(events.append)
    try:
        yield events
    finally:
        _listener.reset(token)


def is_recording() -> bool:
    """Whether it is worth working out something to note."""
    return _listener.get() is not None


def note(event: Event) -> None:
    """Tell whoever is recording."""
    if listener := _listener.get():
        listener(event)


def note_codes(patches: np.ndarray, codes: np.ndarray) -> None:
    """Note a stage of inference: the `codes` (b, k) of a batch (b, n)."""
    if is_recording():
        rows = choose_shown(patches)
        note(Codes(patches[rows], codes[rows]))


def choose_shown(patches: np.ndarray) -> np.ndarray:
    """The rows of a few patches, from strong to middling. A faint one's code shows nothing."""
    count = len(patches)
    if count <= _SHOWN_PATCHES:
        return np.arange(count)
    strongest = np.argsort(-np.einsum("ij,ij->i", patches, patches), kind="stable")
    return strongest[count // 20 :: max(1, count // 20)][:_SHOWN_PATCHES]
