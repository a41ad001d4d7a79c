"""Phase scrambling: the control that keeps a picture's spectrum and loses its edges."""

import zlib

import numpy as np


def scramble_phases(items: np.ndarray, together: bool = False) -> np.ndarray:
    """Float `items` (n, h, w, c) with their amplitude spectra and random phases.

    An item's channels share the turn of each phase, and so keep their correlations; items
    scrambled `together`, such as a movie's frames, do too. Holes (NaN) stay where they are. The
    turns are seeded by the values, so the same items always give the same result.

    Examples
    --------
    >>> edge = np.repeat([0.0, 1.0], 18).reshape(1, 6, 6, 1)
    >>> before, after = (np.fft.fft2(x[0, ..., 0]) for x in (edge, scramble_phases(edge)))
    >>> np.allclose(abs(before), abs(after), atol=1e-5), np.allclose(before, after)
    (True, False)
    """
    from scipy import fft

    holes, plane = np.isnan(items), items.shape[1:3]
    known = np.maximum(np.sum(~holes, axis=(1, 2), keepdims=True), 1)
    means = (np.nansum(items, axis=(1, 2), dtype=float, keepdims=True) / known).astype(items.dtype)
    centred = np.where(holes, 0, items - means)
    random = np.random.default_rng(zlib.crc32(centred.tobytes()))
    # The phases of real noise have the symmetry that keeps the result real.
    noise = random.standard_normal((1 if together else len(items), *plane, 1), np.float32)
    turns = np.exp(1j * np.angle(fft.rfft2(noise, axes=(1, 2))))
    scrambled = fft.irfft2(fft.rfft2(centred, axes=(1, 2)) * turns, plane, axes=(1, 2))
    return np.ascontiguousarray(np.where(holes, np.nan, scrambled + means), items.dtype)
