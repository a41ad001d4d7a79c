"""A sweep as a table, one row per run."""

from typing import Any

import numpy as np

from ufldl_core.analysis import statistics
from ufldl_core.analysis.evaluation import contributions, variance_explained
from ufldl_core.features import active_shares, is_dead
from ufldl_core.runs.run import Run
from ufldl_core.sweep.jobs import Outcome

_FIGURES = (
    "iterations",
    "seconds",
    "cost",
    "lambda",
    "held_out",
    "variance_explained",
    "active_share",
    "code_kurtosis",
    "dead_features",
    "topographic_order",
)


def summary_row(outcome: Outcome, run: Run | None) -> dict[str, Any]:
    """The job's values, its figures, and how it ended. None stands for no figure."""
    job = outcome.job
    return {
        **job.varied,
        **dict.fromkeys(_FIGURES),
        **(_figures(run) if run else {}),
        "status": "finished" if run else "failed",
        "reason": outcome.reason,
        "file": job.path.name if job.path.exists() else None,
    }


def _figures(run: Run) -> dict[str, Any]:
    codes = contributions(run)
    kurtosis = statistics.typical_kurtosis(codes)
    figures = {
        "iterations": run.iteration,
        "seconds": round(run.seconds, 3),
        "cost": run.history["cost"][-1],
        "lambda": run.settings.sparsity if run.uses("sparsity") else None,
        "held_out": run.held_out,
        "variance_explained": variance_explained(run),
        "active_share": active_shares(codes).mean(),
        "code_kurtosis": None if np.isnan(kurtosis) else kurtosis,
        "dead_features": np.sum(is_dead(run.weights) | statistics.is_unused(codes)),
    }
    if run.topographic and len(run.weights) >= statistics.SMALLEST_MAP:
        figures["topographic_order"] = statistics.topographic_order(run.weight_tiles)[0]
    return figures
