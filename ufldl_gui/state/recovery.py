"""Where unsaved runs wait, so that neither quitting nor a crash loses one."""

import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile


class Recovery:
    """Each window writes to a folder of its own and locks it. An unlocked folder is left over."""

    def __init__(self, root: Path) -> None:
        self._root, self._locks = root, dict[Path, QLockFile]()
        self.folder = root / uuid.uuid4().hex
        with suppress(OSError):  # The first checkpoint then fails, and says why.
            self.folder.mkdir(parents=True)
        self._claim(self.folder)

    def left_over(self) -> list[Path]:
        """The runs of windows that have gone, oldest first. They are this window's from now on."""
        folders = [path for path in self._root.glob("*/") if self._claim(path)]
        files = [file for folder in folders for file in folder.glob("*.npz")]
        return sorted(files, key=lambda file: file.stat().st_mtime)

    def release(self) -> None:
        for folder, lock in self._locks.items():
            lock.unlock()
            if not any(folder.glob("*.npz")):
                shutil.rmtree(folder, ignore_errors=True)
        self._locks.clear()

    def _claim(self, folder: Path) -> bool:
        if folder in self._locks:
            return False
        lock = QLockFile(str(folder / "lock"))
        lock.setStaleLockTime(0)  # stale when its process has gone, never by age
        if claimed := lock.tryLock(0):
            self._locks[folder] = lock
        return claimed
