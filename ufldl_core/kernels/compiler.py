"""How kernels are compiled and cached: `parallel` to launch, `serial` for what they call."""

import os
import sys
import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import numba
from numba.core import event

from ufldl_core.kernels import lanes
from ufldl_core.kernels.cache import KernelCache
from ufldl_core.kernels.folder import find_cache_folder
from ufldl_core.kernels.pieces import register_piece
from ufldl_core.progress import report

config: Any = numba.config  # its attributes are made at import, out of a type checker's sight

if "NUMBA_THREADING_LAYER_PRIORITY" not in os.environ:
    config.THREADING_LAYER_PRIORITY = ["omp", "workqueue", "tbb"]  # TBB can hang at exit

# By default idle threads spin for milliseconds. When the window or another program wants a core,
# they then keep a working thread off it, and training takes twenty times as long.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
if sys.platform != "linux":  # Microsoft's and LLVM's OpenMP do not read that.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# Everything in fastmath but the promise of no NaN or Inf, which would hide divergence.
_FAST_MATH = {"arcp", "contract", "afn", "nsz", "reassoc"}
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_CACHE_FOLDER = str(find_cache_folder())


def serial(function: Callable[..., Any]) -> Any:
    """A piece that kernels may call. It is compiled and cached as a part of them."""
    register_piece(function)
    return function


def parallel(function: Callable[..., None]) -> Any:
    """Compile a kernel whose `prange` loop runs on all cores. Launch it inside `threads.cores`.

    Every thread runs the code outside that loop, so that code must write to no argument.
    """
    region = lanes.make_region(function)

    def enter_region(arguments: tuple[Any, ...]) -> None:
        region(arguments)

    # Machine code is linked by name, so two kernels must not share one.
    enter_region.__module__, enter_region.__qualname__ = function.__module__, function.__qualname__
    compiled: Any = numba.njit(**_OPTIONS)(enter_region)
    users_folder, config.CACHE_DIR = config.CACHE_DIR, _CACHE_FOLDER
    try:
        compiled._cache = KernelCache(function)
    except RuntimeError:
        pass  # No folder is writable: compile at every launch.
    finally:
        config.CACHE_DIR = users_folder

    @wraps(function)
    def launch(*arguments: Any) -> None:
        if not compiled.signatures:
            numba.get_num_threads()  # starts the pool, whose functions the kernel is linked to
        with lanes.launching:
            compiled(arguments)

    launch.compiled = compiled  # type: ignore[attr-defined]
    return launch


class _CompileClock(event.Listener):
    """Adds up the time spent compiling kernels or loading them, and announces the former."""

    def __init__(self) -> None:
        self.seconds, self._depth = 0.0, 0

    def on_start(self, started: event.Event) -> None:
        if started.kind == "numba:compile":
            if self._depth == 1:
                report("Compiling kernels (first use only)")
            return
        self._depth += 1
        if self._depth == 1:
            self._started = time.perf_counter()

    def on_end(self, ended: event.Event) -> None:
        if ended.kind == "numba:compiler_lock":
            self._depth -= 1
            if self._depth == 0:
                self.seconds += time.perf_counter() - self._started


_compiling = _CompileClock()
event.register("numba:compiler_lock", _compiling)
event.register("numba:compile", _compiling)


def working_clock() -> float:
    """A clock, in seconds, that stands still while kernels compile."""
    return time.perf_counter() - _compiling.seconds
