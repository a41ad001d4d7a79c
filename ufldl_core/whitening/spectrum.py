"""Whether patches are white already, judged by their spectrum."""

import numpy as np

WHITE_SLOPE = 1.75  # whitened photographs measure 1 to 1.5, raw ones 2 to 10


def spectral_slope(patches: np.ndarray) -> float:
    """How many times the power falls per octave at the lowest frequencies of 8 x 8 pixels.

    The condition number would not tell white data from raw, as the frequency filter empties the
    highest frequencies. Patches may have had their mean removed, so two steps are measured.
    """
    from scipy import fft

    grey = _grey_planes(patches)[:, :8, :8]
    power = fft.dctn(grey, axes=(1, 2), norm="ortho").var(axis=0)
    lowest = (power[0, :3] + power[:3, 0]) / 2
    falls = lowest[:-1] / np.maximum(lowest[1:], 1e-12 * power.max() + 1e-300)
    falls[0] **= 0.5  # the mean stands for all the octaves below the patch's own
    return float(falls.max())


def is_white(patches: np.ndarray) -> bool:
    """Whether (m, ..., h, w, c) patches are uncorrelated, or come from filtered images.

    A shallow spectrum is not enough: digits, stars and fine textures have one too. But their
    values rise from a floor, where a filter's output swings both ways, and within two pixels.
    """
    if patches.ndim < 4 or len(patches) < 2 or spectral_slope(patches) >= WHITE_SLOPE:
        return False
    grey = _grey_planes(patches)
    centred = grey - grey.mean(axis=0)
    variance = np.mean(centred**2)

    def correlation(lag: int) -> float:
        down, across = (
            centred[:, lag:] * centred[:, :-lag],
            centred[..., lag:] * centred[..., :-lag],
        )
        return float((down.mean() + across.mean()) / (2 * variance or 1))

    if correlation(1) < 0.2:
        return True
    low, middle, high = np.quantile(grey, [0.001, 0.5, 0.999])
    shorter, longer = sorted([middle - low, high - middle])
    about_zero = grey.mean() ** 2 < 0.04 * variance
    swings = shorter > (0.1 if about_zero else 0.6) * longer
    return bool(swings) and (min(grey.shape[1:]) < 3 or correlation(2) < 0.36)


def _grey_planes(patches: np.ndarray) -> np.ndarray:
    return patches.mean(axis=-1, dtype=np.float64).reshape(-1, *patches.shape[-3:-1])
