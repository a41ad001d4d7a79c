"""Running blocks of work on several cores, with progress and prompt cancellation."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import TypeVar

from ufldl_core import progress
from ufldl_core.data.limits import require_memory

Job = TypeVar("Job")

_WORKING_BYTES = 750_000_000  # for all the images in hand at one time
_REPORT_SECONDS = 0.05


def worker_count(threads: int | None, bytes_each: int) -> int:
    """As many workers as there are cores to use, or fewer where the images are very large."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = max(1, min(threads or cores or 1, _WORKING_BYTES // max(bytes_each, 1)))
    require_memory(workers * bytes_each, "the largest image")
    return workers


def run_all(work: Callable[[Job], None], jobs: Sequence[Job], workers: int, stage: str) -> None:
    """Do every job. If one fails or the caller cancels, the rest stop at their next report."""
    abandoned = threading.Event()

    def stop_if_abandoned(stage: str, fraction: float | None) -> None:
        if abandoned.is_set():
            raise progress.Cancelled

    def watched(job: Job) -> None:
        with progress.watching(stop_if_abandoned):
            progress.report()
            work(job)

    running: deque[Future[None]] = deque()
    with ThreadPoolExecutor(workers, "ufldl-read") as pool:
        try:
            for done in range(len(jobs)):
                upcoming = jobs[done + len(running) : done + 4 * workers]
                running.extend(pool.submit(copy_context().run, watched, job) for job in upcoming)
                progress.report(stage, done / len(jobs))
                while not wait([running[0]], _REPORT_SECONDS).done:
                    progress.report(stage, done / len(jobs))
                running.popleft().result()
        finally:
            abandoned.set()
