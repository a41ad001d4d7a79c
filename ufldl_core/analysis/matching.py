"""Two bases side by side, matched up to order and sign."""

from typing import Any, NamedTuple

import numpy as np

from ufldl_core.errors import DataError
from ufldl_core.features import living_rows, shifted_cosines, unit_rows
from ufldl_core.progress import report
from ufldl_core.runs.run import Run


class Comparison(NamedTuple):
    """Feature i of a resembles `signs[i]` times feature `order[i]` of b."""

    order: np.ndarray  # -1 where b has no feature left
    signs: np.ndarray
    similarities: np.ndarray  # |cos|; 0 without a match
    similarity: float  # the mean over the matched pairs
    chance: float  # the same, with white noise in place of b
    differences: dict[str, tuple[Any, Any]]  # a's and b's value of each setting that differs

    def aligned(self, tiles: np.ndarray) -> np.ndarray:
        """b's tiles in a's order and signs: blank where there is no match, and the rest after."""
        matched = (tiles[self.order].T * (self.signs * (self.order >= 0))).T
        return np.concatenate([matched, np.delete(tiles, self.order[self.order >= 0], axis=0)])


def compare(a: Run, b: Run, view: str = "weights") -> Comparison:
    """Pair the features one to one, so that their total |cos| in pixels is greatest.

    Parameters
    ----------
    a, b
        Runs of one patch size. The result's arrays have an entry for each of a's features.
    view
        weights, filters or basis.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(preset="pca", patches=1000, features=16)
    >>> round(compare(run, run).similarity, 6)
    1.0
    """
    first, second = a.shape, b.shape
    same_colours = first.channels == second.channels or 1 in (first.channels, second.channels)
    if first.extent != second.extent or not same_colours:
        raise DataError(
            f"Features of {first.describe()} cannot be matched with features of "
            f"{second.describe()}. Compare runs of one patch size."
        )
    shape = max(first, second)  # Against colour, a grey tile is one of three equal channels.
    mine, theirs = directions(a, view, shape), directions(b, view, shape)
    tile = shape if sliding_shape(a) or sliding_shape(b) else None
    order, cosines = assign(mine, theirs, tile)
    noise = unit_rows(np.random.default_rng(0).standard_normal(theirs.shape))
    pairs, similarities = min(len(mine), len(theirs)), np.minimum(np.abs(cosines), 1)
    chance = float(np.abs(assign(mine, noise, tile)[1]).sum() / pairs)
    signs, mean = np.where(cosines < 0, -1, 1), float(similarities.sum() / pairs)
    return Comparison(order, signs, similarities, mean, chance, differences(a, b))


def assign(
    mine: np.ndarray, theirs: np.ndarray, tile: tuple[int, ...] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `mine`, its partner among `theirs` and their cosine; or else -1 and 0.

    Rows that are filters of the shape `tile` are laid over each other wherever they fit best.
    """
    from scipy.optimize import linear_sum_assignment

    if tile:
        cosines = shifted_cosines(mine.reshape(-1, *tile), theirs.reshape(-1, *tile))
    else:
        cosines = mine @ theirs.T
    report("Matching features")
    rows, columns = linear_sum_assignment(np.abs(cosines), maximize=True)
    order, matched = np.full(len(mine), -1), np.zeros(len(mine))
    order[rows], matched[rows] = columns, cosines[rows, columns]
    return order, matched


def sliding_shape(run: Run) -> tuple[int, ...] | None:
    """The `tile` for `assign`, if the run's features are the same wherever they lie in theirs."""
    return run.shape if run.model.shift_invariant else None


def directions(run: Run, view: str, shape: tuple[int, ...]) -> np.ndarray:
    """The features, as samples of `shape`, in rows of unit length. A dead one is zero."""
    report("Matching features")
    tiles = run.tiles(view)
    return living_rows(np.broadcast_to(tiles, (len(tiles), *shape)))


def differences(a: Run, b: Run) -> dict[str, tuple[Any, Any]]:
    """Both values of each setting that differs, and that had a say in both runs."""
    first, second = effective_settings(a), effective_settings(b)
    pairs = {name: (first[name], second[name]) for name in first if name in second}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def effective_settings(run: Run) -> dict[str, Any]:
    """The settings that shaped the result, as they were really used."""
    settings = run.settings
    if not len(run.evaluation):
        return {"features": settings.features}
    idle = {name for name, _ in settings if not run.uses(name)} | {"threads"}
    if settings.pool == 1:
        idle.add("groups")
    colour = "grey" if run.shape.channels == 1 else "keep"
    files = {name: settings.describe(name) for name in settings.files}
    values = dict(settings) | files | {"whitening": run.whitening.method, "colour": colour}
    return {name: value for name, value in values.items() if name not in idle}
