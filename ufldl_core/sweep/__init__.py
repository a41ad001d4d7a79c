"""Training every combination of lists of settings. docs/sweeps.md describes it."""

from ufldl_core.sweep.jobs import Outcome, run_files
from ufldl_core.sweep.running import run_sweep

__all__ = ["Outcome", "run_files", "run_sweep"]
