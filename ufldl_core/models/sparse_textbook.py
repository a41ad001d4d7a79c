"""Sparse coding as the exercise does it:  mean_i (‖s_i A - x_i‖² + λ P(s_i)) + γ ‖A‖²."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ufldl_core import kernels
from ufldl_core.features import is_dead, norms
from ufldl_core.models.base import PENALTY_SETTINGS, Fit
from ufldl_core.models.sparse import SparseModel
from ufldl_core.models.standards import Flaw, Standards
from ufldl_core.settings import Settings
from ufldl_core.solvers import tracing
from ufldl_core.solvers.base import Milestone, Problem, Solver, State, Step
from ufldl_core.solvers.checking import Check, gradient_error
from ufldl_core.solvers.directions import Pairs, backtracking_steps, lbfgs_update, quasi_newton
from ufldl_core.solvers.groups import GroupMatrix, Groups

_CODE_ITERATIONS = 20
_ENCODING_STEPS = 200
_GRAINY_MAP = Flaw(
    "Each round fits the atoms afresh to one small batch, which leaves static in the map.",
    "The exercise's own steps do not give UFLDL's picture, however long they run: this "
    "is no mistake of yours. Set Solver to fast for a clean map.",
    {"solver": "fast", "smoothing": 1e-3, "tolerance": 1e-3, "max_iterations": None},
)


def weight_cost(
    atoms: np.ndarray, codes: np.ndarray, patches: np.ndarray, decay: float
) -> tuple[float, float, np.ndarray]:
    """mean ‖s A - x‖², γ ‖A‖², and the gradient of their sum in A."""
    errors = kernels.products.product(codes, atoms) - patches
    gradient = 2 * (kernels.products.product(codes.T, errors) / len(codes) + decay * atoms)
    residual = np.einsum("ij,ij->", errors, errors, dtype=np.float64) / len(codes)
    return float(residual), decay * float(np.vdot(atoms, atoms)), gradient


def best_atoms(codes: np.ndarray, patches: np.ndarray, decay: float) -> np.ndarray:
    """A = (SᵀS + γ b I)⁻¹ SᵀX, where `weight_cost` is least. Solved in float64."""
    from scipy import linalg

    transposed = np.ascontiguousarray(codes.T, np.float64)
    gram = kernels.products.product(transposed, transposed.T) + decay * len(codes) * np.eye(
        len(transposed)
    )
    factors = linalg.lu_factor(gram, check_finite=False)
    atoms = linalg.lu_solve(
        factors, kernels.products.product(transposed, patches), check_finite=False
    )
    return np.ascontiguousarray(atoms, codes.dtype)


class TextbookCoding(Solver):
    """Each round improves the codes of a fresh batch by L-BFGS, then solves for the atoms."""

    variance = SparseModel.preprocessing.variance

    def first_weights(self) -> np.ndarray:
        return self.random().random(self.shape, self.patches.dtype)

    def adopt_weights(self, weights: np.ndarray) -> np.ndarray:
        """Norms are learned too, so they are kept, unless they are plainly in other units."""
        size = float(np.sqrt(np.mean(norms(weights) ** 2)))
        return (weights if 0.1 < size < 10 else weights / size).astype(self.patches.dtype)

    def step(self, state: State) -> Step:
        settings = self.settings
        size = min(settings.batch_size, len(self.patches))
        batch = self.patches[self.random(state.n_steps + 1).choice(len(self.patches), size, False)]
        codes, penalty, step_size = self._infer(state.weights, batch)
        atoms = best_atoms(codes, batch, settings.weight_decay)
        residual, decay, _ = weight_cost(atoms, codes, batch, settings.weight_decay)
        if tracing.is_recording():
            before = sum(weight_cost(state.weights, codes, batch, settings.weight_decay)[:2])
            tracing.note(
                f"With the codes S of {size:,} patches X fixed, the best atoms are A = (SᵀS + "
                f"γbI)⁻¹SᵀX. Residual + weight falls from {before:.5g} to {residual + decay:.5g}."
            )
        terms = {"residual": residual, "sparsity": settings.sparsity * penalty, "weight": decay}
        return Step(State(atoms, state.n_steps + 1), terms, step_size)

    def evaluate(
        self, codes: np.ndarray, atoms: np.ndarray, batch: np.ndarray
    ) -> tuple[float, float, np.ndarray]:
        """The exercise's sparseCodingFeatureCost, as sums: residual, penalty and gradient."""
        sparsity = self.settings.sparsity
        return kernels.smooth_codes.feature_cost(codes, atoms, batch, self.penalty, sparsity)

    def _infer(self, atoms: np.ndarray, batch: np.ndarray) -> tuple[np.ndarray, float, float]:
        """The codes, their mean penalty, and the mean length of a move per unit of gradient."""
        sparsity = self.settings.sparsity
        # Weight decay can shrink an atom to nothing.
        codes = kernels.products.product(batch, atoms.T) / np.maximum(
            np.einsum("ij,ij->i", atoms, atoms), 1e-12
        )
        residual, penalty, gradient = self.evaluate(codes, atoms, batch)
        pairs: Pairs = ()
        sizes = []
        tracing.note_codes(batch, codes)
        for _ in range(_CODE_ITERATIONS):
            direction = quasi_newton(gradient, pairs)
            cost, slope = residual + sparsity * penalty, float(np.vdot(direction, gradient))
            for size in backtracking_steps(
                1.0 if pairs else 0.5 / (np.vdot(atoms, atoms) + 1e-6), 0.4, 20
            ):
                move = -float(size) * direction
                trial = codes + move
                there = self.evaluate(trial, atoms, batch)
                if there[0] + sparsity * there[1] < cost - 1e-4 * size * slope:
                    break
            else:
                break
            sizes.append(np.linalg.norm(move) / np.linalg.norm(gradient))
            pairs = lbfgs_update(pairs, move, there[2] - gradient)
            codes, (residual, penalty, gradient) = trial, there
            tracing.note_codes(batch, codes)
        return codes, penalty / len(batch), float(np.mean(sizes)) if sizes else 0.0


