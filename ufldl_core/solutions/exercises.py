"""The functions that the exercises ask for: their arguments, and the terms of their costs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ufldl_core.solutions import terms
from ufldl_core.solutions.terms import Arguments, Form

_VISIBLE, _FEATURES = 6, 4  # unequal, so that a transpose shows


class Term(NamedTuple):
    """A term is seen alone by what the `switches` add to the cost. The first has none."""

    name: str
    forms: Sequence[Form]  # the right one first; none if the term is constant in the variable
    switches: Arguments
    intruders: Sequence[Form] = ()  # terms that are often added to this one


class Exercise(NamedTuple):
    """One function. `readings` are the ways in which it may lay out its variable."""

    name: str
    arguments: tuple[str, ...]
    variable: str
    readings: Sequence[Sequence[Term]]
    cost: str  # in words, for the template
    find_parts: Callable[[Arguments], dict[str, slice]] = lambda _: {}

    def draw_arguments(self, random: np.random.Generator, count: int) -> Arguments:
        """A small problem of `count` patches, with every term but the first switched off."""
        patches = random.normal(size=(_VISIBLE, count))
        shape = (_FEATURES, _VISIBLE) if self.name == ICA else (_VISIBLE, _FEATURES)
        values = {
            "weightMatrix": random.normal(size=shape),
            "featureMatrix": random.normal(size=(_FEATURES, count)),
            "theta": random.normal(size=2 * _VISIBLE * _FEATURES + _VISIBLE + _FEATURES) / 2,
            "visibleSize": _VISIBLE,
            "numFeatures": _FEATURES,
            "hiddenSize": _FEATURES,
            "patches": patches,
            "data": 1 / (1 + np.exp(patches)),
            "epsilon": random.uniform(0.05, 0.3),
            "sparsityParam": random.uniform(0.05, 0.3),
            "groupMatrix": np.eye(_FEATURES),
        }
        return {name: values.get(name, 0.0) for name in self.arguments}


ICA, WEIGHT_COST, FEATURE_COST = (
    "orthonormalICACost",
    "sparseCodingWeightCost",
    "sparseCodingFeatureCost",
)
_CODING = ("weightMatrix", "featureMatrix", "visibleSize", "numFeatures", "patches")
_CODING_ARGUMENTS = (*_CODING, "gamma", "lam", "epsilon", "groupMatrix")
_CODING_COST = (
    "With A = weightMatrix (visibleSize x numFeatures), S = featureMatrix (numFeatures x m), X =\n"
    "patches (visibleSize x m) and V = groupMatrix (groups x numFeatures), the cost is\n"
    "sum((A S - X)^2) / m + lam * sum(sqrt(V S^2 + epsilon)) + gamma * sum(A^2).\n"
    "Squares and roots are of each entry. A term that is constant in the variable may be left out."
)
# Lopsided, as the exercise's is, so that V and Vᵀ differ.
_GROUPS = np.eye(_FEATURES) + np.roll(np.eye(_FEATURES), 1, axis=1)


def _autoencoder(name: str, linear: bool) -> Exercise:
    readings = [
        [
            Term("residual", terms.autoencoder_residual(order, linear), {}),
            Term("weight decay", terms.THETA_DECAY, {"lam": 0.7}),
            Term("sparsity", terms.autoencoder_sparsity(order), {"beta": 1.3}),
        ]
        for order in "FC"
    ]
    output = "W2 H + b2" if linear else "sigmoid(W2 H + b2)"
    cost = (
        "theta packs W1 (hiddenSize x visibleSize), W2, b1 and b2, each column by column. With\n"
        f"H = sigmoid(W1 data + b1) and Y = {output}, the cost is\n"
        "sum((Y - data)^2) / (2 m) + lam / 2 * (sum(W1^2) + sum(W2^2))\n"
        "+ beta * sum(KL(sparsityParam, the mean of each row of H))."
    )
    arguments = ("theta", "visibleSize", "hiddenSize", "lam", "sparsityParam", "beta", "data")
    return Exercise(name, arguments, "theta", readings, cost, terms.split_theta)


EXERCISES = {
    each.name: each
    for each in (
        Exercise(
            ICA,
            ("weightMatrix", "visibleSize", "numFeatures", "patches", "epsilon"),
            "weightMatrix",
            [[Term("sparsity", terms.RESPONSE_PENALTY, {}, [terms.RECONSTRUCTION])]],
            "With W = weightMatrix (numFeatures x visibleSize) and X = patches (visibleSize x m),\n"
            "the cost is sum(sqrt((W X)^2 + epsilon)) / m. Squares and roots are of each entry.",
        ),
        Exercise(
            WEIGHT_COST,
            _CODING_ARGUMENTS,
            "weightMatrix",
            [
                [
                    Term("residual", terms.RESIDUAL_IN_WEIGHTS, {}),
                    Term("weight decay", terms.WEIGHT_DECAY, {"gamma": 0.7}),
                    Term("sparsity", [], {"lam": 1.3}),
                ]
            ],
            _CODING_COST,
        ),
        Exercise(
            FEATURE_COST,
            _CODING_ARGUMENTS,
            "featureMatrix",
            [
                [
                    Term("residual", terms.RESIDUAL_IN_CODES, {}),
                    Term("sparsity", terms.CODE_PENALTY, {"lam": 1.3}),
                    Term(
                        "topographic sparsity",
                        terms.CODE_PENALTY,
                        {"lam": 1.3, "groupMatrix": _GROUPS},
                    ),
                    Term("weight decay", [], {"gamma": 0.7}),
                ]
            ],
            _CODING_COST,
        ),
        _autoencoder("sparseAutoencoderCost", linear=False),
        _autoencoder("sparseAutoencoderLinearCost", linear=True),
    )
}
