"""ufldl train [DATA...] --preset NAME --out RUN.npz"""

from argparse import ArgumentParser, Namespace
from functools import partial

from ufldl_core.cli import options
from ufldl_core.cli.messages import describe_start, describe_unused
from ufldl_core.settings import DEFAULT_PRESET, described


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [DATA ...] [--preset NAME] [--SETTING VALUE ...] --out RUN.npz"
    options.add_data(parser)
    options.add_preset(parser, None, f"{DEFAULT_PRESET}, or the settings of the --start run")
    options.add_out(parser, "RUN.npz", "the run file, which is also the checkpoint")
    meaning = "train a textbook preset with your own cost function, from this .py or .m file"
    parser.add_argument("--solution", metavar="FILE", help=meaning)
    parser.add_argument("--name", default="", help="for lists and figures, in place of the title")
    options.add_settings(parser, described())


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import check_run_output
    from ufldl_core.runs.planning import plan_run

    chosen = options.chosen(arguments)
    source, settings, given = plan_run(arguments.data or None, arguments.preset, chosen)
    inputs = [*source, *filter(None, [arguments.preset]), *settings.files.values()]
    check_run_output(arguments.out, inputs, arguments.overwrite)

    from ufldl_core.cli.training import train_to_file
    from ufldl_core.runs.preparation import prepare
    from ufldl_core.runs.training import Training
    from ufldl_core.solutions.training import start_with_solution

    begin = (
        partial(start_with_solution, arguments.solution) if arguments.solution else Training.start
    )
    training = begin(prepare(source, settings, given), settings)
    training.run = training.run.renamed(arguments.name)
    say(*describe_start(training.run), *describe_unused(settings, chosen))
    train_to_file(training, arguments.out, arguments.overwrite)
