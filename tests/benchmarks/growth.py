"""Time per pass and peak memory, from 20,000 to 2,000,000 patches.

python -m tests.benchmarks.growth [DATA...]
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import ufldl_core


def measure(data, preset, count):
    began = time.perf_counter()
    training = ufldl_core.start(data, preset, patches=count)
    loading = time.perf_counter() - began
    while not training.run.stop_reason and training.run.iteration < 80:
        run = training.step()
    seconds, size = run.history["seconds"], 4 * count * len(run.whitening.mean)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    cells = [preset, f"{count:,}", f"{loading:.2f}", f"{min(seconds[-5:] - seconds[-6:-1]):.4f}"]
    return f"| {' | '.join(cells)} | {peak / 1e6:,.0f} | {1.5 * size / 1e6 + 500:,.0f} |"


if __name__ == "__main__":
    print("| preset | patches | load and whiten, s | late iteration, s | peak, MB | allowed, MB |")
    print("|-|-|-|-|-|-|")
    for preset in ("ica", "sparse"):
        for count in (20_000, 200_000, 2_000_000):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                print(fresh.submit(measure, sys.argv[1:], preset, count).result(), flush=True)
