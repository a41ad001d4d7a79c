"""Convolutional codes under the L1 penalty, by coordinate descent on a working set.

Far fewer than one code in a hundred is active. So only a list of codes and the residual picture
are kept, and an update touches one filter's window of it. Between sweeps over the list, a matrix
product finds each place's most wanted filter, wherever the residual has changed enough to matter.

A *canvas* is a picture with room for every filter's window: rows of interleaved channels, each
`windows.LANES` longer than its pixels. A code's *address* is where its window starts in the flat
canvas.
"""

import numpy as np

from ufldl_core.kernels.arrays import dot, empty, zeros
from ufldl_core.kernels.chunks import INDEX_BITS, ranked
from ufldl_core.kernels.compiler import parallel, serial
from ufldl_core.kernels.lanes import prange
from ufldl_core.kernels.windows import copy_out, correlate, subtract

_CHUNK = 96  # windows in one matrix product
_RIVALRY = np.float32(0.4)  # of a neighbour's excess over the threshold, which a new code needs
_OVERSHOOT = np.float32(1.3)
_SETTLED = 0.005  # of a round's gain: a sweep that adds less is its last


@serial
def _raise_bounds(
    residual: np.ndarray, seen: np.ndarray, bounds: np.ndarray, channels: int
) -> None:
    """No correlation has grown by more than its window has changed since it was `seen`."""
    (height, width), length = bounds.shape, residual.shape[1]
    side, span = len(residual) - height + 1, width * channels
    for y in range(len(residual)):
        for x in range(length):
            seen[y, x] = (residual[y, x] - seen[y, x]) ** 2
    columns, boxes = empty(length, np.float32), empty(span, np.float32)
    for y in range(height):
        columns[:], boxes[:] = 0, 0
        for down in range(side):
            squares = seen[y + down]
            for x in range(length):
                columns[x] += squares[x]
        for across in range(side * channels):
            shifted = columns[across:]
            for x in range(span):
                boxes[x] += shifted[x]
        for x in range(span):
            boxes[x] = np.sqrt(boxes[x])
        for x in range(width):
            bounds[y, x] += boxes[x * channels]
    for y in range(len(residual)):
        for x in range(length):
            seen[y, x] = residual[y, x]


@serial
def _survey(
    residual: np.ndarray,
    bounds: np.ndarray,
    wanted: np.ndarray,
    filters: np.ndarray,
    pieces: np.ndarray,
    channels: int,
    threshold: np.float32,
) -> None:
    """Where a bound exceeds the threshold, make it exact, and note the filter that attains it."""
    due, count = empty((bounds.size + 1, 2), np.uint32), 0
    for y in range(bounds.shape[0]):
        for x in range(bounds.shape[1]):
            due[count, 0], due[count, 1] = y, x
            count += bounds[y, x] > threshold
    windows, best = zeros((_CHUNK, filters.shape[1]), np.float32), empty(_CHUNK, np.int32)
    correlations, sizes = zeros((len(filters), _CHUNK), np.float32), best.view(np.float32)
    for start in range(0, count, _CHUNK):
        places = due[start : min(start + _CHUNK, count)]
        for i in range(len(places)):
            address = places[i, 0] * residual.shape[1] + places[i, 1] * channels
            copy_out(residual, address, pieces, windows, i, 0)
        dot(filters, windows.T, correlations)
        best[:] = 0
        for j in range(len(filters)):
            for i in range(_CHUNK):
                best[i] = max(best[i], ranked(correlations[j, i], j))
        for i in range(len(places)):
            y, x = places[i, 0], places[i, 1]
            bounds[y, x], wanted[y, x] = sizes[i], best[i] & INDEX_BITS


