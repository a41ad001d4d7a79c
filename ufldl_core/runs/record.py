"""What a run holds, and what follows directly from it: all that its file is written from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ufldl_core.data import SampleShape
from ufldl_core.immutable import Immutable, cached_array
from ufldl_core.models import Model, model_for
from ufldl_core.runs.history import FIGURES, History, Snapshot
from ufldl_core.settings import Settings
from ufldl_core.solvers.groups import Groups, Torus, make_groups
from ufldl_core.whitening import Whitening

DIVERGED = "Diverged: the cost was no longer finite. The last good basis is kept."


@dataclass(frozen=True)
class Origin:
    """Where a run's data came from."""

    name: str
    summary: str
    kind: str  # files, samples, array, or none for a basis that came without data
    paths: tuple[str, ...] = ()
    fingerprint: str = ""

    @property
    def is_on_disk(self) -> bool:
        """Whether the data was read from files, and so can be read again."""
        return self.kind in ("files", "samples")


class Change(NamedTuple):
    """A setting that was changed after `iteration`."""

    iteration: int
    setting: str
    before: float
    after: float

    @property
    def steered(self) -> bool:
        """Whether λ moved from `before` to `after` to serve `active`, rather than by the user."""
        return self.setting == "active"


@dataclass(frozen=True, eq=False, repr=False)
class RunRecord(Immutable):
    """The contents of a `Run`."""

    settings: Settings
    origin: Origin
    whitening: Whitening
    state: dict[str, Any]  # the solver's, with `weights` among it
    evaluation: np.ndarray  # (count, h, w, c): patches as the whitening takes them
    unfiltered: np.ndarray  # the same patches as they were read, before any frequency filter
    held_out: bool  # whether training never saw them
    history: History = field(default_factory=lambda: {name: np.zeros(0) for name in FIGURES})
    snapshots: tuple[Snapshot, ...] = ()
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()
    finished: str = ""  # the solver's own reason to stop
    given_groups: Groups | None = None  # from the user's group matrix
    imported: bool = False  # whether the weights are those of the file `settings.start`, untrained
    name: str = ""  # the user's own, in place of the title
    crops: np.ndarray | None = None  # (count, H, W, c): `evaluation`'s, if the model takes crops

    @property
    def model(self) -> Model:
        """What is learned, and how."""
        return model_for(self.settings)

    @property
    def shape(self) -> SampleShape:
        """Of one sample, and so of one feature."""
        return SampleShape(self.evaluation.shape[1:])

    def whiten_evaluation(self, every: int = 1) -> np.ndarray:
        """The evaluation sample as the model takes it, in float32: rows (m, n), or crops."""
        if self.crops is not None:
            return self.whitening.scale_pictures(self.crops[::every])
        return self.whitening.apply(self.evaluation[::every]).astype(np.float32)

    @cached_property
    def groups(self) -> Groups:
        """The group matrix V, and the grid that it implies."""
        return self.given_groups or make_groups(self.settings)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The files and folders that the run was made from, which nothing may be written over."""
        return (*self.origin.paths, *self.settings.files.values())

    @property
    def topographic(self) -> bool:
        """Whether the features' places in the grid mean something."""
        return isinstance(self.groups, Torus)

    @property
    def iteration(self) -> int:
        """How many iterations have been taken."""
        return len(self.history["cost"])

    @property
    def seconds(self) -> float:
        """Training time, without loading, compiling and pauses."""
        return float(self.history["seconds"][-1]) if self.iteration else 0.0

    @property
    def terms(self) -> History:
        """The parts that the cost is the sum of."""
        return {name: column for name, column in self.history.items() if name not in FIGURES}

    @property
    def parameters(self) -> dict[str, np.ndarray]:
        """What the model has learned beside the weights, such as an autoencoder's decoder."""
        return {name: self.state[name] for name in self.model.parameters if name in self.state}

    @property
    def converged(self) -> bool:
        """Whether the solver has stopped because it met its own test."""
        return self.finished.startswith("Converged")

    @property
    def stop_reason(self) -> str:
        """Why the run has stopped by itself; empty while it can go on."""
        limits = self.settings
        if self.finished:
            return self.finished
        if limits.max_iterations and self.iteration >= limits.max_iterations:
            return f"Reached the limit of {limits.max_iterations:,} iterations."
        if limits.max_seconds and self.seconds >= limits.max_seconds:
            return f"Reached the limit of {limits.max_seconds:g} seconds."
        return ""

    @property
    def diverged(self) -> bool:
        """Whether it stopped because its cost was no longer finite."""
        return self.finished == DIVERGED

    @cached_array
    def weights(self) -> np.ndarray:
        """W or A: (k, n) float64, in whitened space."""
        weights = np.array(self.state["weights"], np.float64)
        return weights if self.imported else self.model.finish_weights(weights)

    def tiles(self, view: str = "weights", weights: np.ndarray | None = None) -> np.ndarray:
        """The features, or other rows of whitened space, as samples in one of the `VIEWS`."""
        rows = self.weights if weights is None else weights
        return self.whitening.to_pixels(rows, view).reshape(-1, *self.shape)

    @property
    def weight_tiles(self) -> np.ndarray:
        """(k, h, w, c): the weights at their pixel positions, which is UFLDL's picture."""
        return self.tiles("weights")

    @property
    def filters(self) -> np.ndarray:
        """(k, h, w, c): what is applied to pixels."""
        return self.tiles("filters")

    @property
    def basis(self) -> np.ndarray:
        """(k, h, w, c): what pixels are built from."""
        return self.tiles("basis")
