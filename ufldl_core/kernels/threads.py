"""The thread policy: Numba spreads chunks over the cores, and BLAS stays on one inside each."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import numba
import scipy.linalg  # noqa: F401  (loads the BLAS that kernels call, so that it gets limited)
from threadpoolctl import ThreadpoolController

from ufldl_core.errors import UfldlError
from ufldl_core.kernels import lanes
from ufldl_core.kernels.compiler import config

_forked_from_openmp = False


def _after_fork() -> None:
    """A child has none of its parent's other threads, and GNU OpenMP cannot start them again."""
    global _forked_from_openmp
    lanes.launching = threading.RLock()
    with suppress(ValueError):  # no kernel has been launched yet
        if numba.threading_layer() == "omp":
            from numba.np.ufunc.omppool import openmp_vendor

            _forked_from_openmp = openmp_vendor == "GNU"


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def cores(count: int | None = None) -> Iterator[None]:
    """Let this thread launch kernels, on `count` cores or on all."""
    if _forked_from_openmp:  # Numba would kill the child, and leave its pool waiting for ever.
        raise UfldlError(
            "This process was forked from one that has used OpenMP threads, so it cannot compute. "
            'Start it from multiprocessing.get_context("spawn"), or set '
            "NUMBA_THREADING_LAYER=workqueue before Python starts."
        )
    available = config.NUMBA_NUM_THREADS
    with lanes.launching, _blas().limit(limits=1):
        before = numba.get_num_threads()
        numba.set_num_threads(min(count or available, available))
        try:
            yield
        finally:
            numba.set_num_threads(before)