class TextbookSparseModel(SparseModel):
    """The UFLDL exercise: weight decay takes the place of unit norms."""

    variant, objective = "textbook", "sparse with weight decay"
    uses = (
        "features",
        "sparsity",
        "active",
        *PENALTY_SETTINGS,
        "weight_decay",
        "solver",
        "batch_size",
    )
    max_iterations, step_label = 200, "inference step"
    formulas, subject_to = {**SparseModel.formulas, "weight": r"\gamma\, \Vert A\Vert^2"}, ""

    def make_solver(self, problem: Problem) -> Solver:
        return TextbookCoding(problem)

    def milestones(self, fit: Fit) -> list[Milestone]:
        return []

    def step_sizes(self, fit: Fit, n_steps: np.ndarray, recorded: np.ndarray) -> np.ndarray:
        return recorded

    def allows_true_zeros(self, settings: Settings) -> bool:
        return False

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        decay = fit.settings.weight_decay * float(np.sum(fit.weights**2))
        return super().cost_terms(fit, white) | {"weight": decay}

    def _unit_groups(self, fit: Fit) -> tuple[Groups, int]:
        """Here an atom's norm counts: a long one has small codes, and pays less for them."""
        squares = np.where(is_dead(fit.weights), 1, norms(fit.weights) ** 2)
        return GroupMatrix(len(squares), fit.groups.matrix / squares), _ENCODING_STEPS

    def standards(self, settings: Settings) -> Standards:
        is_map = settings.pool > 1 and settings.groups == "torus"
        flaw = _GRAINY_MAP if is_map else None
        return replace(super().standards(settings), usual_sparsity=0.1, flaw=flaw)

    def checks(self, problem: Problem) -> Iterator[Check]:
        solver, white, settings = TextbookCoding(problem), problem.patches, problem.settings
        atoms = solver.random().standard_normal(solver.shape) / 5
        codes = solver.random(1).standard_normal((len(white), len(atoms)))

        def of_codes(trial: np.ndarray) -> tuple[float, np.ndarray]:
            residual, penalty, gradient = kernels.smooth_codes.feature_cost(
                trial, atoms, white[: len(trial)], solver.penalty, settings.sparsity
            )
            return residual + settings.sparsity * penalty, gradient

        def of_atoms(trial: np.ndarray) -> tuple[float, np.ndarray]:
            residual, decay, gradient = weight_cost(trial, codes, white, settings.weight_decay)
            return residual + decay, gradient

        yield Check("Sparse coding: feature gradient", gradient_error(of_codes, codes[:5]), 1e-8)
        if not problem.groups.grouped:
            yield Check("Sparse coding: weight gradient", gradient_error(of_atoms, atoms), 1e-8)
            left = np.linalg.norm(of_atoms(best_atoms(codes, white, settings.weight_decay))[1])
            yield Check("Sparse coding: its norm after the closed-form update", float(left), 1e-12)
