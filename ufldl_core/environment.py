"""What has to be settled before NumPy loads, in a process that is this program's own."""

import os


def limit_accelerate() -> None:
    """Keep Apple's BLAS on one thread, as `kernels.threads.cores` keeps the others.

    threadpoolctl cannot reach it. A program that imports the library decides for itself.
    """
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
