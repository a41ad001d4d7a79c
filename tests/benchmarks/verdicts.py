"""How often "Is it right?" is right, and whether its advice helps.

    python -m tests.benchmarks.verdicts [tuning] [confirming] [--keep FOLDER]

Advice helps if the run that follows it has a lower held-out cost, as its sound twin counts cost.
On Gaussian noise it must say that nothing will help.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import ufldl_core
from tests import trials
from ufldl_core.analysis.summary import summarise

SETS = {"tuning": trials.TUNING, "confirming": trials.CONFIRMING}


def kept(folder, name, train):
    path = folder / f"{name.replace(':', ',')}.npz"
    if not path.exists():
        train().save(path)
    return ufldl_core.open_run(path)


def trained(folder, trial):
    return kept(folder, f"{trial.seed} {trial.name}", trial.train)


def try_advice(folder, trial, run, verdict):
    """Whether it helps, and in what way."""
    if trial.fault == "noise" or not verdict.changes:
        hopeless = "Nothing will help" in verdict.advice
        return hopeless and trial.fault == "noise", verdict.advice
    name = f"{trial.seed} {trial.name} {dict(verdict.changes)}"
    after = kept(folder, name, lambda: trial.follow(run, verdict.changes))
    sound = trained(folder, trial.sound_twin())
    costs = [trials.cost_as(sound, each) for each in (run, after)]
    words = f"{dict(verdict.changes)}: cost {costs[0]:.4g} to {costs[1]:.4g}"
    return costs[1] < costs[0], f"{words}, then {summarise(after)[0].text}"


def measure(folder, name):
    right, helped, seconds = [], [], []
    for trial in SETS[name]:
        run = trained(folder, trial)
        began = time.process_time()
        verdict = summarise(run)[0]
        seconds.append(time.process_time() - began)
        right.append(verdict.ok is trial.good)
        print(f"{'right' if right[-1] else 'WRONG'}  {trial.name}: {verdict.text}", flush=True)
        if verdict.ok is False and not trial.good:
            helps, how = try_advice(folder, trial, run, verdict)
            helped.append(helps)
            print(f"       {'helps' if helps else 'FAILS'}  {how}", flush=True)
    good = sum(trial.good for trial in SETS[name])
    return (
        f"{name}: {sum(right)} of {len(right)} verdicts are right ({good} runs are good); the "
        f"advice holds for {sum(helped)} of {len(helped)}. "
        f"The median summary takes {sorted(seconds)[len(seconds) // 2]:.2f} s of CPU."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--keep", type=Path, help="keep the runs here, and use those it holds")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        print("", *[measure(folder, name) for name in arguments.sets], sep="\n")
