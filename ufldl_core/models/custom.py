"""A model of one's own: a cost and its gradient in plain NumPy, for the fast solver."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ufldl_core.errors import UfldlError
from ufldl_core.kernels.batch import Batch
from ufldl_core.models.base import Fit
from ufldl_core.models.formula import ORTHONORMAL
from ufldl_core.models.ica import LinearModel
from ufldl_core.models.standards import Standards
from ufldl_core.progress import report
from ufldl_core.settings import CUSTOM, Settings
from ufldl_core.solvers.base import Problem, Solver
from ufldl_core.solvers.batches import Batches, EvenBatches
from ufldl_core.solvers.checking import directional_error
from ufldl_core.solvers.descent import Descent
from ufldl_core.solvers.geometry import Free, Geometry, Spheres, Stiefel, nearest_orthonormal
from ufldl_core.solvers.refinement import Evaluation

CostFunction = Callable[..., tuple[float | Mapping[str, float], np.ndarray]]

_GEOMETRIES: dict[str, Geometry] = {"orthonormal": Stiefel(), "unit": Spheres(), "none": Free()}
_CONSTRAINTS = {"orthonormal": ORTHONORMAL, "unit": r"\Vert W_j\Vert = 1", "none": ""}
_PARAMETERS = ("sparsity", "smoothing", "weight_decay")
_RESERVED = ("cost", "step_size", "seconds", "change")  # the history's own columns
_GRADIENT_LIMIT = 1e-5
_CHECK_PATCHES, _CURVATURE_PATCHES = 100, 2000

defined: dict[str, "CustomModel"] = {}  # in this process, by name


class _AnyLinearModel(LinearModel):
    def standards(self, settings: Settings) -> Standards:
        """Its aim is not known, so any departure from a Gaussian counts."""
        return replace(super().standards(settings), responses="non-Gaussian")


class CustomModel(_AnyLinearModel):
    """A smooth cost of the weights W, whose codes are W x. Give it to `train` as `model`.

    Its gradient is checked against finite differences before each run. A run file records only
    the name: the run opens anywhere, and resumes once a model of that name has been made again.

    Parameters
    ----------
    name
        What runs of this model are called.
    cost
        `cost(W, X)` takes weights (k, n) and whitened patches (m, n) of unit variance, in
        float32 or float64. It returns the cost per patch, or a dict of its terms, and the
        gradient (k, n). Further parameters named `sparsity`, `smoothing` or `weight_decay`
        receive those settings.
    constraint
        "orthonormal" rows, rows of "unit" length, or "none".
    formula
        The cost in TeX, or a dict of its terms' TeX, for the window to typeset.

    Examples
    --------
    >>> def log_cosh(W, X):
    ...     Y = X @ W.T
    ...     return np.logaddexp(Y, -Y).sum() / len(X), np.tanh(Y).T @ X / len(X)
    >>> CustomModel("log cosh ICA", log_cosh, "orthonormal").title
    'log cosh ICA'
    """

    paper = ""

    def __init__(
        self,
        name: str,
        cost: CostFunction,
        constraint: Literal["orthonormal", "unit", "none"] = "unit",
        formula: str | Mapping[str, str] = "",
    ) -> None:
        if constraint not in _GEOMETRIES:
            raise UfldlError(f"The constraint cannot be {constraint!r}. Use {list(_GEOMETRIES)}.")
        if not (isinstance(name, str) and name.isprintable() and name and callable(cost)):
            raise UfldlError("A model needs a name, and then a function cost(W, X).")
        self.name = self.objective = CUSTOM + name
        self.title, self.function, self.geometry = name, cost, _GEOMETRIES[constraint]
        self.orthonormal = constraint == "orthonormal"
        self.formulas = {"objective": formula} if isinstance(formula, str) else dict(formula)
        self.subject_to = _CONSTRAINTS[constraint]
        self._parameters = [
            each for each in _PARAMETERS if each in inspect.signature(cost).parameters
        ]
        self.uses = ("features", *self._parameters, "solver", "tolerance")
        defined[self.name] = self

    def make_solver(self, problem: Problem) -> Solver:
        solver = _CustomDescent(problem, self)
        solver.require_right_gradient()
        return solver

    def finish_weights(self, weights: np.ndarray) -> np.ndarray:
        return nearest_orthonormal(weights) if self.orthonormal else weights

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        return self.evaluate(fit.weights, white.astype(float), dict(fit.settings))[0]

    def evaluate(
        self, weights: np.ndarray, patches: np.ndarray, settings: dict[str, Any]
    ) -> tuple[dict[str, float], np.ndarray]:
        """The user's function, on copies of the arrays, with its result checked."""
        report()
        parameters = {name: settings[name] for name in self._parameters}
        result = self.function(weights.copy(), patches, **parameters)
        if (
            not isinstance(result, tuple)
            or len(result) != 2
            or np.shape(result[1]) != weights.shape
        ):
            raise UfldlError(
                f"The cost of {self.title} must return a number, and a gradient shaped like W, "
                f"which is {weights.shape}."
            )
        terms = result[0] if isinstance(result[0], Mapping) else {"objective": result[0]}
        if any(name in _RESERVED or np.ndim(value) for name, value in terms.items()):
            raise UfldlError(f"Each term must be one number, and none be named {_RESERVED}.")
        numbers = {str(name): float(value) for name, value in terms.items()}
        return numbers, np.asarray(result[1], weights.dtype)


