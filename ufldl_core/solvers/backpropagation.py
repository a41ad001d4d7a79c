"""Training a sparse autoencoder: Adam on mini-batches, then L-BFGS on all patches."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ufldl_core import kernels
from ufldl_core.features import unit_rows
from ufldl_core.kernels.batch import Batch
from ufldl_core.solvers import tracing
from ufldl_core.solvers.base import Milestone, Problem, Step
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.geometry import Free
from ufldl_core.solvers.network import Network, divergence, inputs
from ufldl_core.solvers.refinement import DescentState, Evaluation, Refinement

_STEPS = 10  # mini-batches in an iteration
_ROUNDS = ((10, 1024), (60, 2048))  # iterations, and the batches' size
_MOMENTUM, _MEMORY = 0.9, 0.97  # Adam's β₁ and β₂
_WARM_UP = 10  # steps
_RATE = 1.3  # of a weight's usual size
_OUTPUT_BIAS_RATE = 0.1  # beside the others'; it starts all but right

FADED = "Stalled: the weights have decayed to nothing. Lower the weight decay."
MILESTONES = [
    Milestone(_ROUNDS[0][0], "round 2"),
    Milestone(_ROUNDS[0][0] + _ROUNDS[1][0], "L-BFGS"),
]


@dataclass(frozen=True, eq=False)
class NetworkState(DescentState):
    """The rest of the `Network`, and Adam's mean squares. Its `velocity` is their mean."""

    hidden_bias: np.ndarray = field(default_factory=lambda: np.zeros(0))
    decoder: np.ndarray = field(default_factory=lambda: np.zeros(0))
    output_bias: np.ndarray = field(default_factory=lambda: np.zeros(0))
    squares: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))


