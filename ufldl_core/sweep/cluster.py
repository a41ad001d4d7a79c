"""A sweep's tasks on a Dask cluster that shares no files with this process.

A worker gets the prepared patches and a run, trains for a few seconds, and sends the run back
to be saved here. So a killed worker, or a killed sweep, loses only those seconds.
"""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from ufldl_core.errors import UfldlError
from ufldl_core.progress import report
from ufldl_core.runs.driver import CHECKPOINT_SECONDS, save_again
from ufldl_core.runs.preparation import Prepared
from ufldl_core.runs.run import Run
from ufldl_core.settings import Settings
from ufldl_core.sweep.jobs import Job
from ufldl_core.sweep.tasks import Listener, Task, ended, failed, training_of

try:
    import distributed
except ImportError:
    raise UfldlError("--scheduler needs Dask: pip install 'ufldl-studio[dask]'.") from None

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
_MOST_LOSSES = 3  # in a row; then the run itself is taken to be what kills its workers
_LOSSES = (distributed.KilledWorker, CancelledError)

_one_run = threading.Lock()  # per worker process, however many threads or sweeps it serves


def advance(prepared: Prepared, settings: Settings, run: Run | None, seconds: float) -> Run:
    """On a worker: train until the run stops, or the time is up."""
    with _one_run:
        training, due = training_of(prepared, settings, run), time.monotonic() + seconds
        while not training.step().stop_reason and time.monotonic() < due:
            pass
        return training.run


def work_through(tasks: Iterator[Task], tell: Listener, address: str) -> None:
    """Train the tasks on the workers of the scheduler at `address`, and `tell` each outcome."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UfldlError(f"Cannot reach the scheduler at {address} ({error}).") from error
    # Dask would log the same failures that are reported here.
    with distributed.utils.silence_logging_cmgr(logging.CRITICAL), client, client.as_current():
        _Dispatcher(client, tasks, tell).run()


class _Dispatcher:
    """Keeps one task on each worker process."""

    def __init__(self, client: Any, tasks: Iterator[Task], tell: Listener) -> None:
        self._client, self._tasks, self._tell = client, tasks, tell
        self._waiting: deque[Task] = deque()
        self._running: dict[Any, tuple[str, Task]] = {}  # by future
        self._sent: dict[str, tuple[Prepared, Any]] = {}  # by worker: the data that it holds
        self._losses: Counter[Job] = Counter()

    def run(self) -> None:
        while self._has_waiting() or self._running:
            for worker in self._idle_workers():
                if self._has_waiting():
                    self._submit(self._waiting.popleft(), worker)
            report("Training on the cluster" if self._running else "Waiting for a worker")
            if not self._running:
                time.sleep(_POLL_SECONDS)
                continue
            with suppress(TimeoutError, CancelledError):
                distributed.wait(list(self._running), _POLL_SECONDS, "FIRST_COMPLETED")
            for future in [each for each in self._running if each.done()]:
                self._collect(future, *self._running.pop(future))

    def _has_waiting(self) -> bool:
        if not self._waiting and (task := next(self._tasks, None)):
            self._waiting.append(task)
        return bool(self._waiting)

    def _idle_workers(self) -> set[str]:
        try:
            workers = set(self._client.nthreads())
        except (OSError, RuntimeError, AttributeError) as error:
            raise UfldlError("The scheduler is gone. Run the sweep again to go on.") from error
        return workers - {worker for worker, _ in self._running.values()}

    def _submit(self, task: Task, worker: str) -> None:
        try:
            if worker not in self._sent or self._sent[worker][0] is not task.prepared:
                self._sent[worker] = task.prepared, self._send(task.prepared, worker)
            run = task.run and self._send(task.run, worker)
        except (OSError, KeyError):
            self._lost(task, worker)
            return
        future = self._client.submit(
            advance,
            self._sent[worker][1],
            task.job.settings,
            run,
            CHECKPOINT_SECONDS,
            workers=[worker],
            allow_other_workers=True,
            pure=False,
        )
        self._running[future] = worker, task

    def _send(self, value: object, worker: str) -> Any:
        return self._client.scatter([value], [worker], hash=False, timeout=_CONNECT_SECONDS)[0]

    def _collect(self, future: Any, worker: str, task: Task) -> None:
        try:
            run = future.result()
            if task.run is None:
                run.save(task.job.path)
            else:
                save_again(run, task.job.path, last=bool(run.stop_reason))
        except _LOSSES:
            self._lost(task, worker)
        except Exception as error:
            self._tell(failed(task.job, error))
        else:
            task.run, self._losses[task.job] = run, 0
            if run.stop_reason:
                self._tell(ended(task.job, run, task.status))
            else:
                self._waiting.appendleft(task)

    def _lost(self, task: Task, worker: str) -> None:
        self._sent.pop(worker, None)
        self._losses[task.job] += 1
        if self._losses[task.job] < _MOST_LOSSES:
            self._waiting.appendleft(task)
        else:
            error = UfldlError(f"Its worker died {_MOST_LOSSES} times. It may need more memory.")
            self._tell(failed(task.job, error))
