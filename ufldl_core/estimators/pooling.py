"""Convolution and pooling as a scikit-learn transformer."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ufldl_core.api import train
from ufldl_core.estimators.base import as_value_error
from ufldl_core.runs.run import Run
from ufldl_core.runs.runfile import open_run
from ufldl_core.tasks.recognition.features import Pooling, pooled_features


class PooledFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """One row for each image: a run's responses at every position, rectified and pooled.

    X is images (n, h, w) or (n, h, w, c), a list of images of any sizes, or a matrix with one
    image of `image_shape` in each row. Coates, Lee and Ng, An analysis of single-layer networks
    in unsupervised feature learning, 2011.

    Parameters
    ----------
    n_components : int, optional
        How many filters `fit` learns, with the preset `recognition`. By default, the preset's.
    run : Run or path, optional
        Use this run's filters, and learn none.
    image_shape : tuple, optional
        (h, w) or (h, w, c) of the images in a matrix's rows.
    grid, threshold, stride, mirror
        As for `ufldl_core.pooled_features`.
    random_state : int or RandomState, optional

    Attributes
    ----------
    run_ : Run
    components_ : (k, h, w, c)
        The filters.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((30, 12, 12))
    >>> PooledFeatures(8, grid=2, random_state=0).fit_transform(X).shape
    (30, 64)
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        run: Run | str | Path | None = None,
        image_shape: tuple[int, ...] | None = None,
        grid: int = Pooling.grid,
        threshold: float = Pooling.threshold,
        stride: int | None = None,
        mirror: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_components, self.run, self.image_shape = n_components, run, image_shape
        self.grid, self.threshold, self.stride, self.mirror = grid, threshold, stride, mirror
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn filters from the images X, unless a `run` was given. y is ignored."""
        images, settings = self._images(X, reset=True)
        with as_value_error():
            Pooling(self.grid, self.threshold, self.stride, self.mirror)
            if self.run is not None:
                self.run_ = self.run if isinstance(self.run, Run) else open_run(self.run)
            else:
                if self.n_components is not None:
                    settings["features"] = self.n_components
                seed = check_random_state(self.random_state).randint(2**31 - 1)
                self.run_ = train(images, "recognition", seed=seed, **settings)
        self.components_ = self.run_.filters
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The features (n, grid · grid · 2 · k) of the images X, in float32."""
        check_is_fitted(self)
        images, layout = self._images(X, reset=False)
        with as_value_error():
            pooling = vars(Pooling(self.grid, self.threshold, self.stride, self.mirror))
            return pooled_features(self.run_, images, **pooling, **layout).features

    def _images(self, X: Any, reset: bool) -> tuple[Any, dict[str, Any]]:
        """X as `train` takes it, with its layout, which is never guessed."""
        if self.image_shape:
            X = validate_data(self, X, reset=reset)
            X = X.reshape(len(X), *self.image_shape)
        elif getattr(X, "ndim", 1) == 1 and min(map(np.ndim, X), default=0) > 1:
            return list(X), {}
        if np.ndim(X) not in (3, 4):
            raise ValueError("X must be images, or a matrix of them with their image_shape given.")
        return np.asarray(X), {"layout": "nhwc"[: np.ndim(X)]}

    @property
    def _n_features_out(self) -> int:
        return int(np.prod(Pooling(self.grid).shape(self.run_)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
