"""Sparse autoencoders:  minimise mean_i ½‖output_i - x_i‖² + (γ/2)‖W‖² + λ Σ_j KL(ρ ‖ mean_i h_ij).

The codes are h = σ(W₁x + b₁), and the output is W₂h + b₂, which the first kind also squashes.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ufldl_core import kernels
from ufldl_core.data import Dataset, Sample, SampleShape
from ufldl_core.models import opt_theta
from ufldl_core.models.base import Fit, Model
from ufldl_core.models.mat_files import Learned
from ufldl_core.models.preprocessing import Choice, CodingPreprocessing, Preprocessing
from ufldl_core.models.standards import Standards
from ufldl_core.settings import Settings
from ufldl_core.solvers.backpropagation import MILESTONES, Backpropagation
from ufldl_core.solvers.base import Milestone, Problem, Solver
from ufldl_core.solvers.checking import Check
from ufldl_core.solvers.network import REACH, Network, divergence, inputs, sigmoid

_PAPER = "Ng, Sparse autoencoder, CS294A lecture notes, 2011"
_FORMULAS = {
    "sparsity": r"\lambda \Sigma_j \mathrm{KL}(\rho \Vert \bar h_j)",
    "weight": r"\frac{\gamma}{2} (\Vert W_1\Vert^2 + \Vert W_2\Vert^2)",
}


@dataclass(frozen=True)
class SoftPreprocessing(Preprocessing):
    """The linear decoder's: ZCA that tames only the strongest directions.

    With the preset's regularisation, STL-10 comes out as the exercise's does under ε = 0.1.
    """

    variance: float = 0.0915

    def choose(self, dataset: Dataset, probe: Sample, settings: Settings) -> Choice:
        return Choice("zca", "The linear decoder's exercise uses a regularised ZCA.", settings)


class AutoencoderModel(Model):
    """UFLDL's first exercise. Its sigmoid output rebuilds values within three σ."""

    name, title, objective, paper = "autoencoder", "sparse autoencoder", "autoencoder", _PAPER
    uses = ("features", "sparsity", "activation", "weight_decay", "solver", "tolerance")
    parameters = Network._fields[1:]
    # On exactly white data no direction is strong enough to withstand the exercise's weight decay.
    preprocessing: Preprocessing = CodingPreprocessing((REACH / 3) ** 2, regularisation=2.0)
    squashed = True  # whether the output goes through a sigmoid
    formulas: Mapping[str, str] = {
        "residual": r"\frac{1}{2} \Vert \sigma(W_2 h + b_2) - x\Vert^2",
        **_FORMULAS,
    }
    subject_to = r"h = \sigma(W_1 x + b_1)"
    step_label = "learning rate, then accepted step"

    def make_solver(self, problem: Problem) -> Solver:
        return Backpropagation(problem, self.squashed)

    def milestones(self, fit: Fit) -> list[Milestone]:
        return MILESTONES

    def encode(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        network = self._network(fit)
        encoder = fit.whitening.to_pixels(network.weights)
        weighted = kernels.products.product(inputs(white, fit.whitening, self.squashed), encoder.T)
        weighted += network.hidden_bias.astype(weighted.dtype)
        return sigmoid(weighted)

    def decode(self, fit: Fit, codes: np.ndarray) -> np.ndarray:
        outputs, whitening = self._outputs(fit, codes), fit.whitening
        return (
            outputs if whitening.in_pixels else outputs @ whitening.rotation.T.astype(codes.dtype)
        )

    def cost_terms(self, fit: Fit, white: np.ndarray) -> dict[str, float]:
        network, settings, codes = self._network(fit), fit.settings, self.encode(fit, white)
        errors = self._outputs(fit, codes) - inputs(white, fit.whitening, self.squashed)
        penalty = divergence(settings.activation, codes.mean(axis=0, dtype=float))[0]
        weights = np.sum(network.weights**2) + np.sum(network.decoder**2)
        return {
            "residual": float(np.sum(errors**2, dtype=float)) / (2 * len(white)),
            "sparsity": settings.sparsity * penalty,
            "weight": settings.weight_decay / 2 * float(weights),
        }

    def checks(self, problem: Problem) -> Iterator[Check]:
        solver = Backpropagation(replace(problem, patches=problem.patches / 4), self.squashed)
        yield Check(f"{self.title.capitalize()} gradient", solver.check_gradient(), 1e-9)

    def standards(self, settings: Settings) -> Standards:
        return Standards(weights_are_filters=True, least_explained=0.2, usual_sparsity=3.0)

    def mat_variables(self, fit: Fit) -> dict[str, np.ndarray]:
        network = self._network(fit)
        in_pixels = network._replace(weights=fit.whitening.to_pixels(network.weights))
        theta = opt_theta.pack(in_pixels, fit.shape, self.squashed)
        return super().mat_variables(fit) | {"optTheta": theta}

    def read_mat(self, mat: Mapping[str, np.ndarray], shape: SampleShape | None) -> Learned | None:
        return opt_theta.read(mat, shape, self.squashed, preset=self.name)

    def _network(self, fit: Fit) -> Network:
        network = Network.of(fit.state, fit.whitening, fit.settings.activation)
        return Network(*(np.asarray(each, float) for each in network))

    def _outputs(self, fit: Fit, codes: np.ndarray) -> np.ndarray:
        network = self._network(fit)
        outputs = codes @ network.decoder.astype(codes.dtype)
        outputs += network.output_bias.astype(codes.dtype)
        return sigmoid(outputs) - 0.5 if self.squashed else outputs


class LinearDecoderModel(AutoencoderModel):
    """With a linear output, which can rebuild whitened colour patches."""

    name, title, objective = "linear-decoder", "linear decoder", "linear-decoder"
    preprocessing = SoftPreprocessing()
    squashed = False
    formulas: Mapping[str, str] = {
        "residual": r"\frac{1}{2} \Vert W_2 h + b_2 - x\Vert^2",
        **_FORMULAS,
    }
