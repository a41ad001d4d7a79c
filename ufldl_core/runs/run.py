"""A run at one moment: all that is needed to show it, export it or continue it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core.errors import SettingError
from ufldl_core.models import resolve_settings
from ufldl_core.render.grid import Style, mosaic
from ufldl_core.runs.history import Snapshot, thinned
from ufldl_core.runs.record import Change, RunRecord
from ufldl_core.runs.saving import save_run
from ufldl_core.settings import Settings, settings_in
from ufldl_core.solvers.base import Problem

_NEAR_LIMIT = 1000  # iterations


class Run(RunRecord):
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

    def __repr__(self) -> str:
        features = f"{self.settings.features:,} features of {self.shape.describe()}"
        return f"<Run: {self.title}; {features}; iteration {self.iteration:,}>"

    def _repr_png_(self) -> bytes:
        """The grid, for a notebook."""
        from imagecodecs import png_encode

        return bytes(png_encode(mosaic(self.weight_tiles, self.groups.columns, Style())))

    @property
    def user_changes(self) -> tuple[Change, ...]:
        """The `changes` that the user made. Each restarts the solver's schedule."""
        return tuple(change for change in self.changes if not change.steered)

    @property
    def aims_at_active(self) -> bool:
        """Whether λ is set by the setting `active`, as it is until the user gives another."""
        return bool(self.settings.active and not self.user_changes and self.uses("sparsity"))

    @property
    def is_steered(self) -> bool:
        """Whether λ moves during training, to serve `active`."""
        return self.aims_at_active and self.uses("solver")

    @property
    def first_settings(self) -> Settings:
        """The settings before any change of λ."""
        first = self.changes[0].before if self.changes else self.settings.sparsity
        return self.settings.with_derived_values(sparsity=first)

    def with_sparsity(self, sparsity: float | None, *, steered: bool = True) -> "Run":
        """With this λ from now on, in place of a change that no step has followed.

        None only takes that change back.
        """
        changes, before = list(self.changes), self.settings.sparsity
        if changes and (changes[-1].iteration, changes[-1].steered) == (self.iteration, steered):
            before = changes.pop().before
        after = before if sparsity is None else sparsity
        if after != before:
            changes.append(
                Change(self.iteration, "active" if steered else "sparsity", before, after)
            )
        settings = self.settings.with_derived_values(sparsity=after)
        return replace(self, settings=settings, changes=tuple(changes))

    def renamed(self, name: str) -> "Run":
        """The same run under a name of your own, which its file keeps and its figures show."""
        name = " ".join(name.split())
        return self if name == self.name else replace(self, name=name)

    @property
    def next_state(self) -> dict[str, Any]:
        """What the next step starts from. After a change of λ, the schedule starts anew."""
        if self.user_changes and self.user_changes[-1].iteration == self.iteration:
            return {"weights": self.state["weights"], **self.parameters}
        return self.state

    def stop_reason_after(self, **changes: Any) -> str:
        """The `stop_reason` under these limits or this sparsity, which restarts its solver."""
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
        """Its name, or else the method and the data in a few words."""
        if self.name:
            return self.name
        if self.imported:
            name = self.settings.describe("start")
            return f"{name} on {self.origin.name}" if len(self.evaluation) else name
        raw = " without whitening" if self.settings.whitening == "none" else ""
        control = ", phase-scrambled" if self.settings.phases == "scramble" else ""
        return f"{self.method[0].upper()}{self.method[1:]}{raw} on {self.origin.name}{control}"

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

    def make_problem(self, patches: np.ndarray) -> Problem:
        """What its solver is given, to learn from these whitened patches."""
        stops_early = self.settings.tolerance is None and len(self.evaluation)
        held_out = self.whiten_evaluation() if stops_early else None
        return Problem(patches, self.whitening, self.shape, self.settings, self.groups, held_out)

    def under(self, sparsity: float | None) -> "Run":
        """The run with another λ, to encode under. None is its own."""
        if sparsity is None:
            return self
        return replace(self, settings=self.settings.with_user_values(sparsity=sparsity))

    def at(self, iteration: int | None) -> "Run":
        """The run as it was at its last snapshot up to `iteration`: to look at, not to continue."""
        if iteration is None or iteration >= self.iteration:
            return self
        if iteration < 0:
            raise SettingError(f"Iteration cannot be {iteration}: use 0 or more.", "iteration")
        kept = tuple(each for each in self.snapshots if each.iteration <= iteration)
        then = kept[-1].iteration
        later = (change.before for change in self.changes if change.iteration >= then)
        return replace(
            self,
            settings=self.settings.with_derived_values(
                sparsity=next(later, self.settings.sparsity)
            ),
            state={"weights": kept[-1].weights, **kept[-1].parameters},
            history={name: column[:then] for name, column in self.history.items()},
            snapshots=kept,
            changes=tuple(change for change in self.changes if change.iteration < then),
            finished=f"A snapshot of iteration {then:,}, which cannot be continued.",
        )

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the run file, a .npz. An existing file is replaced only with `overwrite`."""
        save_run(self, path, overwrite=overwrite)
