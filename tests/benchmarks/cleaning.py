"""What cleaning costs on clean data, and how near spoiled data comes to the clean data's basis.

    python -m tests.benchmarks.cleaning [PRESET ...]

Each basis is scored on the held-out patches of a run on the clean pictures. The first
column, another seed on clean data, shows how much of a difference is chance.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np

import ufldl_core
from tests import corpus
from tests.benchmarks.measuring import row, timed

CLEAN = corpus.pictures("photographs", side=256)
SPOILERS = (
    "no-data",
    "no-data-margin",
    "nan",
    "hot-pixels",
    "huge-patch",
    "offset",
    "mixed-depths",
)


def cost(run, clean):
    """Of the run's features, under the clean run's whitening and on its held-out patches."""
    weights = run.weight_tiles.reshape(len(run.weights), -1) @ clean.whitening.rotation.T
    return sum(ufldl_core.held_out_cost(replace(clean, state={"weights": weights})).values())


def main(presets):
    row("sampling 100,000 patches", "none", "auto")
    row("-", "-", "-")
    patches = ufldl_core.load_patches(patches=100_000)
    for name, data in {"photographs": None, "floats": CLEAN / 255, "ready-cut": patches}.items():
        load = partial(ufldl_core.load_patches, data, patches=100_000)
        seconds = (timed(partial(load, cleaning=each), 3)[0] for each in ("none", "auto"))
        row(name, *(f"{1000 * each:.0f} ms" for each in seconds))
    print()
    row("held-out cost", "another seed", *SPOILERS)
    row(*"-" * (len(SPOILERS) + 2))
    for preset in presets:
        clean = ufldl_core.train(CLEAN, preset)
        runs = [ufldl_core.train(CLEAN, preset, seed=1)]
        runs += [ufldl_core.train(np.array(corpus.spoil(CLEAN, how)), preset) for how in SPOILERS]
        row(preset, *(f"{cost(run, clean) / cost(clean, clean) - 1:+.1%}" for run in runs))


if __name__ == "__main__":
    main(sys.argv[1:] or ["ica", "sparse", "topographic"])
