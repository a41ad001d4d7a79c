"""The window. It shows and asks; ufldl_core computes."""

from contextlib import suppress

from ufldl_gui.app import watch

# First, or pyqtgraph and QtAwesome may pick another binding. `app` explains a failure.
with suppress(ImportError):
    import PySide6.QtCore  # noqa: F401

__all__ = ["watch"]
