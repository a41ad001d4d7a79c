"""The exercises' own checks, in float64, on the very kernels that train."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ufldl_core.analysis.statistics import orthonormality_error
from ufldl_core.progress import report
from ufldl_core.settings import Settings
from ufldl_core.solvers.groups import group_factors
from ufldl_core.whitening import Whitening, fit_whitening

if TYPE_CHECKING:
    from ufldl_core.kernels.penalty import Penalty

ORTHONORMALITY_LIMIT = 1e-23

_SETTINGS = Settings(features=16, smoothing=1e-2, sparsity=0.5)
_PATCHES = (100, 5, 5, 1)
_NUDGE = 1e-4

Cost = Callable[[np.ndarray], tuple[float, np.ndarray]]  # a value and its gradient


class Check(NamedTuple):
    name: str
    error: float
    limit: float

    @property
    def passed(self) -> bool:
        return bool(self.error < self.limit)

    @property
    def cells(self) -> list[str]:
        verdict = "passed" if self.passed else "FAILED"
        return [self.name, f"{self.error:.1e}", f"{self.limit:.0e}", verdict]


def as_text(checks: list[Check]) -> str:
    """A table in aligned columns."""
    rows = [["Check", "error", "limit", ""], *(check.cells for check in checks)]
    width = max(len(row[0]) for row in rows)
    return "\n".join(f"{a:{width}}  {b:>8}  {c:>6}  {d}".rstrip() for a, b, c, d in rows)


def run_checks() -> list[Check]:
    """Check gradients, the projection and the closed-form update on small random problems."""
    from ufldl_core.kernels.threads import cores

    checks: list[Check] = []
    random = np.random.default_rng(0)
    patches = random.laplace(size=_PATCHES).astype(np.float32)
    with cores():
        whitening = fit_whitening(patches, "zca", "", _SETTINGS)
        white = whitening.apply(patches)
        weights = random.standard_normal((_SETTINGS.features, whitening.size)) / 5
        for name, penalty in _penalties(random).items():
            checks += _penalised_checks(name, penalty, weights, white, random)
        checks += _weight_checks(weights, white, random)
        checks += _reconstruction_checks(weights, white, whitening)
        checks.append(_projection_check(random))
    return checks


def _gradient_error(cost: Cost, point: np.ndarray) -> float:
    """‖numerical - analytic‖ / ‖numerical + analytic‖, by five-point differences."""
    numerical = np.zeros(point.shape)
    for index, nudge in enumerate(_NUDGE * np.eye(point.size).reshape(-1, *point.shape)):
        report("Checking gradients", index / point.size)
        near, far = (cost(point + n * nudge)[0] - cost(point - n * nudge)[0] for n in (1, 2))
        numerical.flat[index] = (8 * near - far) / (12 * _NUDGE)
    analytic = cost(point)[1]
    return float(np.linalg.norm(numerical - analytic) / np.linalg.norm(numerical + analytic))


def _penalties(random: np.random.Generator) -> dict[str, "Penalty"]:
    from ufldl_core.kernels.penalty import make_penalty

    groupings = {
        "no groups": [],
        "topographic": group_factors(_SETTINGS.with_user_values(pool=3)),
        "subspaces": group_factors(_SETTINGS.with_user_values(pool=4, groups="subspaces")),
        "random groups": [random.random((10, _SETTINGS.features))],
    }
    return {
        name: make_penalty(factors, _SETTINGS.smoothing, np.dtype(np.float64))
        for name, factors in groupings.items()
    }


def _penalised_checks(
    name: str,
    penalty: "Penalty",
    weights: np.ndarray,
    white: np.ndarray,
    random: np.random.Generator,
) -> Iterator[Check]:
    from ufldl_core.kernels.chunks import Batch
    from ufldl_core.kernels.responses import response_cost
    from ufldl_core.kernels.smooth_codes import feature_cost

    batch, few, sparsity = Batch.evenly(white), white[:5], _SETTINGS.sparsity

    def of_codes(codes: np.ndarray) -> tuple[float, np.ndarray]:
        residual, total_penalty, gradient = feature_cost(codes, weights, few, penalty, sparsity)
        return residual + sparsity * total_penalty, gradient

    error = _gradient_error(lambda trial: response_cost(trial, batch, penalty)[:2], weights)
    yield Check(f"ICA gradient, {name}", error, 1e-7)
    error = _gradient_error(of_codes, random.standard_normal((len(few), len(weights))))
    yield Check(f"Sparse coding: feature gradient, {name}", error, 1e-8)


def _weight_checks(
    atoms: np.ndarray, white: np.ndarray, random: np.random.Generator
) -> Iterator[Check]:
    from ufldl_core.solvers.textbook_coding import best_atoms, weight_cost

    codes = random.standard_normal((len(white), len(atoms)))

    def of_atoms(trial: np.ndarray) -> tuple[float, np.ndarray]:
        residual, decay, gradient = weight_cost(trial, codes, white, _SETTINGS.weight_decay)
        return residual + decay, gradient

    yield Check("Sparse coding: weight gradient", _gradient_error(of_atoms, atoms), 1e-8)
    gradient = of_atoms(best_atoms(codes, white, _SETTINGS.weight_decay))[1]
    yield Check(
        "Sparse coding: its norm after the closed-form update",
        float(np.linalg.norm(gradient)),
        1e-12,
    )


def _reconstruction_checks(
    weights: np.ndarray, white: np.ndarray, whitening: Whitening
) -> Iterator[Check]:
    from ufldl_core.kernels.chunks import Batch
    from ufldl_core.solvers.geometry import Stiefel
    from ufldl_core.solvers.rica import ReconstructionICA, reconstruction_cost

    solver, batch = ReconstructionICA(white, whitening, _SETTINGS), Batch.evenly(white)

    def of_weights(trial: np.ndarray) -> tuple[float, np.ndarray]:
        evaluation = solver.evaluate(trial, batch)
        return evaluation.cost, evaluation.gradient

    yield Check("Reconstruction ICA gradient", _gradient_error(of_weights, weights), 1e-7)
    term = reconstruction_cost(Stiefel().project(weights), white.T @ white / len(white))[0]
    k, n = weights.shape
    yield Check("ICA's reconstruction term against n - k", abs(term - (n - k)), 1e-10)


def _projection_check(random: np.random.Generator) -> Check:
    from ufldl_core.solvers.geometry import Stiefel

    projected = Stiefel().project(random.random((121, 192)))  # the exercise's own start
    return Check("Projection, ‖WWᵀ - I‖²", orthonormality_error(projected), ORTHONORMALITY_LIMIT)
