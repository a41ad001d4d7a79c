"""Progress bars, on standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tqdm import tqdm

from ufldl_core import progress

if TYPE_CHECKING:
    from ufldl_core.runs.run import Run

# Bars are drawn by one process; tqdm's own lock would start multiprocessing.
tqdm.set_lock(threading.RLock())
tqdm.monitor_interval = 0

_LOG_INTERVAL_SECONDS = 10


class _StageBar:
    """One line that shows the latest stage. It is wiped before anything else is written."""

    def __init__(self) -> None:
        self._stage = ""
        self._bar: tqdm | None = None

    def show(self, stage: str, fraction: float | None) -> None:
        if not stage or not sys.stderr.isatty():
            return
        if self._bar is None or stage != self._stage:
            self.wipe()
            form = "{desc}..." if fraction is None else "{l_bar}{bar}| {elapsed}<{remaining}"
            self._stage, self._bar = stage, tqdm(None, stage, 1.0, leave=False, bar_format=form)
        if fraction is not None:
            self._bar.update(min(fraction, 1.0) - self._bar.n)

    def wipe(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


_stage_bar = _StageBar()


@contextmanager
def stage_bars(stop_if_asked: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Show the stages that the block reports, on a terminal only."""

    def watch(stage: str, fraction: float | None) -> None:
        stop_if_asked()
        _stage_bar.show(stage, fraction)

    try:
        with progress.watching(watch):
            yield
    finally:
        _stage_bar.wipe()


def say(*lines: str) -> None:
    """Print on standard output, clear of any bar."""
    _stage_bar.wipe()
    for line in lines:
        print(line)


@contextmanager
def training_bar(start: "Run") -> Iterator[Callable[["Run"], None]]:
    """A function that shows each step. The bar appears with the first, and seldom in a log."""
    bar = None

    def show(run: "Run") -> None:
        nonlocal bar
        _stage_bar.wipe()
        if bar is None:
            total = None if run.progress is None else run.settings.max_iterations
            bar = tqdm(
                desc="Training",
                total=total,
                initial=start.iteration,
                mininterval=0.1 if sys.stderr.isatty() else _LOG_INTERVAL_SECONDS,
                miniters=1,
            )
        if run.iteration:
            bar.set_postfix_str(f"cost {run.history['cost'][-1]:.6g}", refresh=False)
        if run.stop_reason:
            bar.total = run.iteration  # most runs converge long before their limit
        bar.update(run.iteration - bar.n)

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()
