"""ICA of sources that may be flatter than a Gaussian as well as sparser.

As in extended Infomax, each feature takes the sign of its curvature E[P''] - E[y P']: a flat one
climbs the penalty that a sparse one descends.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ufldl_core import kernels
from ufldl_core.kernels.batch import Batch
from ufldl_core.solvers import tracing
from ufldl_core.solvers.base import Milestone, Step
from ufldl_core.solvers.descent import Descent
from ufldl_core.solvers.geometry import Stiefel, nearest_orthonormal
from ufldl_core.solvers.refinement import DescentState, Evaluation

_MOST_FIXED_POINT_STEPS, _STEPS_PER_DOUBLING = 36, 12
_PATCHES_PER_FEATURE, _FEWEST_PATCHES = 600, 8192  # with fewer, the steps chase noise
_SETTLED = 0.98  # the least |cos| between a row and its last place


@dataclass(frozen=True, eq=False)
class ExtendedState(DescentState):
    """`n_steps` counts from the end of the fixed-point steps."""

    fixed_point_steps: int = 0
    separated: bool = False  # whether they settled


class ExtendedICA(Descent):
    """FastICA's fixed-point steps on a subsample, then L-BFGS on all.

    A mixture of many sources is all but Gaussian, so its gradient is too faint for momentum, and
    its signs are noise. A fixed-point step divides by the curvature, which is as faint. Where the
    data is no such mixture the steps do not settle, and the usual rounds of momentum follow.
    """

    state_type = ExtendedState
    geometry = Stiefel()

    @cached_property
    def _gaussian_cost(self) -> float:
        """Mean P of one Gaussian feature, about which a flat feature's cost is mirrored."""
        places = np.linspace(-8, 8, 4096, dtype=self.patches.dtype)
        density = np.exp(-(places**2) / 2)
        batch = Batch(places[:, None], np.arange(len(places)), density / density.sum())
        return kernels.responses.response_cost(np.ones((1, 1)), batch, self.penalty).cost

    def evaluate(self, weights: np.ndarray, batch: Batch) -> Evaluation:
        cost, gradient, curvature, costs = kernels.responses.response_cost(
            weights, batch, self.penalty
        )
        flat = curvature < 0
        cost -= 2 * float(np.sum(costs[flat] - self._gaussian_cost))
        gradient[flat] *= -1
        return Evaluation({"sparsity": cost}, gradient, np.abs(curvature))

    def step(self, state: Any) -> Step:
        if state.separated:
            return self.refine(state)
        if not state.n_steps and state.fixed_point_steps < _MOST_FIXED_POINT_STEPS:
            return self._fixed_point_step(state)
        step = super().step(state)
        kept = vars(step.state) | {"fixed_point_steps": state.fixed_point_steps}
        return step._replace(state=ExtendedState(**kept))

    def _fixed_point_step(self, state: ExtendedState) -> Step:
        weights, count, done = state.weights, len(self.patches), state.fixed_point_steps
        size = max(_FEWEST_PATCHES, _PATCHES_PER_FEATURE * len(weights))
        size <<= done // _STEPS_PER_DOUBLING
        rows = np.linspace(0, count - 1, min(size, count)).astype(np.int64)
        here = self.evaluate(weights, Batch.evenly(self.patches, rows))
        along = np.einsum("ij,ij->i", here.gradient, weights)
        moved = nearest_orthonormal((here.curvature + along)[:, None] * weights - here.gradient)
        settled = np.abs(np.einsum("ij,ij->i", moved, weights)).min() > _SETTLED
        tracing.note("Each filter takes Newton's step, and then all are made orthonormal again.")
        new = ExtendedState(
            moved.astype(weights.dtype), fixed_point_steps=done + 1, separated=bool(settled)
        )
        return Step(new, here.terms, 1.0)


def shift_milestones(usual: list[Milestone], state: dict[str, Any]) -> list[Milestone]:
    """The milestones of `Descent`, as they fall after the fixed-point steps of this state."""
    first = state.get("fixed_point_steps", _MOST_FIXED_POINT_STEPS)
    if state.get("separated"):
        return [Milestone(first, "L-BFGS")]
    later = (Milestone(first + each.n_steps, each.label) for each in usual)
    return [Milestone(first, "round 1"), *later]
