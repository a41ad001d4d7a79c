"""Commands written for the user's shell, and the wildcards that a shell has left alone."""

import glob
import os
import re
import shlex
import sys
from collections.abc import Iterable
from typing import TypeVar

Name = TypeVar("Name", bound=str | os.PathLike[str])

_PLAIN = re.compile(r"[\w./:=+-]+")
_LIVE_IN_POWERSHELL = re.compile(r"\$[^\\. ]|[`“”„]")  # even between double quotes


def command_line(*commands: Iterable[str]) -> str:
    """The commands, quoted for this system's shell. Each runs only if the one before succeeded."""
    if sys.platform == "win32":
        return " && ".join(" ".join(map(_quote_for_windows, words)) for words in commands)
    return " &&\n".join(map(shlex.join, commands))


def _quote_for_windows(word: str) -> str:
    """cmd, PowerShell and Git Bash all read double quotes. Where they part, PowerShell wins."""
    if _PLAIN.fullmatch(word):
        return word
    if _LIVE_IN_POWERSHELL.search(word):
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    escaped = re.sub(r'\\+(?="|$)', r"\g<0>\g<0>", word).replace('"', '""')
    return f'"{escaped}"'


def expand_wildcards(paths: Iterable[Name]) -> list[Name]:
    """Replace each path that holds * or ? by its matches, which no shell on Windows does.

    A path that exists as it is, or matches nothing, stays.
    """
    expanded: list[Name] = []
    for path in paths:
        matches = []
        if re.search("[*?]", str(path)) and not os.path.lexists(path):
            # Brackets are common in folders' names, and no wildcard on Windows.
            pattern = os.path.expanduser(str(path)).replace("[", "[[]")  # noqa: PTH111
            matches = sorted(glob.glob(pattern))  # noqa: PTH207
        expanded += map(type(path), matches) if matches else [path]
    return expanded
