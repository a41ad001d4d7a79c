"""How to start a solution in Python or in Octave, and how to word a call to it."""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any, Protocol

from ufldl_core.errors import DataError, UfldlError
from ufldl_core.solutions.exercises import EXERCISES

Shapes = dict[str, tuple[int, ...]]

_OCTAVE_FUNCTION = re.compile(r"^[ \t]*function\s[^=\n]*=\s*(?:\.\.\.\s*)?(\w+)", re.MULTILINE)
_OCTAVE_COMMENT = re.compile(
    r"^\s*[%#]\{\s*$.*?^\s*[%#]\}\s*$|^\s*[%#][^\n]*", re.MULTILINE | re.DOTALL
)


class Language(Protocol):
    """Arrays are float64 files in `folder`, column by column. An answer begins with `mark`."""

    flattens: bool  # whether the variable and its gradient are vectors, as in the exercises

    def start(self) -> tuple[list[str], str]:
        """The command, and the first line to send. The answer lists the solution's functions."""

    def word_call(self, function: str, arguments: list[Any], new: Shapes) -> str:
        """The line that calls `function` on numbers and named arrays, of which some are `new`."""


class Python:
    """The solution is loaded by `host.py`."""

    flattens = False

    def __init__(self, path: Path, folder: Path, mark: str) -> None:
        self._arguments = [str(Path(__file__).with_name("host.py")), str(path), str(folder), mark]

    def start(self) -> tuple[list[str], str]:
        return [sys.executable, "-B", "-X", "utf8", *self._arguments], ""

    def word_call(self, function: str, arguments: list[Any], new: Shapes) -> str:
        return json.dumps({"function": function, "arguments": arguments, "new": new})


class Octave:
    """Octave reads its commands from the pipe, and finds the solution's helpers beside it."""

    flattens = True

    def __init__(self, path: Path, folder: Path, mark: str) -> None:
        self._path, self._folder, self._mark = path, folder, mark

    def start(self) -> tuple[list[str], str]:
        program = shutil.which("octave-cli") or shutil.which("octave")
        if program is None:
            raise UfldlError(
                "A .m file is run in GNU Octave. Install that, and put it on the PATH."
            )
        code = self._path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        text = _OCTAVE_COMMENT.sub("", code.decode(errors="replace"))
        names = _OCTAVE_FUNCTION.findall(text)
        # The copy bears its function's name, whatever the user has called the file.
        alone = len(EXERCISES.keys() & set(names[1:])) == 0 and text.lstrip().startswith("function")
        copy = self._folder / f"{names[0] if alone and names else 'solution'}.m"
        copy.write_bytes(code if alone else b"1; " + code)
        load = f"cd({_quoted(self._folder)}); addpath({_quoted(self._path.parent)}, '-end');"
        load += "" if alone else " solution;"
        command = [program, "--quiet", "--no-init-file", "--no-history", "--no-window-system"]
        return command, self._guarded(f"warning('off', 'all'); {load} said = '{' '.join(names)}';")

    def word_call(self, function: str, arguments: list[Any], new: Shapes) -> str:
        reads = "".join(
            f"file = fopen('{name}'); {name} = fread(file, [{shape[0]} Inf], 'double'); "
            "fclose(file); "
            for name, shape in new.items()
        )
        return self._guarded(
            f"{reads}[cost, gradient] = {function}({', '.join(map(str, arguments))}); "
            "if numel(cost) != 1, error('the cost must be one number'); end; "
            "if !isreal(cost) || !isreal(gradient), error('the result is complex'); end; "
            "file = fopen('answer', 'w'); fwrite(file, full([cost; gradient(:)]), 'double'); "
            "fclose(file); said = num2str(size(gradient));"
        )

    def _guarded(self, code: str) -> str:
        place = (
            "if numel(fault.stack), said = sprintf('Line %d: %s', fault.stack(end).line, said); end"
        )
        return (
            f"try, {code} said = ['ok ' said]; catch fault, said = fault.message; {place}; "
            "said = ['failed ' said]; end; said(said < 32) = ' '; "
            f"printf('\\n{self._mark} %s\\n', said); fflush(stdout);"
        )


def _quoted(path: Path) -> str:
    """As numbers, so that no name can be taken for code."""
    return f"char({list(str(path).encode(errors='surrogateescape'))})"


def language_of(path: Path, folder: Path, mark: str) -> Language:
    """By the file's extension."""
    if not path.is_file():
        raise DataError(f"There is no file {path}.")
    if path.suffix.lower() not in (".py", ".m"):
        raise DataError(f"{path.name} is not a solution, which is a .py or a .m file.")
    return (Python if path.suffix.lower() == ".py" else Octave)(path, folder, mark)
