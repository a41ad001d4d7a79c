"""What scikit-learn asks of every transformer."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from ufldl_core.errors import UfldlError
from ufldl_core.runs.run import Run
from ufldl_core.settings import Settings, make_settings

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


@contextmanager
def as_value_error() -> Iterator[None]:
    """Raise a refusal as the error that scikit-learn's users catch."""
    try:
        yield
    except UfldlError as error:
        raise ValueError(str(error)) from error


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Subclasses give `_fit`, which sets `components_`, and `_encode` and `_decode`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from X (n_samples, n_features). y is ignored."""
        X = self._validated(X, ensure_min_samples=2)
        with as_value_error():
            self._fit(X)
        for name in vars(self).keys() & {"components_", "mixing_", "whitening_", "mean_"}:
            setattr(self, name, getattr(self, name).astype(X.dtype))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The codes (n_samples, n_components) of X, in its precision."""
        check_is_fitted(self)
        X = self._validated(X, reset=False)
        return self._encode(X).astype(X.dtype, copy=False)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The samples (n_samples, n_features) that the codes X stand for."""
        check_is_fitted(self)
        X = check_array(X, dtype=_FLOATS)
        return self._decode(X).astype(X.dtype, copy=False)

    def _validated(self, X: Any, **rules: Any) -> np.ndarray:
        """As a dense matrix of floats, if it is what the tags say that this estimator takes."""
        takes = self.__sklearn_tags__().input_tags
        sparse = "csr" if takes.sparse else False
        X = validate_data(
            self,
            X,
            dtype=_FLOATS,
            accept_sparse=sparse,
            ensure_non_negative=takes.positive_only,
            **rules,
        )
        return X if isinstance(X, np.ndarray) else X.toarray()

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
        if not run.converged:
            warnings.warn(run.stop_reason, ConvergenceWarning, stacklevel=4)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
