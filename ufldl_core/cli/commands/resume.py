"""ufldl resume RUN [--max-iterations N] [--out RUN.npz]"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ufldl_core.cli import options
from ufldl_core.cli.messages import describe_end
from ufldl_core.errors import MissingData
from ufldl_core.settings import CHANGEABLE


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run file")
    parser.add_argument("--data", nargs="+", metavar="PATH", help="the run's data, if it has moved")
    options.add_out(parser, "RUN.npz", "where to save (default: RUN itself)", required=False)
    options.add_settings(parser, CHANGEABLE)


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import check_run_output
    from ufldl_core.export.targets import check_output
    from ufldl_core.runs.runfile import open_run

    run, changes = open_run(arguments.run), options.chosen(arguments)
    settings = run.settings.with_user_values(**changes)
    out = arguments.out or arguments.run
    in_place = out.resolve() == arguments.run.resolve()
    if not in_place:
        check_run_output(out, [*(arguments.data or ()), *run.inputs], arguments.overwrite)

    if run.stop_reason_after(**changes) and settings.sparsity == run.settings.sparsity:
        hint = "" if run.finished else " Raise --max-iterations or --max-seconds to go on."
        say(
            f"{arguments.run} is finished already.{hint}",
            *describe_end(replace(run, settings=settings)),
        )
        if not in_place:
            run.save(out, overwrite=arguments.overwrite)
            say(f"Saved {out}.")
        return
    check_output(out, overwrite=True)

    from ufldl_core.cli.training import train_to_file
    from ufldl_core.runs.training import Training

    try:
        training = Training.resume(run, arguments.data)
    except MissingData as error:
        raise MissingData(f"{str(error).rstrip('.')}, with --data PATH.") from error
    training.change(**changes)
    say(f"{run.title}: resuming from iteration {run.iteration:,}.")
    train_to_file(training, out, in_place or arguments.overwrite)
