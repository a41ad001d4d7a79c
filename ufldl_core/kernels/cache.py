"""Compiled kernels on disk. Whatever is wrong with the cache costs a compilation, and no more."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.serialize import dumps


class KernelCache(FunctionCache):
    """Numba's cache, which by itself raises on a truncated file and runs damaged machine code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _CheckedFiles(self._cache_file)


class _CheckedFiles:
    """Keeps each entry with its key and a checksum, and takes a mismatch for a miss."""

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def save(self, key: object, entry: object) -> None:
        packed = dumps(entry)
        with suppress(OSError):  # a full disk
            self._files.save(key, (key, zlib.crc32(packed), packed))

    def load(self, key: object) -> object:
        try:
            stored_key, checksum, packed = self._files.load(key) or (None, 0, b"")
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None
        whole = stored_key == key and isinstance(packed, bytes) and zlib.crc32(packed) == checksum
        return pickle.loads(packed) if whole else None
