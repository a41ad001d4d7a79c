"""Learning filters that slide over crops, from their code maps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ufldl_core.data.sampling.windows import cut_windows
from ufldl_core.features import shifted_cosines, unit_rows
from ufldl_core.kernels.code_maps import Coded, Effort, code_crops
from ufldl_core.solvers import tracing
from ufldl_core.solvers.alternation import SILENT
from ufldl_core.solvers.base import Problem, Solver, State, Step
from ufldl_core.solvers.batches import Batches
from ufldl_core.solvers.directions import momentum_step
from ufldl_core.solvers.geometry import Spheres

_STEPS = 4  # mini-batches in an iteration
_PATCHES_PER_FILTER = 3  # in the crops of the first batches
HOT, _MOST_GROWTH = 8, 4  # iterations before batches grow and steps shrink
_RATE, _MOMENTUM = 0.15, 0.5
_ROUGH, _FINER = Effort(0, rounds=2, sweeps=5), Effort(1e-3, rounds=3, sweeps=8)
_WINDOW = 20  # iterations over which convergence is judged
_TIDYING = 3  # iterations between two searches for copies
_COPY = 0.95  # |cos|, at the best shift
_FAINT_EDGE = 0.5  # of the mean line's energy
_UNUSED = 0.005  # of the mean filter's code energy


@dataclass(frozen=True, eq=False)
class FilterState(State):
    """The momentum, and what scales and stops the steps."""

    velocity: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))
    energy: np.ndarray = field(default_factory=lambda: np.zeros(0))  # recent Σ s² for a patch
    costs: Sequence[float] = ()


class ConvolutionalCoding(Solver):
    """Momentum steps on the filters, from rough codes of a few crops.

    Each filter's gradient is divided by its codes' energy. During a hot start, filters that slide
    out of their frames are moved back. Then batches grow and steps shrink.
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
        wanted = growth * _PATCHES_PER_FILTER * max(self.shape[0], 64) * self.shape[1]
        count = 2 * round(wanted / self.patches[0].size / 2)
        terms = {"residual": 0.0, "sparsity": 0.0}
        for number in range(state.n_steps * _STEPS, (state.n_steps + 1) * _STEPS):
            batch = self._batches.draw(number, count)
            filters, crops = self._as_filters(weights), self.patches[batch.rows]
            coded = code_crops(filters, crops, self.settings.sparsity, effort)
            shares = batch.sample_weight * filters[0].size / crops[0].size
            for name, value in weigh_cost(coded, shares, self.settings.sparsity).items():
                terms[name] += value / _STEPS
            pull, used = neg_gradient(filters, coded, shares)
            energy = 0.8 * energy + 0.2 * used if len(energy) else used
            scale = np.maximum(energy, used) + 0.02 * energy.mean() + 1e-20
            gradient = (pull / -scale[:, None]).astype(np.float32)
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

    def _as_filters(self, weights: np.ndarray) -> np.ndarray:
        return weights.reshape(-1, *self.problem.shape)

    def _tidied(self, state: FilterState) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A filter that is unused, or a shifted copy of a busier one, starts again."""
        filters, energy = self._as_filters(state.weights), state.energy.copy()
        hot = state.n_steps <= 3 * HOT
        filters = _centred(filters) if hot else filters.copy()
        rank = np.argsort(np.argsort(-energy, kind="stable"))
        copies = np.abs(shifted_cosines(filters, filters)) > _COPY
        lost = (copies & (rank[:, None] > rank)).any(axis=1)
        if hot:
            lost |= energy < _UNUSED * energy.mean()
        if lost.any():
            filters[lost] = self._spares(filters, state.n_steps, int(lost.sum()), hot=hot)
            energy[lost] = np.median(energy)
        weights = filters.reshape(self.shape)
        moved = (weights != state.weights).any(axis=1, keepdims=True)
        return self.geometry.project(weights), state.velocity * ~moved, energy

    def _spares(self, filters: np.ndarray, n_steps: int, count: int, *, hot: bool) -> np.ndarray:
        """Noise, and while there is time to learn, what the filters leave of some crops."""
        random, side = self.random(1, n_steps), filters.shape[1]
        spares = 0.1 * unit_rows(random.standard_normal((count, self.shape[1])))
        if hot:
            crops = self.patches[self._batches.draw(n_steps, 4).rows]
            coded = code_crops(filters, crops, self.settings.sparsity, Effort(0, 2))
            if len(coded.codes):
                spares += unit_rows(
                    _under(coded, random.choice(coded.codes, count), side).astype(float)
                )
        return self._as_filters(unit_rows(spares))

    def _verdict(self, state: FilterState) -> str:
        """Batch costs are noisy, so two stretches of them are compared."""
        tolerance, costs = self.settings.tolerance, state.costs
        if not tolerance or state.n_steps < _MOST_GROWTH * HOT + _WINDOW:
            return ""
        earlier, later = np.mean(costs[:_WINDOW]), np.mean(costs[_WINDOW:])
        if earlier - later >= tolerance * later:
            return ""
        if state.energy.sum() < 0.005 * self.problem.whitening.variances.sum():
            return SILENT
        return (
            f"Converged: the cost fell by less than {100 * tolerance:g}% in {_WINDOW} iterations."
        )


def _centred(filters: np.ndarray) -> np.ndarray:
    """Each filter a pixel nearer the middle of its frame, where that cuts off next to nothing."""
    filters, side = filters.copy(), filters.shape[1]
    for lines in (filters, filters.swapaxes(1, 2)):
        profiles = np.sum(lines**2, axis=(2, 3))
        offsets = profiles @ (np.arange(side) - (side - 1) / 2)
        for way, edge in ((1, 0), (-1, -1)):
            moved = (way * offsets > 0.6) & (profiles[:, edge] < _FAINT_EDGE / side)
            lines[moved, edge] = 0
            lines[moved] = np.roll(lines[moved], -way, axis=1)
    return filters


def _under(coded: Coded, codes: np.ndarray, side: int) -> np.ndarray:
    """(j, side, side, c): the residual under each of these codes' filters."""
    return cut_windows(coded.residuals, (codes["picture"], codes["y"], codes["x"]), side)


def weigh_cost(coded: Coded, shares: np.ndarray, sparsity: float) -> dict[str, float]:
    """The cost, with each crop's weighed by its share."""
    errors = np.square(coded.residuals).sum(axis=(1, 2, 3), dtype=np.float64)
    sizes = np.bincount(coded.codes["picture"], np.abs(coded.codes["value"]), len(shares))
    return {"residual": float(shares @ errors), "sparsity": sparsity * float(shares @ sizes)}


def neg_gradient(
    filters: np.ndarray, coded: Coded, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Half the cost's steepest descent (k, n), and the energy (k,) of each filter's codes."""
    from scipy.sparse import csc_array

    codes, side = coded.codes, filters.shape[1]
    weighted, count = shares[codes["picture"]] * codes["value"], len(codes)
    owners = csc_array((weighted, codes["feature"], np.arange(count + 1)), (len(filters), count))
    windows = _under(coded, codes, side).reshape(count, filters[0].size)
    return owners @ windows, owners @ codes["value"].astype(float)
