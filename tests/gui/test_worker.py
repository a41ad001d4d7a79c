import threading

import pytest

from ufldl_core.errors import UfldlError
from ufldl_core.progress import report
from ufldl_gui.worker import Again, LatestJob, Priority, Worker


@pytest.fixture
def worker(qapp):
    worker = Worker(qapp)
    yield worker
    worker.close()
    worker.deleteLater()


def endless():
    while True:
        report("Working", 0.5)


def test_urgent_jobs_go_first_and_answer_on_the_windows_thread(worker, qtbot):
    gate, order = threading.Event(), []
    worker.submit(gate.wait, priority=Priority.URGENT)
    for priority in reversed(Priority):
        worker.submit(
            priority.name.lower,
            lambda name: order.append((name, threading.current_thread())),
            None,
            priority,
        )
    gate.set()
    qtbot.waitUntil(lambda: worker.idle)
    assert order == [(name, threading.main_thread()) for name in ("urgent", "long", "routine")]


@pytest.mark.parametrize(
    ("work", "priority"), [(endless, Priority.LONG), (Again, Priority.ROUTINE)]
)
def test_work_that_never_ends_takes_turns_and_can_be_cancelled(worker, qtbot, work, priority):
    slot, results = LatestJob(worker, priority), []
    slot.submit(work, results.append, results.append)
    worker.submit(lambda: "served", results.append)
    qtbot.waitUntil(lambda: results == ["served"])
    slot.cancel()
    qtbot.waitUntil(lambda: worker.idle)
    assert results == ["served"]


def test_a_refusal_is_passed_on(worker, qtbot):
    def refuse():
        raise UfldlError("No.")

    errors = []
    worker.failed.connect(errors.append)
    worker.submit(refuse)
    qtbot.waitUntil(lambda: bool(errors))
    assert list(map(str, errors)) == ["No."]
