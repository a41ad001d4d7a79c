"""The linear map that whitens patches, and how it is fitted."""

from dataclasses import dataclass

import numpy as np

from ufldl_core import kernels
from ufldl_core.errors import DataError
from ufldl_core.immutable import Immutable, cached_array
from ufldl_core.progress import report
from ufldl_core.settings import Settings
from ufldl_core.whitening.contrast import Contrast

VIEWS = {
    "weights": "The weights in whitened space: UFLDL's picture.",
    "filters": "The filters that are applied to pixels.",
    "basis": "The patterns that pixels are built from.",
}

# Far below 16-bit quantisation in most data, far above float32 rounding.
_EMPTY_DIRECTION = 1e-11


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
        """n: how many values the model sees."""
        return len(self.axes)

    @property
    def in_pixels(self) -> bool:
        """Whether whitened values are still pixels, rather than principal components."""
        return self.method != "pca" and self.size == len(self.mean)

    @property
    def variance_kept(self) -> float:
        """The share of the patches' variance that lies along the `axes`."""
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

    def from_pixels(self, rows: np.ndarray, view: str = "weights") -> np.ndarray:
        """The inverse of `to_pixels`."""
        back = {"weights": "rotation", "filters": "inverse", "basis": "matrix"}[view]
        return rows @ getattr(self, back).T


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
    eigenvalues, axes = _principal_axes(covariance)
    rank = _rank(eigenvalues, floor)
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
    eigenvalues, axes = _principal_axes(moments)
    axes = np.ascontiguousarray(axes)
    rank = _rank(eigenvalues, _EMPTY_DIRECTION * eigenvalues.sum())
    gain, ones = float(np.sqrt(mean_square / eigenvalues.mean())), np.ones(len(mean))
    return Whitening(method, reason, zero * ones, eigenvalues, axes, gain * ones, rank, gain, mean)


def whiten_in_place(patches: np.ndarray, whitening: Whitening) -> np.ndarray:
    """Whiten `patches`, float32 ones into their own memory. The result is (m, n) float32."""
    if whitening.contrast:
        whitening.contrast.normalise_in_place(patches)
    return kernels.moments.transform_in_place(
        patches.reshape(len(patches), -1), whitening.mean, whitening.matrix
    )


def _principal_axes(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues, falling, and their eigenvectors as rows."""
    report("Finding the principal components")
    eigenvalues, axes = np.linalg.eigh(moments)
    return np.maximum(eigenvalues[::-1], 0), axes.T[::-1]


def _rank(eigenvalues: np.ndarray, floor: float) -> int:
    if not (eigenvalues > floor).any():
        raise DataError("The patches are all alike, so there is nothing to learn from them.")
    return int(np.count_nonzero(eigenvalues > floor))
