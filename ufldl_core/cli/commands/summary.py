"""ufldl summary RUN"""

from argparse import ArgumentParser, Namespace

from ufldl_core.cli import options
from ufldl_core.cli.messages import describe_cost, describe_end, describe_start
from ufldl_core.settings import flag


def configure(parser: ArgumentParser) -> None:
    options.add_basis(parser)
    options.add_import(parser)


def execute(arguments: Namespace) -> None:
    from ufldl_core.analysis.summary import summarise, without_repeats
    from ufldl_core.analysis.why_sparse import Contest, conclude
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_basis

    run = open_basis(arguments.run, arguments)
    if len(run.evaluation):
        say(*describe_start(run), *describe_end(run), *describe_cost(run), "")
    else:
        say(f"{run.title}: {run.origin.summary}.", "")
    verdict, *reasons = without_repeats(summarise(run))
    for finding in reasons:
        mark = "" if finding.ok is None else " (ok)" if finding.ok else " (needs attention)"
        say(f"{finding.title}{mark}: {finding.text}")
    if len(run.evaluation) > 1 and not run.model.shift_invariant:
        contenders = Contest(run).measure(run)
        figures = ", ".join(f"{each.name} {each.sparseness:z.1%}" for each in contenders)
        say("", f"Why sparse: {run.shape.reword(conclude(contenders))} Sparseness: {figures}.")
    say("", f"Is it right? {verdict.text} {verdict.advice}".rstrip())
    if verdict.changes:
        flags = (f"{flag(name)} {str(value).lower()}" for name, value in verdict.changes.items())
        say(f"Train again with: {' '.join(flags)}")
