"""ufldl analyze RUN --out TABLE.csv"""

from argparse import ArgumentParser, Namespace

from ufldl_core.cli import options
from ufldl_core.settings import settings_in


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RUN [--OPTION VALUE ...] --out TABLE.csv"
    options.add_basis(parser)
    options.add_out(parser, "TABLE.csv", "Gabor fits and response statistics")
    options.add_view(parser)
    options.add_settings(parser, settings_in("reading"))


def execute(arguments: Namespace) -> None:
    from ufldl_core.analysis.table import analyze
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_basis
    from ufldl_core.export.tables import write_table
    from ufldl_core.export.targets import check_output

    run, out = open_basis(arguments.run, options.chosen(arguments)), arguments.out
    inputs = [arguments.run, *run.origin.paths]
    check_output(out, inputs, extensions=[".csv"], overwrite=arguments.overwrite)
    write_table(analyze(run, arguments.view), out, overwrite=arguments.overwrite)
    say(f"Saved {out}: {run.settings.features:,} features.")
