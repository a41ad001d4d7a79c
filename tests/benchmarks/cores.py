"""The speed-up that more cores would give, computed from each lane's time on one.

    python -m tests.benchmarks.cores [DATA...]

The kernels are compiled with a `prange` that runs in order and clocks each lane. Each lane goes to
the first free thread, and a launch lasts until the last has finished. All else is serial.
Memory traffic and the wait for threads are left out: the last column checks that on two cores.
"""

import argparse
import ctypes
import json
import subprocess
import sys
import time
import types

import numba
import numpy as np

import ufldl_core
from tests.benchmarks.measuring import row
from ufldl_core.kernels import compiler

CORES = (2, 4, 6, 8, 16)
JOBS = [
    ("sparse", {}),
    ("sparse", {"patch_size": 16, "features": 256}),
    ("topographic", {}),
    ("topographic-large", {}),
    ("ica", {}),
    ("ica", {"patch_size": 12, "features": 324, "patches": 50_000}),
    ("rica", {"patch_size": 12, "features": 256}),
]

marks, launches = [], []


@ctypes.CFUNCTYPE(None, ctypes.c_int64)
def mark(lanes_left):
    marks.append(time.thread_time())
    if not lanes_left:
        launches.append(np.diff(marks))
        marks.clear()


@numba.njit
def clocked_range(count):
    for lane in range(count):
        mark(count - lane)
        yield lane
    mark(0)


def clocked(kernel):
    names = kernel.__globals__ | {"prange": clocked_range}
    copy = types.FunctionType(kernel.__code__, names, closure=kernel.__closure__)
    return numba.njit(**compiler._OPTIONS)(copy)


def train(data, preset, settings, clock):
    ufldl_core.train(data, preset, **settings | {"patches": 4000, "max_iterations": 2})
    training = ufldl_core.start(data, preset, **settings)
    launches.clear()
    began, compiled = clock(), compiler._compiling.seconds
    while not training.run.stop_reason:
        training.step()
    return clock() - began - (compiler._compiling.seconds - compiled)


def on_cores(count):
    """The seconds that all launches would take."""
    total = 0
    for lanes in launches:
        busy = np.zeros(count)
        for seconds in lanes:
            busy[busy.argmin()] += seconds
        total += busy.max()
    return total


def measured(data):
    """Each job's speed-up on two cores, in a process whose kernels are the real ones."""
    command = [sys.executable, "-m", __spec__.name, "--measure", *(data or ())]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="*")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--unchecked", action="store_true", help="leave out the last column")
    options = parser.parse_args()
    data = options.data or None
    if options.measure:
        times = [
            [train(data, preset, settings | {"threads": n}, time.perf_counter) for n in (1, 2)]
            for preset, settings in JOBS
        ]
        print(json.dumps([one / two for one, two in times]))
        return
    checks = [np.nan] * len(JOBS) if options.unchecked else measured(data)
    compiler.parallel = clocked
    row("Run", "One core, s", "Serial", *(f"{count} cores" for count in CORES), "Measured on 2")
    row(*"-" * (len(CORES) + 4))
    for (preset, settings), check in zip(JOBS, checks, strict=True):
        total = train(data, preset, settings, time.thread_time)
        serial = total - on_cores(1)
        gains = (f"{total / (serial + on_cores(count)):.1f}" for count in CORES)
        name = ", ".join([preset, *(f"{key} {value}" for key, value in settings.items())])
        row(name, f"{total:.1f}", f"{serial / total:.0%}", *gains, f"{check:.1f}")


if __name__ == "__main__":
    main()
