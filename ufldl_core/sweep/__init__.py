"""Training every combination of lists of settings. docs/sweeps.md describes it."""

from ufldl_core.sweep.folder import is_sweep, run_files, run_name
from ufldl_core.sweep.jobs import Outcome
from ufldl_core.sweep.running import run_sweep

__all__ = ["Outcome", "is_sweep", "run_files", "run_name", "run_sweep"]
