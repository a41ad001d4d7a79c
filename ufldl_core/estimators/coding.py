"""The transformers that infer their codes: sparse coding and NMF."""

from typing import Any

import numpy as np

from ufldl_core.estimators.base import Transformer
from ufldl_core.runs.matrices import encode_rows, train_on_rows
from ufldl_core.runs.run import Run
from ufldl_core.settings import Settings, make_settings


class _Coding(Transformer):
    """Atoms of unit norm, learned on data that is scaled as the solvers expect."""

    alpha: float
    transform_alpha: float | None
    dict_init: Any

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean of ½‖x - s A‖² over X, so that higher is better."""
        errors = self._validated(X, reset=False) - self.inverse_transform(
            np.asarray(self.transform(X))
        )
        return -float(np.mean(np.sum(errors**2, axis=1))) / 2

    def _train(self, X: np.ndarray, settings: Settings, **pieces: Any) -> Run:
        self._scale = _coding_scale(X)
        settings = settings.with_derived_values(sparsity=self._sparsity(self.alpha))
        rows = (X * self._scale).astype(np.float32, order="C")
        run = train_on_rows(rows, settings, start=self.dict_init, **pieces)
        self.components_, self._run = np.array(run.weights), run.at(0)
        return run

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


class DictionaryLearning(_Coding):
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
        It stops at `max_iter`, or once five iterations lower the cost by less than the share `tol`.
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

    def _fit(self, X: np.ndarray) -> None:
        given = self.dict_init if self.group_matrix is None else np.transpose(self.group_matrix)
        count = self.n_components or (X.shape[1] if given is None else np.shape(given)[0])
        settings = self._settings("sparse", features=count, pool=self.pool, groups=self.groups)
        if self.pool > 1 or self.group_matrix is not None:
            settings = settings.with_derived_values(
                smoothing=make_settings("topographic").smoothing
            )
        run = self._train(X, settings, group_matrix=self.group_matrix)
        self.error_ = run.history["cost"] * len(X) / (2 * self._scale**2)
        self._note_end(run)


class NMF(_Coding):
    """Non-negative matrix factorisation: minimise ½‖x - s A‖² + alpha · Σ s, over A ≥ 0 and s ≥ 0.

    The parts A have unit norm (Lee and Seung, Learning the parts of objects by non-negative matrix
    factorization, 1999; with `alpha`, Hoyer, Non-negative sparse coding, 2002).

    Parameters
    ----------
    n_components : int, optional
        How many parts: by default as many as the features, or as `dict_init` has rows.
    alpha : float
        The weight of the penalty. At 0 this is scikit-learn's `NMF` with its defaults.
    max_iter, tol
        It stops at `max_iter`, or once ten iterations lower the cost by less than the share `tol`.
    dict_init : (n_components, n_features), optional
    transform_alpha : float, optional
        Takes the place of `alpha` in `transform`.
    random_state : int or RandomState, optional

    Attributes
    ----------
    components_ : (n_components, n_features)
    n_components_, n_iter_ : int
    reconstruction_err_ : float
        The Frobenius norm of what the codes leave of the training data.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((200, 2)) @ [[1, 1, 0, 0], [0, 1, 1, 2]]
    >>> bool(NMF(2, random_state=0).fit(X).reconstruction_err_ < 0.1)
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        alpha: float = 0.0,
        max_iter: int = 1000,
        tol: float = 1e-3,
        dict_init: Any = None,
        transform_alpha: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components, self.alpha, self.transform_alpha = n_components, alpha, transform_alpha
        self.max_iter, self.tol, self.dict_init = max_iter, tol, dict_init
        self.random_state = random_state

    def _fit(self, X: np.ndarray) -> None:
        usual = X.shape[1] if self.dict_init is None else np.shape(self.dict_init)[0]
        run = self._train(X, self._settings("parts", features=self.n_components or usual))
        self.n_components_ = len(self.components_)
        errors = self._encode(X) @ self.components_.astype(X.dtype)
        errors -= X
        errors *= self._scale  # so that the squares cannot overflow
        self.reconstruction_err_ = float(np.linalg.norm(errors)) / self._scale
        self._note_end(run)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.input_tags.sparse = True
        return tags


def _coding_scale(X: np.ndarray) -> float:
    """The factor that gives X the mean square at which the solver is tuned."""
    peak = float(np.abs(X).max()) or 1
    return (0.1 / (float(np.mean(np.square(X / peak))) or 1)) ** 0.5 / peak
