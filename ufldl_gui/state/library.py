"""The runs made or opened in this window. Each is on disk; only the latest stay in memory."""

import itertools
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from ufldl_core.analysis.stability import experiment_key
from ufldl_core.errors import UfldlError
from ufldl_core.export.targets import check_output
from ufldl_core.output import wait_for_lock
from ufldl_core.progress import report
from ufldl_core.runs.run import Run
from ufldl_core.runs.runfile import open_run
from ufldl_core.sweep import run_name
from ufldl_gui.state.labels import Traits, tell_apart
from ufldl_gui.state.recovery import Recovery
from ufldl_gui.worker import Worker

_IN_MEMORY = 3


@dataclass(eq=False)
class Entry:
    """One run in the list: where it is stored, and whether that is current."""

    number: int
    run: Run | None = None  # None once it has been dropped from memory
    title: str = ""
    given_name: str = ""  # the user's own
    traits: Traits | None = None
    telling: str = ""  # how it differs from the others
    details: str = ""  # and what else there is to say
    path: Path | None = None  # the user's own file
    spare: Path | None = None  # the copy in the recovery folder, while there are unsaved changes
    saved: bool = False  # whether `path` holds the latest
    stored: bool = False  # whether `path` or `spare` does
    writing: bool = False
    warned: bool = False  # that no safety copy can be written; it is still tried
    changes: dict[str, Any] = field(default_factory=dict)  # edits to take up when it goes on
    inputs: tuple[str, ...] = ()  # the paths of its data
    experiment: Hashable = None  # equal for runs that differ only in their seed

    @property
    def stem(self) -> str:
        """What to call a file that is made from this run."""
        if self.path:
            return self.path.stem
        return re.sub(r"\W+", "-", self.given_name[:100] or f"{self.title} {self.number}").lower()

    @property
    def name(self) -> str:
        told = f"{self.traits.kind}, {self.telling}" if self.traits and self.telling else ""
        return f"{self.number}. {self.own_name or told or self.title}"

    @property
    def own_name(self) -> str:
        """What the user has called the run, or else its file."""
        return self.given_name or (run_name(self.path) if self.path else "")

    def describe(self, run: Run) -> None:
        self.title, self.traits, self.inputs = run.renamed("").title, Traits.of(run), run.inputs
        self.experiment = experiment_key(run)


