"""ufldl sweep [DATA...] --preset NAME --sparsity 0.1,0.3 --seed 0,1 --out FOLDER"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ufldl_core.cli import options
from ufldl_core.cli.messages import describe_unused
from ufldl_core.cli.signals import Interrupted, deferred
from ufldl_core.errors import UfldlError
from ufldl_core.settings import described

if TYPE_CHECKING:
    from ufldl_core.sweep import Outcome


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [DATA ...] [--preset NAME] [--SETTING A,B,C ...] --out FOLDER"
    options.add_data(parser)
    options.add_preset(parser)
    meaning = "for the runs, their summary and their contact sheet"
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help=meaning)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="train on this Dask cluster")
    options.add_settings(parser, described())


def execute(arguments: Namespace) -> None:
    from ufldl_core.cli.bars import say, stage_bars
    from ufldl_core.data.own_files import CONTACT_SHEET, SUMMARY
    from ufldl_core.sweep import run_sweep
    from ufldl_core.sweep.jobs import combinations

    lists, out = options.chosen_lists(arguments), arguments.out
    wanted, done = combinations(arguments.preset, lists), 0
    notes = [describe_unused(settings, lists) for settings in wanted]
    if all(notes):
        say(*notes[0])

    say(f"Sweeping {len(wanted):,} run{'s' * (len(wanted) > 1)} into {out}.")
    told: set[str] = set()

    def tell(outcome: "Outcome") -> None:
        nonlocal done
        done += 1
        say(*(f"Note: {note}" for note in outcome.notes if note not in told))
        told.update(outcome.notes)
        label = ", ".join(outcome.job.labels) or "the run"
        say(f"[{done}/{len(wanted)}] {label}: {outcome.status}. {outcome.reason}")

    try:
        with deferred() as stop_if_asked, stage_bars(stop_if_asked):
            outcomes = run_sweep(
                arguments.data or None,
                arguments.preset,
                out=out,
                scheduler=arguments.scheduler,
                on_outcome=tell,
                **lists,
            )
    except Interrupted as stop:
        stop.advice = "The runs so far are saved. Give the same command again to go on."
        raise
    say(f"Saved {out / SUMMARY} and {out / CONTACT_SHEET}.")
    if failures := [each for each in outcomes if each.status == "failed"]:
        raise UfldlError(
            f"{len(failures)} of {len(outcomes)} runs failed; see {out / SUMMARY}. "
            f"The first: {failures[0].reason}"
        )