class Backpropagation(Refinement):
    """Descends on all parameters as one column.

    In it, inputs and activations are measured from their means, which takes the largest
    eigenvalues out of the Hessian. The cost and its minima are the exercise's.
    """

    state_type = NetworkState
    geometry = Free()

    def __init__(self, problem: Problem, squashed: bool) -> None:
        super().__init__(problem)
        self._squashed, self._level = squashed, problem.settings.activation
        (units, size), pixels = self.shape, len(problem.whitening.mean)
        self._sizes = [units * size, units * pixels, units, pixels]
        self._ends = np.cumsum(self._sizes).tolist()
        # A weight's usual size, which sets the start and the steps. Squashing calls for more.
        energy = float(problem.whitening.variances.sum())
        self._scale = (0.3 if squashed else 0.1) / energy**0.5

    @cached_property
    def _inputs(self) -> np.ndarray:
        return inputs(self.patches, self.problem.whitening, self._squashed)

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self._inputs, self.random(0))

    @cached_property
    def _rotation(self) -> np.ndarray | None:
        whitening = self.problem.whitening
        return None if whitening.in_pixels else whitening.rotation.astype(self.patches.dtype)

    @cached_property
    def _curvature(self) -> np.ndarray:
        """Rough. Only the ratios count after L-BFGS's first step, which must not be tiny."""
        weight = 3 * self.settings.weight_decay + 1e-5
        biases = [self.settings.sparsity * self._level, 1 / 16 if self._squashed else 1]
        return 0.01 * np.repeat([1, 1, *(1 + each / weight for each in biases)], self._sizes)

    def first_weights(self) -> np.ndarray:
        return self._scale * self.random().standard_normal(self.shape, self.patches.dtype)

    def adopt_weights(self, weights: np.ndarray) -> np.ndarray:
        return weights.astype(self.patches.dtype)

    def first_state(self, weights: np.ndarray) -> NetworkState:
        """Weights from another model come in units of their own, so only directions are kept."""
        weights = self._scale * self.shape[1] ** 0.5 * unit_rows(weights)
        network = Network.of({"weights": weights}, self.problem.whitening, self._level)
        return NetworkState(**network._asdict())

    def pack(self, network: Network) -> np.ndarray:
        """The column that `evaluate` takes."""
        offset = network.output_bias + self._level * network.decoder.sum(axis=0)
        parts = [network.weights.ravel(), network.decoder.ravel(), network.hidden_bias, offset]
        return np.concatenate(parts, dtype=self.patches.dtype)[:, None]

    def _split(self, column: np.ndarray) -> Network:
        values, (first, second, third, _), units = column[:, 0], self._ends, self.shape[0]
        weights, decoder = values[:first], values[first:second]
        return Network(
            weights.reshape(units, -1),
            values[second:third],
            decoder.reshape(units, -1),
            values[third:],
        )

    def evaluate(self, weights: np.ndarray, batch: Batch) -> Evaluation:
        """`weights` is the whole column, and `batch` is one of inputs."""
        net, rotation = self._split(weights), self._rotation
        sparsity, decay = self.settings.sparsity, self.settings.weight_decay
        encoder = net.weights if rotation is None else net.weights @ rotation
        found = kernels.autoencoding.backpropagate(
            (encoder, *net[1:]), batch, level=self._level, squashed=self._squashed
        )
        penalty, slopes = divergence(self._level, found.activations)
        slopes = (sparsity * slopes).astype(weights.dtype)
        of_encoder = found.encoder[0] + slopes[:, None] * found.encoder[1]
        parts = [
            (of_encoder if rotation is None else of_encoder @ rotation.T).ravel(),
            found.decoder.ravel(),
            found.hidden_bias[0] + slopes * found.hidden_bias[1],
            found.output_bias,
        ]
        gradient, decayed = np.concatenate(parts)[:, None], weights[: self._ends[1]]
        gradient[: len(decayed)] += decay * decayed
        terms = {
            "residual": found.error,
            "sparsity": sparsity * penalty,
            "weight": decay / 2 * float(np.vdot(decayed, decayed)),
        }
        return Evaluation(terms, gradient, self._curvature)

    def _on_all(self, weights: np.ndarray) -> Evaluation:
        return self.evaluate(weights, Batch.evenly(self._inputs))

    def step(self, state: Any) -> Step:
        network = Network.of(vars(state), self.problem.whitening, self._level)
        step = self._advance(replace(state, weights=self.pack(network)))
        net = self._split(step.state.weights)
        net = net._replace(output_bias=net.output_bias - self._level * net.decoder.sum(axis=0))
        if step.finished and np.abs(net.weights).max() < 0.1 * self._scale:
            step = step._replace(finished=FADED)
        return step._replace(state=replace(step.state, **net._asdict()))

    def _advance(self, state: NetworkState) -> Step:
        end = 0
        for length, batch_size in _ROUNDS:
            end += length
            if state.n_steps < end:
                return self._adam(state, batch_size, end - state.n_steps, length)
        return self.refine(state)

    def _adam(self, state: NetworkState, batch_size: int, left: int, length: int) -> Step:
        """With Nesterov's momentum. The rate holds for half of a round, then falls to zero."""
        tracing.note(
            f"Backpropagation gives the gradient on {_STEPS} mini-batches, and Adam steps on each."
        )
        column, velocity, squares, seen = state.weights, state.velocity, state.squares, []
        for step in range(_STEPS):
            done = state.n_steps * _STEPS + step + 1
            here = self.evaluate(column, self._batches.draw(done, batch_size))
            rate = (
                _RATE * self._scale * min(1, 2 * (left - step / _STEPS) / length, done / _WARM_UP)
            )
            unbiased = (1 - _MEMORY**done) ** 0.5 / (1 - _MOMENTUM**done)
            move, velocity, squares = kernels.adam.step(
                here.gradient,
                velocity,
                squares,
                rate=rate * unbiased,
                momentum=_MOMENTUM,
                memory=_MEMORY,
            )
            move[self._ends[2] :] *= _OUTPUT_BIAS_RATE
            column = column - move
            seen.append(here.terms)
        terms = {name: sum(each[name] for each in seen) / _STEPS for name in seen[0]}
        return Step(NetworkState(column, state.n_steps + 1, velocity, squares=squares), terms, rate)

    def check_gradient(self) -> float:
        return self._gradient_error((self._ends[-1], 1))
