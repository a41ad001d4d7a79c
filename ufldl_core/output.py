"""Writing files safely: all or nothing, and never over something that cannot be made again."""

import os
import platform
import re
import secrets
import stat
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from ufldl_core.data.files import in_folder
from ufldl_core.data.own_files import is_result
from ufldl_core.data.sources import survey
from ufldl_core.errors import FileLocked, UfldlError
from ufldl_core.settings import Settings

_MACHINE = f"{zlib.crc32(ascii(platform.node()).encode()):08x}"
_DRAFT = re.compile(r"\..+\.[0-9a-f]{8}(?:-(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9}))?\.part")
_ABANDONED_SECONDS = 3600  # without a write, where the writer is unknown or on another machine
LOCK_SECONDS = 5.0  # how long to wait for another program to let go of a file


@contextmanager
def writing(path: str | Path, *, tidy: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on disk.

    With `tidy`, the drafts that killed writers left in the same folder are removed first.
    """
    target = Path(path).resolve()
    draft = _name_draft(target)
    try:
        if tidy:
            _remove_abandoned_drafts(target.parent)
        with draft.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        wait_for_lock(target, lambda: draft.replace(target))
    except OSError as error:
        raise UfldlError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.chmod(stat.S_IWRITE)  # Windows deletes no read-only file.
        with suppress(OSError):
            draft.unlink()


def try_writing(target: Path) -> None:
    """Raise the `OSError` that writing beside `target` would.

    Not by `tempfile`, which on Windows takes a refusal for a name in use, and goes on for hours.
    """
    draft = _name_draft(target)
    draft.touch(exist_ok=False)
    with suppress(OSError):
        draft.unlink()


def wait_for_lock(path: Path, action: Callable[[], object]) -> None:
    """Do `action` as soon as it is allowed.

    On Windows a file cannot be replaced or deleted while a scanner or a sync client has it open.
    """
    due = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            action()
            return
        except PermissionError as error:
            if time.monotonic() >= due:
                raise FileLocked(
                    f"Cannot write {path}: it is open in another program, or protected."
                ) from error
            time.sleep(0.05)


def _name_draft(target: Path) -> Path:
    unique = f"{secrets.token_hex(4)}-{_MACHINE}-{os.getpid()}"
    return target.with_name(f".{target.name[:50]}.{unique}.part")


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(".*.part"):
        if not (writer := _DRAFT.fullmatch(draft.name)):
            continue
        with suppress(OSError):
            killed = writer["machine"] == _MACHINE and not psutil.pid_exists(int(writer["process"]))
            if killed or time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()


def protect_inputs(path: str | Path, inputs: Iterable[str | Path]) -> None:
    """Refuse an output that would replace an input, or a file of the user's in an input folder.

    A file is the same by whatever link it is reached.
    """
    target = Path(path)
    if not target.exists():
        return
    for given in {Path(each).expanduser() for each in inputs}:
        if given.exists() and (target.samefile(given) or _is_kept_in(given, target)):
            raise UfldlError(f"{path} is part of the input, so it is kept. Choose another name.")


def _is_kept_in(folder: Path, target: Path) -> bool:
    if not folder.is_dir():
        return False
    if target.is_file():  # or a run that cannot be read just now would pass for the user's data
        wait_for_lock(target, lambda: target.open("rb").close())
    if is_result(target):
        return False
    size = target.stat().st_size
    inside = target.resolve().is_relative_to(folder.resolve()) or any(
        file.size == size and file.path and target.samefile(file.path)
        for file in in_folder(folder, [])
    )
    left_out = survey(folder, Settings()).own if inside else []
    return inside and not any(file.path and target.samefile(file.path) for file in left_out)
