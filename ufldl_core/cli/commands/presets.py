"""ufldl presets"""

from argparse import ArgumentParser, Namespace

from ufldl_core.settings import presets


def configure(parser: ArgumentParser) -> None:
    """It takes no arguments."""


def execute(arguments: Namespace) -> None:
    shipped = presets()
    width = max(map(len, shipped))
    for name, preset in shipped.items():
        print(f"{name:{width}}  {preset['about']['summary']}")
