"""From the words on the command line to a command, and from its end to an exit status.

A command is a module with `configure(parser)` and `execute(arguments)`. It imports NumPy and
the rest inside `execute`, so that its help appears at once.
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ufldl_core.cli.signals import Interrupted, interruptible
from ufldl_core.environment import limit_accelerate
from ufldl_core.errors import SettingError, UfldlError, addressing
from ufldl_core.shell import expand_wildcards

COMMANDS = {
    "train": "Learn a basis, and save the run.",
    "resume": "Continue a saved run.",
    "sweep": "Train every combination of lists of settings.",
    "patches": "Save patches as they are read, not whitened.",
    "export": "Write a run as a picture, figure, animation, table, arrays or preset.",
    "summary": "Say what a run learned, and whether it looks right.",
    "analyze": "Write a table with one row per feature, or a figure of their Gabor fits.",
    "compare": "Match bases up to order and sign, and draw them side by side.",
    "encode": "Write the codes of new data.",
    "features": "Write one row of pooled features for each image.",
    "classify": "Fit a linear classifier on pooled features, and test it.",
    "denoise": "Remove noise from a picture.",
    "inpaint": "Fill in a picture's missing pixels.",
    "check": "Check your own solution of an exercise, or our kernels.",
    "presets": "List the shipped presets.",
}
REFUSED, MISUSED = 1, 2


class _Misuse(UfldlError):
    """The words do not make a command."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _Misuse(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def main(words: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    limit_accelerate()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        with interruptible(), addressing("command line"):
            _dispatch(list(sys.argv[1:] if words is None else words))
    except Interrupted as stop:
        return _fail(f"Interrupted. {stop.advice}".strip(), 128 + stop.signal)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush fails
        return 128 + signal.SIGPIPE if hasattr(signal, "SIGPIPE") else REFUSED
    except _Misuse as error:
        return _fail(str(error), MISUSED)
    except SettingError as error:
        return _fail(_naming_the_flag(error))
    except (UfldlError, OSError) as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("Out of memory. Use fewer patches or features, or smaller patches.")
    return 0


def _dispatch(words: list[str]) -> None:
    if not words or words[0] not in COMMANDS:
        _overview(words)
        return
    name = words[0]
    command = import_module(f"{__package__}.commands.{name}")
    parser = _Parser(f"ufldl {name}", description=COMMANDS[name], allow_abbrev=False)
    command.configure(parser)
    # Only the intermixed parser lets files come after flags, and only the plain one knows "--".
    parse = parser.parse_args if "--" in words else parser.parse_intermixed_args
    arguments = parse(words[1:])
    for option, value in vars(arguments).items():
        if isinstance(value, list):  # of paths, or of numbers, which hold no wildcard
            setattr(arguments, option, expand_wildcards(value))

    from ufldl_core.cli.bars import stage_bars

    with stage_bars():
        command.execute(arguments)


def _overview(words: list[str]) -> None:
    parser = _Parser(
        "ufldl",
        description="Learn image features by ICA and sparse coding.",
        epilog="Each command has its own --help. ufldl-gui opens the window.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    if not parser.parse_args(words).version:
        parser.error(f"name a command: {', '.join(COMMANDS)}")
    from importlib.metadata import version

    print(f"UFLDL Studio {version('ufldl-studio')}")


def _naming_the_flag(error: SettingError) -> str:
    from ufldl_core.settings import flag

    if error.setting is None or flag(error.setting) in str(error):
        return str(error)
    return f"{flag(error.setting)}: {error}"


def _fail(message: str, status: int = REFUSED) -> int:
    print(f"ufldl: {message}", file=sys.stderr)
    return status