class AbsentModel(_AnyLinearModel):
    """Stands in for a custom model whose code this process does not have."""

    paper, uses = "", ("features", "solver")

    def __init__(self, name: str) -> None:
        self.name = self.objective = name
        self.title = name.removeprefix(CUSTOM)

    def make_solver(self, problem: Problem) -> Solver:
        raise UfldlError(
            f"{self.title} is a model of someone's own, and a run file or a preset holds no code. "
            "To train it, make a CustomModel of that name in Python first."
        )

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        return {}


class _CustomDescent(Descent):
    def __init__(self, problem: Problem, model: CustomModel) -> None:
        super().__init__(problem)
        self.model, self.geometry = model, model.geometry

    @cached_property
    def _batches(self) -> Batches | EvenBatches:
        return EvenBatches(self.patches, self.settings.seed)  # The function takes no weights.

    @cached_property
    def rate_scale(self) -> float:  # type: ignore[override]
        """The cost may be in any unit, so steps are set by its greatest curvature at the start."""
        weights, patches = self.first_weights().astype(float), self._some(_CURVATURE_PATCHES)
        here, direction = self._cost(weights, patches)[1], self.random(1).normal(size=self.shape)
        for _ in range(10):
            direction *= 1e-3 / np.linalg.norm(direction)
            direction = self._cost(weights + direction, patches)[1] - here
            if not direction.any():  # A linear cost has none, and its slope stands in.
                return 1 / (float(np.linalg.norm(here)) or 1)
        return 1.2e-3 / float(np.linalg.norm(direction))

    def evaluate(self, weights: np.ndarray, batch: Batch) -> Evaluation:
        terms, gradient = self.model.evaluate(
            weights, batch.patches[batch.rows], dict(self.settings)
        )
        return Evaluation(terms, gradient, np.full(len(weights), 1 / self.rate_scale))

    def require_right_gradient(self) -> None:
        random, patches = self.random(2), self._some(_CHECK_PATCHES)
        # Off the constraint, where a wrong term cannot hide by vanishing.
        point = random.normal(size=self.shape) / self.shape[1] ** 0.5
        error = directional_error(lambda weights: self._cost(weights, patches), point, random)
        if not error < _GRADIENT_LIMIT:
            raise UfldlError(
                f"The gradient of {self.model.title} does not match its cost: finite differences "
                f"differ from it by {error:.1e}, and the limit is {_GRADIENT_LIMIT:.0e}. Look for "
                "a lost factor such as 2 or 1/m, a sign, or a transpose."
            )

    def _some(self, count: int) -> np.ndarray:
        return self.patches[:: -(-len(self.patches) // count)].astype(float)

    def _cost(self, weights: np.ndarray, patches: np.ndarray) -> tuple[float, np.ndarray]:
        terms, gradient = self.model.evaluate(weights, patches.copy(), dict(self.settings))
        return sum(terms.values()), gradient
