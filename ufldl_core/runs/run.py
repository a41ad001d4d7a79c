"""A run at one moment: all that is needed to show it, export it or continue it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ufldl_core.data import SampleShape
from ufldl_core.immutable import Immutable, cached_array
from ufldl_core.models import Model, model_for, resolve_settings
from ufldl_core.render.grid import Style, mosaic
from ufldl_core.runs.history import FIGURES, History, Snapshot, thinned
from ufldl_core.settings import Settings, settings_in
from ufldl_core.solvers.groups import Groups, Torus, make_groups
from ufldl_core.whitening import Whitening

_NEAR_LIMIT = 1000  # iterations


@dataclass(frozen=True)
class Origin:
    """Where a run's data came from."""

    name: str
    summary: str
    kind: str  # files, samples, array, or none for a basis that came without data
    paths: tuple[str, ...] = ()
    fingerprint: str = ""


class Change(NamedTuple):
    """A setting that was changed after `iteration`."""

    iteration: int
    setting: str
    before: float
    after: float


@dataclass(frozen=True, eq=False, repr=False)
class Run(Immutable):
    """A run at one moment. It is immutable, so any thread may keep or save one at any time.

    Attributes
    ----------
    weights
        (k, n) float64: W or A, in whitened space.
    weight_tiles, filters, basis
        (k, h, w, c), or (k, *shape) for other samples: the three views of the features.
    history
        `cost`, `step_size`, `seconds`, `change` and the cost's terms: a value per iteration.

    Examples
    --------
    >>> import ufldl_core
    >>> ufldl_core.train(preset="pca", patches=1000, features=16)
    <Run: PCA on Sample photographs; 16 features of 8 x 8, colour; iteration 1>
    """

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

    def __repr__(self) -> str:
        features = f"{self.settings.features:,} features of {self.shape.describe()}"
        return f"<Run: {self.title}; {features}; iteration {self.iteration:,}>"

    def _repr_png_(self) -> bytes:
        """The grid, for a notebook."""
        from imagecodecs import png_encode

        return bytes(png_encode(mosaic(self.weight_tiles, self.groups.columns, Style())))

    @property
    def model(self) -> Model:
        """What is learned, and how."""
        return model_for(self.settings)

    @property
    def shape(self) -> SampleShape:
        """Of one sample, and so of one feature."""
        return SampleShape(self.evaluation.shape[1:])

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
    def next_state(self) -> dict[str, Any]:
        """What the next step starts from. After a change of λ, the schedule starts anew."""
        if self.changes and self.changes[-1].iteration == self.iteration:
            return {"weights": self.state["weights"], **self.parameters}
        return self.state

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

    def stop_reason_after(self, **changes: Any) -> str:
        """The same, were it given these limits or this sparsity, which restarts its solver."""
        settings = resolve_settings(
            self.settings.with_user_values(**changes), self.whitening.size, []
        )
        finished = self.finished if settings.sparsity == self.settings.sparsity else ""
        return replace(self, settings=settings, finished=finished).stop_reason

    @property
    def progress(self) -> float | None:
        """The share that is done, or None where the run is expected to converge before a limit."""
        limits = self.settings
        shares = [self.seconds / limits.max_seconds] if limits.max_seconds else []
        if limits.max_iterations and limits.max_iterations <= _NEAR_LIMIT:
            shares.append(self.iteration / limits.max_iterations)
        return min(1, max(shares)) if shares else None

    def uses(self, setting: str) -> bool:
        """Whether a setting of the model or the solver had a say in this run."""
        untrained = (*settings_in("solver"), "patches") if self.imported else ()
        return setting not in {*untrained, *self.model.unused_settings(self.settings)}

    @property
    def is_baseline(self) -> bool:
        """Whether the basis is PCA, the DCT or random, which no solver learns."""
        return not self.imported and not self.uses("solver")

    @property
    def method(self) -> str:
        """The model with its groups and its solver: textbook topographic sparse coding."""
        solver = "textbook" if self.settings.solver == "textbook" else ""
        return " ".join(filter(None, (solver, self.groups.adjective, self.model.title)))

    @property
    def title(self) -> str:
        """The method and the data, in a few words."""
        if self.imported:
            name = self.settings.describe("start")
            return f"{name} on {self.origin.name}" if len(self.evaluation) else name
        raw = " without whitening" if self.settings.whitening == "none" else ""
        control = ", phase-scrambled" if self.settings.phases == "scramble" else ""
        return f"{self.method[0].upper()}{self.method[1:]}{raw} on {self.origin.name}{control}"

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
        """(k, h, w, c): the weights at their pixel positions, which is the tutorial's picture."""
        return self.tiles("weights")

    @property
    def filters(self) -> np.ndarray:
        """(k, h, w, c): what is applied to pixels."""
        return self.tiles("filters")

    @property
    def basis(self) -> np.ndarray:
        """(k, h, w, c): what pixels are built from."""
        return self.tiles("basis")

    def curve(self, column: str, axis: str) -> tuple[np.ndarray, np.ndarray]:
        """A column of the history against iteration or seconds, in no more points than show."""
        rows = thinned(self.iteration)
        x = rows + 1 if axis == "iteration" else self.history["seconds"][rows]
        return x, self.history[column][rows]

    def learned_from(self, mean: np.ndarray) -> bool:
        """Whether patches with this mean are its own. A large file's fingerprint skips too much."""
        own, spread = self.whitening.mean_patch, np.sqrt(self.whitening.eigenvalues.mean())
        return mean.shape == own.shape and bool(np.abs(mean - own).max() <= 1e-6 * spread)

    def timeline(self) -> tuple[Snapshot, ...]:
        """The snapshots from the start on, ending with the present weights."""
        past = self.snapshots
        if past and past[-1].iteration == self.iteration:
            past = past[:-1]
        return (*past, Snapshot(self.iteration, self.state["weights"], self.parameters))

    def at(self, iteration: int | None) -> "Run":
        """The run as it was at its last snapshot up to `iteration`: to look at, not to continue."""
        if iteration is None or iteration >= self.iteration:
            return self
        kept = tuple(each for each in self.snapshots if each.iteration <= iteration)
        then = kept[-1].iteration
        return replace(
            self,
            state={"weights": kept[-1].weights, **kept[-1].parameters},
            history={name: column[:then] for name, column in self.history.items()},
            snapshots=kept,
            changes=tuple(change for change in self.changes if change.iteration < then),
            finished=f"A snapshot of iteration {then:,}, which cannot be continued.",
        )

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the run file. An existing file is replaced only with `overwrite`."""
        from ufldl_core.runs.runfile import save_run

        save_run(self, path, overwrite=overwrite)
