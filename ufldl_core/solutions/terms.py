"""Each term of the exercises' costs in their own notation: the right way, and the usual wrong ones.

Patches are columns. A term takes the function's arguments, and gives its value and its gradient.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

Arguments = dict[str, Any]
Formula = Callable[[Arguments], tuple[float, np.ndarray]]


class Form(NamedTuple):
    """One way to write a term, with what is wrong with it."""

    formula: Formula
    mistakes: tuple[str, ...] = ()


# Each choice: the right way first.
_GROUPINGS = {
    "V": "",
    "transposed back": "it has V where it needs Vᵀ",
    "no way back": "the multiplication by Vᵀ is missing",
    "transposed": "it pools with Vᵀ, where a group is a row of V",
    "none": "it ignores groupMatrix",
}
_SMOOTHINGS = {"inside": "", "outside": "ε stands outside the square root", "none": "ε is missing"}
_EXPONENTS = {-0.5: "", 0.5: "the exponent is +1/2, where the root's derivative has -1/2"}


def _penalty(
    codes: np.ndarray,
    groups: np.ndarray,
    epsilon: float,
    *,
    grouping: str,
    smoothing: str,
    exponent: float,
) -> tuple[float, np.ndarray]:
    same = np.eye(len(codes))
    forth = {"transposed": groups.T, "none": same}.get(grouping, groups)
    back = {"transposed back": groups, "no way back": same}.get(grouping, forth.T)
    roots = np.sqrt(forth @ codes**2 + epsilon * (smoothing == "inside"))
    roots += epsilon * (smoothing == "outside")
    return roots.sum(), codes * (back @ roots ** (2 * exponent))


def _penalty_forms(apply: Callable[..., tuple[float, np.ndarray]]) -> Iterator[Form]:
    for grouping, smoothing, exponent in product(_GROUPINGS, _SMOOTHINGS, _EXPONENTS):
        mistakes = _GROUPINGS[grouping], _SMOOTHINGS[smoothing], _EXPONENTS[exponent]
        penalty = partial(_penalty, grouping=grouping, smoothing=smoothing, exponent=exponent)
        yield Form(partial(apply, penalty), tuple(filter(None, mistakes)))


def _of_codes(penalty: Any, given: Arguments) -> tuple[float, np.ndarray]:
    cost, slopes = penalty(given["featureMatrix"], given["groupMatrix"], given["epsilon"])
    return given["lam"] * cost, given["lam"] * slopes


def _of_responses(penalty: Any, given: Arguments) -> tuple[float, np.ndarray]:
    weights, patches = given["weightMatrix"], given["patches"]
    cost, slopes = penalty(weights @ patches, np.eye(len(weights)), given["epsilon"])
    return cost / patches.shape[1], slopes @ patches.T / patches.shape[1]


def _of_weights(given: Arguments) -> tuple[float, np.ndarray]:
    roots = np.sqrt(given["weightMatrix"] ** 2 + given["epsilon"])
    return roots.sum(), given["weightMatrix"] / roots


def _reconstruction(given: Arguments) -> tuple[float, np.ndarray]:
    weights, patches = given["weightMatrix"], given["patches"]
    errors, count = weights.T @ weights @ patches - patches, patches.shape[1]
    overlap = errors @ patches.T
    return np.sum(errors**2) / count, 2 * weights @ (overlap + overlap.T) / count


def _residual(variable: str, norm: Any, given: Arguments) -> tuple[float, np.ndarray]:
    atoms, codes, patches = given["weightMatrix"], given["featureMatrix"], given["patches"]
    errors, count = atoms @ codes - patches, patches.shape[1]
    gradient = errors @ codes.T if variable == "weightMatrix" else atoms.T @ errors
    return norm(errors) / count, 2 * gradient / count


def _decay(norm: Any, given: Arguments) -> tuple[float, np.ndarray]:
    return given["gamma"] * norm(given["weightMatrix"]), 2 * given["gamma"] * given["weightMatrix"]


def _norm_forms(formula: Callable[..., tuple[float, np.ndarray]]) -> list[Form]:
    spectral = "it takes the matrix's largest singular value, where it needs the sum of squares"
    return [
        Form(partial(formula, lambda matrix: np.sum(matrix**2))),
        Form(partial(formula, np.linalg.norm), ("the norm is not squared",)),
        Form(partial(formula, lambda matrix: np.linalg.norm(matrix, 2) ** 2), (spectral,)),
    ]


CODE_PENALTY = list(_penalty_forms(_of_codes))
RESPONSE_PENALTY = [
    *_penalty_forms(_of_responses),
    Form(_of_weights, ("it penalises the weights, and not their responses W x",)),
]
RECONSTRUCTION = Form(
    _reconstruction,
    (
        "it has a reconstruction term ‖WᵀWx - x‖², which is constant for an orthonormal W on white "
        "data, and so teaches nothing",
    ),
)
RESIDUAL_IN_WEIGHTS = _norm_forms(partial(_residual, "weightMatrix"))
RESIDUAL_IN_CODES = _norm_forms(partial(_residual, "featureMatrix"))
WEIGHT_DECAY = _norm_forms(_decay)


def split_theta(given: Arguments) -> dict[str, slice]:
    """Where an autoencoder's parameters lie in `theta`."""
    visible, hidden = given["visibleSize"], given["hiddenSize"]
    ends = np.cumsum([0, hidden * visible, hidden * visible, hidden, visible])
    return dict(zip(("W1", "W2", "b1", "b2"), map(slice, ends, ends[1:]), strict=False))


