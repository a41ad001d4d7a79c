"""Whitening: which kind suits the data, the filter for whole images, and the map for patches."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ufldl_core import kernels
from ufldl_core.contrast import Contrast
from ufldl_core.data import ImageFilter
from ufldl_core.errors import DataError
from ufldl_core.immutable import Immutable, cached_array
from ufldl_core.progress import report
from ufldl_core.settings import Settings

FILTER_CUTOFF = 0.4  # cycles per pixel
WHITE_SLOPE = 1.75  # whitened photographs measure 1 to 1.5, raw ones 2 to 10

# Far below 16-bit quantisation in most data, far above float32 rounding.
_EMPTY_DIRECTION = 1e-11
_MIRRORED = 16  # pixels


@dataclass(frozen=True, eq=False)
class Whitening(Immutable):
    """The model sees `(patch.ravel() - mean) @ matrix.T`: n values for p pixels.

    With a `contrast`, the patch is normalised first.
    """

    method: str  # zca, pca, frequency or none
    reason: str
    mean: np.ndarray  # (p,)
    eigenvalues: np.ndarray  # (p,), falling
    axes: np.ndarray  # (n, p): the principal directions that are kept
    scales: np.ndarray  # (n,): what each is multiplied by
    rank: int
    gain: float  # the factor common to all scales, which sets the variance
    uncentred_mean: np.ndarray | None = None  # (p,): the mean patch, where `mean` is not
    contrast: Contrast | None = None

    @property
    def mean_patch(self) -> np.ndarray:
        """Of the patches that it was fitted to."""
        return self.mean if self.uncentred_mean is None else self.uncentred_mean

    @property
    def size(self) -> int:
        return len(self.axes)

    @property
    def in_pixels(self) -> bool:
        """Whether whitened values are still pixels, rather than principal components."""
        return self.method != "pca" and self.size == len(self.mean)

    @property
    def variance_kept(self) -> float:
        return float(self.eigenvalues[: self.size].sum() / self.eigenvalues.sum())

    @cached_array
    def rotation(self) -> np.ndarray:
        """(n, p), orthonormal rows: whitened values back to pixel positions."""
        return np.eye(self.size) if self.in_pixels else self.axes

    @cached_array
    def matrix(self) -> np.ndarray:
        """(n, p): pixels to whitened values."""
        return self._scaled(self.scales)

    @cached_array
    def inverse(self) -> np.ndarray:
        """(n, p): `whitened @ inverse + mean` gives pixels again."""
        return self._scaled(1 / self.scales)

    def _scaled(self, scales: np.ndarray) -> np.ndarray:
        if not self.in_pixels:
            return scales[:, None] * self.axes
        if np.ptp(scales) == 0:
            return scales[0] * np.eye(self.size)
        return self.axes.T @ (scales[:, None] * self.axes)

    def apply(self, patches: np.ndarray) -> np.ndarray:
        """Whiten a few patches, in float64."""
        patches = self.contrast.normalise(patches) if self.contrast else patches
        return (patches.reshape(len(patches), -1) - self.mean) @ self.matrix.T

    def scale_pictures(self, pictures: np.ndarray) -> np.ndarray:
        """Pictures (..., c) of any size as float32, under a map that treats all pixels alike."""
        white = np.empty(pictures.shape, np.float32)
        zero = self.mean[: pictures.shape[-1]].astype(np.result_type(pictures, np.float32))
        np.subtract(pictures, zero, out=white)
        white *= np.float32(self.scales[0])
        return white

    def unscale_pictures(self, white: np.ndarray) -> np.ndarray:
        """The inverse of `scale_pictures`, in float64."""
        return white / self.scales[0] + self.mean[: white.shape[-1]]

    @property
    def variances(self) -> np.ndarray:
        """Along each of the `axes`, once whitened."""
        return self.eigenvalues[: self.size] * self.scales**2

    def covariance(self) -> np.ndarray:
        """Of the whitened patches: (n, n)."""
        return self._scaled(self.variances) if self.in_pixels else np.diag(self.variances)

    def to_pixels(self, weights: np.ndarray, view: str = "weights") -> np.ndarray:
        """Rows (k, n) of the model's space as rows (k, p) of pixels, in one of the `VIEWS`."""
        if view == "weights" and self.in_pixels:
            return weights
        back = {"weights": "rotation", "filters": "matrix", "basis": "inverse"}[view]
        return weights @ getattr(self, back)


