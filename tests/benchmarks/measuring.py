"""What the benchmarks share: a stopwatch, a table's row, and a fair field."""

import time

from threadpoolctl import threadpool_info


def timed(job, repeats=1):
    """The best time in seconds, and the result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - started)
    return min(times), result


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def require_one_blas_kernel():
    """SPAMS brings an old OpenBLAS, which runs at half speed on a processor it does not know."""
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    if len(kernels) > 1:
        raise SystemExit(f"The BLAS kernels differ: {kernels}. Set OPENBLAS_CORETYPE to the best.")
    print("BLAS kernel:", *kernels, end="\n\n")
