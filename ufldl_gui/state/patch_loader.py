"""Keeps whitened patches ready for the present source and settings."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from ufldl_core.data import Source
from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.progress import report
from ufldl_core.runs.preparation import Prepared, preparation_key, prepare
from ufldl_core.runs.training import Training
from ufldl_core.settings import Settings
from ufldl_gui.state.settings_model import SettingsModel
from ufldl_gui.worker import LatestJob, Priority, Worker

_TYPING_PAUSE = 400  # ms


class PatchLoader(QObject):
    """Prepares the data again whenever a setting that shapes it changes."""

    changed = Signal()  # loading began or ended, or `notes` or `objection` changed
    delivered = Signal()  # `prepared` is new
    failed = Signal(object)

    def __init__(self, parent: QObject, worker: Worker, settings_model: SettingsModel) -> None:
        super().__init__(parent)
        self.source: Source = ()
        self.prepared: Prepared | None = None
        self.notes: list[str] = []  # how the preset adapts to the data
        self.objection: SettingError | None = None  # a value that cannot work on this data
        self._settings_model, self._job = settings_model, LatestJob(worker, Priority.LONG)
        self._warm_up, self._warmed = LatestJob(worker), set[tuple[Any, ...]]()
        self._key: tuple[Any, ...] | None = None  # of what is prepared, or on its way
        self._last_good: tuple[Source, dict[str, Any]] = (self.source, {})
        self._waiting: Callable[[Prepared, Settings], object] | None = None
        self._timer = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._timer.timeout.connect(self._refresh)
        settings_model.changed.connect(self._settings_changed)

    @property
    def loading(self) -> bool:
        return self._job.busy or self._timer.isActive()

    def load(self, source: Source, chosen: dict[str, Any] | None = None) -> None:
        """Switch to other data. If it cannot be read, the last good source comes back."""
        self.source, self._key = source, None
        self._settings_model.describe_data(chosen or {})
        self._refresh()

    def when_ready(self, then: Callable[[Prepared, Settings], object] | None) -> None:
        """Call `then` once the patches match the settings; None withdraws the request."""
        self._waiting = then
        self._warm_up.cancel()
        if then:
            self._refresh()

    def cancel(self) -> None:
        self._timer.stop()
        self._waiting = None
        if self._job.busy:
            self._job.cancel()
            self._give_up()
        self.changed.emit()

    def _wanted_key(self) -> tuple[Any, ...]:
        model = self._settings_model
        return (*preparation_key(model.settings), *map(id, model.given.values()))

    def _settings_changed(self) -> None:
        if self._wanted_key() == self._key:
            self._refresh()
        else:
            self._timer.start()
            self.changed.emit()

    def _refresh(self) -> None:
        self._timer.stop()
        source, settings = self.source, self._settings_model.settings
        self.objection = None
        if self._wanted_key() != self._key:
            self._key, given = self._wanted_key(), self._settings_model.given
            data = self._settings_model.only("reading", "sampling")

            def work() -> Prepared:
                report("Reading the data")
                return prepare(source, settings, given)

            self._warm_up.cancel()
            self._job.submit(
                work, lambda prepared: self._arrived(prepared, source, data), self._failed
            )
        elif self.prepared and not self._job.busy:
            self._review(self.prepared, settings)
        self.changed.emit()

    def _arrived(self, prepared: Prepared, source: Source, chosen: dict[str, Any]) -> None:
        self.prepared, self._last_good = prepared, (source, chosen)
        self.delivered.emit()
        self._refresh()

    def _review(self, prepared: Prepared, settings: Settings) -> None:
        self.notes = []
        then, self._waiting = self._waiting, None
        try:
            prepared.resolve(settings, self.notes)
        except SettingError as error:
            self.objection = error
            if then:
                self.failed.emit(error)
            return
        kernels = (
            settings.model,
            settings.solver,
            settings.smoothing == 0,
            settings.penalty == "sqrt",
        )
        if then:
            then(prepared, settings)
        elif kernels not in self._warmed and not self._warm_up.busy:
            self._warm_up.submit(
                lambda: _rehearse(prepared, settings),
                lambda _: self._warmed.add(kernels),
                lambda _: None,
            )

    def _failed(self, error: UfldlError) -> None:
        self._waiting = None
        if isinstance(error, SettingError) and error.setting:
            self._key, self.objection = None, error
        else:
            self._give_up()
        self.changed.emit()
        self.failed.emit(error)

    def _give_up(self) -> None:
        self._key = None
        if self._last_good[0] is not self.source:
            self.source, chosen = self._last_good
            self._settings_model.describe_data(chosen)


def _rehearse(prepared: Prepared, settings: Settings) -> None:
    """One step that is thrown away, so that the kernels compile while the user looks around."""
    Training.start(prepared, settings).step()
