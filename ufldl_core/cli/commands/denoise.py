"""ufldl denoise IMAGE [--sigma S] [--run RUN] --out IMAGE"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ufldl_core.cli import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("image", type=Path, metavar="IMAGE", help="a picture, or a stack of them")
    meaning = "the noise's standard deviation, in the file's own units (default: estimate it)"
    parser.add_argument("--sigma", type=float, metavar="S", help=meaning)
    meaning = "use this run's basis (default: learn one on the picture)"
    parser.add_argument("--run", type=Path, metavar="RUN", help=meaning)
    options.add_out(parser, "IMAGE", "the result, at the input's bit depth")


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_for_restoring
    from ufldl_core.export.picture import save_picture
    from ufldl_core.tasks.denoising import denoise

    original, run = open_for_restoring(arguments)
    result = denoise(original.image, arguments.sigma, run)
    save_picture(result.image, arguments.out, original)
    how = "estimated" if arguments.sigma is None else "given"
    say(f"Noise: sigma {result.sigma:.4g}, as {how}.", f"Saved {arguments.out}.")
