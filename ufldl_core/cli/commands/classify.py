"""ufldl classify RUN DATA... --test DATA... --out REPORT.json"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ufldl_core.cli import options
from ufldl_core.cli.pooling import add_pooling, chosen_pooling


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s RUN [DATA ...] [--test DATA ...] [--OPTION ...] [--out REPORT.json]"
    meaning = "the images to test on (default: a fifth of each class is held out)"
    parser.add_argument("--test", nargs="+", metavar="DATA", help=meaning)
    meaning = "a label for each image, where their format or their folders do not give one"
    parser.add_argument("--labels", type=Path, metavar="FILE", help=meaning)
    parser.add_argument("--test-labels", type=Path, metavar="FILE", help="the same for --test")
    meaning = "also try raw pixels, PCA, random atoms and patches, fewer labels and earlier weights"
    parser.add_argument("--study", action="store_true", help=meaning)
    options.add_out(parser, "REPORT.json", "the accuracy, and all behind it", required=False)
    add_pooling(parser, validated=True)
    options.add_settings(parser, ["seed"])


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say
    from ufldl_core.cli.files import open_encoder
    from ufldl_core.export.targets import check_output
    from ufldl_core.tasks.recognition.classification import classify
    from ufldl_core.tasks.recognition.study import study
    from ufldl_core.tasks.recognition.textures import sample_for

    run, out = open_encoder(arguments.run, arguments.data), arguments.out
    given = {name: getattr(arguments, name) for name in ("labels", "test", "test_labels")}
    if out:
        files = [arguments.run, arguments.labels, arguments.test_labels, *(arguments.test or ())]
        inputs = [*filter(None, files), *arguments.data, *run.inputs]
        check_output(out, inputs, extensions=[".json"], overwrite=arguments.overwrite)
    if not arguments.data and run.origin.kind == "samples" and not any(given.values()):
        say("Note: The sample photographs have no classes, so the sample textures are used.")
        given = sample_for(run)
    keywords: dict[str, Any] = {"data": arguments.data or None} | given | chosen_pooling(arguments)
    result = classify(run, **keywords)
    say(*(f"Note: {note}" for note in result.notes), f"Accuracy: {result.describe()}.")
    if out:  # at once, so that a study that is interrupted does not lose it
        result.save(out)
    if arguments.study:
        found = study(result)
        say(f"From {found.labels[-1]:,} labels, on {found.test_images:,} test images:")
        say(*(f"  {name:<16}{value:.1%}" for name, value in found.accuracies.items()))
        if out:
            result.save(out, study=found.report())
    if out:
        say(f"Saved {out}.")
