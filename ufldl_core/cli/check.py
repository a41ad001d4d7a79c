"""ufldl check"""

from argparse import ArgumentParser, Namespace

from ufldl_core.errors import UfldlError


def configure(parser: ArgumentParser) -> None:
    """It takes no arguments."""


def execute(arguments: Namespace) -> None:
    from ufldl_core.analysis.checks import run_checks
    from ufldl_core.cli.bars import say

    checks = run_checks()
    width = max(len(check.name) for check in checks)
    say(f"{'Check':{width}}  {'error':>8}  {'limit':>6}")
    for check in checks:
        verdict = "passed" if check.passed else "FAILED"
        say(f"{check.name:{width}}  {check.error:8.1e}  {check.limit:6.0e}  {verdict}")
    if failures := sum(not check.passed for check in checks):
        raise UfldlError(f"{failures} of {len(checks)} checks failed.")
