"""Opening a run file, of this or an earlier format version."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ufldl_core.data import require_memory
from ufldl_core.errors import DataError
from ufldl_core.runs.history import FIGURES, Snapshot
from ufldl_core.runs.migrations import from_version_1
from ufldl_core.runs.record import Change, Origin
from ufldl_core.runs.run import Run
from ufldl_core.runs.saving import DAMAGE, FORMAT_VERSION, is_run_file
from ufldl_core.settings import restored
from ufldl_core.solvers.groups import recognise_groups
from ufldl_core.whitening import Contrast, Whitening


def open_run(path: str | Path) -> Run:
    """Read a run file. It needs none of the run's data, and runs no code.

    Parameters
    ----------
    path
        A .npz that this or any earlier release wrote.

    Examples
    --------
    >>> open_run("run.npz").basis.shape  # doctest: +SKIP
    (121, 8, 8, 1)
    """
    if Path(path).is_dir():
        raise DataError(f"{path} is a folder. Name a run file, which ends in .npz.")
    if not Path(path).is_file():
        raise DataError(f"There is no file {path}.")
    if not is_run_file(path):
        raise DataError(f"{path} is not a run file, which is the .npz that training writes.")
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            require_memory(sum(each.file_size for each in arrays.zip.infolist()), str(path))
            if (version := int(arrays["format_version"])) > FORMAT_VERSION:
                raise DataError(
                    f"{path} has format version {version}, newer than this program's "
                    f"{FORMAT_VERSION}. Upgrade UFLDL Studio to open it."
                )
            return _checked(_run(arrays))
    except (OSError, MemoryError, *DAMAGE) as error:
        raise DataError(f"{path} is damaged and cannot be opened ({error}).") from error


def _run(arrays: Mapping[str, np.ndarray]) -> Run:
    about, evaluation = json.loads(str(arrays["about"])), arrays["evaluation"]
    whitening = Whitening(
        about["whitening"]["method"],
        about["whitening"]["reason"],
        rank=int(arrays["rank"]),
        gain=float(arrays["gain"]),
        mean=arrays["mean"],
        eigenvalues=arrays["eigenvalues"],
        axes=arrays["axes"],
        scales=arrays["scales"],
        uncentred_mean=arrays.get("uncentred_mean"),
        contrast=Contrast.from_array(arrays["contrast"]) if "contrast" in arrays else None,
    )
    settings = json.loads(str(arrays["settings"]))
    if arrays["format_version"] == 1:
        settings, about = from_version_1(settings, about)
    state = {key.removeprefix("state_"): arrays[key] for key in arrays if key.startswith("state_")}
    state = {"n_steps" if name == "age" else name: value for name, value in state.items()}
    history = {name: arrays[name] for name in FIGURES}
    history |= {name: arrays[f"cost_{name}"] for name in about["terms"]}
    return Run(
        settings=restored(settings, about["chosen"]),
        origin=Origin(**about["origin"] | {"paths": tuple(about["origin"]["paths"])}),
        whitening=whitening,
        state={name: value if value.ndim else value.item() for name, value in state.items()},
        evaluation=evaluation,
        unfiltered=arrays.get("unfiltered", evaluation),
        held_out=bool(arrays["held_out"]),
        history=history,
        snapshots=_snapshots(arrays),
        changes=tuple(Change(*change) for change in about["changes"]),
        notes=tuple(about["notes"]),
        finished=about["finished"],
        given_groups=recognise_groups(arrays["group_matrix"]) if "group_matrix" in arrays else None,
        imported=about["imported"],
        name=str(about.get("name", "")),
        crops=arrays.get("crops"),
    )


def _snapshots(arrays: Mapping[str, np.ndarray]) -> tuple[Snapshot, ...]:
    prefix, weights = "snapshots_", arrays["snapshots"]
    others = {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
    return tuple(
        Snapshot(iteration, weights[row], {name: each[row] for name, each in others.items()})
        for row, iteration in enumerate(arrays["snapshot_iterations"].tolist())
    )


def _checked(run: Run) -> Run:
    whitening, weights = run.whitening, run.state["weights"]
    pixels = run.shape.size
    per_pixel = whitening.mean, whitening.mean_patch, whitening.eigenvalues
    fits = (
        weights.shape == (run.settings.features, whitening.size)
        and run.groups.features == len(weights)
        and whitening.axes.shape == (len(whitening.scales), pixels)
        and all(each.shape == (pixels,) for each in per_pixel)
        and run.unfiltered.shape == run.evaluation.shape
        and (run.crops is None or run.crops.shape[3:] == run.shape[2:])
        and all(each.weights.shape == weights.shape for each in run.snapshots)
        and all(column.shape == (run.iteration,) for column in run.history.values())
    )
    if not fits or not np.isfinite(weights).all():
        raise ValueError("its arrays do not fit together")
    return run
