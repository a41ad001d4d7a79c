"""The models as scikit-learn transformers, for plain matrices (n_samples, n_features).

They never guess a layout, and every parameter is in the data's own units.
"""

import warnings
from typing import Any, Self

import numpy as np

from ufldl_core import kernels
from ufldl_core.errors import UfldlError
from ufldl_core.runs.matrices import encode_rows, train_on_rows
from ufldl_core.runs.run import Run
from ufldl_core.settings import Settings, make_settings
from ufldl_core.whitening import Whitening as WhiteningMap
from ufldl_core.whitening import fit_whitening, whiten_in_place

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import Tags, check_array, check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "The estimators need scikit-learn 1.6 or later: the `sklearn` extra."
    ) from error

_FLOATS = [np.float64, np.float32]


class _Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Subclasses give `_fit`, which sets `components_`, and `_encode` and `_decode`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from X (n_samples, n_features). y is ignored."""
        X = validate_data(self, X, dtype=_FLOATS, ensure_min_samples=2)
        try:
            self._fit(X)
        except UfldlError as error:
            raise ValueError(str(error)) from error
        for name in vars(self).keys() & {"components_", "mixing_", "whitening_", "mean_"}:
            setattr(self, name, getattr(self, name).astype(X.dtype))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The codes (n_samples, n_components) of X, in its precision."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=_FLOATS, reset=False)
        return self._encode(X).astype(X.dtype, copy=False)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The samples (n_samples, n_features) that the codes X stand for."""
        check_is_fitted(self)
        X = check_array(X, dtype=_FLOATS)
        return self._decode(X).astype(X.dtype, copy=False)

    def _encode(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) @ self.components_.T

    def _decode(self, codes: np.ndarray) -> np.ndarray:
        return codes @ self.mixing_.T + self.mean_

    def _settings(self, preset: str, **values: Any) -> Settings:
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        return make_settings(
            preset, max_iterations=self.max_iter, tolerance=self.tol, seed=seed, **values
        )

    def _note_end(self, run: Run) -> None:
        self.n_iter_ = run.iteration
        if not run.finished.startswith("Converged"):
            warnings.warn(run.stop_reason, ConvergenceWarning, stacklevel=4)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Whitening(_Transformer):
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
        shift = X[:1000].mean(axis=0, dtype=float)
        found = _fit_map(np.subtract(X, shift, dtype=X.dtype), self.method, values)
        back = found.rotation.T if self.method == "zca" else np.eye(found.size)
        self.components_, self.mixing_ = back @ found.matrix, (back @ found.inverse).T
        self.mean_, self.n_components_ = shift + found.mean, found.size
        self.explained_variance_ = found.eigenvalues[: found.size]


