"""Columns as CSV, and a run's history as columns."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ufldl_core.export.targets import check_output
from ufldl_core.output import writing
from ufldl_core.runs.history import FIGURES
from ufldl_core.runs.run import Run

Columns = Mapping[str, Sequence[Any] | np.ndarray]

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_table(columns: Columns, path: str | Path, *, overwrite: bool = False) -> None:
    """Write columns of equal length as CSV. A run file is replaced only with `overwrite`."""
    check_output(path, overwrite=overwrite)
    with writing(path) as file:
        file.write(as_csv(columns))


def as_csv(columns: Columns) -> bytes:
    """UTF-8 with a header row. Numbers keep all their digits, and None is an empty cell."""
    text = io.StringIO()
    rows = [columns, *zip(*columns.values(), strict=True)]
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def _cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def history(run: Run) -> Columns:
    """One row per iteration, under the run file's names."""
    columns = {"iteration": np.arange(1, run.iteration + 1)}
    columns |= {name: run.history[name] for name in FIGURES}
    columns |= {f"cost_{name}": column for name, column in run.terms.items()}
    if run.uses("sparsity"):
        columns["lambda"] = np.full(run.iteration, run.settings.sparsity)
        for change in reversed(run.changes):
            columns["lambda"][: change.iteration] = change.before
    return columns
