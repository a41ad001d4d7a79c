"""Where compiled kernels are kept. This module loads without Numba."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_dir

# Numba notices an edit to a kernel's own file only, so the folder is named after the others.
_SHARED_FILES = (
    "arrays.py",
    "chunks.py",
    "compiler.py",
    "elementary.py",
    "lanes.py",
    "penalty.py",
    "pieces.py",
    "windows.py",
)


def find_cache_folder() -> Path:
    """The folder for this version of the kernels, which may not exist yet."""
    shared = b"".join((Path(__file__).parent / name).read_bytes() for name in _SHARED_FILES)
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("ufldl-studio", appauthor=False)
    return Path(root) / f"kernels-{hashlib.sha256(shared).hexdigest()[:12]}"
