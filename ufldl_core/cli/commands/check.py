"""ufldl check"""

from argparse import ArgumentParser, Namespace

from ufldl_core.errors import UfldlError


def configure(parser: ArgumentParser) -> None:
    """It takes no arguments."""


def execute(arguments: Namespace) -> None:
    from ufldl_core.analysis.checks import as_text, run_checks
    from ufldl_core.cli.bars import say

    checks = run_checks()
    say(as_text(checks))
    if failures := sum(not check.passed for check in checks):
        raise UfldlError(f"{failures} of {len(checks)} checks failed.")