def _autoencoder(
    term: str, order: Any, given: Arguments, *, linear: bool = False, slope: bool = False
) -> tuple[float, np.ndarray]:
    """`slope` says whether the error goes back through a sigmoid's derivative at the output."""
    data, count = given["data"], given["data"].shape[1]
    first, second, hidden_bias, output_bias = (
        given["theta"][each] for each in split_theta(given).values()
    )
    first = first.reshape(len(hidden_bias), -1, order=order)
    second = second.reshape(len(output_bias), -1, order=order)
    hidden = 1 / (1 + np.exp(-first @ data - hidden_bias[:, None]))
    errors = np.zeros_like(data)
    if term == "residual":
        output = second @ hidden + output_bias[:, None]
        output = output if linear else 1 / (1 + np.exp(-output))
        cost = np.sum((output - data) ** 2) / (2 * count)
        errors = (output - data) * (output * (1 - output) if slope else 1) / count
        back = second.T @ errors
    else:
        wanted, found = given["sparsityParam"], hidden.mean(axis=1, keepdims=True)
        active, idle = wanted / found, (1 - wanted) / (1 - found)
        cost = given["beta"] * np.sum(wanted * np.log(active) + (1 - wanted) * np.log(idle))
        back = given["beta"] * (idle - active) / count
    back = back * hidden * (1 - hidden)
    parts = back @ data.T, errors @ hidden.T, back.sum(axis=1), errors.sum(axis=1)
    return cost, np.concatenate([part.ravel(order) for part in parts])


def _theta_decay(biases: bool, given: Arguments) -> tuple[float, np.ndarray]:
    weights = given["theta"].copy()
    if not biases:
        weights[split_theta(given)["b1"].start :] = 0
    return given["lam"] / 2 * np.sum(weights**2), given["lam"] * weights


def autoencoder_residual(order: str, linear: bool) -> list[Form]:
    """For weights that are packed in this `order`, with a `linear` or a sigmoid output."""
    residual = partial(_autoencoder, "residual", order)
    output = "goes through a sigmoid" if linear else "lacks its sigmoid"
    derivative = "has a sigmoid's derivative" if linear else "lacks the sigmoid's derivative"
    return [
        Form(partial(residual, linear=linear, slope=not linear)),
        Form(partial(residual, linear=not linear, slope=linear), (f"the output {output}",)),
        Form(partial(residual, linear=linear, slope=linear), (f"the output's error {derivative}",)),
    ]


def autoencoder_sparsity(order: str) -> list[Form]:
    """The divergence of the mean activations from `sparsityParam`."""
    return [Form(partial(_autoencoder, "sparsity", order))]


THETA_DECAY = [
    Form(partial(_theta_decay, False)),
    Form(partial(_theta_decay, True), ("it decays the biases too",)),
]
