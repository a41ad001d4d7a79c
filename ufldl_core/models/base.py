"""What the rest of the program may ask of a model. Each model answers for itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from math import isqrt
from typing import Any, Protocol

import numpy as np

from ufldl_core.data import SampleShape
from ufldl_core.models.mat_files import Learned, matlab_order
from ufldl_core.models.preprocessing import Preprocessing
from ufldl_core.models.standards import Standards
from ufldl_core.settings import Settings, settings_in
from ufldl_core.solvers.base import Milestone, Problem, Solver
from ufldl_core.solvers.checking import Check
from ufldl_core.solvers.groups import Groups
from ufldl_core.solvers.stopping import USUAL_TOLERANCE
from ufldl_core.whitening import Whitening

PENALTY_SETTINGS = ("penalty", "smoothing", "pool", "groups", "group_matrix")
# What these must be where they do not apply, or a run would claim what it did not do.
_NEUTRAL = {
    "active": None,
    "pool": 1,
    "group_matrix": None,
    "penalty": "sqrt",
    "sources": "sparse",
    "start": None,
}


class Fit(Protocol):
    """What has been learned so far. A `Run` is one."""

    @property
    def weights(self) -> np.ndarray:
        """(k, n) float64, in whitened space."""

    @property
    def state(self) -> dict[str, Any]:
        """The solver's, with any parameters other than the weights."""

    @property
    def settings(self) -> Settings:
        """As they were really used."""

    @property
    def groups(self) -> Groups:
        """The group matrix V."""

    @property
    def whitening(self) -> Whitening:
        """From samples to what the model sees."""

    @property
    def shape(self) -> SampleShape:
        """Of one sample."""


