"""The signals that stop a command in good order."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Ctrl-C, a request to end, and Ctrl-Break: on Windows, the one that another program can send.
STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)
]


class Interrupted(KeyboardInterrupt):
    """A signal ended the command. `advice` says what was kept, and how to go on."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.signal, self.advice = number, ""


@contextmanager
def _handling(handler: Callable[[int], None]) -> Iterator[None]:
    allowed = threading.current_thread() is threading.main_thread()
    numbers = STOP_SIGNALS if allowed else []
    before = {each: signal.signal(each, lambda number, _: handler(number)) for each in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextmanager
def interruptible() -> Iterator[None]:
    """A signal raises `Interrupted` at once."""

    def stop(number: int) -> None:
        raise Interrupted(number)

    with _handling(stop):
        yield


@contextmanager
def deferred() -> Iterator[Callable[[], None]]:
    """A signal waits for a call to the function given, so that it cannot cut a save short.

    A second signal does not wait.
    """
    received: list[int] = []

    def stop_if_asked() -> None:
        if received:
            raise Interrupted(received[0])

    def note(number: int) -> None:
        stop_if_asked()
        received.append(number)

    with _handling(note):
        yield stop_if_asked
