"""Background threads that take turns among short, cancellable jobs."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, QThread, Signal

from ufldl_core.errors import UfldlError, addressing
from ufldl_core.progress import Cancelled, watching

Work = Callable[[], Any]
Callback = Callable[[Any], object] | None  # gets the result, or the UfldlError

_BLINK = 0.25  # seconds


class Priority(IntEnum):
    """Which job a worker takes next."""

    URGENT = 0  # short, and somebody is looking
    LONG = 1  # lends a turn to another job at each progress report
    ROUTINE = 2


class Again(NamedTuple):
    """What a job returns to be run once more, no sooner than `delay` seconds from now."""

    delay: float = 0.0


@dataclass(eq=False)
class Job:
    """A piece of work, with the callbacks for its result."""

    work: Work
    done: Callback
    failed: Callback
    priority: Priority
    cancelled: bool = False
    due: float = field(default_factory=time.monotonic)
    began: float = 0.0
    stage: tuple[str, float | None] = ("", None)
    result: Any = None
    problem: UfldlError | None = None

    def cancel(self) -> None:
        """Stop at the next progress report. Neither callback is called after this."""
        self.cancelled = True


class Worker(QThread):
    """Runs jobs one at a time. Their callbacks are called on the window's thread."""

    failed = Signal(object)  # the errors of jobs that have no `failed` of their own
    _ended = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.setStackSize(16 << 20)  # LLVM and LAPACK overflow macOS's default
        self._queue: list[Job] = []
        self._running: list[Job] = []
        self._undelivered: set[Job] = set()
        self._wake = threading.Condition()
        self._closing = False
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self.start()

    def submit(
        self,
        work: Work,
        done: Callback = None,
        failed: Callback = None,
        priority: Priority = Priority.ROUTINE,
    ) -> Job:
        job = Job(work, done, failed, priority)
        self._undelivered.add(job)
        self._enqueue(job)
        return job

    @property
    def idle(self) -> bool:
        """Whether every job has ended, and its callback has been called."""
        return not self._undelivered

    @property
    def stage(self) -> tuple[str, float | None]:
        """What the running job last reported, once it has taken long enough to be worth telling."""
        slow = [job for job in tuple(self._running) if time.monotonic() - job.began > _BLINK]
        return next((job.stage for job in slow if job.stage[0]), ("", None))

    def drain(self) -> None:
        """Block until the jobs that are queued now have had their turn."""
        reached = threading.Event()
        self.submit(reached.set)
        reached.wait()

    def close(self, *, finish: bool = False) -> None:
        """End the thread, after finishing or cancelling its jobs. No callback follows."""
        with self._wake:
            self._closing = True
            for job in () if finish else self._undelivered:
                job.cancel()
            self._wake.notify()
        self.wait()
        for job in self._undelivered:
            job.cancel()

    def run(self) -> None:
        while True:
            with self._wake:
                while (job := self._take()) is None:
                    if self._closing:
                        return
                    soonest = min((job.due for job in self._queue), default=None)
                    self._wake.wait(soonest and soonest - time.monotonic())
            self._perform(job)
            del job  # or its data would outlive it, for as long as the thread sleeps

    def _enqueue(self, job: Job) -> None:
        with self._wake:
            self._queue.append(job)
            self._wake.notify()

    def _take(self, lent: bool = False) -> Job | None:
        with self._wake:
            now = time.monotonic()
            ready = [job for job in self._queue if job.due <= now or job.cancelled]
            ready = [job for job in ready if not (lent and job.priority == Priority.LONG)]
            job = min(ready, key=lambda job: job.priority, default=None)
            if job:
                self._queue.remove(job)
            return job

    def _perform(self, job: Job) -> None:
        def watch(stage: str, fraction: float | None) -> None:
            if job.cancelled:
                raise Cancelled
            if stage or fraction is not None:
                job.stage = (stage, fraction)
            lends = job.priority == Priority.LONG and fraction is not None
            if lends and (other := self._take(lent=True)):
                self._perform(other)

        job.result, job.began = None, time.monotonic()
        self._running.append(job)
        try:
            with watching(watch), addressing("window"):
                watch("", None)
                job.result = job.work()
        except Cancelled:
            pass
        except UfldlError as error:
            job.problem = error.with_traceback(None)
        except Exception as error:  # A bug must not take the user's runs down with it.
            logging.getLogger(__name__).exception("A background job failed")
            job.problem = UfldlError(f"Something unexpected went wrong: {error!r}")
        self._running.pop()
        if isinstance(job.result, Again):
            job.due, job.stage = time.monotonic() + job.result.delay, ("", None)
            self._enqueue(job)
        else:
            self._ended.emit(job)

    def _deliver(self, job: Job) -> None:
        self._undelivered.discard(job)
        if not job.cancelled:
            if job.problem:
                (job.failed or self.failed.emit)(job.problem)
            elif job.done:
                job.done(job.result)
        job.done = job.failed = None  # They refer back to the job, and would keep its data alive.


class Workers(QObject):
    """Every kernel is launched from `kernels`: a second launching thread can abort the process."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.kernels, self.files, self.pictures = self.all = tuple(Worker(self) for _ in range(3))

    @property
    def idle(self) -> bool:
        return all(worker.idle for worker in self.all)

    def close(self) -> None:
        self.pictures.close()
        self.files.close(finish=True)  # what the user asked to be written gets written
        self.kernels.close()


class LatestJob:
    """The jobs of one purpose, such as a panel's: a new request makes earlier ones pointless."""

    def __init__(self, worker: Worker, priority: Priority = Priority.ROUTINE) -> None:
        self._worker, self._priority = worker, priority
        self._jobs: list[Job] = []

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, work: Work, done: Callback = None, failed: Callback = None) -> None:
        """Cancel the earlier jobs, and queue this one."""
        self.cancel()
        self.append(work, done, failed)

    def append(self, work: Work, done: Callback = None, failed: Callback = None) -> None:
        def then(callback: Callback) -> Callback:
            def call(value: Any) -> None:
                self._jobs.remove(job)
                if callback:
                    callback(value)

            return call

        failed = failed or self._worker.failed.emit
        job = self._worker.submit(work, then(done), then(failed), self._priority)
        self._jobs.append(job)

    def cancel(self) -> None:
        while self._jobs:
            self._jobs.pop().cancel()
