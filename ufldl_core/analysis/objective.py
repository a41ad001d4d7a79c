"""The objective that a run minimises, with its terms' values."""

from dataclasses import replace
from typing import NamedTuple

from ufldl_core.analysis.evaluation import held_out_cost
from ufldl_core.analysis.schedule import sparsity_after
from ufldl_core.models.formula import Formula, name_terms, write_formula
from ufldl_core.runs.run import Run


class Objective(NamedTuple):
    """The `values` are per patch, and named like the formula's terms."""

    formula: Formula
    values: dict[str, float]
    source: str  # what they were measured on


def describe_objective(run: Run, iteration: int | None = None) -> Objective:
    """The objective at the snapshot of `iteration`, or at the latest, with the λ of that time.

    The values are the curves'. Before any step they are measured, which launches kernels.
    """
    then, model = run.at(iteration), run.model
    settings = run.settings.with_derived_values(sparsity=sparsity_after(run, then.iteration - 1))
    if then.iteration:
        values = {name: float(column[-1]) for name, column in then.terms.items()}
        source = f"per patch, at iteration {then.iteration:,}"
    else:
        values = held_out_cost(replace(then, settings=settings))
        source = f"per patch, on {len(run.evaluation):,} stored patches"
    named = name_terms(values)
    terms = {name: model.formulas.get(name) or named[name] for name in values}
    variance = model.preprocessing.variance
    formula = write_formula(terms, model.subject_to, settings, run.groups, variance)
    if run.uses("sources") and settings.sources == "any":
        formula.definitions.append(r"\mathrm{mirrored\ for\ flat\ sources}")
    return Objective(formula, values, source)
