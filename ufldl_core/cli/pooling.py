"""The arguments that `ufldl features` and `ufldl classify` share."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from typing import Any

from ufldl_core.cli import options
from ufldl_core.settings import settings_in

_OWN = ("grid", "threshold", "stride", "mirror", "scale")


def add_pooling(parser: ArgumentParser, validated: bool) -> None:
    """The run, its images, and how responses are pooled. The defaults are the functions' own."""
    options.add_basis(parser)
    meaning = "images: files, folders or zips (default: the run's own data)"
    parser.add_argument("data", nargs="*", metavar="DATA", help=meaning)
    group = parser.add_argument_group("pooling", argument_default=SUPPRESS)
    grid, mirror = (
        ("3 or 1, as validates best", "if that validates better") if validated else (3, "no")
    )
    meaning = f"regions along each side of an image (default: {grid})"
    group.add_argument("--grid", type=int, metavar="N", help=meaning)
    meaning = "responses below so many standard deviations count as none (default: 0.4)"
    group.add_argument("--threshold", type=float, metavar="X", help=meaning)
    meaning = "the step between positions (default: 1, and more beyond 512 x 512)"
    group.add_argument("--stride", type=int, metavar="N", help=meaning)
    meaning = f"pool each image with its mirror image (default: {mirror})"
    group.add_argument("--mirror", choices=("yes", "no"), nargs="?", const="yes", help=meaning)
    meaning = "multiply the data by this, to bring it to the run's units"
    group.add_argument("--scale", type=float, metavar="X", help=meaning)
    options.add_settings(parser, [*settings_in("reading"), "downscale", "cleaning", "threads"])


def chosen_pooling(arguments: Namespace) -> dict[str, Any]:
    """The keywords that were given, for `pooled_features` or `classify`."""
    own = {name: value for name, value in vars(arguments).items() if name in _OWN}
    if "mirror" in own:
        own["mirror"] = own["mirror"] == "yes"
    return own | options.checked(arguments)
