"""ufldl export RUN --out FILE"""

from argparse import SUPPRESS, ArgumentParser, Namespace

from ufldl_core.cli import options
from ufldl_core.errors import SettingError
from ufldl_core.settings import flag

_PICTURE_OPTIONS = {
    "scale": (int, "picture pixels for each side of a tile's pixel (default: 4)"),
    "gap": (int, "picture pixels between tiles (default: 2)"),
    "contrast": (
        str,
        "tile for each at full contrast (default), shared for one scale, or channel for each "
        "colour apart, as UFLDL does",
    ),
    "colour_by": (
        str,
        "wash tiles by orientation, frequency, phase, fit, or stability among the seeds in "
        "the run's folder",
    ),
    "sort_by": (str, "order a grid without groups by one of the same"),
    "colour_map": (str, "for grey tiles: grey (default), blue-red, purple-orange or viridis"),
    "movies": (str, "in a GIF: loops plays a movie's tiles (default), strips shows the training"),
    "iteration": (int, "show the last snapshot up to this iteration (default: the result)"),
}


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RUN [--OPTION VALUE ...] --out FILE"
    options.add_basis(parser)
    options.add_out(
        parser,
        "FILE",
        "the extension picks the format: .png or .tif grid, .svg or .pdf figure, .gif of the "
        "training, .csv history, .mat or .npy arrays, .toml preset",
    )
    options.add_view(parser)
    pictures = parser.add_argument_group("pictures")
    for name, (kind, meaning) in _PICTURE_OPTIONS.items():
        placeholder = "N" if kind is int else "NAME"
        pictures.add_argument(
            flag(name), type=kind, default=SUPPRESS, metavar=placeholder, help=meaning
        )
    pictures.add_argument("--tiles", action="store_true", help="write each tile as its own file")
    options.add_layout(parser, "grid,cost,step; there are also tuning, centres and shapes")
    options.add_import(parser)


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_basis, open_neighbours
    from ufldl_core.export import FORMATS, PICTURES, export_run
    from ufldl_core.export.targets import check_output

    out, overwrite = arguments.out, arguments.overwrite
    check_output(out, [arguments.run], extensions=FORMATS, overwrite=overwrite)
    given = {name: value for name, value in vars(arguments).items() if name in _PICTURE_OPTIONS}
    if given and out.suffix.lower() not in PICTURES:
        name = next(iter(given))
        raise SettingError(f"{flag(name)} is for pictures, and {out} is not one.", name)
    run = open_basis(arguments.run, arguments)
    given |= options.layout(arguments) | {"seeds": open_neighbours(arguments.run)}
    first, *others = export_run(
        run, out, tiles=arguments.tiles, overwrite=overwrite, view=arguments.view, **given
    )
    say(f"Saved {first} to {others[-1]}." if others else f"Saved {first}.")
