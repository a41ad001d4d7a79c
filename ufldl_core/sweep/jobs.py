"""The runs that a sweep asks for, and the files that hold them."""

import hashlib
import itertools
import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ufldl_core.data import Source, open_dataset
from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.models import model_for, resolve_settings
from ufldl_core.runs.preparation import Prepared
from ufldl_core.runs.run import Run
from ufldl_core.runs.runfile import open_run
from ufldl_core.settings import Settings, flag, make_settings, settings_in
from ufldl_core.sweep.folder import run_files

Status = Literal["trained", "resumed", "skipped", "failed"]

MOST_RUNS = 10_000
_LONGEST_LABEL = 120  # characters of a file's name
_FIRST_SETTINGS = re.findall(
    r"\w+",
    "variable layout item_shape pixel_order colour_order label_column decimal patch_size "
    "patches colour intensity downscale skip_flat whitening components regularisation "
    "remove_mean model features sparsity smoothing pool groups weight_decay solver batch_size "
    "tolerance seed max_iterations max_seconds threads ",
)


@dataclass(frozen=True, eq=False)
class Job:
    """One run of a sweep."""

    settings: Settings
    varied: dict[str, Any]  # the values that tell it from the others
    path: Path

    @property
    def labels(self) -> list[str]:
        return [f"{name} {value}" for name, value in self.varied.items()]

    def saved_run(self) -> Run | None:
        """The run in this job's file, finished or not."""
        return open_run(self.path) if self.path.exists() else None

    def require_own(self, run: Run, prepared: Prepared) -> None:
        """Refuse a saved run that other settings or data led to."""
        same_data = run.origin.fingerprint == prepared.origin.fingerprint
        same_data = same_data and run.learned_from(prepared.whitening.mean_patch)
        if run.user_changes or not same_data or not self._leads_to(run, prepared):
            raise UfldlError(
                f"{self.path} was made from other settings or data, so it is kept. Move it away."
            )

    def _leads_to(self, run: Run, prepared: Prepared) -> bool:
        """Whether these settings become the run's, once they have adapted to its data."""
        adaptable = settings_in("reading", "sampling", "whitening")
        adapted = {
            n: getattr(run.settings, n) for n in adaptable if not self.settings.is_user_set(n)
        }
        try:
            expected = prepared.pieces.fit_features(
                self.settings.with_derived_values(**adapted), []
            )
            expected = resolve_settings(expected, run.whitening.size, [])
        except SettingError:
            return False
        return _identity(expected) == _identity(run.first_settings)


class Outcome(NamedTuple):
    """How a job ended. A skipped one was finished before the sweep began."""

    job: Job
    status: Status
    reason: str  # why the run stopped, or failed
    notes: tuple[str, ...] = ()  # on its data, and on how the preset adapted


def combinations(preset: str | Path | Settings, values: dict[str, Any]) -> list[Settings]:
    """Settings for every combination of the values, the last name varying fastest."""
    base = preset if isinstance(preset, Settings) else make_settings(preset)
    axes = {name: _axis(base, name, given) for name, given in values.items()}
    if (count := math.prod(map(len, axes.values()))) > MOST_RUNS:
        raise UfldlError(f"That is {count:,} runs, past the limit of {MOST_RUNS:,}. Use fewer.")
    rows = itertools.product(*axes.values())
    return [base.with_user_values(**dict(zip(axes, row, strict=True))) for row in rows]


def _axis(base: Settings, name: str, given: Any) -> list[Any]:
    """The distinct values of one setting, converted and checked."""
    given = given.tolist() if isinstance(given, np.ndarray) else given
    listed = given if isinstance(given, list | tuple | range) else [given]
    values = list(
        dict.fromkeys(getattr(base.with_user_values(**{name: each}), name) for each in listed)
    )
    if not values:
        raise SettingError(f"{flag(name)} needs at least one value.", name)
    if name == "threads" and len(values) > 1:
        raise SettingError("--threads does not change the result. Give it one value.", name)
    return values


def plan(source: Source, folder: Path, wanted: list[Settings], names: list[str]) -> list[Job]:
    """A job for each of `wanted`, labelled by those of `names` that vary.

    A file's name ends in a hash of the settings and the data. So a run is found again when the
    lists have grown, and runs from other settings or data lie beside it untouched.
    """
    varying = [name for name in names if len({getattr(each, name) for each in wanted}) > 1]
    known = {path.stem.rpartition("_")[2]: path for path in run_files(folder)}
    jobs = []
    for settings, fingerprint in zip(wanted, _fingerprints(source, wanted), strict=True):
        named = settings.without_paths()
        varied = {name: named[name] for name in varying}
        label = "_".join(f"{name}-{value}" for name, value in varied.items()) or "run"
        label = re.sub(r"[^\w.-]", "-", label, flags=re.ASCII)[:_LONGEST_LABEL]
        key = hashlib.sha256(
            f"{_identity(settings)}{fingerprint}{_digest_files(settings)}".encode()
        ).hexdigest()[:12]
        jobs.append(Job(settings, varied, known.get(key, folder / f"{label}_{key}.npz")))
    return jobs


def _identity(settings: Settings) -> str:
    """All that decides a run's result. Data is prepared differently for a value that is chosen.

    Settings that are newer than the first release count only away from their default, so that
    adding one renames no run.
    """
    settings, defaults = model_for(settings).resolve_tolerance(settings), dict(Settings())
    values = {
        name: value
        for name, value in settings
        if name in _FIRST_SETTINGS or value != defaults[name]
    }
    insisted = list(filter(settings.is_user_set, settings_in("sampling", "whitening")))
    first = {name: values.pop(name) for name in _FIRST_SETTINGS}
    return json.dumps([first | {"threads": None} | values, insisted])


def _digest_files(settings: Settings) -> str:
    """A group matrix or a start that is edited in place makes another run."""
    files = [path for path in map(Path, settings.files.values()) if path.is_file()]
    return "".join(hashlib.sha256(path.read_bytes()).hexdigest() for path in files)


def _fingerprints(source: Source, wanted: list[Settings]) -> list[str]:
    """The data's fingerprint under each of `wanted`, or "". Data that none can read is refused."""
    keys = [tuple(getattr(each, name) for name in settings_in("reading")) for each in wanted]
    found, errors = {}, []
    for key, settings in dict(zip(keys, wanted, strict=True)).items():
        try:
            found[key] = open_dataset(source, settings).fingerprint()
        except UfldlError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    return [found.get(key, "") for key in keys]
