"""The runs that lists in the form have queued."""

from collections import deque
from collections.abc import Callable
from typing import Any

from ufldl_core.data import Source
from ufldl_core.runs.preparation import Prepared, preparation_key, prepare
from ufldl_core.runs.training import Training
from ufldl_core.settings import Settings
from ufldl_gui.state.library import Entry


class Sweep:
    """Hands out one run at a time. Those that can share their patches follow each other."""

    def __init__(self, wanted: list[Settings], source: Source, given: dict[str, Any]) -> None:
        groups: dict[object, list[Settings]] = {}
        for settings in wanted:
            groups.setdefault(preparation_key(settings), []).append(settings)
        self.waiting = deque(settings for group in groups.values() for settings in group)
        self.count, self._source, self._given = len(wanted), source, given
        self.entry: Entry | None = None  # the run whose end starts the next
        self.failures: list[str] = []
        self._prepared: dict[object, Prepared] = {}  # the latest only

    @property
    def place(self) -> int:
        """Of the run that was last taken, from 1."""
        return self.count - len(self.waiting)

    def share(self, progress: float | None) -> float:
        """How much is done, given that of the present run."""
        return (self.place - 1 + (progress or 0)) / self.count

    def put_back(self, entry: Entry | None) -> None:
        """The run that was taken has not started. Resuming `entry` tries again."""
        self.waiting.appendleft(self._taken)
        self.entry = entry

    def take(self) -> Callable[[], Training]:
        """The background work that starts the next run."""
        settings = self._taken = self.waiting.popleft()
        self.entry = None

        def start() -> Training:
            if (key := preparation_key(settings)) not in self._prepared:
                self._prepared.clear()
                self._prepared[key] = prepare(self._source, settings, self._given)
            return Training.start(self._prepared[key], settings)

        return start
