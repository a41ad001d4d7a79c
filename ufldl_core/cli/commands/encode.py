"""ufldl encode RUN DATA... --out CODES.npy"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ufldl_core.cli import options
from ufldl_core.settings import FIXED_BY_RUN, settings_in


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RUN [DATA ...] [--SETTING VALUE ...] --out CODES.npy"
    options.add_basis(parser)
    meaning = "files, folders or zips (default: the run's own data)"
    parser.add_argument("data", nargs="*", metavar="DATA", help=meaning)
    meaning = (
        "(m, k): a row for each patch, a column for each feature. A convolutional run gives "
        "records of picture, y, x, feature and value"
    )
    options.add_out(parser, "CODES.npy", meaning)
    meaning = "also write each row's file, array, item, top and left"
    parser.add_argument("--places", type=Path, metavar="PLACES.csv", help=meaning)
    meaning = "multiply the data by this, to bring it to the run's units"
    parser.add_argument("--scale", type=float, metavar="X", help=meaning)
    names = [*settings_in("reading", "sampling"), "seed", "threads"]
    options.add_settings(parser, [name for name in names if name not in FIXED_BY_RUN])


def execute(arguments: Namespace) -> None:
    from ufldl_core.analysis.encoding import encode_with_places
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import check_rows_output, open_encoder, save_rows

    run = open_encoder(arguments.run, arguments.data)
    check_rows_output(arguments, run)
    chosen = options.checked(arguments)
    data = arguments.data or None
    codes, places, notes = encode_with_places(run, data, scale=arguments.scale, **chosen)
    say(*(f"Note: {note}" for note in notes))
    what = f"the codes of {len(codes):,} patches"
    if fields := codes.dtype.names:
        what = f"{len(codes):,} codes ({', '.join(fields)}) of {len(places['file']):,} pictures"
    save_rows(arguments, codes, places, f"{what} on {len(run.weights):,} features")
