"""Convolutional sparse coding:  minimise ‖Σ_j a_j ∗ s_j - x‖² + λ Σ_j ‖s_j‖₁  with ‖a_j‖ = 1."""

from collections.abc import Mapping

import numpy as np

from ufldl_core.features import living_rows, norms
from ufldl_core.kernels.code_maps import code_crops, code_picture, convolve
from ufldl_core.models.base import Fit
from ufldl_core.models.pictures import PictureModel
from ufldl_core.models.standards import Standards
from ufldl_core.settings import Settings
from ufldl_core.solvers.base import Milestone, Problem, Solver
from ufldl_core.solvers.filters import HOT, ConvolutionalCoding, weigh_cost


class ConvolutionalModel(PictureModel):
    """A filter serves at every place, so none is spent on a shifted copy of another."""

    name, title, objective = "convolutional", "convolutional sparse coding", "convolutional"
    paper = "Zeiler, Krishnan, Taylor and Fergus, Deconvolutional networks, 2010"
    uses = ("features", "sparsity", "active", "solver", "tolerance")
    least_sparsity, step_label, mat_layout = 1e-3, "learning rate", "columns"
    formulas: Mapping[str, str] = {
        "residual": r"\Vert \Sigma_j\, a_j \ast s_j - x\Vert^2",
        "sparsity": r"\lambda \Sigma_j\, \Vert s_j\Vert_1",
    }
    subject_to = r"\Vert a_j\Vert = 1"

    def make_solver(self, problem: Problem) -> Solver:
        """The only one."""
        return ConvolutionalCoding(problem)

    def milestones(self, fit: Fit) -> list[Milestone]:
        """The end of the hot start."""
        return [Milestone(HOT, "cooling")]

    def standards(self, settings: Settings) -> Standards:
        """Sparse coding's, for codes that are fewer."""
        return Standards(least_explained=0.4, usual_sparsity=0.8)

    def encode(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        """Each filter's strongest code in each patch of the crops, as `cut_cells` lists them."""
        side, crops = fit.shape.width, _as_crops(fit, white)
        codes = _to_own_lengths(fit, code_crops(_filters(fit), crops, fit.settings.sparsity).codes)
        codes = codes[np.argsort(np.abs(codes["value"]), kind="stable")]
        rows, columns = crops.shape[1] // side, crops.shape[2] // side
        codes = codes[(codes["y"] < rows * side) & (codes["x"] < columns * side)]
        cells = np.zeros((len(crops), rows, columns, len(fit.weights)), np.float32)
        cell = codes["picture"], codes["y"] // side, codes["x"] // side
        cells[(*cell, codes["feature"])] = codes["value"]
        return cells.reshape(-1, len(fit.weights))

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        """With exact codes."""
        crops, sparsity = _as_crops(fit, white), fit.settings.sparsity
        shares = np.full(len(crops), fit.shape.size / crops.size)
        return weigh_cost(code_crops(_filters(fit), crops, sparsity), shares, sparsity)

    def encode_picture(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        """The minimum of the cost."""
        return _to_own_lengths(fit, code_picture(_filters(fit), white, fit.settings.sparsity))

    def decode_picture(self, fit: Fit, codes: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """The sum of the maps, each convolved with its filter."""
        return convolve(fit.weights.reshape(-1, *fit.shape), codes, size)


def _filters(fit: Fit) -> np.ndarray:
    return living_rows(fit.weights).reshape(-1, *fit.shape)


def _to_own_lengths(fit: Fit, codes: np.ndarray) -> np.ndarray:
    """Imported filters need not have unit norm."""
    codes["value"] /= norms(fit.weights).astype(np.float32)[codes["feature"]]
    return codes


def _as_crops(fit: Fit, white: np.ndarray) -> np.ndarray:
    """A lone patch is a very small crop."""
    return white.reshape(-1, *fit.shape) if white.ndim == 2 else white
