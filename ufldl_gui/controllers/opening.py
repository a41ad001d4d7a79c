"""Opening things: data, runs, sweeps, bases learned elsewhere, and runs that were left unsaved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QWidget

from ufldl_core.data import paths_of
from ufldl_core.errors import MissingData, SettingError, UfldlError
from ufldl_core.export.recipes import nearest_preset
from ufldl_core.runs.imported import import_basis, measure_basis
from ufldl_core.runs.saving import is_run_file
from ufldl_core.settings import DEFAULT_PRESET, IN_MEMORY, settings_in
from ufldl_core.sweep import is_sweep, run_files
from ufldl_gui.dialogs.importing import ImportDialog
from ufldl_gui.dialogs.pickers import BASIS_FILES, DATA_FILES, Pickers, confirmed
from ufldl_gui.state.session import Session
from ufldl_gui.widgets.banner import Banner
from ufldl_gui.worker import Priority

_MOST_RECENT = 8


def recent() -> list[list[Path]]:
    """What was opened lately, the latest first."""
    # A list of one comes back as a string, which PySide would cut at the NUL if asked for a list.
    stored: Any = QSettings().value("recent") or []
    entries = [stored] if isinstance(stored, str) else stored
    return [[Path(name) for name in entry.split("\0")] for entry in entries]


def _remember(paths: Sequence[Path]) -> None:
    latest = [path.absolute() for path in paths]
    entries = [latest, *(entry for entry in recent() if entry != latest)][:_MOST_RECENT]
    QSettings().setValue("recent", ["\0".join(map(str, entry)) for entry in entries])


@dataclass
class Opening:
    """The flows that bring data, runs and bases into the window."""

    window: QWidget
    session: Session
    pickers: Pickers
    problems: Banner

    def choose_files(self) -> None:
        self.pickers.open_files("Open data or runs", DATA_FILES, self.open)

    def choose_folder(self) -> None:
        self.pickers.open_folder("Open a folder of pictures, or a sweep", self.open)

    def choose_basis(self) -> None:
        self.pickers.open_file("Import a basis", BASIS_FILES, self._import_basis)

    def open(
        self,
        paths: list[Path],
        *,
        ask: bool = True,
        offer: Callable[[list[Path]], bool] = lambda _: False,
    ) -> None:
        """Runs are listed. Data goes through the import dialog, or without `ask` straight in.

        `offer` gets the data first, and says whether it has taken it.
        """

        def sort_out() -> tuple[list[Path], list[Path]]:
            runs, data = [], []
            for path in paths:
                if is_sweep(path):
                    runs += run_files(path)
                elif is_run_file(path):
                    runs.append(path)
                else:
                    data.append(path)
            return runs, data

        def sorted_out(found: tuple[list[Path], list[Path]]) -> None:
            runs, data = found
            if runs:
                _remember([path for path in paths if path not in data])
                self.session.library.open(runs, self.session.show)
            if not data or offer(data):
                return
            if ask:
                self._review(data, {})
            else:
                self._load(data, {})

        self.problems.hide()
        self.session.workers.files.submit(sort_out, sorted_out)

    def open_samples(self) -> None:
        self.session.patch_loader.load(())

    def review_data(self) -> None:
        patch_loader, settings_model = self.session.patch_loader, self.session.settings_model
        self._review(
            [Path(path) for path in paths_of(patch_loader.source)],
            settings_model.only("reading", "sampling"),
        )

    def reuse(self) -> None:
        """Set up the shown run's settings and, where it was read from files, its data."""
        settings_model = self.session.settings_model
        if run := self.session.run:
            preset, values = nearest_preset(run.first_settings if run.is_steered else run.settings)
            own = {name: values[name] for name in values if name not in settings_in("reading")}
            settings_model.lists.clear()
            settings_model.use(preset, own | settings_model.only("reading"))
            if run.given_groups:  # Its file may have gone, or changed.
                settings_model.give("group_matrix", run.groups.matrix)
            if run.settings.start:
                settings_model.give("start", run.at(0))
            self.reuse_data(settings_model.only("sampling"))

    def train_on(self) -> None:
        """Start a new run from the shown basis, with the loaded data and the form's settings."""
        if run := self.session.run:
            self.session.settings_model.give("start", run)
            self.session.train()

    def measure_basis(self) -> None:
        """Add the shown basis to the list again, as a run on the loaded data."""
        session, model = self.session, self.session.settings_model
        basis, source = session.run, session.patch_loader.source
        if basis is None:
            return
        # Unless the user has picked a model, the basis is measured by the one that suits it.
        preset = None if model.preset == DEFAULT_PRESET else model.preset
        values = {k: v for k, v in model.chosen.items() if k not in ("features", "start")}
        values |= {k: v for k, v in model.given.items() if values.get(k) == IN_MEMORY}
        session.workers.kernels.submit(
            lambda: measure_basis(basis, source, preset, values),
            lambda run: session.show(session.library.add(run)),
            priority=Priority.LONG,
        )

    def reuse_data(self, sampling: dict[str, Any] | None = None) -> None:
        """Load the shown run's data, with the values that the user had given for it."""
        if (run := self.session.run) and run.origin.is_on_disk:
            names = filter(run.settings.is_user_set, settings_in("reading", "sampling"))
            chosen = {name: getattr(run.settings, name) for name in names}
            self.session.patch_loader.load(run.origin.paths, (sampling or {}) | chosen)

    def offer_left_over(self, banner: Banner) -> None:
        library = self.session.library
        paths = library.recovery.left_over()
        count = "One unsaved run" if len(paths) == 1 else f"{len(paths)} unsaved runs"

        def restore() -> None:
            library.open(paths, self.session.show, spare=True)

        def discard() -> None:
            if confirmed(self.window, f"Discard {count.lower()} for good, unseen?"):
                library.discard(*paths)
            else:
                banner.show()

        if paths:
            text = f"{count} {'was' if len(paths) == 1 else 'were'} kept from last time."
            banner.say(text, {"Restore": restore, "Discard…": discard})

    def _review(self, paths: list[Path], values: dict[str, Any]) -> None:
        session = self.session
        dialog = ImportDialog(
            self.window, session.workers.files, paths, session.settings_model.preset, values
        )
        dialog.chosen.connect(lambda chosen: self._load(paths, chosen))
        dialog.open()

    def _load(self, paths: list[Path], chosen: dict[str, Any]) -> None:
        if paths:
            _remember(paths)
        self.session.patch_loader.load(paths, chosen)

    def _import_basis(self, path: Path) -> None:
        session = self.session

        def read(reading: dict[str, Any]) -> None:
            session.workers.files.submit(
                lambda: import_basis(path, **reading),
                lambda run: session.show(session.library.add(run)),
            )

        dialog = ImportDialog(
            self.window,
            session.workers.files,
            [path],
            session.settings_model.preset,
            {},
            basis=True,
        )
        dialog.chosen.connect(read)
        dialog.open()

    def explain(self, error: UfldlError) -> None:
        """Show a failure, with a button for its remedy where there is one."""
        session, pickers = self.session, self.pickers
        if isinstance(error, MissingData):
            title = "Find the run's data"
            choices = {
                "Find files…": lambda: pickers.open_files(title, DATA_FILES, session.resume),
                "Find folder…": lambda: pickers.open_folder(title, session.resume),
            }
            self.problems.say(str(error), choices)
        elif isinstance(error, SettingError) and error.setting in settings_in("reading"):
            self.problems.say(str(error), {"Review the data…": self.review_data})
        elif error is not session.patch_loader.objection:  # which is flagged beside its field
            self.problems.say(str(error))
