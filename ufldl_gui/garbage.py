"""Collects garbage on the window's thread, and in short pauses.

A worker that collected a discarded plot item would destroy it on the wrong thread. And a full
collection would stall the window for a fifth of a second, nearly all of it spent on modules. So
after each import, what is alive is set aside for good: only its reference counts free it then.
"""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_INTERVAL = 250  # ms


class Collector(QTimer):
    """Takes the place of Python's own collection."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=_INTERVAL)
        self._modules = len(sys.modules)
        self.timeout.connect(self.collect)
        gc.disable()
        self.start()

    def collect(self) -> None:
        """The oldest generation that is due, as Python would."""
        pairs = enumerate(zip(gc.get_count(), gc.get_threshold(), strict=True))
        due = [generation for generation, (count, threshold) in pairs if count > threshold]
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            gc.collect()
            gc.freeze()
        elif due:
            gc.collect(max(due))