VIEWS = {
    "weights": "The weights in whitened space: the tutorial's picture.",
    "filters": "The filters that are applied to pixels.",
    "basis": "The patterns that pixels are built from.",
}


def fit_whitening(
    patches: np.ndarray, method: str, reason: str, settings: Settings, variance: float = 1.0
) -> Whitening:
    """Fit to `patches` (m, ...), so that each value comes out with `variance`.

    Directions in which the patches do not vary are dropped, whatever the method: a filter that
    points into one has the lowest possible cost, and shows only noise.
    """
    mean, covariance = kernels.moments.mean_and_covariance(patches.reshape(len(patches), -1))
    rounding = 1e-14 if patches.dtype == np.float32 else 1e-30  # its variance, at a value of 1
    floor = _EMPTY_DIRECTION * np.trace(covariance) + rounding * np.mean(mean**2)
    if settings.remove_mean:
        covariance -= covariance.mean(axis=0)
        covariance -= covariance.mean(axis=1, keepdims=True)
    report("Finding the principal components")
    eigenvalues, axes = np.linalg.eigh(covariance)
    eigenvalues, axes = np.maximum(eigenvalues[::-1], 0), axes.T[::-1]
    rank = int(np.count_nonzero(eigenvalues > floor))
    if rank == 0:
        raise DataError("The patches are all alike, so there is nothing to learn from them.")

    size = min(rank, settings.components or rank)
    kept = eigenvalues[:size]
    # An eigenvector's sign is arbitrary. A fixed, lopsided probe settles it.
    lopsided = np.cos(np.arange(len(mean)) ** 2.0)
    axes = axes[:size] * np.sign(axes[:size] @ lopsided + 1e-300)[:, None]
    scales = np.ones(size)
    if method in ("zca", "pca"):
        scales = (kept + settings.regularisation * kept.mean()) ** -0.5
    gain = float(np.sqrt(variance / np.mean(kept * scales**2)))
    return Whitening(method, reason, mean, eigenvalues, axes, gain * scales, rank, gain)


def fit_scaling(
    patches: np.ndarray,
    zero: float | np.ndarray,
    reason: str,
    mean_square: float,
    method: str = "none",
) -> Whitening:
    """Only subtract `zero` and scale. The eigenvalues are those of the moments about `zero`."""
    mean, moments = kernels.moments.mean_and_covariance(patches.reshape(len(patches), -1))
    moments += np.outer(mean - zero, mean - zero)
    report("Finding the principal components")
    eigenvalues, axes = np.linalg.eigh(moments)
    eigenvalues, axes = np.maximum(eigenvalues[::-1], 0), np.ascontiguousarray(axes.T[::-1])
    rank = int(np.count_nonzero(eigenvalues > _EMPTY_DIRECTION * eigenvalues.sum()))
    if rank == 0:
        raise DataError("The patches are all alike, so there is nothing to learn from them.")
    gain, ones = float(np.sqrt(mean_square / eigenvalues.mean())), np.ones(len(mean))
    return Whitening(method, reason, zero * ones, eigenvalues, axes, gain * ones, rank, gain, mean)


def whiten_in_place(patches: np.ndarray, whitening: Whitening) -> np.ndarray:
    """Whiten `patches`, float32 ones into their own memory. The result is (m, n) float32."""
    if whitening.contrast:
        whitening.contrast.normalise_in_place(patches)
    return kernels.moments.transform_in_place(
        patches.reshape(len(patches), -1), whitening.mean, whitening.matrix
    )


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
