"""Training and encoding on the rows of a matrix exactly as they are, for the estimators."""

from dataclasses import replace
from typing import Any

import numpy as np

from ufldl_core import kernels
from ufldl_core.runs.driver import finish
from ufldl_core.runs.pieces import Pieces, set_aside_pieces
from ufldl_core.runs.preparation import Prepared
from ufldl_core.runs.record import Origin
from ufldl_core.runs.run import Run
from ufldl_core.runs.training import Training
from ufldl_core.settings import Settings
from ufldl_core.whitening import Whitening

_ROWS = 256


def train_on_rows(rows: np.ndarray, settings: Settings, **pieces: Any) -> Run:
    """Train on float32 `rows` (m, n). `pieces` are arrays for `start` and `group_matrix`."""
    values, given = set_aside_pieces(pieces)
    settings, size, no_rows = settings.with_derived_values(**values), rows.shape[1], rows[:0].copy()
    variances = np.full(size, np.mean(np.square(rows[:: len(rows) // 2000 + 1])))
    unchanged = Whitening(
        "none", "", np.zeros(size), variances, np.eye(size), np.ones(size), size, 1
    )
    prepared = Prepared(
        origin=Origin("Array", "", "array"),
        patches=rows,
        whitening=unchanged,
        evaluation=no_rows,
        unfiltered=no_rows,
        held_out=False,
        resolved={},
        notes=(),
        pieces=Pieces.load(settings, given),
    )
    return finish(Training.start(prepared, settings))


def encode_rows(run: Run, weights: np.ndarray, rows: np.ndarray, sparsity: float) -> np.ndarray:
    """The codes of `rows` (m, n) under the run's model, with these weights and this λ."""
    settings = run.settings.with_derived_values(sparsity=sparsity)
    run = replace(run, settings=settings, state={"weights": weights})
    # BLAS rounds a product of a few rows differently, and a code must not depend on its company.
    whole = np.zeros((-(-len(rows) // _ROWS) * _ROWS, rows.shape[1]), np.float32)
    whole[: len(rows)] = rows
    with kernels.threads.cores():
        return run.model.encode(run, whole)[: len(rows)]
