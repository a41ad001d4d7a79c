"""A sweep's tasks in this process, one after another, each on all cores."""

from collections.abc import Iterator
from functools import partial

from ufldl_core.progress import report
from ufldl_core.runs.driver import finish
from ufldl_core.runs.run import Run
from ufldl_core.sweep.jobs import Job, Outcome
from ufldl_core.sweep.tasks import Listener, Task, ended, failed, training_of


def work_through(tasks: Iterator[Task], tell: Listener) -> None:
    """Train the tasks, and `tell` each outcome."""
    for outcome in map(_train, tasks):  # holds no task while the next one's data is prepared
        tell(outcome)


def _train(task: Task) -> Outcome:
    job = task.job
    try:
        training = training_of(task.prepared, job.settings, task.run)
        on_step = partial(_report_step, job)
        run = finish(training, job.path, overwrite=task.run is not None, on_step=on_step)
    except Exception as error:
        return failed(job, error)
    return ended(job, run, task.status)


def _report_step(job: Job, run: Run) -> None:
    stage = f"Training {', '.join(job.labels)}".strip()
    report(stage, run.progress)
