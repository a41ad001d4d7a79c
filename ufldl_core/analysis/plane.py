"""A model in two dimensions: its axes on a cloud, their cost at any angle, and its solver."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ufldl_core import kernels
from ufldl_core.analysis.clouds import Cloud, angles_of, unit_vectors
from ufldl_core.data import SampleShape
from ufldl_core.models import Model, model_for
from ufldl_core.settings import Settings, make_settings
from ufldl_core.solvers.base import Problem, State
from ufldl_core.solvers.groups import Groups
from ufldl_core.whitening import Whitening

METHODS: dict[str, tuple[str, dict[str, Any]]] = {  # a preset, and what differs from it
    "textbook": ("ica-textbook", {"features": 2}),
    "fast": ("ica", {"features": 2}),
    "any": ("ica", {"features": 2, "sources": "any"}),
    "coding": ("sparse", {"features": 3}),
}
ANGLES = np.arange(0, 181, 2.0)  # degrees; a feature's sign makes no difference

_SHAPE = SampleShape((2,))
_MOST_STEPS = 300


@dataclass(frozen=True, eq=False)
class Plane:
    """One moment of the lesson. It is a `Fit`, so the models score it as they do a run.

    `costs` and `step` launch kernels.
    """

    cloud: Cloud
    settings: Settings
    amount: float  # of whitening, from 0 to 1
    angles: np.ndarray  # (k,) degrees: of the features
    solver_state: State | None = None
    path: tuple[np.ndarray, ...] = ()  # the angles that the solver has passed through
    finished: str = ""
    shape = _SHAPE

    @classmethod
    def begin(cls, cloud: Cloud, method: str, amount: float = 0.0, angle: float = 60.0) -> Self:
        """One of the `METHODS`, with its first feature at `angle` and the others near it."""
        preset, values = METHODS[method]
        settings = make_settings(preset, **values)
        gap = 90 if model_for(settings).orthonormal else 25
        return cls(cloud, settings, amount, angle + gap * np.arange(settings.features, dtype=float))

    @property
    def model(self) -> Model:
        """What is learned, and how."""
        return model_for(self.settings)

    @property
    def groups(self) -> Groups:
        """None: each feature stands alone."""
        return Groups(len(self.angles))

    @property
    def weights(self) -> np.ndarray:
        """(k, 2): the features, of unit length."""
        return unit_vectors(self.angles)

    @property
    def state(self) -> dict[str, Any]:
        """The weights are all that has been learned."""
        return {"weights": self.weights}

    @cached_property
    def whitening(self) -> Whitening:
        """From the cloud to what the model sees."""
        return self.cloud.whiten_partly(self.amount, self.model.preprocessing.variance)

    @property
    def points(self) -> np.ndarray:
        """(m, 2): as far whitened as `amount` says, in their own standard deviations."""
        return self.cloud.whiten_partly(self.amount).apply(self.cloud.points)

    @property
    def source_angles(self) -> np.ndarray:
        """Where the true directions lie among the `points`, from 0 to 180 degrees."""
        return angles_of(self.cloud.sources @ self.whitening.matrix.T) % 180

    def whiten(self, amount: float) -> Self:
        """The same features on the cloud whitened so far. The solver starts anew."""
        return type(self)(self.cloud, self.settings, amount, self.angles)

    def turn(self, feature: int, angle: float) -> Self:
        """Point one feature elsewhere. Orthonormal ones turn together. The solver starts anew."""
        turning = self.model.orthonormal | (np.arange(len(self.angles)) == feature)
        angles = self.angles + turning * (angle - self.angles[feature])
        return type(self)(self.cloud, self.settings, self.amount, angles % 360)

    def costs(self, feature: int) -> np.ndarray:
        """The model's cost per point, with `feature` turned to each of the `ANGLES`."""
        white, model = self._white(), self.model
        with kernels.threads.cores(1):  # The work is too small to share out.
            terms = [model.cost_terms(self.turn(feature, angle), white) for angle in ANGLES[:-1]]
        return np.array([sum(each.values()) for each in (*terms, terms[0])])

    def step(self) -> Self:
        """One iteration of the model's own solver."""
        problem = Problem(self._white(), self.whitening, _SHAPE, self.settings, self.groups)
        with kernels.threads.cores(1):
            solver = self.model.make_solver(problem)
            state = self.solver_state or solver.state_type(self.weights.astype(np.float32))
            step = solver.step(state)
        path = (*self.path, self.angles)
        limit = f"Stopped after {_MOST_STEPS} iterations." if len(path) >= _MOST_STEPS else ""
        return replace(
            self,
            angles=angles_of(step.state.weights),
            solver_state=step.state,
            path=path,
            finished=step.finished or limit,
        )

    def _white(self) -> np.ndarray:
        return self.whitening.apply(self.cloud.points).astype(np.float32)
