"""Loading, training and resuming in one call each."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core.data import Data, as_source, open_dataset, sample_patches
from ufldl_core.runs.driver import finish
from ufldl_core.runs.preparation import prepare
from ufldl_core.runs.run import Run
from ufldl_core.runs.runfile import open_run
from ufldl_core.runs.training import Training
from ufldl_core.settings import DEFAULT_PRESET, Settings, make_settings


def load_patches(data: Data = (), **settings: Any) -> np.ndarray:
    """Patches (m, h, w, c) as read, not whitened. No `data` means the sample photographs."""
    chosen = Settings().with_user_values(**settings)
    return sample_patches(open_dataset(as_source(data), chosen), chosen).patches


def start(data: Data = (), preset: str | Path = DEFAULT_PRESET, **settings: Any) -> Training:
    """A new run, for a loop of your own over `step()`."""
    chosen = make_settings(preset, **settings)
    return Training.start(prepare(as_source(data), chosen), chosen)


def train(
    data: Data = (),
    preset: str | Path = DEFAULT_PRESET,
    *,
    on_step: Callable[[Run], object] | None = None,
    **settings: Any,
) -> Run:
    """Train on files, folders or an array until the run stops by itself."""
    return finish(start(data, preset, **settings), on_step=on_step)


def resume(run: Run | str | Path, data: Data | None = None, **changes: Any) -> Run:
    """Continue a run, with new limits or a new sparsity. Give `data` only if it has moved."""
    run = run if isinstance(run, Run) else open_run(run)
    training = Training.resume(run, None if data is None else as_source(data))
    training.change(**changes)
    return finish(training)
