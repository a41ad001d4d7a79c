"""The exercises' functions, empty, for a student to fill in."""

import textwrap
from pathlib import Path

from ufldl_core.errors import UfldlError
from ufldl_core.output import writing
from ufldl_core.solutions.exercises import EXERCISES, ICA, Exercise

_HEAD = '''"""Write any of these functions, and test them with: ufldl check FILE

Patches are columns. Each function returns its cost, and a gradient shaped like its variable.
"""

import numpy as np
'''


def write_template(path: str | Path) -> None:
    """Write the empty functions to a new file. One that exists is never replaced.

    Parameters
    ----------
    path
        A .py file gets them all. A .m file gets the one that it is named after, or else all.

    Examples
    --------
    >>> write_template("solution.py")  # doctest: +SKIP
    """
    path = Path(path)
    if path.suffix.lower() == ".py":
        text = "\n\n".join([_HEAD, *map(_in_python, EXERCISES.values())])
    elif path.suffix.lower() == ".m":
        wanted = [EXERCISES[path.stem]] if path.stem in EXERCISES else EXERCISES.values()
        text = "\n".join(map(_in_octave, wanted))
    else:
        raise UfldlError(f"Cannot write {path}: a template's name must end in .py or .m.")
    if path.exists():
        raise UfldlError(
            f"{path} exists, and may hold your work, so it is kept. Choose another name."
        )
    with writing(path) as file:
        file.write(text.encode())


def _describe(exercise: Exercise) -> str:
    return f"The cost, and its gradient in {exercise.variable}.\n\n{exercise.cost}"


def _in_python(exercise: Exercise) -> str:
    body = f'"""{_describe(exercise)}\n"""\nraise NotImplementedError\n'
    return f"def {exercise.name}({', '.join(exercise.arguments)}):\n{textwrap.indent(body, '    ')}"


def _in_octave(exercise: Exercise) -> str:
    lines = [f"% {line}".rstrip() for line in _describe(exercise).splitlines()]
    lines.append(f"% {exercise.variable} arrives as one column, and grad is returned as one.")
    if exercise.name == ICA:
        lines.append("weightMatrix = reshape(weightMatrix, numFeatures, visibleSize);")
    elif "featureMatrix" in exercise.arguments:
        lines.append("weightMatrix = reshape(weightMatrix, visibleSize, numFeatures);")
        lines.append("featureMatrix = reshape(featureMatrix, numFeatures, size(patches, 2));")
    lines += ["", "cost = 0;", f"grad = zeros(size({exercise.variable}));", "", "grad = grad(:);"]
    body = textwrap.indent("\n".join(lines), "    ")
    return (
        f"function [cost, grad] = {exercise.name}({', '.join(exercise.arguments)})\n{body}\nend\n"
    )
