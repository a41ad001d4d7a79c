"""Olshausen and Field's whitening, which filters whole images before they are cut."""

from functools import lru_cache

import numpy as np

from ufldl_core.data import ImageFilter

FILTER_CUTOFF = 0.4  # cycles per pixel
_MIRRORED = 16  # pixels


def frequency_filter(image: np.ndarray) -> np.ndarray:
    """Olshausen and Field's filter of an (h, w, c) image: unit variance, then f·exp(-(f/0.4)⁴)."""
    from scipy import fft

    size, filtered = image.shape[:2], np.empty(image.shape, np.float32)
    exact = np.result_type(image, np.float32)
    centred = np.subtract(image, image.mean(dtype=np.float64), out=filtered, dtype=exact)
    centred /= max(centred.max(), -centred.min()) or 1  # so that the squares cannot overflow
    deviation = np.sqrt(np.einsum("ijk,ijk->i", centred, centred).sum(dtype=float) / image.size)
    for channel in range(image.shape[2]):
        spectrum = fft.rfft2(centred[..., channel])
        spectrum *= _response(*size)
        filtered[..., channel] = fft.irfft2(spectrum, size, overwrite_x=True)
    filtered /= deviation or 1
    return filtered


def filter_mirrored(image: np.ndarray) -> np.ndarray:
    """The `frequency_filter` without its wrapping round, for when the border is wanted too."""
    from scipy.fft import next_fast_len

    height, width = image.shape[:2]
    after = [next_fast_len(n + 2 * _MIRRORED, real=True) - n - _MIRRORED for n in (height, width)]
    framed = np.pad(image, [*((_MIRRORED, each) for each in after), (0, 0)], "symmetric")
    # The filter divides by the contrast of what it is given, which should be the image's own.
    gain = float(framed.std(dtype=np.float64) / (image.std(dtype=np.float64) or 1))
    return gain * frequency_filter(framed)[_MIRRORED:, _MIRRORED:][:height, :width]


FREQUENCY_FILTER = ImageFilter(frequency_filter, border=4)  # it wraps round


def image_filter(method: str) -> ImageFilter | None:
    """What a method of whitening does to whole images, before they are cut."""
    return FREQUENCY_FILTER if method == "frequency" else None


@lru_cache(maxsize=2)
def _response(height: int, width: int) -> np.ndarray:
    rows, columns = np.fft.fftfreq(height), np.fft.rfftfreq(width)
    f = np.hypot(rows[:, None], columns, dtype=np.float32)
    return f * np.exp(-np.square(np.square(f / np.float32(FILTER_CUTOFF))))
