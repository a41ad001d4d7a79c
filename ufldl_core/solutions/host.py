"""The program that a Python solution runs in: `host.py SOLUTION FOLDER MARK`.

Each line of its input asks for one call. Arrays pass through files in FOLDER, and each answer is a
line of output that begins with MARK. It imports nothing of this package, and so starts at once.
"""

import json
import os
import runpy
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil


def serve(solution: str, folder: Path, mark: str) -> None:
    """Load the solution, name its functions, and answer calls until the input ends."""
    requests, answers = sys.stdin, sys.stdout
    sys.stdin = Path(os.devnull).open()  # noqa: SIM115  (so that input() cannot wait for ever)
    sys.path[0], sys.argv = str(Path(solution).parent), [solution]
    names: dict[str, Any] = {}
    arrays: dict[str, np.ndarray] = {}

    def load() -> str:
        names.update(runpy.run_path(solution, run_name="solution"))
        return " ".join(name for name, value in names.items() if callable(value))

    def call(request: dict[str, Any]) -> str:
        for name, shape in request["new"].items():
            arrays[name] = np.fromfile(folder / name).reshape(shape[::-1]).T
        # Copies, since a solution may work in place.
        values = (arrays[each].copy() if each in arrays else each for each in request["arguments"])
        result = names[request["function"]](*values)
        if not isinstance(result, tuple | list) or len(result) != 2 or np.size(result[0]) != 1:
            raise TypeError("it must return two things: the cost as one number, and the gradient")
        cost, gradient = (np.asarray(each, float) for each in result)
        np.append(cost, gradient.ravel("F")).tofile(folder / "answer")
        return " ".join(map(str, gradient.shape))

    def answer(work: Callable[[], str]) -> None:
        try:
            text = f"ok {work()}"
        except BaseException as error:
            frames = [
                each
                for each in traceback.extract_tb(error.__traceback__)
                if each.filename == solution
            ]
            place = f" in line {frames[-1].lineno}" if frames else ""
            text = f"failed {type(error).__name__}{place}: {error}"
        print(f"\n{mark}", *text.split(), file=answers, flush=True)

    answer(load)
    for line in requests:
        answer(partial(call, json.loads(line)))


def _end_with(parent: psutil.Process) -> None:
    """An endless loop would otherwise outlive a parent that was killed."""
    while parent.is_running():
        time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with, args=[psutil.Process(os.getppid())], daemon=True).start()
    serve(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
