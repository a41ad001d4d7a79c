"""One view of a file, whether it lies on disk, inside a zip or under gzip."""

import gzip
import io
import os
import re
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from ufldl_core import progress
from ufldl_core.data.limits import require_unpackable
from ufldl_core.errors import DataError, UfldlError

_BLOCK_BYTES = 1 << 24
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_OTHER_ZIP_METHODS = {9: "Deflate64", 93: "Zstandard", 95: "XZ", 98: "PPMd"}


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a bad file into a refusal that names the file."""
    try:
        yield
    except (UfldlError, progress.Cancelled):
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise DataError(f"{name} cannot be opened: {error.strerror or error}.") from error
    except MemoryError as error:
        raise DataError(f"{name} is damaged, or too large for the free memory.") from error
    except Exception as error:
        detail = str(error).partition("\n")[0][:120].rstrip(".") or type(error).__name__
        raise DataError(
            f"{name} is truncated or damaged ({detail}). Download or save it again."
        ) from error


@dataclass(frozen=True)
class File:
    """Bytes with a name. `path` is set where they lie on disk as they are, and can be mapped."""

    name: str
    size: int
    open_stored: Callable[[], AbstractContextManager[IO[bytes]]]
    path: Path | None = None
    gzipped: bool = False

    @classmethod
    def on_disk(cls, path: Path, name: str) -> "File":
        with reading(name):
            size = path.stat().st_size
        return cls(name, size, lambda: path.open("rb"), path)

    def unwrapped(self) -> "File":
        """What is inside, if this is gzip. Browsers unpack a .gz and keep its name."""
        packed = self.head(3) == b"\x1f\x8b\x08"
        return replace(self, path=None, gzipped=True) if packed else self

    @property
    def suffix(self) -> str:
        """The extension in lower case, looking through .gz."""
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.open_stored() as stream:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if self.gzipped else stream

    def head(self, size: int = 1024) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def read(self, check: Callable[[int, str], None] = require_unpackable) -> bytes:
        """The whole content. `check` sees its size first and, as gzip states none, on the way."""
        check(self.size, self.name)
        content = io.BytesIO()
        with self.open() as stream:
            while block := stream.read(_BLOCK_BYTES):
                content.write(block)
                progress.report()
                if content.tell() > self.size:
                    check(content.tell(), self.name)
        return content.getvalue()

    def random_access(self) -> Callable[[], IO[bytes]]:
        """An opener of streams that seek cheaply. Packed content is unpacked once, for all."""
        path = self.path
        return (lambda: path.open("rb")) if path else partial(io.BytesIO, self.read())


def natural_key(name: str) -> list[list[str | int]]:
    """The key that sorts paths as people number them: folder by folder, and 2 before 10.

    Examples
    --------
    >>> sorted(["b10.png", "B2.png", "a/3.png"], key=natural_key)
    ['a/3.png', 'B2.png', 'b10.png']
    """
    parts = (re.split(r"(\d+)", part) for part in name.casefold().split("/"))
    return [[int(run) if n % 2 else run for n, run in enumerate(part)] for part in parts]


def _hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in PurePosixPath(name).parts)


def in_folder(folder: Path, skipped: list[str]) -> list[File]:
    """Every visible file under `folder`, by name. Linked folders are followed, each once."""
    files = []
    visited = {folder.resolve()}

    def unlisted(error: OSError) -> None:
        skipped.append(f"{error.filename} cannot be opened: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=unlisted, followlinks=True):
        progress.report("Listing files")
        for child in sorted(folders):
            target = Path(parent, child).resolve()
            if _hidden(child) or target in visited:
                folders.remove(child)
            else:
                visited.add(target)
        folders.sort()
        for path in (Path(parent, name) for name in sorted(names) if not _hidden(name)):
            name = path.relative_to(folder).as_posix()
            if path.is_file():
                files.append(File.on_disk(path, name))
            else:
                skipped.append(f"{name} is a broken link, or not a regular file.")
    return sorted(files, key=lambda file: file.name)


class _Reopening(threading.local):
    """A file that is open only during each read, so that a zip's index is parsed just once.

    Each thread has its own position in it.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._position = 0

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence == os.SEEK_END:
            offset += self._path.stat().st_size
        self._position = offset + (self._position if whence == os.SEEK_CUR else 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb") as stream:
            stream.seek(self._position)
            content = stream.read(size)
        self._position += len(content)
        return content


def in_zip(file: File) -> list[File]:
    """Every visible file in a zip, by name. Nothing is unpacked until it is read."""
    with reading(file.name):
        archive = zipfile.ZipFile(_Reopening(file.path) if file.path else io.BytesIO(file.read()))
    members = [m for m in archive.infolist() if not m.is_dir() and not _hidden(m.filename)]
    if any(member.flag_bits & 1 for member in members):
        raise DataError(f"{file.name} is protected by a password. Unzip it first.")
    for method in {member.compress_type for member in members}.difference(_ZIP_METHODS):
        raise DataError(
            f"{file.name} is packed with {_OTHER_ZIP_METHODS.get(method, 'a rare method')}, which "
            "Python cannot unpack. Unzip it with the system's own tool, and open the folder."
        )
    members.sort(key=lambda member: member.filename)
    return [File(m.filename, m.file_size, partial(archive.open, m)) for m in members]
