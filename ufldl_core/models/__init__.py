"""One module for each model: its settings, preprocessing, solver, encoder and checks."""

from ufldl_core.models.base import Fit, Model
from ufldl_core.models.registry import MODELS, model_for, resolve_settings

__all__ = ["MODELS", "Fit", "Model", "model_for", "resolve_settings"]
