"""On a first launch, another process compiles the first preset's solver while the window opens.

Numba compiles under one lock, so a thread could not. The two processes share only the cache, and
the window compiles whatever it does not find there. This module loads without Numba.
"""

import atexit
import os
import subprocess
import sys
import threading

from ufldl_core import kernels
from ufldl_core.kernels.folder import find_cache_folder


def give_head_start() -> subprocess.Popen[bytes] | None:
    """Start that process, if there is a core for it, and a cache that is yet to be made."""
    if (os.cpu_count() or 1) < 2:
        return None
    try:
        find_cache_folder().mkdir(parents=True)
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    except OSError:
        return None
    threading.Thread(target=child.wait, daemon=True).start()
    atexit.register(child.kill)
    return child


def rehearse_sparse_coding() -> None:
    """A step on a toy problem. Whitening's kernels are left to the window, which starts there."""
    import numpy as np

    from ufldl_core.kernels.batch import Batch

    atoms = np.eye(2, dtype=np.float32)
    batch, penalty = Batch.evenly(atoms), kernels.penalty.make_penalty([], 0, atoms.dtype)
    motion = kernels.atom_update.Motion(atoms, atoms, energy=atoms[0])
    stride = kernels.atom_update.Stride(rate=1, turn=0, momentum=0)
    with kernels.threads.cores(1):
        coded = kernels.coding.code(
            atoms, batch, penalty, 1, precision=1, steps=1, keep="residuals"
        )
        kernels.atom_update.move_atoms(
            motion, coded.codes, coded.residuals, batch.sample_weight, stride
        )


if __name__ == "__main__":
    rehearse_sparse_coding()
