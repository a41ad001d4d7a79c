"""A model's objective in TeX, of the kind that Matplotlib's mathtext sets."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ufldl_core.settings import Settings
from ufldl_core.solvers.groups import Groups

ORTHONORMAL = r"WW^{\mathsf{T}} = I"
_SYMBOLS = {
    r"\rho": "activation",
    r"\lambda": "sparsity",
    r"\gamma": "weight_decay",
    r"\varepsilon": "smoothing",
}


class Formula(NamedTuple):
    """Minimise the sum of the `terms`, as a mean over patches x, subject to `constraint`."""

    terms: dict[str, str]  # by their names in the history
    constraint: str
    definitions: list[str]  # of the penalty and of the symbols that the terms use


def write_formula(
    terms: Mapping[str, str], constraint: str, settings: Settings, groups: Groups, variance: float
) -> Formula:
    """The objective, with P, λ, γ and ε spelled out wherever the `terms` use them."""
    definitions = []
    if any("P(" in term for term in terms.values()):
        definitions += _define_penalty(settings, groups, variance)
    used = " ".join([*terms.values(), *definitions])
    definitions += [
        f"{symbol} = {write_number(getattr(settings, name))}"
        for symbol, name in _SYMBOLS.items()
        if symbol in used
    ]
    return Formula(dict(terms), constraint, definitions)


def name_terms(names: Iterable[str]) -> dict[str, str]:
    """Terms that have no formula are set as their names."""
    words = {name: re.findall(r"[A-Za-z0-9]+", name) or ["term"] for name in names}
    return {name: r"\mathrm{" + r"\ ".join(each) + "}" for name, each in words.items()}


def write_number(value: float) -> str:
    r"""In TeX, with a power of ten in place of an e.

    Examples
    --------
    >>> print(write_number(0.3), write_number(1e-5), write_number(2.5e-7))
    0.3 10^{-5} 2.5 \times 10^{-7}
    """
    digits, _, power = f"{value:.4g}".partition("e")
    if not power:
        return digits
    return ("" if digits == "1" else rf"{digits} \times ") + f"10^{{{int(power)}}}"


def _define_penalty(settings: Settings, groups: Groups, variance: float) -> list[str]:
    over, energy, size = r"\Sigma_j", "s_j^2", "|s_j|"
    if groups.grouped:
        over, energy = r"\Sigma_g", r"\Sigma_j V_{gj}\, s_j^2"
        size = rf"\sqrt{{{energy}}}"
    if settings.penalty == "sqrt":
        root = rf"\sqrt{{\varepsilon + {energy}}}" if settings.smoothing else size
        return [rf"P(s) = {over}\, {root}"]
    cauchy, logcosh = rf"\log(1 + {energy} / \sigma^2)", rf"\log\,\cosh({size} / \sigma)"
    function = cauchy if settings.penalty == "cauchy" else logcosh
    return [rf"P(s) = {over}\, \sigma\, {function}", rf"\sigma^2 = {write_number(variance)}"]
