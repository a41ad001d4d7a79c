"""Loading, training and resuming in one call each."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core.data import Data, as_source, open_dataset, sample_patches
from ufldl_core.runs.driver import finish
from ufldl_core.runs.planning import plan_run
from ufldl_core.runs.preparation import prepare
from ufldl_core.runs.run import Run
from ufldl_core.runs.runfile import open_run
from ufldl_core.runs.training import Training
from ufldl_core.settings import Settings


def load_patches(data: Data = None, **settings: Any) -> np.ndarray:
    """Patches as they are read, not whitened.

    Parameters
    ----------
    data
        A path, a list of paths, or an array. By default, the sample photographs.
    **settings
        Those of reading and sampling, such as `patch_size` and `patches`.

    Returns
    -------
    (m, h, w, c), in the data's own units.

    Examples
    --------
    >>> load_patches(patches=100, patch_size=6).shape
    (100, 6, 6, 3)
    """
    chosen = Settings().with_user_values(**settings)
    source = as_source(data)
    return sample_patches(open_dataset(source, chosen), chosen).patches


def start(data: Data = None, preset: str | Path | None = None, **settings: Any) -> Training:
    """A new run, for a loop of your own over `step()`. The parameters are those of `train`.

    Examples
    --------
    >>> training = start(patches=1000, features=16, max_iterations=3)
    >>> while not training.run.stop_reason:
    ...     run = training.step()
    >>> run.iteration
    3
    """
    plan = plan_run(data, preset, settings)
    return Training.start(prepare(*plan), plan.settings)


def train(
    data: Data = None,
    preset: str | Path | None = None,
    *,
    on_step: Callable[[Run], object] | None = None,
    **settings: Any,
) -> Run:
    """Train until the run stops by itself.

    Parameters
    ----------
    data
        A path, a list of paths, or an array. By default, the sample photographs.
    preset
        A preset's name or a TOML file. By default, `sparse`.
    on_step
        Is called with the run after each iteration.
    **settings
        Any setting, on top of the preset. `group_matrix` may also be an array (groups, k),
        `start` an array (k, h, w, c) or a `Run`, and `model` a `CustomModel`. A run that is given
        as `start` supplies the `data` and the `preset`, where those are left out.

    Examples
    --------
    >>> train(preset="ica", patches=2000, features=16, max_iterations=5).basis.shape
    (16, 8, 8, 3)
    """
    return finish(start(data, preset, **settings), on_step=on_step)


def resume(run: Run | str | Path, data: Data = None, **changes: Any) -> Run:
    """Continue a run, to the very result of an unbroken one.

    Parameters
    ----------
    run
        A `Run`, or its file.
    data
        The run's data, only if that has moved or was an array.
    **changes
        New values of `sparsity`, `max_iterations`, `max_seconds` or `threads`.

    Examples
    --------
    >>> resume(train(patches=1000, features=16, max_iterations=2), max_iterations=5).iteration
    5
    """
    run = run if isinstance(run, Run) else open_run(run)
    training = Training.resume(run, None if data is None else as_source(data))
    training.change(**changes)
    return finish(training)
