"""ufldl patches DATA... --out PATCHES.npy"""

from argparse import ArgumentParser, Namespace

from ufldl_core.cli import options
from ufldl_core.settings import Settings, make_settings, settings_in


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [DATA ...] [--preset NAME] [--SETTING VALUE ...] --out PATCHES.npy"
    options.add_data(parser)
    options.add_preset(parser, default=None)
    options.add_out(parser, "PATCHES.npy", "(m, h, w, c) float32, in the data's own units")
    options.add_settings(parser, [*settings_in("reading", "sampling"), "seed", "threads"])


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import save_array
    from ufldl_core.data import open_dataset, sample_patches
    from ufldl_core.export.targets import check_output

    settings = make_settings(arguments.preset) if arguments.preset else Settings()
    settings = settings.with_user_values(**options.chosen(arguments))
    check_output(arguments.out, arguments.data, extensions=[".npy"], overwrite=arguments.overwrite)
    dataset = open_dataset(arguments.data, settings)
    sample = sample_patches(dataset, settings)
    save_array(sample.patches, arguments.out)
    low, high = sample.value_range
    say(
        f"Data: {dataset.name}: {dataset.summary}.",
        *(f"Note: {note}" for note in sample.notes),
        f"Saved {arguments.out}: {sample.patches.shape}, values from {low:g} to {high:g}.",
    )
