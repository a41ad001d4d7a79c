"""The exercises' own checks, in float64, on the very kernels that train."""

import numpy as np

from ufldl_core import kernels
from ufldl_core.data import SampleShape
from ufldl_core.models import MODELS
from ufldl_core.settings import Settings
from ufldl_core.solvers.base import Problem
from ufldl_core.solvers.checking import Check
from ufldl_core.solvers.groups import GroupMatrix, Groups, Subspaces, Torus
from ufldl_core.whitening import fit_whitening

_SETTINGS = Settings(features=16, smoothing=1e-2, sparsity=0.5)
_PATCHES, _SHAPE = 100, SampleShape((5, 5, 1))


def as_text(checks: list[Check]) -> str:
    """A table in aligned columns."""
    rows = [["Check", "error", "limit", ""], *(check.cells for check in checks)]
    width = max(len(row[0]) for row in rows)
    return "\n".join(f"{a:{width}}  {b:>8}  {c:>6}  {d}".rstrip() for a, b, c, d in rows)


def run_checks() -> list[Check]:
    """Every model's checks of its gradients and updates, on small random problems.

    Examples
    --------
    >>> all(check.passed for check in run_checks())
    True
    """
    random, features = np.random.default_rng(0), _SETTINGS.features
    patches = random.laplace(size=(_PATCHES, *_SHAPE)).astype(np.float32)
    groupings = {
        "": Groups(features),
        ", topographic": Torus(features, 3),
        ", subspaces": Subspaces(features, 4),
        ", random groups": GroupMatrix(features, random.random((10, features))),
    }
    checks: list[Check] = []
    with kernels.threads.cores():
        whitening = fit_whitening(patches, "zca", "", _SETTINGS)
        for model in MODELS:
            for suffix, groups in groupings.items():
                if "pool" in model.uses or not groups.grouped:
                    problem = Problem(
                        whitening.apply(patches), whitening, _SHAPE, _SETTINGS, groups
                    )
                    checks += [
                        check._replace(name=check.name + suffix) for check in model.checks(problem)
                    ]
    return checks
