"""ufldl compare RUN RUN"""

from argparse import ArgumentParser, Namespace

from ufldl_core.cli import options
from ufldl_core.settings import flag, settings_in


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RUN RUN [--OPTION VALUE ...]"
    options.add_basis(parser, "first")
    options.add_basis(parser, "second")
    options.add_view(parser)
    options.add_settings(parser, settings_in("reading"))


def execute(arguments: Namespace) -> None:
    from ufldl_core.analysis.matching import compare
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_basis

    paths = arguments.first, arguments.second
    first, second = (open_basis(path, options.chosen(arguments)) for path in paths)
    result = compare(first, second, arguments.view)
    pairs = int((result.order >= 0).sum())
    say(
        f"{paths[0]}: {first.title}, {first.settings.features:,} features.",
        f"{paths[1]}: {second.title}, {second.settings.features:,} features.",
        f"Similarity: {result.similarity:.4f}, the mean |cos| of {pairs:,} matched pairs.",
        *(f"{flag(name)}: {a} against {b}" for name, (a, b) in result.differences.items()),
    )
