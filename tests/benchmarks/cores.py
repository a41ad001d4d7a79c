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
from numba.extending import intrinsic

import ufldl_core
from tests.benchmarks.measuring import row
from ufldl_core.kernels import compiler

CORES = (2, 4, 6, 8, 16)
JOBS = [
    ("sparse", {}),
    ("ica", {}),
    ("sparse", {"patch_size": 16, "features": 529, "sparsity": 0.8}),
    ("topographic", {"patch_size": 16, "features": 484}),
    ("ica", {"patch_size": 16, "features": 400, "patches": 100_000}),
    ("rica", {"patch_size": 16, "features": 529}),
    ("linear-decoder", {}),
    ("convolutional", {}),
]

# Rows of lanes left, seconds and nanoseconds, after one that counts them. Python would be slow
# enough to show as serial time.
marks = np.zeros((1 << 22, 3), np.int64)
MARKS, THREAD_CLOCK = marks.ctypes.data, time.CLOCK_THREAD_CPUTIME_ID
read_clock = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_int64)(
    ("clock_gettime", ctypes.CDLL(None))
)


@intrinsic
def pointer(_, address):
    kind = numba.types.CPointer(numba.int64)
    return kind(address), lambda context, builder, _, values: builder.inttoptr(
        values[0], context.get_value_type(kind)
    )


@numba.njit
def clocked_range(count):
    written = pointer(MARKS)
    for lane in range(count + 1):
        written[0] += 1
        written[3 * written[0]] = count - lane
        read_clock(THREAD_CLOCK, MARKS + 24 * written[0] + 8)
        if lane < count:
            yield lane


def take_launches():
    """Each lane's seconds, for every launch since the last call."""
    lanes_left, seconds, nanoseconds = marks[1 : marks[0, 0] + 1].T
    marks[0, 0] = 0
    ends = np.flatnonzero(lanes_left == 0) + 1
    return [np.diff(each) for each in np.split(seconds + 1e-9 * nanoseconds, ends)[:-1]]


def clocked(kernel):
    names = kernel.__globals__ | {"prange": clocked_range}
    copy = types.FunctionType(kernel.__code__, names, closure=kernel.__closure__)
    return numba.njit(**compiler._OPTIONS)(copy)


def train(data, preset, settings, clock):
    ufldl_core.train(data, preset, **settings | {"patches": 4000, "max_iterations": 2})
    training = ufldl_core.start(data, preset, **settings)
    take_launches()
    began, compiled = clock(), compiler._compiling.seconds
    while not training.run.stop_reason:
        training.step()
    return clock() - began - (compiler._compiling.seconds - compiled)


def on_cores(launches, count):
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
        launches = take_launches()
        serial = total - on_cores(launches, 1)
        gains = (f"{total / (serial + on_cores(launches, count)):.1f}" for count in CORES)
        name = ", ".join([preset, *(f"{key} {value}" for key, value in settings.items())])
        row(name, f"{total:.1f}", f"{serial / total:.0%}", *gains, f"{check:.1f}")


if __name__ == "__main__":
    main()
