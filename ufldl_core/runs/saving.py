"""Writing the run file: one .npz without pickles. docs/run-file.md describes every array."""

import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.output import protect_inputs, writing
from ufldl_core.runs.history import FIGURES
from ufldl_core.runs.record import RunRecord
from ufldl_core.whitening import FILTER_CUTOFF

FORMAT_VERSION = 2

_STATE_KEYS = {"n_steps": "state_age"}
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    IndexError,
    ValueError,
    TypeError,
    NotImplementedError,
    RuntimeError,
    SettingError,
)


def is_run_file(path: str | Path) -> bool:
    """Whether the file is a run, whole or not, rather than data."""
    # The first member is looked at directly, since a truncated zip has no directory.
    if not Path(path).is_file():
        return False
    try:
        with Path(path).open("rb") as file:
            if file.read(48)[30:] == b"format_version.npy":
                return True
        with zipfile.ZipFile(path) as archive:
            return {"format_version.npy", "weights.npy"} <= set(archive.namelist())
    except (OSError, *DAMAGE):
        return False


def save_run(run: RunRecord, path: str | Path, *, overwrite: bool = False) -> None:
    """Write the file whole or not at all, and never over the run's own data."""
    if not is_run_file(path):
        protect_inputs(path, run.inputs)
    if Path(path).exists() and not overwrite:
        raise UfldlError(f"{path} exists already. Choose another name, or ask to overwrite it.")
    arrays = {name: value for name, value in _arrays(run).items() if value is not None}
    with writing(path) as file:
        np.savez(file, **arrays)


def _arrays(run: RunRecord) -> dict[str, Any]:
    """By their names in the file. None stands for one that this run does not have."""
    whitening = run.whitening
    about = {
        "origin": asdict(run.origin),
        "chosen": sorted(run.settings.model_fields_set),
        "whitening": {"method": whitening.method, "reason": whitening.reason},
        "terms": list(run.terms),
        "changes": run.changes,
        "name": run.name,
        "notes": run.notes,
        "finished": run.finished,
        "imported": run.imported,
        "stop_reason": run.stop_reason,
    }
    return {
        "format_version": FORMAT_VERSION,
        "settings": json.dumps(dict(run.settings)),
        "about": json.dumps(about),
        "weights": run.weights,
        "weight_tiles": run.weight_tiles,
        "filters": run.filters,
        "basis": run.basis,
        "mean": whitening.mean,
        "uncentred_mean": whitening.uncentred_mean,
        "whitening": whitening.matrix,
        "contrast": np.array(whitening.contrast) if whitening.contrast else None,
        "eigenvalues": whitening.eigenvalues,
        "axes": whitening.axes,
        "scales": whitening.scales,
        "rank": whitening.rank,
        "gain": whitening.gain,
        "filter_cutoff": FILTER_CUTOFF if whitening.method == "frequency" else 0.0,
        "evaluation": run.evaluation,
        "unfiltered": run.unfiltered if whitening.method == "frequency" else None,
        "crops": run.crops,
        "held_out": run.held_out,
        "group_matrix": run.groups.matrix if run.given_groups else None,
        "snapshot_iterations": np.array([each.iteration for each in run.snapshots], np.int64),
        "snapshots": np.array([each.weights for each in run.snapshots], np.float16),
        **{
            f"snapshots_{name}": np.array([s.parameters[name] for s in run.snapshots], np.float16)
            for name in run.parameters
        },
        **{name: run.history[name] for name in FIGURES},
        **{f"cost_{name}": column for name, column in run.terms.items()},
        **{
            _STATE_KEYS.get(name, f"state_{name}"): np.asarray(value)
            for name, value in run.state.items()
        },
    }
