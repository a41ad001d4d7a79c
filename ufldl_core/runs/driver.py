"""Driving a run to its end without a window, with checkpoints on the way."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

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
    loop ends, on Ctrl-C too.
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
                due = time.monotonic() + CHECKPOINT_SECONDS
                run.save(out, overwrite=True)
    finally:
        if out is not None:
            training.run.save(out, overwrite=True)
    return training.run
