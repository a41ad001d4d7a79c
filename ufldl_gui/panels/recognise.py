"""Classify labelled images with the shown run's features, and see what it gets right and why."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtWidgets import QGridLayout, QTabWidget

from ufldl_core.data.own_files import is_result, write_array
from ufldl_core.errors import UfldlError
from ufldl_core.export.tables import write_table
from ufldl_core.export.targets import check_output
from ufldl_core.output import writing
from ufldl_core.render.grid import normalise_tiles, to_uint8
from ufldl_core.tasks.recognition.classification import Classification, classify
from ufldl_core.tasks.recognition.features import pool_images
from ufldl_core.tasks.recognition.study import Study, study_in_stages
from ufldl_core.tasks.recognition.textures import sample_for
from ufldl_gui.dialogs.sources import FILE, FILES, FOLDER, SourceList
from ufldl_gui.panels.panel import Context, Panel
from ufldl_gui.widgets.builders import (
    Placeholder,
    button,
    column,
    heading,
    holding,
    label,
    named,
    row,
    scrolling,
    show_text,
)
from ufldl_gui.widgets.named_rows import ConfusionMatrix, TileRows
from ufldl_gui.widgets.study_view import StudyView
from ufldl_gui.widgets.tile_view import TileView
from ufldl_gui.worker import LatestJob, Priority

_SAMPLE = "Sample textures"
_HINT = (
    "Classify applies the shown run's features all over each image, and "
    "a linear classifier learns from them. The preset Recognition is made for this."
)
_READINGS = {
    "Accuracy": "All but raw pixels share the run's whitening and pooling, so the gap between the "
    "bars is what learning adds. Random patches often come close. Below: the same with fewer "
    "labels, and the run at earlier iterations.",
    "Mistakes": "Each row is a true class, and each column an answer. Blue is right and red is "
    "wrong. Click a cell, or use the arrow keys, to see its images.",
    "Telling features": "The features that speak most for each class, the strongest first, each "
    "with the sign that it speaks with.",
}
_MOST_SHOWN, _TELLING = 64, 12


class RecognisePanel(Panel):
    """The result stays when another run is shown, under the number of the run that it is of."""

    reading = "Features are as good as what they let a simple classifier do with new images."
    follows_data = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.job = LatestJob(self.session.workers.kernels, Priority.LONG)
        self._reading = LatestJob(self.session.workers.pictures, Priority.URGENT)
        self.result: Classification | None = None
        self.study: Study | None = None
        self._inputs: list[Path] = []

        self.headline, self.notes = heading(""), label(wrap=True, quiet=True)
        self.headline.setWordWrap(True)
        self.accuracy, self.matrix = StudyView(), ConfusionMatrix("Confusion matrix")
        self.cell, self.behind = label(wrap=True), TileView("The images behind the cell")
        self.telling = TileRows("Each class's most telling features")
        self.matrix.picked.connect(self._show_cell)
        images = column(self.cell, self.behind, grow=self.behind)
        mistakes = row(self.matrix, images, grow=(3, 2), margin=4)
        self.tabs = named(QTabWidget(documentMode=True), "Views")
        views = (self.accuracy, holding(mistakes), self.telling)
        for title, view in zip(_READINGS, views, strict=True):
            self.tabs.addTab(scrolling(view, title), title)
        self.tabs.currentChanged.connect(self._explain)
        self._body = Placeholder(
            column(self.headline, self.notes, self.tabs, grow=self.tabs), _HINT
        )
        self.set_content(column(self._controls(), self._body, grow=self._body, margin=4))
        self.view_state.switched.connect(self.refresh)
        self.refresh()

    def _controls(self) -> QGridLayout:
        pickers, either = self.pickers, [FOLDER, FILES]
        self.images = SourceList("Images", pickers, [_SAMPLE, "The run's own data"], either)
        self.test = SourceList("Test images", pickers, ["A fifth of the images"], either)
        self.labels, self.test_labels = (
            SourceList(name, pickers, ["From folders or the format"], [FILE])
            for name in ("Labels", "Test labels")
        )
        self.start, self.cancel = button("Classify", self._start), button("Cancel", self._cancel)
        tip = "Save the report, or each image's pooled features."
        self.save = button("Save…", self._save, tip)
        grid = QGridLayout()
        lines = (
            (label("Images"), self.images, label("Labels"), self.labels, self.start, self.cancel),
            (label("Test on"), self.test, label("Labels"), self.test_labels, self.save),
        )
        for line, widgets in enumerate(lines):
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, line, place, 1, 1 + (widget is self.save))
        grid.setColumnStretch(1, 1)
        grid.setColumnStretch(3, 1)
        for source in (self.images, self.test):
            source.currentIndexChanged.connect(self.refresh)
        return grid

    def refresh(self) -> None:
        """Enable what can be used now."""
        own = self.images.currentText() != _SAMPLE or bool(self.images.paths)
        self.labels.setEnabled(own)
        self.test.setEnabled(own)
        self.test_labels.setEnabled(own and bool(self.test.paths))
        self.start.setEnabled(self.session.run is not None and not self.job.busy)
        self.cancel.setEnabled(self.job.busy)
        self.save.setEnabled(self.result is not None and not self.job.busy)

    def take_files(self, paths: list[Path]) -> bool:
        self.images.choose(paths)
        return True

    def _explain(self) -> None:
        self.explain(_READINGS[self.tabs.tabText(self.tabs.currentIndex())])

    def _submit(self, work: Callable[[], Any], done: Callable[[Any], None]) -> None:
        self.job.submit(work, done, self._failed)
        self.refresh()

    def _start(self) -> None:
        run, entry = self.view_state.run, self.session.entry
        if run is None or entry is None:
            return
        data, labels, test, test_labels = (
            each.paths if each.isEnabled() else []
            for each in (self.images, self.labels, self.test, self.test_labels)
        )
        sample, inputs = not self.labels.isEnabled(), [*data, *labels, *test, *test_labels]
        given = {
            "data": data or None,
            "labels": next(iter(labels), None),
            "test": test or None,
            "test_labels": next(iter(test_labels), None),
        }
        name = f"Run {entry.number} on {self.images.currentText() if data else 'its own data'}"
        name = f"Run {entry.number} on the sample textures" if sample else name

        def work() -> Classification:
            keywords: dict[str, Any] = sample_for(run) if sample else given
            return classify(run, **keywords)

        self._submit(work, partial(self._present, name, inputs))

    def _present(self, name: str, inputs: list[Path], result: Classification) -> None:
        self.result, self._inputs = result, inputs
        self._body.say("")
        self._explain()
        self.headline.setText(f"{name}: {result.describe()}.")
        show_text(self.notes, " ".join(result.notes))
        self.matrix.show_counts(result.classes, result.confusion)
        features, signs = result.telling_features(_TELLING)
        rows = result.run.weights[features.ravel()] * signs.reshape(-1, 1)
        tiles = result.run.tiles("weights", rows)
        if tiles.ndim == 4 and all(each.shape[2] == 1 for each in result.training.images.stacks):
            tiles = tiles.mean(axis=-1, keepdims=True)  # Grey images meet no more of a feature.
        tiles = normalise_tiles(tiles)
        self.telling.show_rows(result.classes, tiles.reshape(*features.shape, *tiles.shape[1:]))
        self.study = None
        self.accuracy.show_study(None)
        self._go_on(study_in_stages(result))

    def _go_on(self, stages: Iterator[Study]) -> None:
        def done(study: Study | None) -> None:
            if study:
                self.study = study
                self.accuracy.show_study(study)
                self._go_on(stages)
            self.refresh()

        self._submit(partial(next, stages, None), done)

    def _show_cell(self, true: int, given: int) -> None:
        assert self.result is not None
        test, classes = self.result.test, self.result.classes
        rows = test.rows[(test.labels == true) & (self.result.predictions == given)]
        verdict = "recognised" if true == given else f"taken for “{classes[given]}”"
        some = f" The first {_MOST_SHOWN}:" if len(rows) > _MOST_SHOWN else ""
        total = np.count_nonzero(test.labels == true)
        self.cell.setText(f"Class “{classes[true]}”: {len(rows):,} of {total:,} {verdict}.{some}")
        self.behind.show_tiles(None)

        def read() -> np.ndarray:
            images = test.images.small(rows[:_MOST_SHOWN], side=96)
            return to_uint8(images[:, 0, :, 0] if test.images.shape.is_vector else images)

        self._reading.submit(read, self.behind.show_tiles)

    def _cancel(self) -> None:
        self.job.cancel()
        if self.result and not self.study:
            self.accuracy.title.setText("The comparison was stopped.")
        self.refresh()

    def _failed(self, error: UfldlError) -> None:
        self.session.failed.emit(error)
        self._cancel()

    def _save(self) -> None:
        kinds = {".json": "The report", ".npy": "The pooled features, with their places"}
        self.pickers.save_file("Save the recognition", kinds, "recognition", self._write)

    def _write(self, path: Path) -> None:
        result, study, inputs = self.result, self.study, [*self._inputs, *self.session.inputs]
        assert result is not None

        def work() -> list[Path]:
            check_output(path, inputs)
            if path.suffix.lower() == ".json":
                result.save(path, **{"study": study.report()} if study else {})
                return [path]
            images, places = result.training.images, path.with_name(f"{path.stem}-places.csv")
            if places.exists() and not is_result(places):
                raise UfldlError(f"{places} is in the way, so it is kept. Choose another name.")
            features = pool_images(result.run, images, np.arange(len(images)), result.pooling)
            with writing(path) as file:
                write_array(file, features)
            write_table({"row": range(len(images)), **images.places}, places)
            return [path, places]

        def done(written: list[Path]) -> None:
            self.pickers.announce(written)
            self.refresh()

        self._submit(work, done)
