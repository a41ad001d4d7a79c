"""Checking a student's own cost functions, and training with them. docs/solutions.md has more."""

from ufldl_core.solutions.diagnosis import Verdict, check_solution
from ufldl_core.solutions.templates import write_template

__all__ = ["Verdict", "check_solution", "write_template"]
