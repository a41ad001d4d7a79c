"""Driving a run to its end without a window, with checkpoints on the way."""

import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ufldl_core.errors import FileLocked
from ufldl_core.runs.run import Run

if TYPE_CHECKING:
    from ufldl_core.runs.training import Training

CHECKPOINT_SECONDS = 5.0


def finish(
    training: "Training",
    out: str | Path | None = None,
    *,
    overwrite: bool = False,
    on_step: Callable[[Run], object] | None = None,
) -> Run:
    """Step until the run stops. `out` is written at once, every few seconds, and at the end.

    The first write shows a bad path before any work is at stake. The last is made however the
    loop ends, on Ctrl-C too. While another program holds the file, training goes on.
    """
    if out is not None:
        training.run.save(out, overwrite=overwrite)
    due = time.monotonic() + CHECKPOINT_SECONDS
    try:
        while not training.run.stop_reason:
            run = training.step()
            if on_step:
                on_step(run)
            if out is not None and time.monotonic() >= due:
                save_again(run, Path(out), last=False)
                due = time.monotonic() + CHECKPOINT_SECONDS
    finally:
        if out is not None:
            save_again(training.run, Path(out), last=True)
    return training.run


def save_again(run: Run, out: Path, *, last: bool) -> None:
    """Renew the run's file. If that is locked, skip a checkpoint, and put the `last` beside it."""
    try:
        run.save(out, overwrite=True)
    except FileLocked as error:
        if not last:
            return
        names = (out.with_stem(f"{out.stem}-{number}") for number in itertools.count(2))
        run.save(spare := next(name for name in names if not name.exists()))
        raise FileLocked(f"{error} The run is saved as {spare} instead.") from error
