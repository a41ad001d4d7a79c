"""A fixed number of atoms:  minimise mean_i ‖s_i A - x_i‖²  with at most T active codes in s_i."""

from collections.abc import Mapping

import numpy as np

from ufldl_core import kernels
from ufldl_core.features import living_norms, living_rows
from ufldl_core.kernels.batch import Batch
from ufldl_core.models.base import Fit, Model, limit_features
from ufldl_core.models.preprocessing import CodingPreprocessing
from ufldl_core.settings import Settings
from ufldl_core.solvers import tracing
from ufldl_core.solvers.alternation import Alternation, AlternationState, Refit, Schedule
from ufldl_core.solvers.base import Milestone, Problem, Solver

_PATCHES_PER_ATOM = 50
_USUAL_ACTIVE = 5
_MOST_ACTIVE = 64  # a pursuit's time grows with their square
_INERTIA = 0.1  # of the mean atom's share of the energy


class KSVD(Alternation):
    """Codes by orthogonal matching pursuit, and each atom in turn refitted with its codes."""

    enough = 0.0  # residual energy at which a pursuit ends early
    schedule = Schedule(patches_per_feature=8, hot=5, renewing=15, growth=1.2, momentum=0.5)

    def __init__(self, problem: Problem, active: int) -> None:
        super().__init__(problem)
        self._active = active

    def first_weights(self) -> np.ndarray:
        return self.project(self.random().standard_normal(self.shape, np.float32))

    def refit(self, atoms: np.ndarray, batch: Batch, state: AlternationState) -> Refit:
        coded = kernels.pursuit.pursue(atoms, batch, self._active, enough=self.enough)
        tracing.note(
            f"A pursuit picks the atoms of {len(batch.rows):,} patches. Then each atom in turn, "
            "with its codes, is fitted to what the others leave of the patches that use it."
        )
        atoms, energy = kernels.ksvd.refit(atoms, coded, batch.sample_weight, self.inertia(batch))
        return Refit(atoms, energy, {"residual": float(batch.sample_weight @ coded.errors)})

    def inertia(self, batch: Batch) -> float:
        """The mean code energy that holds an atom in place."""
        return _INERTIA * float(self.problem.whitening.variances.sum()) / self.settings.features

    def spare_atoms(self, atoms: np.ndarray, patches: np.ndarray) -> np.ndarray:
        coded = kernels.pursuit.pursue(atoms, Batch.evenly(patches), self._active)
        return patches[np.argsort(-coded.errors, kind="stable")]


class KMeans(KSVD):
    """With one atom for each patch, an atom needs more patches to see as many."""

    schedule = Schedule(patches_per_feature=16, hot=2, renewing=12, growth=1.4, momentum=0.7)


class KSVDModel(Model):
    """Every patch gets the same number of atoms, and their codes are not shrunk."""

    name, title, objective = "ksvd", "K-SVD", "ksvd"
    paper = (
        "Aharon, Elad and Bruckstein, K-SVD: an algorithm for designing overcomplete dictionaries "
        "for sparse representation, 2006"
    )
    uses: tuple[str, ...] = ("features", "active", "solver", "tolerance")
    preprocessing = CodingPreprocessing()
    solver_type = KSVD
    step_label, mat_layout = "batch size", "columns"
    formulas: Mapping[str, str] = {"residual": r"\Vert sA - x\Vert^2"}
    subject_to = r"\Vert s\Vert_0 \leq T,\ \Vert A_j\Vert = 1"

    def make_solver(self, problem: Problem) -> Solver:
        return self.solver_type(problem, self._count_active(problem.settings))

    def resolve_settings(self, settings: Settings, dimensions: int, notes: list[str]) -> Settings:
        reason = f"more would learn the {settings.patches:,} patches by heart"
        settings = limit_features(settings, settings.patches // _PATCHES_PER_ATOM, reason, notes)
        settings = super().resolve_settings(settings, dimensions, notes)
        if "active" not in self.uses:
            return settings
        if settings.active is None:
            settings = settings.with_derived_values(active=_USUAL_ACTIVE)
        # With as many atoms as dimensions, any basis fits exactly and nothing is learned.
        most = min(settings.features, _MOST_ACTIVE, max(1, dimensions - 1))
        if not settings.is_user_set("active"):
            most = min(most, max(1, dimensions // 3))
        reason = f"that is the most for {settings.features:,} features in {dimensions:,} dimensions"
        count = min(self._count_active(settings), most)
        return settings.adapted("active", count, reason, notes, use=f"1 to {most}")

    def encode(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        coded = self._code(fit, white)
        lengths = living_norms(fit.weights)
        codes, chosen = np.zeros((len(white), len(lengths)), np.float32), np.nonzero(coded.codes)
        atoms = coded.support[chosen]
        codes[chosen[0], atoms] = coded.codes[chosen] / lengths[atoms]
        return codes

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        return {"residual": float(self._code(fit, white).errors.mean(dtype=float))}

    def milestones(self, fit: Fit) -> list[Milestone]:
        return self.solver_type.schedule.milestones

    def _count_active(self, settings: Settings) -> int:
        return settings.active or _USUAL_ACTIVE

    def _code(self, fit: Fit, white: np.ndarray) -> "kernels.pursuit.Coded":
        atoms, count = living_rows(fit.weights), self._count_active(fit.settings)
        return kernels.pursuit.pursue(atoms, Batch.evenly(white), count, stage="Encoding")


class KMeansModel(KSVDModel):
    """K-SVD with one atom for each patch. An atom stands for its negative too."""

    name, title, objective = "kmeans", "spherical k-means", "kmeans"
    paper = "Coates and Ng, Learning feature representations with k-means, 2012"
    uses = ("features", "solver", "tolerance")
    solver_type = KMeans
    subject_to = r"\Vert s\Vert_0 \leq 1,\ \Vert A_j\Vert = 1"

    def _count_active(self, settings: Settings) -> int:
        return 1
