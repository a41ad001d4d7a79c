"""A solution in a process of its own, where an error, an endless loop or a crash costs nothing."""

import os
import queue
import secrets
import shutil
import subprocess
import tempfile
import threading
import time
import weakref
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

import numpy as np
import psutil

from ufldl_core.errors import DataError, UfldlError
from ufldl_core.progress import report
from ufldl_core.solutions.exercises import EXERCISES, Exercise
from ufldl_core.solutions.languages import language_of
from ufldl_core.solutions.terms import Arguments

PATIENCE = 20.0  # seconds for loading the file, or for one call on a small problem
_LONGEST_LINE = 1 << 16


class SolutionFailed(UfldlError):
    """The user's code raised an error, gave no usable result, did not return, or crashed."""

    @property
    def is_written(self) -> bool:
        """False if it only says what the template does."""
        return not str(self).startswith("NotImplementedError")


class SolutionProcess:
    """Runs the file at `path`, and starts it again after a crash. `functions` are those it has."""

    def __init__(self, path: str | Path, patience: float | None = None) -> None:
        self.path, self._patience = Path(path).expanduser().absolute(), patience or PATIENCE
        self._folder, self._mark = Path(tempfile.mkdtemp(prefix="ufldl-")), secrets.token_hex(8)
        self._running: list[subprocess.Popen[bytes]] = []
        self.close = weakref.finalize(self, _clean_up, self._running, self._folder)
        try:
            self._language = language_of(self.path, self._folder, self._mark)
            defined = {name.replace("_", "").lower(): name for name in self._start().split()}
            self._names = {
                name: defined[name.lower()] for name in EXERCISES if name.lower() in defined
            }
            if not self._names:
                raise DataError(f"{self.path.name} defines none of {', '.join(EXERCISES)}.")
        except SolutionFailed as failure:
            self.close()
            raise SolutionFailed(f"{self.path.name} cannot be loaded. {failure}") from None
        except BaseException:
            self.close()
            raise
        self.functions = list(self._names)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, exercise: Exercise, given: Arguments) -> tuple[float, np.ndarray]:
        """The cost, and the gradient shaped like the variable. Arrays must not be changed later."""
        if not self._running:
            self._start()
        new, arguments, shape = {}, [], given[exercise.variable].shape
        for name in exercise.arguments:
            value = given[name]
            if not isinstance(value, np.ndarray):
                arguments.append(value)
                continue
            flat = name == exercise.variable and self._language.flattens
            arguments.append(key := f"{name}_flat" if flat else name)
            if self._sent.get(key) is not value:
                np.ascontiguousarray(value.T, float).tofile(self._folder / key)
                self._sent[key], new[key] = value, (value.size,) if flat else value.shape
        answer = self._ask(self._language.word_call(self._names[exercise.name], arguments, new))
        found, numbers = tuple(map(int, answer.split())), np.fromfile(self._folder / "answer")
        size = int(np.prod(shape))
        as_vector = self._language.flattens or len(shape) == 1
        if found != shape and not (as_vector and max(found, default=0) == size == len(numbers) - 1):
            raise SolutionFailed(
                f"The gradient has the shape {found}, and {exercise.variable} {shape}."
            )
        if not np.isfinite(numbers).all():
            raise SolutionFailed("The cost or the gradient holds NaN or Inf.")
        return float(numbers[0]), numbers[1:].reshape(shape, order="F")

    def _start(self) -> str:
        command, first_line = self._language.start()
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self.path.parent,
            env=os.environ | {"MPLBACKEND": "Agg"},  # or a plot would wait to be closed
            start_new_session=True,  # Ctrl-C is for this program, which then saves and tidies up.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._running.append(process)
        self._sent: dict[str, np.ndarray] = {}
        self._answers: queue.SimpleQueue[str] = queue.SimpleQueue()
        listening = (process.stdout, self._mark, self._answers)
        threading.Thread(target=_listen, args=listening, daemon=True).start()
        return self._ask(first_line)

    def _ask(self, line: str) -> str:
        pipe, due = self._running[0].stdin, time.monotonic() + self._patience
        assert pipe
        try:
            with suppress(OSError):  # If it has died, its last words say more.
                pipe.write(f"{line}\n".encode() if line else b"")
                pipe.flush()
            while (answer := _poll(self._answers)) is None:
                report()
                if time.monotonic() > due:
                    raise SolutionFailed(
                        f"It gave no answer in {self._patience:g} seconds: an endless loop?"
                    )
            outcome, _, text = answer.partition(" ")
            if outcome == "ended":
                raise SolutionFailed(f"It crashed or quit. {text}".strip())
        except BaseException:
            _stop(self._running)
            raise
        if outcome == "failed":
            self._sent.clear()
            raise SolutionFailed(text[:500].rstrip(" :."))
        return text


def _poll(answers: "queue.SimpleQueue[str]") -> str | None:
    with suppress(queue.Empty):
        return answers.get(timeout=0.05)
    return None


def _listen(output: IO[bytes], mark: str, answers: "queue.SimpleQueue[str]") -> None:
    """Pass the answers on, and of all that the solution prints keep only the last words."""
    last: deque[str] = deque(maxlen=2)
    with output:
        while line := output.readline(_LONGEST_LINE):
            text = line.decode(errors="replace").strip()
            if text.startswith(mark):
                answers.put(text.removeprefix(mark).strip())
                last.clear()
            elif text:
                last.append(text[:200])
    answers.put(f"ended {' '.join(last)}")


def _stop(running: list["subprocess.Popen[bytes]"]) -> None:
    while running:
        process = running.pop()
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()
        with suppress(OSError):
            assert process.stdin
            process.stdin.close()


def _clean_up(running: list["subprocess.Popen[bytes]"], folder: Path) -> None:
    _stop(running)
    shutil.rmtree(folder, ignore_errors=True)
