"""Every feature's figures, as the columns of one table."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ufldl_core.analysis import statistics
from ufldl_core.analysis.evaluation import contributions
from ufldl_core.analysis.gabor import fit_gabors
from ufldl_core.analysis.matching import directions, sliding_shape
from ufldl_core.analysis.motion import measure_motion
from ufldl_core.analysis.stability import experiment_key, mean_similarity
from ufldl_core.features import active_shares, norms
from ufldl_core.runs.run import Run

_GABOR_COLUMNS = (
    "x",
    "y",
    "orientation",
    "frequency",
    "phase",
    "width",
    "length",
    "r_squared",
    "nx",
    "ny",
)
_CODE_COLUMNS = {
    "kurtosis": statistics.kurtosis,
    "active_share": active_shares,
    "energy_share": statistics.energy_shares,
}


def analyze(run: Run, view: str = "weights") -> dict[str, np.ndarray]:
    """One row for each feature; docs/analysis.md explains the columns. NaN means no figure.

    Parameters
    ----------
    run
        Its k features give columns of (k,).
    view
        weights, filters or basis.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(preset="pca", patches=1000, features=16)
    >>> analyze(run)["orientation"].shape
    (16,)
    """
    tiles, codes = run.tiles(view), contributions(run)
    index = np.arange(len(tiles))
    row, column = np.divmod(index, run.groups.columns)
    nearest, similarity = statistics.nearest_features(tiles, shifted=run.model.shift_invariant)
    return {
        "index": index,
        "row": row,
        "column": column,
        **({} if run.shape.is_vector else _gabor_columns(tiles)),
        **(measure_motion(tiles)._asdict() if run.shape.frames > 1 else {}),
        "norm": norms(tiles),
        **{
            name: measure(codes) if len(codes) else np.full(len(tiles), np.nan)
            for name, measure in _CODE_COLUMNS.items()
        },
        "nearest": nearest,
        "similarity": similarity,
    }


def _gabor_columns(tiles: np.ndarray) -> dict[str, np.ndarray]:
    gabors = fit_gabors(tiles)
    columns = {name: getattr(gabors, name) for name in _GABOR_COLUMNS}
    return columns | {"at_limit": gabors.at_limit.astype(int)}


def analyze_together(runs: Iterable[tuple[str, Run]], view: str = "weights") -> dict[str, Any]:
    """The tables of named runs end to end, led by the name and by the settings that vary.

    Where runs differ only in their seed, each feature's `stability` is the last column.
    """
    tables, owners, bases = [], [], []
    experiments: dict[Hashable, dict[int, np.ndarray]] = {}
    for name, run in runs:
        tables.append(analyze(run, view))
        owner = {"run": name, "finished": int(bool(run.stop_reason)), **dict(run.settings)}
        owners += [owner] * len(run.weights)
        basis = directions(run, view, run.shape)
        seeds = experiments.setdefault(experiment_key(run), {})
        if run.stop_reason:
            seeds.setdefault(run.settings.seed, basis)
        bases.append((basis, run.settings.seed, seeds, sliding_shape(run)))
    stability = np.concatenate(
        [
            mean_similarity(basis, (seeds[s] for s in seeds if s != own), tile)
            for basis, own, seeds, tile in bases
        ]
    )
    leading = {key: [owner[key] for owner in owners] for key in owners[0]}
    always = ("run", "finished")
    varying = {key: each for key, each in leading.items() if key in always or len(set(each)) > 1}
    blanks = [np.full(len(table["index"]), np.nan) for table in tables]  # Stills have no speed.
    columns = varying | {
        key: np.concatenate([t.get(key, blank) for t, blank in zip(tables, blanks, strict=True)])
        for key in max(tables, key=len)
    }
    return columns if np.isnan(stability).all() else columns | {"stability": stability}
