"""The thread policy: Numba spreads chunks over the cores, and BLAS stays on one inside each."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numba
import scipy.linalg  # noqa: F401  (loads the BLAS behind Numba's np.dot, so that it gets limited)
from threadpoolctl import ThreadpoolController

from ufldl_core.kernels.compiler import config

# The workqueue layer aborts the process if two threads launch kernels at once.
_launching = threading.RLock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def cores(count: int | None = None) -> Iterator[None]:
    """Let this thread launch kernels, on `count` cores or on all."""
    available = config.NUMBA_NUM_THREADS
    with _launching, _blas().limit(limits=1):
        before = numba.get_num_threads()
        numba.set_num_threads(min(count or available, available))
        try:
            yield
        finally:
            numba.set_num_threads(before)