class Model(ABC):
    """A cost with one way to minimise it: the settings, preprocessing, encoder and checks.

    `encode`, `cost_terms` and `checks` launch kernels, so they are called inside `threads.cores`.
    """

    name: str  # the value of the setting `model`
    variant = "fast"  # and of `solver`
    title: str
    paper: str
    uses: tuple[str, ...]  # the model's and the solver's settings that have an effect on it
    preprocessing = Preprocessing()
    # The arrays that it learns beside the weights, by their names in the solver's state. They are
    # kept in snapshots and taken over from a start, so none may lie in whitened space.
    parameters: tuple[str, ...] = ()
    objective = ""  # runs on equal data and settings have comparable costs if this is equal
    orthonormal = False  # then it has no more features than dimensions
    shift_invariant = False  # whether a feature is the same one wherever it lies in its tile
    max_iterations = 10_000  # unless the user says otherwise
    least_sparsity = 1e-6
    usual_smoothing = 0.02  # in place of 0, where the solver needs a smooth penalty
    # In TeX, by the terms' names. P(·), \lambda, \gamma and \varepsilon are spelled out for it.
    formulas: Mapping[str, str] = {}
    subject_to = ""  # the constraint, in TeX
    step_label = "accepted step"  # what the history's `step_size` is
    mat_layout = "rows"  # how the exercise's `weightMatrix` holds the features

    @abstractmethod
    def make_solver(self, problem: Problem) -> Solver:
        """The solver for one run."""

    @abstractmethod
    def encode(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        """The codes (m, k) of whitened float32 samples (m, n)."""

    def decode(self, fit: Fit, codes: np.ndarray) -> np.ndarray:
        """The whitened samples (m, n) that `codes` (m, k) stand for."""
        return codes @ fit.weights.astype(codes.dtype)

    @abstractmethod
    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        """The terms of the cost on whitened float32 samples, named as in the run's history."""

    def milestones(self, fit: Fit) -> list[Milestone]:
        """Where the solver changes its ways, for the curves to mark."""
        return []

    def step_sizes(self, fit: Fit, n_steps: np.ndarray, recorded: np.ndarray) -> np.ndarray:
        """Those of the steps after `n_steps`. Older run files may have `recorded` other things."""
        return recorded

    def finish_weights(self, weights: np.ndarray) -> np.ndarray:
        """The solver's weights, as float64, in the form in which they are handed out."""
        return weights

    def mat_variables(self, fit: Fit) -> dict[str, np.ndarray]:
        """What it has learned, as its exercise's MATLAB code holds it."""
        rows = fit.whitening.to_pixels(fit.weights)[:, matlab_order(fit.shape)]
        variables = {"weightMatrix": rows.T if self.mat_layout == "columns" else rows}
        if fit.whitening.contrast:
            variables["contrast"] = np.array(fit.whitening.contrast)
        return variables

    def read_mat(self, mat: Mapping[str, np.ndarray], shape: SampleShape | None) -> Learned | None:
        """What a file holds, if its variables are this model's own. `shape` is None if unknown."""
        return None

    def checks(self, problem: Problem) -> Iterator[Check]:
        """Numerical checks of the code that trains, on a small problem in float64."""
        return iter(())

    def standards(self, settings: Settings) -> Standards:
        """Which questions "Is it right?" asks of a run with these settings, and their limits."""
        return Standards()

    def unused_settings(self, settings: Settings) -> set[str]:
        """The settings that have no effect on this model, given the others."""
        optional = {*settings_in("model"), "solver", "batch_size", "tolerance"} - {"model"}
        unused = optional - set(self.uses)
        if "solver" in unused:
            unused.add("start")
        if settings.penalty != "sqrt":
            unused.add("smoothing")
        if not settings.normalise_contrast:
            unused.add("contrast_floor")
        if settings.group_matrix:
            unused |= {"pool", "groups"}
        return unused

    def allows_true_zeros(self, settings: Settings) -> bool:
        """Whether the solver can do without smoothing."""
        return False

    def stops_early(self, settings: Settings) -> bool:
        """Whether the solver, given no tolerance, goes by the held-out cost."""
        return False

    def resolve_tolerance(self, settings: Settings) -> Settings:
        """With the usual tolerance in place of an empty one, unless the solver stops early."""
        if settings.tolerance is None and not self.stops_early(settings):
            return settings.with_derived_values(tolerance=USUAL_TOLERANCE)
        return settings

    def resolve_settings(self, settings: Settings, dimensions: int, notes: list[str]) -> Settings:
        """Settings that work on whitened data of `dimensions`. What moved goes into `notes`."""
        unused = self.unused_settings(settings)
        for name, value in _NEUTRAL.items():
            if name in unused:
                reason = f"it does not apply to {self.title}"
                if name == "pool" and "group_matrix" not in unused:
                    reason = "the group matrix takes its place"
                settings = settings.adapted(name, value, reason, notes)
        if settings.components and settings.components > dimensions:
            reason, choices = f"the data has rank {dimensions}", f"1 to {dimensions}"
            settings = settings.adapted("components", dimensions, reason, notes, use=choices)
        settings = _resolve_features(settings, dimensions if self.orthonormal else None, notes)
        if "sparsity" not in unused and (settings.active or 0) > settings.features:
            reason, most = f"there are only {settings.features:,} features", settings.features
            settings = settings.adapted("active", most, reason, notes, use=f"1 to {most}")
        if "sparsity" not in unused and settings.sparsity < self.least_sparsity:
            usual = self.standards(settings).usual_sparsity or Settings().sparsity
            reason, choices = f"{self.title} needs a penalty", f"{self.least_sparsity:g} or more"
            settings = settings.adapted("sparsity", usual, reason, notes, use=choices)
        exact = settings.smoothing == 0 and self.allows_true_zeros(settings)
        if "smoothing" not in unused and settings.smoothing < 1e-12 and not exact:
            usual, reason = self.usual_smoothing, "this solver needs a smooth penalty"
            settings = settings.adapted("smoothing", usual, reason, notes, use="1e-12 or more")
        settings = self.resolve_tolerance(settings)
        if settings.max_iterations is None:
            settings = settings.with_derived_values(max_iterations=self.max_iterations)
        return settings


def limit_features(settings: Settings, most: int, reason: str, notes: list[str]) -> Settings:
    """At most so many, unless the user or a start has asked for more."""
    if settings.is_user_set("features") or settings.start:
        return settings
    return settings.adapted("features", min(settings.features, max(1, most)), reason, notes)


def _resolve_features(settings: Settings, most: int | None, notes: list[str]) -> Settings:
    wanted, pool = settings.features, settings.pool
    count = min(wanted, most or wanted)
    reasons = [f"the whitened data has only {most} dimensions"] if count < wanted else []
    choices = f"1 to {count}"
    if pool > 1:
        torus = settings.groups == "torus"
        if pool > (widest := isqrt(count) if torus else count):
            reason = f"{count} features hold no larger group"
            settings = settings.adapted("pool", widest, reason, notes, use=f"1 to {widest}")
            return _resolve_features(settings, most, notes)
        below = widest**2 if torus else count // pool * pool
        above = (widest + 1) ** 2 if torus else below + pool
        if below < count:
            reasons.append(
                "a topographic grid is square" if torus else f"subspaces hold {pool} each"
            )
        count = below
        choices = f"{below} or {above}" if above <= (most or above) else f"{below}, for instance"
    return settings.adapted("features", count, " and ".join(reasons), notes, use=choices)
