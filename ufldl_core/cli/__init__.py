"""The `ufldl` command. docs/command-line.md describes it."""

from ufldl_core.cli.dispatch import main

__all__ = ["main"]
