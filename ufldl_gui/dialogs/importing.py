"""Shows how a file would be read, and lets the user correct it before anything is trained."""

from math import isqrt
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidgetItem, QWidget

from ufldl_core.data import ArrayInfo, list_arrays
from ufldl_core.data.shape import unused_by_data
from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.render.grid import normalise_tiles, to_uint8
from ufldl_core.runs.preview import Preview, preview_basis, preview_data
from ufldl_core.settings import settings_in
from ufldl_gui.state.settings_model import SettingsModel
from ufldl_gui.widgets.builders import (
    STRETCH,
    Placeholder,
    and_more,
    column,
    dialog_buttons,
    heading,
    holding,
    label,
    row,
    scrolling,
    table,
    tooltip,
)
from ufldl_gui.widgets.fields import Fields
from ufldl_gui.widgets.tile_view import TileView
from ufldl_gui.worker import LatestJob, Priority, Worker

_SHOWN = 144
_TYPING_PAUSE = 200  # ms
_OF_PICTURES = "Stripes or shear mean a wrong layout. Grain may be only the noise in your data."
_OF_VECTORS = "Each curve should be one sample, such as a spectrum. If not, change the layout."


class ImportDialog(QDialog):
    """For data to learn from or, with `basis`, for a basis that was learned elsewhere."""

    chosen = Signal(dict)  # the reading and sampling settings that the user set

    def __init__(
        self,
        parent: QWidget,
        worker: Worker,
        paths: list[Path],
        preset: str,
        values: dict[str, Any],
        *,
        basis: bool = False,
    ) -> None:
        super().__init__(parent)
        name = paths[0].name if paths else "the sample photographs"
        self.setWindowTitle(f"Import {name}{and_more(paths)}")
        self._paths, self._basis, self._applicable = paths, basis, set[str]()
        self._objection: SettingError | None = None
        self._listing = LatestJob(worker, Priority.URGENT)
        self._previewing = LatestJob(worker, Priority.LONG)
        self.settings_model = SettingsModel(self, preset)
        self.settings_model.use(preset, values)

        self.arrays = table("Arrays found", "Array", "Shape", "Type")
        self.arrays.setMaximumHeight(130)
        self.arrays.hide()
        self.arrays.itemSelectionChanged.connect(self._array_picked)
        self.reading = Fields(settings_in("reading"), self.settings_model)
        self.sampling = Fields([] if basis else settings_in("sampling"), self.settings_model)
        self._reading_title, sampling_title = heading("Reading"), heading("Sampling")
        form = column(
            self.arrays, self._reading_title, self.reading, sampling_title, self.sampling, STRETCH
        )
        form.setContentsMargins(0, 0, 6, 0)
        options = scrolling(holding(form), "Options")
        options.setFixedWidth(26 * self.fontMetrics().horizontalAdvance("M"))

        self.grid, self.facts = TileView("Preview", zoomable=True), label(wrap=True)
        self.picture = TileView("The first picture", zoomable=True)
        self._whole = holding(column(label("The first picture"), self.picture, grow=self.picture))
        self._cut = label("Patches")
        views = row(self._whole, column(self._cut, self.grid, grow=self.grid), grow=(1, 1))
        self._advice = advice = label(wrap=True, quiet=True)
        self.placeholder = Placeholder(column(views, advice, self.facts, grow=views), "Reading…")
        self.placeholder.hint.setForegroundRole(QPalette.ColorRole.Text)  # It may be a question.
        buttons = dialog_buttons(self, "Import")
        self.ok = buttons.button(QDialogButtonBox.StandardButton.Ok)
        body = row(options, self.placeholder, grow=self.placeholder)
        self.setLayout(column(body, buttons, grow=body, margin=10))
        if basis:
            sampling_title.hide()
            advice.hide()
        self.resize(1040, 600)

        self._timer = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._timer.timeout.connect(self._preview)
        self.settings_model.changed.connect(self._changed)
        self.accepted.connect(
            lambda: self.chosen.emit(self.settings_model.only("reading", "sampling"))
        )
        self.finished.connect(self._stop)
        self._changed()
        self._timer.start(0)
        if len(paths) == 1:
            self._listing.submit(lambda: list_arrays(paths[0]), self._list, lambda _: None)

    def _list(self, arrays: list[ArrayInfo]) -> None:
        for array in arrays:
            item = QTreeWidgetItem(
                self.arrays, [array.name, " x ".join(map(str, array.shape)), array.dtype]
            )
            item.setDisabled(not array.usable)
            item.setToolTip(0, tooltip(array.reason or array.name))
        self.arrays.setVisible(bool(arrays))

    def _array_picked(self) -> None:
        for item in self.arrays.selectedItems():
            self.settings_model.edit("variable", item.text(0))

    def _changed(self) -> None:
        self._previewing.cancel()
        self.ok.setEnabled(False)
        self._refresh_fields()
        self._timer.start(_TYPING_PAUSE)

    def _preview(self) -> None:
        paths, basis, settings = self._paths, self._basis, self.settings_model.settings

        def work() -> Preview:
            found = preview_basis(paths[0], settings) if basis else preview_data(paths, settings)
            some = found.patches[: _SHOWN // 4 if found.patches.ndim == 2 else _SHOWN]
            picture = None if found.picture is None else to_uint8(found.picture[None])
            some = normalise_tiles(some) if basis else to_uint8(some)
            return found._replace(patches=some, picture=picture)

        self._previewing.submit(work, self._show, self._refuse)

    def _show(self, preview: Preview) -> None:
        self._objection, self._applicable = None, set(preview.reading)
        vectors = preview.reading.get("item_type") == "vectors"
        self._advice.setText(_OF_VECTORS if vectors else _OF_PICTURES)
        self.placeholder.say("")
        for widget in (self._whole, self._cut):
            widget.setVisible(preview.picture is not None)
        self.picture.show_tiles(preview.picture)
        square = isqrt(len(preview.patches) - 1) + 1  # A topographic map keeps its shape.
        self.grid.show_tiles(preview.patches, square if self._basis else None)
        self.facts.setText("\n".join(preview.facts))
        self.ok.setEnabled(not self.settings_model.mistakes)
        self._refresh_fields()

    def _refuse(self, error: UfldlError) -> None:
        self._objection = error if isinstance(error, SettingError) else None
        if self._objection:
            self._applicable |= {"layout", "item_type", "item_shape", str(self._objection.setting)}
        self.placeholder.say(str(error))
        self._refresh_fields()

    def _refresh_fields(self) -> None:
        reading, model = set(settings_in("reading")), self.settings_model
        unused = ((reading - self._applicable) | unused_by_data(model.settings)) - set(model.chosen)
        self.reading.refresh(unused)
        self.sampling.refresh(unused)
        self._reading_title.setVisible(not reading <= unused)

    def _stop(self) -> None:
        self._timer.stop()
        self._listing.cancel()
        self._previewing.cancel()
