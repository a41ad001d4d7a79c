"""ufldl features RUN DATA... --out FEATURES.npy"""

import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ufldl_core.cli import options
from ufldl_core.cli.pooling import add_pooling, chosen_pooling


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RUN [DATA ...] [--OPTION VALUE ...] --out FEATURES.npy"
    options.add_out(parser, "FEATURES.npy", "a row for each image, in order")
    meaning = "also write each row's file, array and item"
    parser.add_argument("--places", type=Path, metavar="PLACES.csv", help=meaning)
    add_pooling(parser, validated=False)


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import check_rows_output, open_encoder, save_rows
    from ufldl_core.tasks.recognition.features import pooled_features

    run = open_encoder(arguments.run, arguments.data)
    check_rows_output(arguments, run)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # The notes say it.
        features, places, notes = pooled_features(
            run, arguments.data or None, **chosen_pooling(arguments)
        )
    say(*(f"Note: {note}" for note in notes))
    what = f"{features.shape[1]:,} pooled features of each of {len(features):,} images"
    save_rows(arguments, features, places, what)
