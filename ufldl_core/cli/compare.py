"""ufldl compare RUN RUN... [--out FIGURE]"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ufldl_core.cli import options
from ufldl_core.settings import flag, settings_in


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RUN RUN [RUN ...] [--OPTION VALUE ...] [--out FIGURE]"
    options.add_basis(parser, "first")
    parser.add_argument("others", nargs="+", type=Path, metavar="RUN", help="to match with it")
    meaning = "three bases over eight cost curves at most, as .pdf, .svg or .png"
    options.add_out(parser, "FIGURE", meaning, required=False)
    options.add_view(parser)
    options.add_settings(parser, settings_in("reading"))


def execute(arguments: Namespace) -> None:
    from ufldl_core.analysis.lineup import line_up
    from ufldl_core.analysis.matching import compare
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_basis
    from ufldl_core.export.comparison import export_comparison
    from ufldl_core.export.page import FIGURE_FORMATS
    from ufldl_core.export.targets import check_output
    from ufldl_core.sweep import run_name

    paths, out = [arguments.first, *arguments.others], arguments.out
    if out:
        check_output(out, paths, extensions=FIGURE_FORMATS, overwrite=arguments.overwrite)
    runs = [open_basis(path, options.chosen(arguments)) for path in paths]
    for place, (path, run) in enumerate(zip(paths, runs, strict=True)):
        result = compare(runs[0], run, arguments.view) if place else None
        say(f"{path}: {run.title}, {run.settings.features:,} features.")
        if result:
            say(
                f"Similarity: {result.similarity:.4f}, the mean |cos| of "
                f"{(result.order >= 0).sum():,} matched pairs; noise reaches {result.chance:.2f}.",
                *(f"{flag(name)}: {a} against {b}" for name, (a, b) in result.differences.items()),
            )
    if out:
        lineup = line_up(zip(map(run_name, paths), runs, strict=True), arguments.view)
        export_comparison(lineup, out, overwrite=arguments.overwrite)
        say(f"Saved {out}.")
