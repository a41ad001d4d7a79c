"""Sparse coding as the exercise does it:  mean_i (‖s_i A - x_i‖² + λ P(s_i)) + γ ‖A‖²."""

import numpy as np
from scipy import linalg

from ufldl_core.kernels.products import product
from ufldl_core.kernels.smooth_codes import feature_cost
from ufldl_core.solvers.base import Solver, State, Step
from ufldl_core.solvers.directions import Pairs, backtracking_steps, lbfgs_update, quasi_newton

_CODE_ITERATIONS = 20


def weight_cost(
    atoms: np.ndarray, codes: np.ndarray, patches: np.ndarray, decay: float
) -> tuple[float, float, np.ndarray]:
    """mean ‖s A - x‖², γ ‖A‖², and the gradient of their sum in A."""
    errors = product(codes, atoms) - patches
    gradient = 2 * (product(codes.T, errors) / len(codes) + decay * atoms)
    residual = np.einsum("ij,ij->", errors, errors, dtype=np.float64) / len(codes)
    return float(residual), decay * float(np.vdot(atoms, atoms)), gradient


def best_atoms(codes: np.ndarray, patches: np.ndarray, decay: float) -> np.ndarray:
    """A = (SᵀS + γ b I)⁻¹ SᵀX, where `weight_cost` is least. Solved in float64."""
    transposed = np.ascontiguousarray(codes.T, np.float64)
    gram = product(transposed, transposed.T) + decay * len(codes) * np.eye(len(transposed))
    factors = linalg.lu_factor(gram, check_finite=False)
    atoms = linalg.lu_solve(factors, product(transposed, patches), check_finite=False)
    return np.ascontiguousarray(atoms, codes.dtype)


class TextbookCoding(Solver):
    """Each round improves the codes of a fresh batch by L-BFGS, then solves for the atoms."""

    def first_weights(self) -> np.ndarray:
        return self.random().random(self.shape, self.patches.dtype)

    def step(self, state: State) -> Step:
        settings = self.settings
        size = min(settings.batch_size, len(self.patches))
        batch = self.patches[self.random(state.n_steps + 1).choice(len(self.patches), size, False)]
        codes, penalty, step_size = self._infer(state.weights, batch)
        atoms = best_atoms(codes, batch, settings.weight_decay)
        residual, decay, _ = weight_cost(atoms, codes, batch, settings.weight_decay)
        terms = {"residual": residual, "sparsity": settings.sparsity * penalty, "weight": decay}
        return Step(State(atoms, state.n_steps + 1), terms, step_size)

    def _infer(self, atoms: np.ndarray, batch: np.ndarray) -> tuple[np.ndarray, float, float]:
        """The codes, their mean penalty, and the mean length of a move per unit of gradient."""
        sparsity = self.settings.sparsity
        # Weight decay can shrink an atom to nothing.
        codes = product(batch, atoms.T) / np.maximum(np.einsum("ij,ij->i", atoms, atoms), 1e-12)
        residual, penalty, gradient = feature_cost(codes, atoms, batch, self.penalty, sparsity)
        pairs: Pairs = ()
        sizes = []
        for _ in range(_CODE_ITERATIONS):
            direction = quasi_newton(gradient, pairs)
            cost, slope = residual + sparsity * penalty, float(np.vdot(direction, gradient))
            for size in backtracking_steps(
                1.0 if pairs else 0.5 / (np.vdot(atoms, atoms) + 1e-6), 0.4, 20
            ):
                move = -float(size) * direction
                trial = codes + move
                there = feature_cost(trial, atoms, batch, self.penalty, sparsity)
                if there[0] + sparsity * there[1] < cost - 1e-4 * size * slope:
                    break
            else:
                break
            sizes.append(np.linalg.norm(move) / np.linalg.norm(gradient))
            pairs = lbfgs_update(pairs, move, there[2] - gradient)
            codes, (residual, penalty, gradient) = trial, there
        return codes, penalty / len(batch), float(np.mean(sizes)) if sizes else 0.0
