"""What "Is it right?" asks of a model's runs."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Responses = Literal["sparse", "non-Gaussian"]


class Flaw(NamedTuple):
    """What is known to go wrong on any data, the advice, and the settings that follow it."""

    text: str
    advice: str
    changes: dict[str, Any]


@dataclass(frozen=True)
class Standards:
    """Which questions apply to a model, and their limits. `Model.standards` returns one.

    Attributes
    ----------
    whiteness
        How white the data must be; None if the model is meant for data as it comes.
    responses
        What a feature's responses must be, beside those to a control without sparse structure:
        "sparse", "non-Gaussian" if flatter ones count too, or None if that is not the aim.
    weights_are_filters
        Whether a feature is applied to samples, rather than added up to make them.
    least_explained
        The least that codes must rebuild, as a share of what as many principal components do.
    usual_sparsity
        A λ that works on most data, for advice. None if any λ will do, 0 included.
    patches_per_feature
        The fewest that training needs.
    most_wasted
        The share of the features that may be dead, duplicated or unused.
    flaw
        A reason to fail every run with these settings.

    Examples
    --------
    Parts of unwhitened data are judged by what they rebuild:

    >>> parts = Standards(whiteness=None, responses=None, least_explained=0.8)
    """

    whiteness: Literal["exact", "rough"] | None = "rough"
    responses: Responses | None = "sparse"
    weights_are_filters: bool = False
    least_explained: float = 0.0
    usual_sparsity: float | None = None
    patches_per_feature: int = 10
    most_wasted: float = 0.1
    flaw: Flaw | None = None