@serial
def _enlist(
    bounds: np.ndarray,
    wanted: np.ndarray,
    threshold: np.float32,
    steps: tuple[int, int],
    codes: np.ndarray,
    values: np.ndarray,
    count: int,
) -> int:
    """Drop the codes that are zero, and list the wanted ones. All stay in order of address.

    One that a neighbour far outdoes has to wait: it would mostly take what is the neighbour's.
    """
    old_codes, old_values = codes[:count].copy(), values[:count].copy()
    (height, width), old, new = bounds.shape, 0, 0
    tallest = zeros(width + 2, np.float32)
    for y in range(height):
        above, here, below = bounds[max(y - 1, 0)], bounds[y], bounds[min(y + 1, height - 1)]
        for x in range(width):
            tallest[x + 1] = max(above[x], here[x], below[x])
        for x in range(width):
            address, rival = y * steps[0] + x * steps[1], max(tallest[x], tallest[x + 1])
            excess = max(rival, tallest[x + 2]) - threshold
            joins = here[x] - threshold > max(_RIVALRY * excess, 0)
            while old < count and old_codes[old, 0] == address:
                codes[new, 0], codes[new, 1] = address, old_codes[old, 1]
                values[new] = old_values[old]
                if old_values[old] != 0:
                    joins &= old_codes[old, 1] != wanted[y, x]
                    new += 1
                old += 1
            if joins and new + count - old < len(values):
                codes[new, 0], codes[new, 1], values[new] = address, wanted[y, x], 0
                new += 1
    return new


@serial
def _sweep(
    residual: np.ndarray,
    filters: np.ndarray,
    pieces: np.ndarray,
    threshold: np.float32,
    codes: np.ndarray,
    values: np.ndarray,
) -> float:
    """Update each listed code once, and return the fall in cost."""
    fall, zero = np.float32(0), np.float32(0)
    for i in range(len(values)):
        address, feature, old = codes[i, 0], codes[i, 1], values[i]
        correlation = correlate(residual, address, pieces, filters, feature, 0)
        free = old + correlation
        best = free - min(max(free, -threshold), threshold)
        beyond = old + _OVERSHOOT * (best - old)
        values[i] = new = beyond if beyond * best > zero else best
        change = new - old
        subtract(residual, address, pieces, filters, feature, change)
        saved = threshold * (abs(old) - abs(new))
        fall += change * (correlation + correlation - change) + saved + saved
    return float(fall)


@parallel
def code_canvases(
    canvases: np.ndarray,
    bounds: np.ndarray,
    filters: np.ndarray,
    pieces: np.ndarray,
    channels: int,
    threshold: np.float32,
    tolerance: float,
    rounds: int,
    sweeps: int,
    codes: np.ndarray,
    values: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Turn each canvas into its residual, and list its codes' (address, feature) and values.

    `bounds` are 0 where a code may be, and -inf elsewhere. A canvas is done after `rounds`, or
    once a round lowers its cost by less than the share `tolerance`.
    """
    for n in prange(len(canvases)):
        residual, seen = canvases[n], zeros(canvases.shape[1:], np.float32)
        wanted, steps = zeros(bounds.shape[1:], np.int32), (canvases.shape[2], channels)
        cost, count = float(np.dot(residual.ravel(), residual.ravel())), 0
        for _ in range(rounds):
            _raise_bounds(residual, seen, bounds[n], channels)
            _survey(residual, bounds[n], wanted, filters, pieces, channels, threshold)
            count = _enlist(bounds[n], wanted, threshold, steps, codes[n], values[n], count)
            fall = 0.0
            for _ in range(sweeps):
                last = _sweep(residual, filters, pieces, threshold, codes[n], values[n, :count])
                fall += last
                if last <= _SETTLED * fall:
                    break
            cost -= fall
            if fall <= tolerance * cost:
                break
        counts[n] = count


@parallel
def subtract_codes(
    canvases: np.ndarray,
    filters: np.ndarray,
    pieces: np.ndarray,
    addresses: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
) -> None:
    """Take from each canvas the filters that the codes stand for."""
    for n in prange(len(canvases)):
        for i in range(len(values)):
            subtract(canvases[n], addresses[i], pieces, filters, features[i], values[i])
