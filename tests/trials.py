"""Runs that are good or bad by construction, to try "Is it right?" on.

A good run is a preset on data with sparse structure. A bad one is the same with one fault, or is
trained on Gaussian noise. The verdict's limits were set on `TUNING`; `CONFIRMING` has other data
and other seeds.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

import ufldl_core
from tests import corpus
from ufldl_core.analysis.evaluation import held_out_cost
from ufldl_core.analysis.summary import advised
from ufldl_core.runs.driver import finish
from ufldl_core.runs.preparation import prepare
from ufldl_core.runs.training import Training

FAULTS = {
    "sound": {},
    "noise": {},
    "few patches": {"patches": 300},
    "λ too strong": {"sparsity": 20.0},
    "λ too weak": {"sparsity": 1e-3, "max_iterations": 100},
    "outliers": {"cleaning": "none"},
    "stopped early": {"max_iterations": 2},
    "unwhitened": {"whitening": "none"},
    "textbook map": {"solver": "textbook", "sparsity": 0.1, "smoothing": 1e-5},
}
_SMALL = {  # the presets, at sizes that train in a second or so
    "sparse": {"patches": 20_000},
    "ica": {},
    "rica": {"patches": 20_000},
    "topographic": {"patches": 30_000},
    "tica": {"patches": 20_000, "patch_size": 10, "components": 64, "features": 64},
    "isa": {"patches": 20_000, "patch_size": 10, "components": 64, "features": 64},
}
_PLANTED = {  # the side, the sources, the share of them that is active, and noise
    "laplace": (6, 36, 1.0, 0.0),
    "atoms": (6, 54, 0.07, 0.02),
    "spikes": (5, 25, 0.25, 0.05),
    "more atoms": (7, 98, 0.04, 0.03),
}


class Trial(NamedTuple):
    data: str
    preset: str
    fault: str
    seed: int

    @property
    def name(self):
        return f"{self.preset} on {self.data}: {self.fault}"

    @property
    def good(self):
        return self.fault == "sound"

    def items(self):
        items = _items(self.data, self.seed)[0]
        if self.fault == "outliers":
            return np.array(corpus.spoil(items, "no-data", self.seed))
        return items

    def train(self):
        own = _items(self.data, self.seed)[1]
        settings = _SMALL.get(self.preset, {}) | own | FAULTS[self.fault]
        return ufldl_core.train(self.items(), self.preset, seed=self.seed, **settings)

    def follow(self, run, changes):
        """Train again as advised, which is what the window's button does."""
        settings = advised(run.settings, changes)
        return finish(Training.start(prepare(self.items(), settings), settings))

    def sound_twin(self):
        return self._replace(fault="sound")


def cost_as(sound, run):
    """The `sound` run's held-out cost, were it given the features of `run`."""
    rows = run.weight_tiles.reshape(len(run.weights), -1) @ sound.whitening.rotation.T
    return sum(held_out_cost(replace(sound, state={"weights": rows})).values())


@cache
def _items(data, seed):
    """The data, and the settings that it calls for."""
    if data in _PLANTED:
        side, count, active, noise = _PLANTED[data]
        random = np.random.default_rng(seed)
        sources = random.laplace(size=(24_000, count)) * (random.random((24_000, count)) < active)
        atoms = random.standard_normal((count, side, side))
        mixed = np.tensordot(sources, atoms, 1)
        mixed += noise * mixed.std() * random.standard_normal(mixed.shape)
        # Sums along the rows and columns give the pixels a picture's correlations.
        return mixed.cumsum(axis=1).cumsum(axis=2), {"layout": "nhw", "features": count}
    if data == "vectors":
        random = np.random.default_rng(seed)
        mixed = random.laplace(size=(24_000, 20)) @ random.standard_normal((20, 20))
        return mixed, {"item_type": "vectors", "layout": "rows", "features": 20}
    if data == "movie":  # a drawing that drifts
        page = corpus.pictures("drawings", 1, seed=seed)[0]
        frames = np.array([np.roll(page, (time // 2, time), (0, 1)) for time in range(12)])
        return corpus.add_noise(frames, 3), {"layout": "nhw", "frames": 3, "patch_size": 5}
    if data == "digits":
        return corpus.pictures(data, 8000, seed=seed), {"layout": "nhw", **_DIGITS}
    pictures = corpus.pictures(data, 12, seed=seed)
    return pictures, {"layout": "nhwc" if pictures.ndim == 4 else "nhw"}


_DIGITS = {"patches": 6000, "components": 40, "features": 40}


def _trials(seed, table):
    """Each line of `table` is a fault, a preset, and the data to try them on."""
    rows = [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]
    return [
        Trial(data, preset, fault, seed)
        for fault, preset, kinds in rows
        for data in kinds.split(", ")
    ]


TUNING = _trials(
    0,
    """
    sound         | sparse      | photographs, text, digits, atoms, textures
    sound         | ica         | photographs, text, digits, laplace, textures
    sound         | rica        | photographs, text, laplace
    sound         | topographic | photographs, text
    sound         | tica        | photographs
    sound         | isa         | photographs
    sound         | sparse-textbook | photographs
    noise         | sparse      | noise, clouds
    noise         | ica         | noise, clouds
    noise         | rica        | clouds
    noise         | topographic | clouds
    few patches   | sparse      | photographs, text, atoms
    few patches   | ica         | photographs, laplace, digits
    few patches   | rica        | text
    λ too strong  | sparse      | photographs, atoms
    λ too strong  | rica        | text
    λ too strong  | topographic | photographs
    λ too weak    | sparse      | photographs, text
    λ too weak    | rica        | photographs
    outliers      | sparse      | photographs, atoms
    outliers      | ica         | text, laplace
    stopped early | sparse      | photographs, digits
    stopped early | ica         | text, laplace
    stopped early | topographic | photographs
    unwhitened    | sparse      | photographs, atoms
    unwhitened    | ica         | photographs, laplace
    unwhitened    | rica        | textures
    textbook map  | topographic | photographs
    """,
)
CONFIRMING = _trials(
    1,
    """
    sound         | sparse      | drawings, scans, colour, stars, spikes, more atoms, microscopy
    sound         | ica         | drawings, scans, colour, galaxies, spikes, microscopy
    sound         | rica        | drawings, scans, spikes
    sound         | topographic | drawings, scans
    sound         | tica        | scans
    sound         | ica         | vectors, movie
    sound         | sparse      | vectors, movie
    few patches   | sparse      | movie
    unwhitened    | ica         | vectors
    sound         | isa         | drawings
    sound         | sparse-textbook | drawings
    noise         | sparse      | noise, clouds
    noise         | ica         | clouds
    noise         | rica        | noise
    noise         | tica        | clouds
    few patches   | sparse      | drawings, scans, more atoms
    few patches   | ica         | colour, microscopy
    few patches   | topographic | scans
    λ too strong  | sparse      | scans, more atoms
    λ too strong  | rica        | drawings, spikes
    λ too weak    | sparse      | drawings, microscopy
    λ too weak    | topographic | scans
    λ too weak    | rica        | scans
    outliers      | sparse      | scans, more atoms
    outliers      | ica         | microscopy, spikes
    outliers      | rica        | drawings
    stopped early | sparse      | drawings, more atoms
    stopped early | ica         | colour, scans
    stopped early | rica        | spikes
    unwhitened    | sparse      | microscopy, colour
    unwhitened    | ica         | scans, spikes
    unwhitened    | topographic | colour
    textbook map  | topographic | scans
    """,
)
