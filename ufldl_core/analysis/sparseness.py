"""How sparse responses are, beside a control that has no sparse structure.

Kurtosis cannot tell a good basis from a random one: any filter's responses are heavy-tailed if
some patches have more contrast than others. So the control keeps each patch's contrast and the
patches' covariance, and loses all else. On that scale a random basis scores 0 on any data.
"""

from functools import cached_property

import numpy as np

from ufldl_core.features import living_rows, norms, unit_rows
from ufldl_core.runs.run import Run

_FLOOR = 0.1  # of the mean variance: fainter directions are not amplified in full
_LOUDEST = 0.95  # the quantile of contrast above which patches weigh alike
_PAIRED = 1000  # patches that are each compared with as many others


class HeldOut:
    """A run's evaluation sample, whitened further and at unit contrast, with its control.

    Examples
    --------
    >>> import ufldl_core
    >>> run = ufldl_core.train(preset="random", colour="grey", patches=5000)
    >>> bool(abs(HeldOut(run).sparseness(run.weights).mean()) < 0.01)
    True
    """

    def __init__(self, run: Run) -> None:
        whitening = run.whitening
        variances = whitening.variances
        self._axes = whitening.axes if whitening.in_pixels else np.eye(whitening.size)
        self._deviations = np.sqrt(variances + _FLOOR * variances.mean())
        self._filters = run.model.standards(run.settings).weights_are_filters
        white = whitening.apply(run.evaluation) @ self._axes.T / self._deviations
        white -= white.mean(axis=0)
        self._contrast = norms(white)
        contrast = np.minimum(self._contrast, np.quantile(self._contrast, _LOUDEST))
        self._weight = contrast / (contrast.sum() or 1)
        self._directions = unit_rows(white)

    def responses(self, weights: np.ndarray) -> np.ndarray:
        """(m, k), to the patches at unit contrast. An atom responds through its matched filter."""
        return self._directions @ self._as_filters(weights).T

    def sparseness(self, weights: np.ndarray) -> np.ndarray:
        """For each of `weights` (k, n), how much smaller its mean |response| is than the control's.

        Both are at equal variance. A Gaussian source scores 0 and a Laplacian one 0.11.
        """
        filters = self._as_filters(weights)
        alive = filters.any(axis=1)
        control = self._mean_size(self._control @ filters[alive].T).mean() if alive.any() else 1
        return np.where(alive, 1 - self._mean_size(self._directions @ filters.T) / control, 0)

    def density(self, weights: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """The histogram of all living features' responses, each scaled to unit variance."""
        responses = self.responses(weights)
        deviations = np.sqrt(self._weight @ responses**2)
        scaled = responses[:, deviations > 0] / deviations[deviations > 0]
        shares = np.broadcast_to(self._weight[:, None] / max(scaled.shape[1], 1), scaled.shape)
        counts = np.histogram(scaled, len(edges) - 1, (edges[0], edges[-1]), weights=shares)[0]
        return counts / np.diff(edges)

    def structure(self) -> tuple[float, float]:
        """How much more often patches resemble each other than the control's do, and the error.

        It compares fourth moments of the cosines between patches, and so needs no basis.
        """
        weight = self._weight[: 2 * _PAIRED] ** 2
        real, control = (
            _cosine_kurtosis(each[: 2 * _PAIRED], weight)
            for each in (self._directions, self._control)
        )
        in_effect = weight.sum() ** 2 / (np.sum(weight**2) or 1)  # so many patches of equal weight
        return real / (control or 1) - 1, 4.5 / max(in_effect, 1)  # as measured on noise

    @cached_property
    def energy_spread(self) -> float:
        """The variance of the patches' energy, as a multiple of a Gaussian's.

        Uniform sources have 0.4, and Laplacian ones 2.5.
        """
        white = self._directions * self._contrast[:, None]
        covariance = white.T @ white / len(white)
        squares = np.sum(covariance**2) - np.trace(covariance) ** 2 / len(white)  # less chance's
        return float(np.var(self._contrast**2) / (2 * squares)) if squares > 0 else 1.0

    @cached_property
    def _control(self) -> np.ndarray:
        """Random phases along the list of patches blend them all, and keep their covariance."""
        spectrum = np.fft.rfft(self._directions * np.sqrt(self._weight)[:, None], axis=0)
        turns = np.random.default_rng(0).random((len(spectrum), 1))
        blended = np.fft.irfft(spectrum * np.exp(2j * np.pi * turns), len(self._weight), axis=0)
        return unit_rows(blended)

    def _as_filters(self, weights: np.ndarray) -> np.ndarray:
        along_axes = living_rows(weights) @ self._axes.T
        return along_axes * self._deviations if self._filters else along_axes / self._deviations

    def _mean_size(self, responses: np.ndarray) -> np.ndarray:
        deviations = np.sqrt(self._weight @ responses**2)
        return self._weight @ np.abs(responses) / np.maximum(deviations, 1e-300)


def _cosine_kurtosis(directions: np.ndarray, weight: np.ndarray) -> float:
    """Between the even and the odd ones of `directions`."""
    directions, left, right = directions.astype(np.float32), weight[::2], weight[1::2]
    squares = np.square(directions[::2] @ directions[1::2].T)
    second, fourth = (left @ each @ right for each in (squares, np.square(squares)))
    return float(fourth * left.sum() * right.sum() / (second**2 or 1))