class Library(QObject):
    """Lists runs, loads them when asked, and keeps a copy of what is unsaved."""

    changed = Signal()

    def __init__(self, parent: QObject, worker: Worker, recovery: Recovery) -> None:
        super().__init__(parent)
        self.entries: list[Entry] = []
        self.recovery, self._worker, self._numbers = recovery, worker, itertools.count(1)
        self._recent: list[Entry] = []
        self.changed.connect(self.relabel)

    def relabel(self) -> None:
        """Bring what tells the runs apart up to date."""
        labels = tell_apart([entry.traits for entry in self.entries if entry.traits])
        for entry, label in zip(self.entries, labels, strict=True):
            entry.telling, entry.details = label

    def add(self, run: Run) -> Entry:
        entry = Entry(next(self._numbers), given_name=run.name)
        self.entries.append(entry)
        self.update(entry, run)
        self._touch(entry)
        self.changed.emit()
        return entry

    def update(self, entry: Entry, run: Run) -> None:
        if entry.run is not run:
            entry.run, entry.saved, entry.stored = run, False, False
            entry.describe(run)

    def open(
        self, paths: Sequence[Path], then: Callable[[Entry], object], *, spare: bool = False
    ) -> None:
        """List run files; `then` gets the last. A damaged one is reported and stops no other."""

        def read() -> tuple[list[Entry], list[str]]:
            entries, problems = [], []
            for done, path in enumerate(paths):
                report("Opening runs", done / len(paths))
                entry = Entry(0, saved=not spare, stored=True)
                entry.path, entry.spare = (None, path) if spare else (path.absolute(), None)
                try:
                    entry.describe(run := open_run(path))
                    entry.given_name = run.name
                    entries.append(entry)
                except UfldlError as error:
                    problems.append(str(error))
            return entries, problems

        def listed(result: tuple[list[Entry], list[str]]) -> None:
            entries, problems = result
            for entry in entries:
                entry.number = next(self._numbers)
            self.entries += entries
            self.changed.emit()
            if problems:
                self._worker.failed.emit(UfldlError(" ".join(problems[:3])))
            if entries:
                then(entries[-1])

        self._worker.submit(read, listed)

    def loader(self, entry: Entry) -> Callable[[], Run]:
        """A function that gives the entry's present run, for a background job to call."""
        run, name = entry.run, entry.given_name
        return lambda: (run or open_run(entry.spare or entry.path or "")).renamed(name)

    def rename(self, entry: Entry, name: str) -> None:
        """Give a run a name or, with an empty one, take it away. Saving keeps it."""
        if (name := " ".join(name.split())) != entry.given_name and entry in self.entries:
            entry.given_name, entry.saved, entry.stored = name, False, False
            self.checkpoint()
            self.changed.emit()

    def other_seeds(self, entry: Entry) -> Callable[[], Iterator[Run]]:
        """A function that loads, one by one, the runs that differ from this one in their seed."""
        alike = (each for each in self.entries if each.experiment == entry.experiment)
        loaders = [self.loader(each) for each in alike if each is not entry]
        return lambda: (load() for load in loaders)

    def hold(self, entry: Entry, run: Run) -> None:
        """Keep a run that `loader` gave in memory."""
        entry.run = entry.run or run
        self._touch(entry)

    def checkpoint(self) -> None:
        """Copy unsaved changes to the recovery folder, in the background."""
        for entry in self.entries:
            if not entry.stored and not entry.writing:
                self._write(entry, self._spare_path(entry), spare=True)

    def save(
        self, entry: Entry, path: Path, inputs: Sequence[str | Path], then: Callable[[], object]
    ) -> None:
        """Write the user's own file. They have agreed to replace what is there, short of data."""

        def saved() -> None:
            for other in [each for each in self.entries if each is not entry and each.path == path]:
                other.path, other.saved = None, False
                other.stored = other.stored and other.spare is not None
                if not other.run and not other.spare:
                    self.remove([other])
            self.changed.emit()
            then()

        self._write(entry, path, spare=False, inputs=inputs, then=saved)

    def remove(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self.entries.remove(entry)
            self.discard(self._spare_path(entry))
        self._recent = [entry for entry in self._recent if entry in self.entries]
        self.changed.emit()

    def store_all(self) -> None:
        """Write every unsaved change to the recovery folder now."""
        for entry in self.entries:
            if not entry.stored:
                self.loader(entry)().save(self._spare_path(entry), overwrite=True)

    def _spare_path(self, entry: Entry) -> Path:
        return entry.spare or self.recovery.folder / f"run-{entry.number}.npz"

    def discard(self, *paths: Path) -> None:
        """Delete copies in the recovery folder, after any write to them."""
        for path in paths:
            self._worker.submit(partial(wait_for_lock, path, partial(path.unlink, missing_ok=True)))

    def _write(
        self,
        entry: Entry,
        path: Path,
        *,
        spare: bool,
        inputs: Sequence[str | Path] = (),
        then: Callable[[], object] | None = None,
    ) -> None:
        version, name, loader = entry.run, entry.given_name, self.loader(entry)

        def written(_: None) -> None:
            entry.writing, current = False, entry.run is version or entry.run is None
            current = current and name == entry.given_name
            entry.stored = entry.stored or current
            if spare:
                entry.spare = path
            else:
                entry.path, entry.saved = path, current
                if current:
                    self.discard(self._spare_path(entry))
                    entry.spare = None
            self._forget_old()
            self.changed.emit()
            if then:
                then()

        def failed(error: UfldlError) -> None:
            entry.writing = False
            if not spare:
                self._worker.failed.emit(error)
            elif not entry.warned:
                entry.warned, advice = True, "This run has no safety copy, so save it yourself."
                self._worker.failed.emit(UfldlError(f"{advice} {error}"))

        def write() -> None:
            check_output(path, inputs, overwrite=True)
            loader().save(path, overwrite=True)

        entry.writing = True
        self._worker.submit(write, written, failed)

    def _touch(self, entry: Entry) -> None:
        self._recent = [*(other for other in self._recent if other is not entry), entry]
        self._forget_old()

    def _forget_old(self) -> None:
        for entry in self._recent[:-_IN_MEMORY]:
            if entry.stored:
                entry.run = None
                self._recent.remove(entry)
