"""Which term of a solution is wrong, and how.

A term is seen alone by switching it on. Its value and its gradient, on several problems, are then
each matched to the ways of writing it, times a factor that may hold a power of m.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ufldl_core.progress import report
from ufldl_core.solutions.exercises import EXERCISES, Exercise, Term
from ufldl_core.solutions.process import SolutionFailed, SolutionProcess
from ufldl_core.solutions.terms import Arguments, Form
from ufldl_core.solvers.checking import gradient_error

_COUNTS = (5, 7, 9, 11, 13)  # patches in each problem; more problems than a match has factors
_CLOSE = 1e-5  # wide enough for float32
_POWERS = {
    0: "",
    1: "a 1/m is lost, so it is a sum over the patches and not their mean",
    -1: "it is divided by m once too often",
}
_FACTORS = {
    1.0: "",
    0.5: "a factor 2 is lost",
    2.0: "it is twice too large",
    -1.0: "its sign is wrong",
    0.0: "the term is missing",
}
_UNEXPLAINED = "differs from the exercise's"
_COST, _GRADIENT = 0, 1

Result = tuple[float, np.ndarray]


class Verdict(NamedTuple):
    """What was found of one `function`. It is right if it has no `faults`."""

    function: str
    faults: tuple[str, ...] = ()
    gradient_error: float = np.nan  # against finite differences of its own cost
    is_written: bool = True  # as opposed to an untouched template

    @property
    def is_right(self) -> bool:
        """Whether it may be trained with."""
        return self.is_written and not self.faults

    @property
    def headline(self) -> str:
        """The verdict in a sentence or two."""
        if not self.is_written:
            return "is not written yet."
        if np.isnan(self.gradient_error):
            return "could not be run."
        error = f"finite differences differ by {self.gradient_error:.1e}"
        if self.is_right:
            return f"is right: every term matches ours, and {error}."
        if self.gradient_error < _CLOSE:
            return f"is not the exercise's cost, though its gradient fits it ({error})."
        return f"is wrong: its gradient does not fit its cost ({error})."


def check_solution(path: str | Path) -> list[Verdict]:
    """Run the exercises' functions that a file defines, in a process of their own, and judge them.

    Parameters
    ----------
    path
        A .py file, or a .m file if Octave is installed. Its code is run.

    Examples
    --------
    >>> all(verdict.is_right for verdict in check_solution("solution.py"))  # doctest: +SKIP
    True
    """
    with SolutionProcess(path) as process:
        verdicts = []
        for done, name in enumerate(process.functions):
            report(f"Checking {name}", done / len(process.functions))
            try:
                verdicts.append(_judge(process, EXERCISES[name]))
            except SolutionFailed as failure:
                verdicts.append(
                    Verdict(name, (str(failure),))
                    if failure.is_written
                    else Verdict(name, is_written=False)
                )
        return verdicts


def _judge(process: SolutionProcess, exercise: Exercise) -> Verdict:
    random, call = np.random.default_rng(0), partial(process.call, exercise)
    problems = [exercise.draw_arguments(random, count) for count in _COUNTS]
    base = [call(given) for given in problems]
    if not any(cost or gradient.any() for cost, gradient in base):
        return Verdict(exercise.name, is_written=False)
    seen, everything = [], problems[0]
    for term in exercise.readings[0]:
        everything = everything | term.switches
        if not term.switches:
            seen.append(base)
            continue
        switched = (call(given | term.switches) for given in problems)
        seen.append(
            [(on[0] - off[0], on[1] - off[1]) for on, off in zip(switched, base, strict=True)]
        )
    faults = min(
        (
            [
                fault
                for term, results in zip(reading, seen, strict=True)
                for fault in _find_faults(exercise, term, problems, results)
            ]
            for reading in exercise.readings
        ),
        key=lambda found: (len(found), sum(_UNEXPLAINED in fault for fault in found)),
    )
    variable = exercise.variable
    error = gradient_error(lambda point: call(everything | {variable: point}), everything[variable])
    if not faults and not error < 1e-2:  # Each term is right, but not all of them together.
        faults = ["With all its terms switched on, the gradient does not fit the cost."]
    return Verdict(exercise.name, tuple(faults), error)


def _find_faults(
    exercise: Exercise, term: Term, problems: list[Arguments], results: list[Result]
) -> Iterator[str]:
    problems = [given | term.switches for given in problems]
    if not term.forms:
        if max(np.abs(gradient).max() for _, gradient in results) > _CLOSE:
            yield f"The {term.name} term is constant here, but adds to the gradient."
        return
    value, gradient = (
        _explain(exercise, term, problems, results, side) for side in (_COST, _GRADIENT)
    )
    if value and value == gradient:
        yield f"The {term.name} term, in the cost and the gradient alike: {value}."
        return
    if value:
        yield f"The {term.name} term's cost: {value}."
    if gradient:
        yield f"The {term.name} term's gradient: {gradient}."


def _explain(
    exercise: Exercise, term: Term, problems: list[Arguments], results: list[Result], side: int
) -> str:
    """What is wrong with the cost or with the gradient. Empty if nothing is."""

    def stack(form: Form, power: int) -> np.ndarray:
        values = (
            form.formula(given)[side] * m**power for given, m in zip(problems, _COUNTS, strict=True)
        )
        return np.concatenate([np.ravel(each) for each in values])

    seen = np.concatenate([np.ravel(result[side]) for result in results])
    intrusions = [(), *((each,) for each in product(term.intruders, _POWERS))]
    forms = sorted(term.forms, key=lambda form: len(form.mistakes))
    size = max(np.linalg.norm(seen), 1e-3 * np.linalg.norm(stack(forms[0], 0)))
    for extra, form, power in product(intrusions, forms, _POWERS):
        columns = np.column_stack([stack(form, power), *(stack(*each) for each in extra)])
        factors = np.linalg.lstsq(columns, seen)[0]
        if np.linalg.norm(columns @ factors - seen) < _CLOSE * size:
            words = [*form.mistakes, _POWERS[power], _describe_factor(factors[0])]
            return "; ".join(filter(None, [*words, *(each[0].mistakes[0] for each in extra)]))
    return _describe_difference(exercise, problems[0], results[0], forms[0], side)


def _describe_factor(factor: float) -> str:
    known = (words for value, words in _FACTORS.items() if abs(factor - value) < 10 * _CLOSE)
    return next(known, f"it is {factor:.4g} times what it should be")


def _describe_difference(
    exercise: Exercise, given: Arguments, seen: Result, right: Form, side: int
) -> str:
    cost, gradient = right.formula(given)
    if side == _COST:
        return f"it {_UNEXPLAINED}, as {seen[0]:.6g} against {cost:.6g} on a small problem"
    parts = exercise.find_parts(given).items()
    wrong = [name for name, part in parts if _differ(seen[1][part], gradient[part], gradient)]
    if wrong:
        return f"it {_UNEXPLAINED} in {', '.join(wrong)}"
    if not _differ(np.sort(seen[1], axis=None), np.sort(gradient, axis=None), gradient):
        return "its numbers are right but out of order: look for a transpose or a reshape"
    return (
        f"it {_UNEXPLAINED}, by {np.linalg.norm(seen[1] - gradient) / np.linalg.norm(gradient):.0%}"
    )


def _differ(first: Sequence[float] | np.ndarray, second: np.ndarray, whole: np.ndarray) -> bool:
    return bool(np.linalg.norm(first - second) > _CLOSE * np.linalg.norm(whole))
