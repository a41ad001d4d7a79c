"""Writing files safely: all or nothing, and never over something that cannot be made again."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ufldl_core.errors import UfldlError


@contextmanager
def writing(path: str | Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:80]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise UfldlError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def protect_inputs(path: str | Path, inputs: Iterable[str | Path]) -> None:
    """Refuse an output that would replace one of the input files, or a file in an input folder."""
    if not Path(path).exists():
        return
    target = Path(path).resolve()
    for given in map(Path, inputs):
        if given.exists() and (target.samefile(given) or target.is_relative_to(given.resolve())):
            raise UfldlError(f"{path} is part of the input, so it is kept. Choose another name.")
