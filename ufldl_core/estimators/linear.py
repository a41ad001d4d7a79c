"""The transformers that are one matrix: whitening and ICA."""

import warnings
from typing import Any

import numpy as np

from ufldl_core import kernels
from ufldl_core.estimators.base import Transformer
from ufldl_core.runs.matrices import train_on_rows
from ufldl_core.settings import Settings
from ufldl_core.whitening import Whitening as WhiteningMap
from ufldl_core.whitening import fit_whitening, whiten_in_place


class Whitening(Transformer):
    """Centre and decorrelate, to unit variance. Directions without variance are dropped.

    Parameters
    ----------
    n_components : int, optional
        Keep only this many principal components.
    method : {"zca", "pca"}
        ZCA rotates back, so its outputs stand where the features do. PCA gives the components.
    regularisation : float
        Added to each eigenvalue, as a share of their mean. The mean variance stays 1.

    Attributes
    ----------
    components_ : (n_outputs, n_features)
        `transform` is `(X - mean_) @ components_.T`.
    mixing_ : (n_features, n_outputs)
    mean_ : (n_features,)
    explained_variance_ : (n_components_,)

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 2)) @ [[2, 1], [0, 1]]
    >>> np.allclose(np.cov(Whitening().fit_transform(X).T, bias=True), np.eye(2))
    True
    """

    def __init__(
        self, n_components: int | None = None, *, method: str = "zca", regularisation: float = 0.0
    ) -> None:
        self.n_components, self.method, self.regularisation = n_components, method, regularisation

    def _fit(self, X: np.ndarray) -> None:
        if self.method not in ("zca", "pca"):
            raise ValueError(f"method cannot be {self.method!r}. Use 'zca' or 'pca'.")
        values = {"components": self.n_components, "regularisation": self.regularisation}
        shift = X[:1000].mean(axis=0)
        found = _fit_map(X - shift, self.method, values)
        back = found.rotation.T if self.method == "zca" else np.eye(found.size)
        self.components_, self.mixing_ = back @ found.matrix, (back @ found.inverse).T
        self.mean_, self.n_components_ = shift + found.mean, found.size
        self.explained_variance_ = found.eigenvalues[: found.size]


class ICA(Transformer):
    """Independent components of unit variance, whether sparser or flatter than a Gaussian.

    It solves the problem of `FastICA` and Picard-O, with the signs of Lee, Girolami and Sejnowski
    (Independent component analysis using an extended infomax algorithm, 1999).

    Parameters
    ----------
    n_components : int, optional
        The data is first cut to this many principal components. By default, its rank.
    fun : {"cauchy", "logcosh", "sqrt"}
        The contrast: log(1 + s²), log cosh s, or a smoothed |s|.
    extended : bool
        Without it, only sources that are sparser than a Gaussian are found.
    max_iter, tol
        It stops at `max_iter`, or once ten iterations lower the cost by less than the share `tol`.
    w_init : (n_components, n_components), optional
        The unmixing matrix to start from, for the whitened data.
    random_state : int or RandomState, optional

    Attributes
    ----------
    components_ : (n_components, n_features)
        `transform` is `(X - mean_) @ components_.T`.
    mixing_ : (n_features, n_components)
    whitening_ : (n_components, n_features)
    mean_ : (n_features,)
    n_iter_ : int

    Examples
    --------
    >>> sources = np.random.default_rng(0).uniform(-1, 1, size=(5000, 2))
    >>> found = ICA(random_state=0).fit_transform(sources @ [[2, 1], [1, 1]])
    >>> bool(np.abs(np.corrcoef(found.T, sources.T)[:2, 2:]).max(axis=1).min() > 0.99)
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        fun: str = "cauchy",
        extended: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-5,
        w_init: Any = None,
        random_state: Any = None,
    ) -> None:
        self.n_components, self.fun, self.extended = n_components, fun, extended
        self.max_iter, self.tol, self.w_init = max_iter, tol, w_init
        self.random_state = random_state

    def _fit(self, X: np.ndarray) -> None:
        shift = X.mean(axis=0, dtype=float)
        units = np.abs(X[:: -(-len(X) // 2000)] - shift).mean(axis=0)
        # Each feature's own unit keeps a faint one from being lost, but would change a cut by PCA.
        if (self.n_components or np.inf) < X.shape[1] or not (units > 1e-12 * np.abs(shift)).all():
            units = np.full(len(units), units.max() or 1)
        rows = np.subtract(X, shift, out=np.empty(X.shape, np.float32), casting="same_kind")
        rows /= units.astype(np.float32)
        found = _fit_map(rows, "pca", {"components": self.n_components})
        if self.w_init is not None and np.shape(self.w_init) != (found.size, found.size):
            raise ValueError(f"w_init must have the shape {(found.size, found.size)}.")
        sources = "any" if self.extended else "sparse"
        settings = self._settings("ica", features=found.size, penalty=self.fun, sources=sources)
        with kernels.threads.cores():
            white = whiten_in_place(rows, found)
        run = train_on_rows(white, settings, start=self.w_init)
        self.whitening_, self.mean_ = found.matrix / units, shift
        self.components_ = run.weights @ self.whitening_
        self.mixing_ = (run.weights @ found.inverse * units).T
        self._note_end(run)


def _fit_map(rows: np.ndarray, method: str, values: dict[str, Any]) -> WhiteningMap:
    settings = Settings().with_user_values(**values)
    with kernels.threads.cores():
        found = fit_whitening(np.ascontiguousarray(rows), method, "", settings)
    if found.size < (settings.components or 0):
        warnings.warn(
            f"n_components is more than the data's rank, so it is {found.size}.", stacklevel=4
        )
    return found
