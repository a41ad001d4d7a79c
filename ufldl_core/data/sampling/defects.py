"""Telling values that are no measurement from bright ones that are.

Size alone cannot: a star may be as far from the sky as a hot pixel is. But optics spread a real
source over its neighbours, and real values come in every size, with no wide gap among them.
"""

import math
from typing import NamedTuple

import numpy as np

# What file formats and instruments write for "no data", beside NaN and numbers beyond `_HUGE`.
_CONVENTIONAL = np.array(
    [-999, -999.9, -9999, -99999, -999999, -32767, -32768, -(2**31), 9999, 32767, 65535, 2**32 - 1],
    np.float32,
)
_HUGE = 1e20
_FLOAT32_MAX = float(np.finfo(np.float32).max)

_GRID_VALUES = 2048
_TAIL = 0.01  # the share of values at each end that the usual range leaves out
_SHARP = 10  # a point source as narrow as σ = 0.5 pixels stands 8 times above its neighbours
_FAR = 30  # usual ranges, for a blob: the ink of a clean scan is within that
_LEAST_8_BIT_SPIKE = 100  # levels: a hot pixel all but saturates, where a glint need not
_MOST_SPIKES = 0.002  # of the pixels; more than that are what the picture shows
_RING = np.array([(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x])


class Range(NamedTuple):
    """Where nearly all of a channel's real values lie."""

    low: float
    high: float

    @property
    def width(self) -> float:
        """From low to high."""
        return self.high - self.low

    def beyond(self, values: np.ndarray, widths: float = 1) -> np.ndarray:
        """Which values are NaN, or more than so many widths outside."""
        margin = np.float64(widths * self.width)  # compared in float64, whatever the values' type
        return ~((values >= self.low - margin) & (values <= self.high + margin))


def grid_of(items: np.ndarray, pixels: int = _GRID_VALUES) -> np.ndarray:
    """About so many evenly spaced `pixels` of (n, h, w, c) items, and some of every item."""
    count, height, width = items.shape[:3]
    step = round(math.sqrt(count * height * width / pixels))
    step = max(1, min(step, height // 3, width // 3))
    return items[:, step // 2 :: step, step // 2 :: step]


def usual_ranges(grid: np.ndarray) -> list[Range]:
    """Each channel's range, without no-data values however many there are."""
    ranges = [_usual_range(grid[..., channel].ravel()) for channel in range(grid.shape[-1])]
    if len(ranges) != 3:
        return ranges
    # In a scene of one hue a colour is all but absent, and any highlight would tower over it.
    widest = max(each.width for each in ranges)
    return [Range(low, max(high, low + widest / 2)) for low, high in ranges]


def _usual_range(values: np.ndarray) -> Range:
    values = np.sort(values[:: len(values) // (4 * _GRID_VALUES) | 1].astype(np.float64))
    values = values[np.abs(values) <= _FLOAT32_MAX]
    if not len(values):
        return Range(0, 0)
    if _is_conventional(values[[0, -1]]).any():
        rest = values[~_is_conventional(values)]
        values = rest if len(rest) else values
    low, high = whole = _central(values)
    # A no-data value that fills a margin is itself one end of the range.
    for rest in (values[values > low], values[values < high]):
        if len(rest) and 0 < (inner := _central(rest)).width * (1 + _SHARP) < whole.width:
            return inner
    return whole


def _central(ordered: np.ndarray) -> Range:
    skipped = int(_TAIL * len(ordered))
    return Range(float(ordered[skipped]), float(ordered[-1 - skipped]))


def _is_conventional(values: np.ndarray) -> np.ndarray:
    listed = (values.astype(np.float32)[:, None] == _CONVENTIONAL).any(axis=1)
    return listed | (np.abs(values) >= _HUGE)


def is_suspect(values: np.ndarray, ranges: list[Range]) -> bool:
    """Whether `find_defects` could object to any of these (..., c) values. It is quick."""
    if values.dtype == np.uint8 and not any(r.beyond(np.array([0, 255])).any() for r in ranges):
        return False
    ends = np.array([values.min(), values.max()])
    return any(
        usual.beyond(ends).any() and usual.beyond(values[..., channel]).any()
        for channel, usual in enumerate(ranges)
    )


def find_defects(items: np.ndarray, ranges: list[Range]) -> np.ndarray:
    """Which values of (n, h, w, c) items are NaN, no-data values, hot pixels or wild blocks."""
    planes = np.moveaxis(items, 3, 0)
    return np.stack([_defects(*each) for each in zip(planes, ranges, strict=True)], axis=-1)


def _defects(planes: np.ndarray, usual: Range) -> np.ndarray:
    bad = np.zeros(planes.shape, bool)
    if planes.dtype.kind == "f":
        bad = ~(np.abs(planes) <= np.float64(_FLOAT32_MAX))
    odd = usual.beyond(planes) & ~bad
    if not odd.any():
        return bad
    deep = planes.itemsize > 1  # in 8 bits, a value far from all others is ink or a highlight
    if deep:
        bad[odd] = _no_data(planes[odd], usual, anything=False)
    if not usual.width or min(planes.shape[1:]) < 3 or not (odd := odd & ~bad).any():
        return bad
    guessed = _spikes(planes, odd, bad, usual)
    if deep:
        guessed[odd] |= _no_data(planes[odd], usual, anything=True)
        guessed |= _blocks(planes, odd, bad, usual)
    # Where only noise would be left, the odd values are the signal: planted spikes, say.
    return bad | guessed if guessed.any() and _is_scene(planes, ~(bad | guessed)) else bad


def _no_data(odd: np.ndarray, usual: Range, anything: bool) -> np.ndarray:
    """Which odd values lie at or past a no-data value: a conventional one, or any that repeats."""
    odd, found = odd.astype(np.float64), np.zeros(len(odd), bool)
    for sign, start in ((1, usual.low), (-1, -usual.high)):
        values, counts = np.unique(sign * odd[sign * odd > start], return_counts=True)
        reach = values - start
        before = np.concatenate([[usual.width], reach[:-1]])
        if anything:
            marks = (counts >= 5) & (reach > (1 + _SHARP) * before)
        else:
            # The top of a type is also where a bright star saturates, with its wings not far below.
            marks = _is_conventional(sign * values) & (reach > (4 if sign > 0 else 2) * before)
        if (marks := marks & (before > 0)).any():
            found |= sign * odd >= values[marks][0]
    return found


def neighbours(planes: np.ndarray, where: tuple[np.ndarray, ...]) -> np.ndarray:
    """The eight values round each (plane, y, x), as (count, 8). Edges are mirrors."""
    plane, *place = where
    y, x = (
        length - 1 - np.abs(length - 1 - np.abs(centre[:, None] + steps))
        for centre, steps, length in zip(place, _RING.T, planes.shape[1:], strict=True)
    )
    return planes[plane[:, None], y, x]


def _spikes(planes: np.ndarray, odd: np.ndarray, bad: np.ndarray, usual: Range) -> np.ndarray:
    """Odd pixels, alone or in pairs, that leave their neighbours untouched."""
    where = np.nonzero(odd)
    ring = neighbours(planes, where).astype(np.float64)
    ring[neighbours(bad, where)] = (usual.low + usual.high) / 2
    ring.sort(axis=1)
    height = np.abs(planes[where] - ring[:, 3:5].mean(axis=1))
    least = max(usual.width, _LEAST_8_BIT_SPIKE if planes.itemsize == 1 else 0)
    sharp = height > np.maximum(least, _SHARP * (ring[:, 6] - ring[:, 1]))
    spikes = np.zeros(planes.shape, bool)
    if np.count_nonzero(sharp) <= max(3, _MOST_SPIKES * planes.size):
        spikes[where] = sharp
    return spikes


def _blocks(planes: np.ndarray, odd: np.ndarray, bad: np.ndarray, usual: Range) -> np.ndarray:
    """Connected odd values that end in a high cliff, where a real source would fade out."""
    if not usual.beyond(planes[odd], _FAR).any():
        return np.zeros_like(odd)
    from scipy import ndimage

    labels, count = ndimage.label(odd, np.pad(np.ones((1, 3, 3)), [(1, 1), (0, 0), (0, 0)]))
    where, middle = np.nonzero(odd), (usual.low + usual.high) / 2
    at_edge = (~neighbours(odd, where) & ~neighbours(bad, where)).any(axis=1)
    label, size = labels[where], np.abs(planes[where] - np.float64(middle))

    def mean(among: np.ndarray) -> np.ndarray:
        sums, counts = (np.bincount(label, each, count + 1) for each in (size * among, among))
        return sums / np.maximum(counts, 1)

    edge, inside = mean(at_edge), mean(~at_edge)
    return ((edge > _FAR * usual.width) & (edge > inside / 2))[labels]


def _is_scene(planes: np.ndarray, good: np.ndarray) -> bool:
    """Whether the good pixels resemble their neighbours, which those of white noise do not."""
    rows = slice(None, None, planes.size // 2**19 + 1)
    planes, pairs = planes[:, rows], good[:, rows, 1:] & good[:, rows, :-1]
    left, right = (part[pairs].astype(np.float64) for part in (planes[..., :-1], planes[..., 1:]))
    return len(left) > 0 and bool(np.mean((left - right) ** 2) < 1.8 * left.var())


def find_huge(lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """Which of many items, given by their least and greatest values, dwarf all the others.

    The step up to them must be more than the tail below explains (Hill's estimate of it), so
    that heavy-tailed sources keep their largest samples.
    """
    tail, most = 20, len(lows) // 100 + 1
    if len(lows) <= most + tail:
        return np.zeros(len(lows), bool)
    middle = np.median(lows / 2 + highs / 2)
    sizes = np.maximum(highs - middle, middle - lows)
    top = np.sort(np.partition(sizes, -most - tail - 1)[-most - tail - 1 :])[::-1]
    logs = np.log(top[top > 0])
    for last in np.flatnonzero(-np.diff(logs[: most + 1]) > math.log(8))[::-1]:
        below = logs[last + 1 : last + 1 + tail]
        if len(below) == tail and logs[last] - below[0] > 8 * np.mean(below - below[-1]):
            return sizes >= top[last]
    return np.zeros(len(lows), bool)
