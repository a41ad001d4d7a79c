"""ufldl analyze RUN --out TABLE.csv"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ufldl_core.cli import options
from ufldl_core.errors import UfldlError
from ufldl_core.settings import flag


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RUN [--OPTION VALUE ...] --out FILE"
    meaning = "a run file, a .mat or .npy basis, or for one table of all its runs a sweep's folder"
    parser.add_argument("run", type=Path, metavar="RUN", help=meaning)
    meaning = "a .csv of Gabor fits and response statistics, or a .pdf, .svg or .png of the fits"
    options.add_out(parser, "FILE", meaning)
    options.add_view(parser)
    options.add_layout(parser, "tuning,centres,shapes; there are also grid, cost and step")
    options.add_import(parser)


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.sweep import is_sweep

    if (layout := options.layout(arguments)) and arguments.out.suffix.lower() == ".csv":
        raise UfldlError(f"{flag(next(iter(layout)))} is for figures. Use .pdf, .svg or .png.")
    count = _analyze_sweep(arguments) if is_sweep(arguments.run) else _analyze_run(arguments)
    say(f"Saved {arguments.out}: {count:,} features.")


def _analyze_run(arguments: Namespace) -> int:
    from ufldl_core.analysis.table import analyze
    from ufldl_core.cli.files import open_basis
    from ufldl_core.export.figure import export_population
    from ufldl_core.export.page import FIGURE_FORMATS
    from ufldl_core.export.tables import write_table
    from ufldl_core.export.targets import check_output

    run = open_basis(arguments.run, arguments)
    out, view, overwrite = arguments.out, arguments.view, arguments.overwrite
    inputs = [arguments.run, *run.inputs]
    check_output(out, inputs, extensions=[".csv", *FIGURE_FORMATS], overwrite=overwrite)
    if out.suffix.lower() in FIGURE_FORMATS:
        export_population(run, out, view, overwrite=overwrite, **options.layout(arguments))
    else:
        write_table(analyze(run, view), out, overwrite=overwrite)
    return run.settings.features


def _analyze_sweep(arguments: Namespace) -> int:
    from ufldl_core.analysis.table import analyze_together
    from ufldl_core.cli.files import open_result
    from ufldl_core.export.tables import write_table
    from ufldl_core.export.targets import check_output
    from ufldl_core.runs.run import Run
    from ufldl_core.sweep import run_files

    out, overwrite = arguments.out, arguments.overwrite
    if out.suffix.lower() != ".csv":
        raise UfldlError(
            "A whole sweep goes into a .csv table. For a figure, name one of its runs."
        )

    def opened(path: Path) -> tuple[str, Run]:
        run = open_result(path)
        check_output(out, run.inputs, overwrite=overwrite)
        return path.name, run

    table = analyze_together(map(opened, run_files(arguments.run)), arguments.view)
    write_table(table, out, overwrite=overwrite)
    return len(table["index"])
