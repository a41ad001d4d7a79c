"""Parts:  minimise mean_i ‖s_i A - x_i‖² + λ Σ_j s_ij  with A ≥ 0 and s ≥ 0.  λ = 0 is NMF."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ufldl_core import kernels
from ufldl_core.data import Dataset, Sample
from ufldl_core.features import living_norms, living_rows
from ufldl_core.kernels.batch import Batch
from ufldl_core.models.base import Fit, Model, limit_features
from ufldl_core.models.preprocessing import Choice, Preprocessing
from ufldl_core.models.standards import Standards
from ufldl_core.settings import Settings
from ufldl_core.solvers import tracing
from ufldl_core.solvers.alternation import Alternation, AlternationState, Refit, Schedule
from ufldl_core.solvers.base import Milestone, Problem, Solver
from ufldl_core.whitening import Whitening, fit_scaling

_LARGEST_WHOLE = 4096  # values in an item that is taken whole, as a digit or a face is
_FEWEST_WHOLE = 20  # items; fewer are pictures to cut up
_PATCHES_PER_PART = 10
_SIGNED = 0.05  # of the energy, in negative values; less is noise about a floor of zero
_UNWHITENED = {"components": None, "regularisation": 0.0, "remove_mean": False}

_PRECISION, _STEPS = 1e-4, 40  # of the codes in training, as a share of the cost; at most
_TRIM = 0.15  # of a part's mean value
_INERTIA = 0.01  # of the median atom's code energy


@dataclass(frozen=True)
class PartsPreprocessing(Preprocessing):
    """Only scaled, to a mean square of 0.1, so that zero stays the absence of any part."""

    variance: float = 0.1

    def adapt(self, dataset: Dataset, settings: Settings, notes: list[str]) -> Settings:
        reason = "parts add up to the data as it is"
        if settings.whitening != "none":
            settings = settings.adapted("whitening", "auto", reason, notes, use="auto or none")
        for name, value in _UNWHITENED.items():
            settings = settings.adapted(name, value, reason, notes)
        if settings.is_user_set("patch_size") or settings.start or dataset.count < _FEWEST_WHOLE:
            return settings
        height, width, channels = dataset.item_shape or (0, 0, 0)
        side = int(height / settings.downscale)
        if height != width or side < 2 or side**2 * channels * settings.frames > _LARGEST_WHOLE:
            return settings
        return settings.adapted("patch_size", side, "parts are those of whole items", notes)

    def choose(self, dataset: Dataset, probe: Sample, settings: Settings) -> Choice:
        return Choice("none", "Parts add up to the data as it is, so it is only scaled.", settings)

    def fit(self, patches: np.ndarray, choice: Choice) -> Whitening:
        some = patches[:: len(patches) // 2000 + 1].astype(float)
        floor, reason = 0.0, choice.reason
        if np.sum(np.minimum(some, 0) ** 2) > _SIGNED * np.sum(some**2):
            floor = float(patches.min())
            reason += (
                f" Much of it is negative, so it is measured from its least value, {floor:.4g}."
            )
        return fit_scaling(patches, floor, reason, self.variance)


class NonNegativeCoding(Alternation):
    """Codes by the modulus iteration, and atoms by hierarchical alternating least squares."""

    schedule = Schedule(patches_per_feature=8, hot=8, renewing=24, growth=1.2, momentum=0.9)

    def first_weights(self) -> np.ndarray:
        return self.project(self.random().random(self.shape, np.float32))

    def adopt_weights(self, weights: np.ndarray) -> np.ndarray:
        """A feature with both signs gives its stronger side."""
        signs = np.where(np.sum(weights * np.abs(weights), axis=1) < 0, -1, 1)
        return self.project(super().adopt_weights(weights * signs[:, None]))

    def project(self, atoms: np.ndarray) -> np.ndarray:
        return super().project(np.maximum(atoms, 0))

    def refit(self, atoms: np.ndarray, batch: Batch, state: AlternationState) -> Refit:
        sparsity = self.settings.sparsity
        precision = _PRECISION * min(1, state.cost / self.problem.whitening.variances.sum())
        coded = kernels.nonnegative.code(atoms, batch, sparsity, precision=precision, steps=_STEPS)
        tracing.note(
            f"Non-negative codes are found for {len(batch.rows):,} patches. Then each part in turn "
            "becomes its least squares fit, with what is negative cut to zero."
        )
        energy = coded.usage.diagonal().copy()
        fitted = kernels.nonnegative.refit(atoms, coded, _INERTIA * np.median(energy) + 1e-20)
        # Many factorisations fit alike. Trimming the parts early on leads to the most local one.
        trim = _TRIM * max(0, 1 - state.n_steps / self.schedule.hot)
        fitted = np.maximum(fitted - trim * fitted.mean(axis=1, keepdims=True), 0)
        emptied = ~fitted.any(axis=1)
        fitted[emptied] = atoms[emptied]
        terms = {"residual": coded.residual, "sparsity": sparsity * coded.penalty}
        return Refit(self.project(fitted), energy, terms)

    def spare_atoms(self, atoms: np.ndarray, patches: np.ndarray) -> np.ndarray:
        return np.maximum(patches, 0)


class PartsModel(Model):
    """Non-negative sparse coding. Nothing can cancel, so atoms become strokes and parts."""

    name, title, objective = "parts", "non-negative parts", "parts"
    paper = (
        "Lee and Seung, Learning the parts of objects by non-negative matrix factorization, 1999; "
        "Hoyer, Non-negative sparse coding, 2002"
    )
    uses = ("features", "sparsity", "active", "solver", "tolerance")
    preprocessing = PartsPreprocessing()
    least_sparsity, step_label, mat_layout = 0.0, "batch size", "columns"
    formulas: Mapping[str, str] = {
        "residual": r"\Vert sA - x\Vert^2",
        "sparsity": r"\lambda \Sigma_j s_j",
    }
    subject_to = r"A \geq 0,\ s \geq 0,\ \Vert A_j\Vert = 1"

    def make_solver(self, problem: Problem) -> Solver:
        return NonNegativeCoding(problem)

    def resolve_settings(self, settings: Settings, dimensions: int, notes: list[str]) -> Settings:
        """Given few samples, or a part for each value, NMF copies those and finds no parts."""
        most = min(settings.patches // _PATCHES_PER_PART, dimensions // 2 or 1)
        reason = f"there are only {settings.patches:,} samples of {dimensions:,} values"
        settings = limit_features(settings, most, reason, notes)
        return super().resolve_settings(settings, dimensions, notes)

    def milestones(self, fit: Fit) -> list[Milestone]:
        return NonNegativeCoding.schedule.milestones

    def standards(self, settings: Settings) -> Standards:
        return Standards(
            whiteness=None,
            responses=None,
            least_explained=0.8,
            patches_per_feature=_PATCHES_PER_PART,
        )

    def encode(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        lengths = living_norms(fit.weights)
        return self._code(fit, white).codes / lengths.astype(np.float32)

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        coded = self._code(fit, white)
        return {"residual": coded.residual, "sparsity": fit.settings.sparsity * coded.penalty}

    def _code(self, fit: Fit, white: np.ndarray) -> "kernels.nonnegative.Coded":
        atoms, sparsity = living_rows(fit.weights), fit.settings.sparsity
        return kernels.nonnegative.code(
            atoms, Batch.evenly(white), sparsity, precision=1e-11, steps=500, keep=True
        )