class ICA(_Transformer):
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
        self.max_iter, self.tol, self.w_init, self.random_state = (
            max_iter,
            tol,
            w_init,
            random_state,
        )

    def _fit(self, X: np.ndarray) -> None:
        some = X[:: -(-len(X) // 2000)]
        shift, units = some.mean(axis=0, dtype=float), some.std(axis=0, dtype=float)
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
        self.whitening_, self.mean_ = found.matrix / units, shift + found.mean * units
        self.components_ = run.weights @ self.whitening_
        self.mixing_ = (run.weights @ found.inverse * units).T
        self._note_end(run)


class DictionaryLearning(_Transformer):
    """Sparse coding: minimise ½‖x - s A‖² + alpha · P(s), over atoms A of unit norm.

    P is the L1 norm, or with groups Σ_g √(Σ_j V[g, j] s_j²), slightly smoothed. As in
    scikit-learn, the data is neither centred nor whitened. `transform` minimises the same cost
    (Olshausen and Field, 1996; scikit-learn's `transform_algorithm="lasso_cd"`).

    Parameters
    ----------
    n_components : int, optional
        How many atoms: by default as many as the features, or as `group_matrix` has columns.
    alpha : float
        The weight of the penalty.
    pool : int
        The side of a window on the torus, or the atoms in a subspace. 1 means no groups.
    groups : {"torus", "subspaces"}
    group_matrix : (n_groups, n_components), optional
        Any non-negative V, in place of `pool`.
    max_iter, tol
        It stops at `max_iter`, or once 20 iterations lower the cost by less than the share `tol`.
    dict_init : (n_components, n_features), optional
    transform_alpha : float, optional
        Takes the place of `alpha` in `transform`.
    random_state : int or RandomState, optional

    Attributes
    ----------
    components_ : (n_components, n_features)
    error_ : (n_iter_,)
        The cost of each iteration's batches, scaled to a sum over all samples.
    n_iter_ : int

    Examples
    --------
    >>> X = np.random.default_rng(0).laplace(size=(500, 6))
    >>> DictionaryLearning(9, alpha=0.5, random_state=0).fit_transform(X).shape
    (500, 9)
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        alpha: float = 1.0,
        pool: int = 1,
        groups: str = "torus",
        group_matrix: Any = None,
        max_iter: int = 1000,
        tol: float = 1e-3,
        dict_init: Any = None,
        transform_alpha: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components, self.alpha, self.transform_alpha = n_components, alpha, transform_alpha
        self.pool, self.groups, self.group_matrix = pool, groups, group_matrix
        self.max_iter, self.tol, self.dict_init = max_iter, tol, dict_init
        self.random_state = random_state

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean of ½‖x - s A‖² over X, so that higher is better."""
        errors = check_array(X) - self.inverse_transform(np.asarray(self.transform(X)))
        return -float(np.mean(np.sum(errors**2, axis=1))) / 2

    def _fit(self, X: np.ndarray) -> None:
        given = self.dict_init if self.group_matrix is None else np.transpose(self.group_matrix)
        count = self.n_components or (X.shape[1] if given is None else np.shape(given)[0])
        settings = self._settings("sparse", features=count, pool=self.pool, groups=self.groups)
        self._scale = _coding_scale(X)
        settings = settings.with_derived_values(sparsity=self._sparsity(self.alpha))
        if self.pool > 1 or self.group_matrix is not None:
            settings = settings.with_derived_values(
                smoothing=make_settings("topographic").smoothing
            )
        rows = (X * self._scale).astype(np.float32, order="C")
        run = train_on_rows(rows, settings, start=self.dict_init, group_matrix=self.group_matrix)
        self.components_, self._run = np.array(run.weights), run.at(0)
        self.error_ = run.history["cost"] * len(X) / (2 * self._scale**2)
        self._note_end(run)

    def _sparsity(self, alpha: float) -> float:
        if not 0 <= alpha < np.inf:
            raise ValueError(f"alpha cannot be {alpha}: it must be 0 or more.")
        return 2 * float(alpha) * self._scale

    def _encode(self, X: np.ndarray) -> np.ndarray:
        alpha = self.alpha if self.transform_alpha is None else self.transform_alpha
        codes = encode_rows(self._run, self.components_, X * self._scale, self._sparsity(alpha))
        return codes.astype(X.dtype) / X.dtype.type(self._scale)

    def _decode(self, codes: np.ndarray) -> np.ndarray:
        return codes @ self.components_


def _fit_map(rows: np.ndarray, method: str, values: dict[str, Any]) -> WhiteningMap:
    settings = Settings().with_user_values(**values)
    with kernels.threads.cores():
        found = fit_whitening(np.ascontiguousarray(rows), method, "", settings)
    if found.size < (settings.components or 0):
        warnings.warn(
            f"n_components is more than the data's rank, so it is {found.size}.", stacklevel=4
        )
    return found


def _coding_scale(X: np.ndarray) -> float:
    """The factor that gives X the mean square at which the solver is tuned."""
    peak = float(np.abs(X).max()) or 1
    return (0.1 / (float(np.mean(np.square(X / peak))) or 1)) ** 0.5 / peak
