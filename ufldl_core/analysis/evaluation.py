"""A run on its evaluation sample: the codes, their cost, and how much they rebuild."""

from weakref import WeakKeyDictionary

import numpy as np

from ufldl_core import kernels
from ufldl_core.analysis.encoding import encode_patches
from ufldl_core.analysis.statistics import explained_share
from ufldl_core.features import norms
from ufldl_core.runs.run import Run

_evaluation_codes: WeakKeyDictionary[Run, np.ndarray] = WeakKeyDictionary()


def evaluation_codes(run: Run) -> np.ndarray:
    """The codes of the run's evaluation sample, read-only. An imported basis has no rows."""
    if (codes := _evaluation_codes.get(run)) is None:
        if run.crops is None:
            codes = encode_patches(run, run.evaluation)
        else:
            with kernels.threads.cores(run.settings.threads):
                codes = run.model.encode(run, run.whiten_evaluation())
        codes.flags.writeable = False
        _evaluation_codes[run] = codes
    return codes


def contributions(run: Run) -> np.ndarray:
    """The evaluation codes in units of the whitened patch, so that features can be compared."""
    return evaluation_codes(run) * norms(run.weights)


def held_out_cost(run: Run) -> dict[str, float]:
    """The terms of the run's cost per patch on its evaluation sample, with exact codes.

    Parameters
    ----------
    run
        Trained, or imported with data. Without data or its model's code there are no terms.

    Examples
    --------
    >>> import ufldl_core
    >>> list(held_out_cost(ufldl_core.train(patches=1000, features=16, max_iterations=2)))
    ['residual', 'sparsity']
    """
    if not len(run.evaluation):
        return {}
    with kernels.threads.cores(run.settings.threads):
        return run.model.cost_terms(run, run.whiten_evaluation())


def variance_explained(run: Run) -> float:
    """The share of the whitened evaluation patches' energy that their codes rebuild."""
    if run.crops is not None:
        energy = np.mean(np.square(run.whiten_evaluation()), dtype=float) * run.shape.size
        return max(0.0, float(1 - held_out_cost(run)["residual"] / (energy or 1)))
    rebuilt = run.model.decode(run, evaluation_codes(run))
    return explained_share(run.whitening.apply(run.evaluation), rebuilt)
