"""Pictures of different bit depths in one stored type, brought to one unit."""

from collections.abc import Sequence

import numpy as np

from ufldl_core import progress
from ufldl_core.data.sampling.drawn import Drawn, Levels
from ufldl_core.data.sampling.pixels import Conversion
from ufldl_core.data.sampling.units import camera_white
from ufldl_core.data.stacks import Stack

_STEP = 3  # two bits deeper is 4 times as large
_CHUNK = 4096  # patches


def equalise_depths(
    drawn: Drawn, stacks: Sequence[Stack], conversion: Conversion, by_item: bool, filtered: bool
) -> list[str]:
    """Rescale the drawn patches, if need be, to the unit of most pictures. Returns any note.

    The items of one stack are judged apart only `by_item`: frames and patches share a camera.
    Patches that are `filtered` have no unit left.
    """
    if not drawn.levels:
        return []

    def key(stack: np.ndarray, item: np.ndarray) -> np.ndarray:
        return (stack.astype(np.int64) << 32) + (item if by_item else 0)

    found = Levels(*map(np.concatenate, zip(*drawn.levels, strict=True)))
    keys, member = np.unique(key(found.stack, found.item), return_inverse=True)
    low, high, level, gain = np.full((4, len(keys)), np.nan)
    np.fmin.at(low, member, found.low)
    for merged, each in ((high, found.high), (level, found.level), (gain, found.gain)):
        np.fmax.at(merged, member, each)
    if (whites := _guess_whites(low, high, level)) is None:
        return []
    kinds, counts = np.unique(whites, return_counts=True)
    target = conversion.white or max(kinds[counts.argmax()], 255 if conversion.log else 1)
    factors = target / whites / gain
    if not (moved := np.flatnonzero(~np.isclose(factors, 1))).size:
        return []

    targets = [(drawn.spare.raw, drawn.spare.places)]
    if not filtered:
        targets.append((drawn.training.values, drawn.training.places))
        if drawn.spare.raw is not drawn.spare.values:
            targets.append((drawn.spare.values, drawn.spare.places))
    for values, places in targets:
        for rows in (slice(at, at + _CHUNK) for at in range(0, len(values), _CHUNK)):
            progress.report()
            found_at = np.searchsorted(keys[:-1], key(places[rows, 0], places[rows, 1]))
            own = factors[found_at]
            values[rows] = conversion.rescale(values[rows].T, own).T
    first = moved[0]
    return [
        f"The pictures differ in bit depth: {len(moved):,} of {len(keys):,} are scaled to "
        f"0..{target:.0f}, such as one in {stacks[keys[first] >> 32].name} from "
        f"0..{whites[first]:.0f}. With Cleaning set to none, they stay as they are."
    ]


def _guess_whites(low: np.ndarray, high: np.ndarray, level: np.ndarray) -> np.ndarray | None:
    """Each picture's white, if they plainly come in several bit depths.

    A dim picture is not a shallow one, nor is one with a bright star deep. So the peaks must
    fall into groups with a gap between, each group must fill a depth of its own, and the bulk
    of the values must step up with the peaks.
    """
    order = np.argsort(high)
    order = order[high[order] > low[order]]
    if len(order) < 2 or low[order].min() < 0:
        return None

    def fills(group: np.ndarray, share: float) -> bool:
        peak, contrast = high[group].max(), np.median(high[group] - low[group])
        return bool(min(peak, 4 * contrast) >= share * camera_white(peak))

    whites, start = np.full(len(high), camera_white(high[order[-1]])), 0
    for end in np.flatnonzero(high[order[1:]] >= _STEP * high[order[:-1]]) + 1:
        lower, upper = order[start:end], order[end:]
        steps_up = np.median(level[upper]) > _STEP * np.median(level[lower]) > 0
        if steps_up and fills(lower, 0.5) and fills(upper, 0.2):
            whites[lower], start = camera_white(high[lower].max()), int(end)
    return whites if start else None
