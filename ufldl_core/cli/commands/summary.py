"""ufldl summary RUN"""

from argparse import ArgumentParser, Namespace

from ufldl_core.cli import options
from ufldl_core.cli.messages import describe_end, describe_start
from ufldl_core.settings import settings_in


def configure(parser: ArgumentParser) -> None:
    options.add_basis(parser)
    options.add_settings(parser, settings_in("reading"))


def execute(arguments: Namespace) -> None:
    from ufldl_core.analysis.summary import summarise, without_repeats
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_basis

    run = open_basis(arguments.run, options.chosen(arguments))
    if run.origin.kind == "basis":
        say(f"{run.title}: {run.origin.summary}.", "")
    else:
        say(*describe_start(run), *describe_end(run), "")
    for finding in without_repeats(summarise(run)):
        verdict = "" if finding.ok is None else " (ok)" if finding.ok else " (needs attention)"
        say(f"{finding.title}{verdict}: {finding.text} {finding.advice}".rstrip())
