"""ufldl compare RUN RUN... [--out FIGURE]"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ufldl_core.cli import options
from ufldl_core.errors import UfldlError
from ufldl_core.settings import flag


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RUN RUN... [--OPTION VALUE ...] [--out FIGURE]"
    meaning = "run files, .mat or .npy bases, or a sweep's folder: all are matched to the first"
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help=meaning)
    meaning = "three bases over eight cost curves at most, as .pdf, .svg or .png"
    options.add_out(parser, "FIGURE", meaning, required=False)
    axes, meaning = ("seconds", "iteration"), "what the costs are drawn against (default: seconds)"
    parser.add_argument("--against", choices=axes, default=axes[0], help=meaning)
    options.add_view(parser)
    options.add_layout(parser, "grid,cost")
    options.add_import(parser)


def execute(arguments: Namespace) -> None:
    from ufldl_core.analysis.lineup import MOST_RUNS, line_up
    from ufldl_core.analysis.matching import compare
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_basis
    from ufldl_core.export.comparison import export_comparison
    from ufldl_core.export.page import FIGURE_FORMATS
    from ufldl_core.export.targets import check_output
    from ufldl_core.runs.run import Run
    from ufldl_core.sweep import is_sweep, run_files, run_name

    groups = (run_files(each) if is_sweep(each) else [each] for each in arguments.runs)
    paths, out = [path for group in groups for path in group], arguments.out
    if len(paths) < 2:
        raise UfldlError("One run has nothing to be compared with. Name two or more.")
    if out and len(paths) > MOST_RUNS:
        raise UfldlError(f"A figure shows at most {MOST_RUNS} runs, not {len(paths)}. Name fewer.")
    if out:
        check_output(out, paths, extensions=FIGURE_FORMATS, overwrite=arguments.overwrite)
    first: Run | None = None
    drawn = []
    for path in paths:
        run = open_basis(path, arguments)
        result = compare(first, run, arguments.view) if first else None
        say(f"{path}: {run.title}, {run.settings.features:,} features.")
        if result:
            say(
                f"Similarity: {result.similarity:.4f}, the mean |cos| of "
                f"{(result.order >= 0).sum():,} matched pairs; noise reaches {result.chance:.2f}.",
                *(f"{flag(key)}: {a} against {b}" for key, (a, b) in result.differences.items()),
            )
        first = first or run
        if out:
            drawn.append((run_name(path), run))
    if out:
        lineup = line_up(drawn, arguments.view, arguments.against)
        export_comparison(lineup, out, overwrite=arguments.overwrite, **options.layout(arguments))
        say(f"Saved {out}.")
