"""The work that is left in a sweep, wherever it is then done."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ufldl_core.data import Source
from ufldl_core.errors import UfldlError
from ufldl_core.progress import Cancelled
from ufldl_core.runs.preparation import Prepared, preparation_key, prepare, prepare_again
from ufldl_core.runs.run import Run
from ufldl_core.runs.training import Training
from ufldl_core.settings import Settings
from ufldl_core.sweep.jobs import Job, Outcome, Status

Listener = Callable[[Outcome], None]


@dataclass(eq=False)
class Task:
    """A job with its data, and with its run as far as that is saved."""

    job: Job
    prepared: Prepared
    run: Run | None
    status: Status  # to report, if all goes well


def training_of(prepared: Prepared, settings: Settings, run: Run | None) -> Training:
    """A new training or, given its saved `run`, the continuation of one."""
    if run is None:
        return Training.start(prepared, settings)
    settings = run.settings.with_derived_values(threads=settings.threads)
    return Training(replace(run, origin=prepared.origin, settings=settings), prepared)


def ended(job: Job, run: Run, status: Status) -> Outcome:
    """The outcome of a job whose run has stopped."""
    status = "failed" if run.diverged else status
    read = f"Read {run.origin.name} as {run.origin.summary}."
    whitened = f"Whitening: {run.whitening.method}."
    return Outcome(job, status, run.stop_reason, (read, whitened, *run.notes))


def failed(job: Job, error: Exception) -> Outcome:
    """An error as its job's outcome. Cancelling is no failure: it ends the whole sweep."""
    if isinstance(error, Cancelled):
        raise error
    return Outcome(job, "failed", str(error) if isinstance(error, UfldlError) else repr(error))


def open_tasks(source: Source, jobs: list[Job], tell: Listener) -> Iterator[Task]:
    """The unfinished jobs, with the data prepared once for all that can share it."""
    groups: dict[object, list[Job]] = {}
    for job in jobs:
        groups.setdefault(preparation_key(job.settings), []).append(job)
    for group in groups.values():
        prepared = own = None
        for job in group:
            try:
                run = job.saved_run()
                # A migrated run keeps the patches that it had, which may also be fewer.
                if run and run.settings.cleaning != job.settings.cleaning:
                    own = prepare_again(run, source)
                else:
                    own = prepared = prepared or prepare(source, job.settings)
                    if run and run.settings.patches < prepared.resolved["patches"]:
                        own = prepare_again(run, source)
                if run:
                    job.require_own(run, own)
                if run is None or not run.stop_reason:
                    yield Task(job, own, run, "resumed" if run else "trained")
                    continue
                outcome = ended(job, run, "skipped")
            except Exception as error:
                outcome = failed(job, error)
            tell(outcome)
