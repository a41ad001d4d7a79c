"""ufldl encode RUN DATA... --out CODES.npy"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ufldl_core.cli import options
from ufldl_core.settings import Settings, settings_in


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RUN [DATA ...] [--SETTING VALUE ...] --out CODES.npy"
    parser.add_argument("run", type=Path, metavar="RUN", help="a run file, or a .mat or .npy basis")
    options.add_data(parser)
    options.add_out(parser, "CODES.npy", "(m, k): a row for each patch, a column for each feature")
    meaning = "multiply the data by this, to bring it to the run's units"
    parser.add_argument("--scale", type=float, metavar="X", help=meaning)
    fixed = ("patch_size", "colour", "intensity")  # by the run
    names = [*settings_in("reading", "sampling"), "seed", "threads"]
    options.add_settings(parser, [name for name in names if name not in fixed])


def execute(arguments: Namespace) -> None:
    from ufldl_core.analysis.encoding import encode
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_encoder, save_array
    from ufldl_core.export.targets import check_output

    run, out = open_encoder(arguments.run, arguments.data), arguments.out
    inputs = [arguments.run, *arguments.data, *run.inputs]
    check_output(out, inputs, extensions=[".npy"], overwrite=arguments.overwrite)
    chosen = Settings().with_user_values(**options.chosen(arguments)).model_dump(exclude_unset=True)
    codes = encode(run, arguments.data, scale=arguments.scale, **chosen)
    save_array(codes, out)
    say(f"Saved {out}: the codes of {len(codes):,} patches on {codes.shape[1]:,} features.")
