"""The window. It shows and asks; ufldl_core computes."""

import PySide6.QtCore  # noqa: F401  (first, or pyqtgraph and QtAwesome may pick another binding)

from ufldl_gui.app import watch

__all__ = ["watch"]
