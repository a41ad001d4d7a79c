"""Learning filters that slide over crops, from their code maps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ufldl_core.data.sampling.windows import cut_windows
from ufldl_core.features import shifted_cosines, unit_rows
from ufldl_core.kernels.batch import Batch
from ufldl_core.kernels.code_maps import Coded, Effort, code_crops
from ufldl_core.solvers import tracing
from ufldl_core.solvers.base import Problem, Solver, State, Step
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.directions import momentum_step
from ufldl_core.solvers.framing import reframe, sum_windows
from ufldl_core.solvers.geometry import Spheres
from ufldl_core.solvers.stopping import settled_on_average, unless_silent

_STEPS = 4  # mini-batches in an iteration
_PATCHES_PER_FILTER = 5  # in the crops of the first batches
HOT, _MOST_GROWTH = 5, 4  # iterations before batches grow and steps shrink
_RATE, _MOMENTUM = 0.22, 0.5
_ROUGH, _FINER = Effort(0, rounds=2, sweeps=5), Effort(1e-3, rounds=3, sweeps=8)
_GLANCE = Effort(0, rounds=1, sweeps=5)
_WINDOW = 20  # iterations over which convergence is judged
_TIDYING, _EARLY = 4, 32  # iterations between two tidyings; and until frames stay put
_NEAR_COPY, _COPY = 0.85, 0.95  # |cos| at the best shift: at first, and for good
_UNUSED = 0.005  # of the mean filter's code energy


@dataclass(frozen=True, eq=False)
class FilterState(State):
    """The momentum, and what scales and stops the steps."""

    velocity: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))
    energy: np.ndarray = field(default_factory=lambda: np.zeros(0))  # recent Σ s² for a patch
    costs: Sequence[float] = ()


class ConvolutionalCoding(Solver):
    """Momentum steps on the filters, from rough codes of a few crops.

    Each filter's gradient is divided by its codes' energy. After a hot start, batches grow and
    steps shrink.
    """

    state_type = FilterState
    geometry = Spheres()

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.shape = (self.settings.features, problem.shape.size)

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self.patches.reshape(len(self.patches), -1), self.random(0))

    def first_weights(self) -> np.ndarray:
        """Noise that fades towards the frame, so that filters form in its middle."""
        window = np.hanning(self.problem.shape.width + 2)[1:-1]
        noise = self._as_filters(self.random().standard_normal(self.shape))
        return unit_rows(noise * np.outer(window, window)[..., None]).astype(np.float32)

    def step(self, state: FilterState) -> Step:
        """A few mini-batches."""
        weights, velocity, energy = state.weights, state.velocity, state.energy
        if len(energy) and state.n_steps % _TIDYING == 0:
            weights, velocity, energy = self._tidied(state)
        cooling = max(1, state.n_steps / HOT)
        growth = min(cooling, _MOST_GROWTH)
        rate = _RATE * growth / cooling**1.5
        effort = _ROUGH if cooling < _MOST_GROWTH else _FINER
        terms = {"residual": 0.0, "sparsity": 0.0}
        for number in range(state.n_steps * _STEPS, (state.n_steps + 1) * _STEPS):
            batch = self._draw(number, growth)
            filters, crops = self._as_filters(weights), self.patches[batch.rows]
            coded = code_crops(filters, crops, self.settings.sparsity, effort)
            shares = batch.sample_weight * filters[0].size / crops[0].size
            for name, value in weigh_cost(coded, shares, self.settings.sparsity).items():
                terms[name] += value / _STEPS
            pull, used = neg_gradient(filters, coded, shares)
            energy = 0.8 * energy + 0.2 * used if len(energy) else used
            scale = np.maximum(energy, used) + 0.02 * energy.mean() + 1e-20
            gradient = self.geometry.tangent(weights, (pull / -scale[:, None]).astype(np.float32))
            velocity = self.geometry.tangent(weights, np.broadcast_to(velocity, weights.shape))
            weights, velocity = momentum_step(
                self.geometry, weights, velocity, gradient, rate, _MOMENTUM
            )
        tracing.note(
            f"The code maps of {len(crops):,} crops of {crops.shape[1]} x {crops.shape[2]} are "
            "found. Each filter moves towards what is left under its codes, and keeps unit length. "
            f"An iteration does this {_STEPS} times."
        )
        costs = (*state.costs, sum(terms.values()))[-2 * _WINDOW :]
        new = FilterState(weights, state.n_steps + 1, velocity, energy, costs)
        return Step(new, terms, rate, self._verdict(new))

    def _draw(self, number: int, growth: float) -> Batch:
        """An even number of crops, to share out over threads."""
        wanted = growth * _PATCHES_PER_FILTER * max(self.shape[0], 64) * self.shape[1]
        return self._batches.draw(number, 2 * round(wanted / self.patches[0].size / 2))

    def _as_filters(self, weights: np.ndarray) -> np.ndarray:
        return weights.reshape(-1, *self.problem.shape)

    def _tidied(self, state: FilterState) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A filter that is unused, or a shifted copy of a busier one, starts again.

        While there is time to learn, it starts from what the others leave, and later from noise.
        """
        filters, energy = self._as_filters(state.weights).copy(), state.energy.copy()
        random, early = self.random(1, state.n_steps), state.n_steps <= _EARLY
        spares = self._as_filters(0.1 * unit_rows(random.standard_normal(self.shape)))
        if early:
            crops = self.patches[self._draw(-state.n_steps, growth=2).rows]
            coded = code_crops(filters, crops, self.settings.sparsity, _GLANCE)
            filters = reframe(filters, crops, coded.codes)
            if len(coded.codes):
                some = random.choice(coded.codes, len(filters))
                places = some["picture"], some["y"], some["x"]
                left = cut_windows(coded.residuals, places, filters.shape[1])
                spares += self._as_filters(unit_rows(left.astype(float)))
        rank = np.argsort(np.argsort(-energy, kind="stable"))
        copies = np.abs(shifted_cosines(filters, filters)) > (
            _NEAR_COPY if state.n_steps <= _EARLY / 2 else _COPY
        )
        lost = (copies & (rank[:, None] > rank)).any(axis=1)
        if early:
            lost |= energy < _UNUSED * energy.mean()
        filters[lost], energy[lost] = spares[lost], np.median(energy)
        weights = filters.reshape(self.shape)
        moved = (weights != state.weights).any(axis=1, keepdims=True)
        return self.geometry.project(weights), state.velocity * ~moved, energy

    def _verdict(self, state: FilterState) -> str:
        if state.n_steps < _MOST_GROWTH * HOT + _WINDOW:
            return ""
        reason = settled_on_average(state.costs, self.tolerance, _WINDOW)
        return unless_silent(reason, state.energy, self.problem.whitening.variances)


def weigh_cost(coded: Coded, shares: np.ndarray, sparsity: float) -> dict[str, float]:
    """The cost, with each crop's weighed by its share."""
    errors = np.square(coded.residuals).sum(axis=(1, 2, 3), dtype=np.float64)
    sizes = np.bincount(coded.codes["picture"], np.abs(coded.codes["value"]), len(shares))
    return {"residual": float(shares @ errors), "sparsity": sparsity * float(shares @ sizes)}


def neg_gradient(
    filters: np.ndarray, coded: Coded, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Half the cost's steepest descent (k, n), and the energy (k,) of each filter's codes."""
    codes, (count, side) = coded.codes, filters.shape[:2]
    weighted = shares[codes["picture"]] * codes["value"]
    sums = sum_windows(coded.residuals, codes, weighted, count, side)
    return sums.reshape(count, -1), np.bincount(codes["feature"], weighted * codes["value"], count)
