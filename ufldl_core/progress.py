"""Progress and cancellation for long jobs.

Long code calls `report` between blocks of work. Whoever started it may be `watching`, and
cancels by raising `Cancelled` from the watcher. Watchers belong to the thread that set them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, float | None], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class Cancelled(Exception):
    """The job was abandoned at its owner's request, and changed nothing."""


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Send this thread's reports to `watcher(stage, fraction)` for the length of the block."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(stage: str = "", fraction: float | None = None) -> None:
    """Say how far `stage` has come. With no stage, only offer the chance to cancel."""
    if watcher := _watcher.get():
        watcher(stage, fraction)


@contextmanager
def part(stage: str, start: float, stop: float) -> Iterator[None]:
    """Count the block's own progress, whatever it calls it, as `start` to `stop` of `stage`."""
    outer = _watcher.get() or (lambda stage, fraction: None)

    def relay(inner: str, fraction: float | None) -> None:
        if fraction is None:
            outer(inner, None)
        else:
            outer(stage, start + fraction * (stop - start))

    with watching(relay):
        report(stage, 0)
        yield
