"""Driving a run to its end, for `train` and `resume`."""

from pathlib import Path

from ufldl_core.cli.bars import say, stage_bars, training_bar
from ufldl_core.cli.messages import describe_end
from ufldl_core.cli.signals import Interrupted, deferred
from ufldl_core.errors import UfldlError
from ufldl_core.runs.driver import finish
from ufldl_core.runs.run import Run
from ufldl_core.runs.training import Training
from ufldl_core.shell import command_line


def train_to_file(training: Training, out: Path, overwrite: bool) -> None:
    """Train with a bar and checkpoints. A signal saves the run, and says how to resume it."""
    try:
        with (
            deferred() as stop_if_asked,
            stage_bars(stop_if_asked),
            training_bar(training.run) as show,
        ):

            def on_step(run: Run) -> None:
                show(run)
                stop_if_asked()

            run = finish(training, out, overwrite=overwrite, on_step=on_step)
    except Interrupted as stop:
        command = command_line(["ufldl", "resume", str(out)])
        stop.advice = f"The run is saved. Continue it with: {command}"
        raise
    if run.diverged:
        raise UfldlError(f"{run.finished} It is in {out}, from iteration {run.iteration:,}.")
    say(*describe_end(run), f"Saved {out}.")
