"""The model of a basis that was learned elsewhere, until data says what it is a basis of."""

import numpy as np

from ufldl_core.errors import DataError
from ufldl_core.models.base import Fit, Model
from ufldl_core.settings import UNKNOWN
from ufldl_core.solvers.base import Problem, Solver

_NO_DATA = (
    "This basis was imported without its data and whitening, so it can neither encode nor train. "
    "Import it with --data, or begin a new run from it with --start."
)


class UnknownModel(Model):
    """Features, and nothing else."""

    name, title, paper, uses = UNKNOWN, "imported basis", "", ("features",)

    def make_solver(self, problem: Problem) -> Solver:
        raise DataError(_NO_DATA)

    def encode(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        raise DataError(_NO_DATA)

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        return {}
