"""ufldl check [SOLUTION ...] [--template FILE]"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ufldl_core.errors import UfldlError


def configure(parser: ArgumentParser) -> None:
    meaning = "your own cost functions, as .py or .m, which are run (default: check our kernels)"
    parser.add_argument("solutions", nargs="*", type=Path, metavar="SOLUTION", help=meaning)
    meaning = "write the empty functions to this new .py or .m file"
    parser.add_argument("--template", type=Path, metavar="FILE", help=meaning)


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.solutions import write_template

    if arguments.template:
        write_template(arguments.template)
        say(f"Saved {arguments.template}. Fill in any of its functions, and check it.")
    if arguments.solutions:
        _check_solutions(arguments.solutions)
    elif not arguments.template:
        _check_kernels()


def _check_solutions(paths: list[Path]) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.solutions import check_solution

    written = []
    for path in paths:
        for verdict in check_solution(path):
            say(f"{path}: {verdict.function} {verdict.headline}")
            say(*(f"  - {fault}" for fault in verdict.faults))
            if verdict.is_written:
                written.append(verdict)
    if not written:
        raise UfldlError("No function is written yet.")
    if wrong := sum(not verdict.is_right for verdict in written):
        raise UfldlError(f"{wrong} of {len(written)} functions failed.")


def _check_kernels() -> None:
    from ufldl_core.analysis.checks import as_text, run_checks
    from ufldl_core.cli.bars import say

    checks = run_checks()
    say(as_text(checks))
    if failures := sum(not check.passed for check in checks):
        raise UfldlError(f"{failures} of {len(checks)} checks failed.")
