"""ufldl inpaint IMAGE [--mask IMAGE] [--run RUN] --out IMAGE"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ufldl_core.cli import options


def configure(parser: ArgumentParser) -> None:
    meaning = "a picture, or a stack of them; NaN counts as missing"
    parser.add_argument("image", type=Path, metavar="IMAGE", help=meaning)
    meaning = "white where pixels are missing (default: where the picture is transparent)"
    parser.add_argument("--mask", type=Path, metavar="IMAGE", help=meaning)
    meaning = "use this run's basis (default: learn on the picture)"
    parser.add_argument("--run", type=Path, metavar="RUN", help=meaning)
    options.add_out(parser, "IMAGE", "the result, at the input's bit depth")


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_for_restoring
    from ufldl_core.export.picture import save_picture
    from ufldl_core.tasks.inpainting import inpaint

    original, run = open_for_restoring(arguments, arguments.mask)
    image, missing, note = inpaint(original.image, arguments.mask, run)
    save_picture(image, arguments.out, original)
    if missing.any():
        say(f"Filled {missing.sum():,} pixels, {missing.mean():.1%} of all.")
    else:
        say("Note: no pixel is missing. Mark them with NaN, with transparency, or in a --mask.")
    if note:
        say(f"Note: {note}")
    say(f"Saved {arguments.out}.")
