"""The textbook solvers, with a student's function in the place of our kernel."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.models.ica import TextbookICA
from ufldl_core.models.sparse_textbook import TextbookCoding
from ufldl_core.runs.preparation import Prepared
from ufldl_core.runs.training import Training
from ufldl_core.settings import Settings
from ufldl_core.solutions.diagnosis import check_solution
from ufldl_core.solutions.exercises import EXERCISES, FEATURE_COST, ICA
from ufldl_core.solutions.process import SolutionProcess
from ufldl_core.solvers.base import Problem, Solver

# The function that each textbook preset needs. The atoms' update is in closed form.
PRESETS = {
    "ica-textbook": ICA,
    "sparse-textbook": FEATURE_COST,
    "topographic-textbook": FEATURE_COST,
}
_PATIENCE = 600  # seconds for a call at full size, which may loop over the patches


class _TheirICA(TextbookICA):
    def __init__(self, problem: Problem, process: SolutionProcess) -> None:
        super().__init__(problem)
        features, size = self.shape
        self._process = process
        self._given = {"visibleSize": size, "numFeatures": features, "patches": self.patches.T}

    def evaluate(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        given = self._given | {"weightMatrix": weights, "epsilon": self.settings.smoothing}
        cost, gradient = self._process.call(EXERCISES[ICA], given)
        return cost, np.ascontiguousarray(gradient, weights.dtype)


class _TheirCoding(TextbookCoding):
    def __init__(self, problem: Problem, process: SolutionProcess) -> None:
        super().__init__(problem)
        features, size = self.shape
        self._process = process
        self._given = {
            "visibleSize": size,
            "numFeatures": features,
            "gamma": 0.0,
            "epsilon": self.settings.smoothing,
            "groupMatrix": problem.groups.matrix,
        }

    def evaluate(
        self, codes: np.ndarray, atoms: np.ndarray, batch: np.ndarray
    ) -> tuple[float, float, np.ndarray]:
        # The exercise sums its penalty over the batch, so its λ is ours divided by that.
        count, sparsity = len(batch), self.settings.sparsity
        arrays = {"weightMatrix": atoms.T, "featureMatrix": codes.T, "patches": batch.T}
        given = self._given | arrays | {"lam": sparsity / count}
        cost, gradient = self._process.call(EXERCISES[FEATURE_COST], given)
        residual = float(np.sum(np.square(codes @ atoms - batch), dtype=float))
        penalty = (count * cost - residual) / sparsity
        return residual, penalty, np.ascontiguousarray(count * gradient.T, codes.dtype)


def start_with_solution(path: str | Path, prepared: Prepared, settings: Settings) -> Training:
    """A textbook run on the functions in this file, which are checked first.

    They compute our own cost, so the run is an ordinary one, and its file refers to no code.
    """
    resolved = prepared.resolve(settings, [])
    theirs: dict[str, tuple[str, Callable[[Problem, SolutionProcess], Solver]]] = {
        "ica": (ICA, _TheirICA),
        "sparse": (FEATURE_COST, _TheirCoding),
    }
    grouped_ica = resolved.model == "ica" and resolved.grouped
    if resolved.solver != "textbook" or resolved.penalty != "sqrt" or grouped_ica:
        raise SettingError(
            f"A solution has the exercise's own cost. Use --preset {', '.join(PRESETS)}, with "
            "that preset's solver and penalty."
        )
    function, make_solver = theirs[resolved.model]
    name = Path(path).name
    if not any(each.function == function and each.is_right for each in check_solution(path)):
        raise UfldlError(
            f"This needs a right {function}, and {name} has none. Check it to see why."
        )
    process = SolutionProcess(path, _PATIENCE)
    noted = replace(prepared, notes=(*prepared.notes, f"Begun with {function} from {name}."))
    return Training.start(noted, settings, lambda problem: make_solver(problem, process))
