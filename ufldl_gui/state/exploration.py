"""Which scene of the data is being looked at, where in it, and under which λ."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from ufldl_core.errors import UfldlError
from ufldl_core.runs.preparation import Prepared
from ufldl_core.runs.run import Run
from ufldl_core.scenes.album import Album
from ufldl_core.scenes.scene import Place, Scene
from ufldl_gui.worker import LatestJob, Worker


class Page(NamedTuple):
    """A scene, and how many others there are to turn to."""

    scene: Scene
    pictures: int
    parts: int


class Exploration(QObject):
    """Nothing is read until a panel asks for a `scene_of` some data."""

    turned = Signal()  # `page` is new
    pointed = Signal()  # `place` or `pinned` is new
    tuned = Signal()  # `sparsity` is new

    def __init__(self, parent: QObject, worker: Worker) -> None:
        super().__init__(parent)
        self.page: Page | None = None
        self.number = self.part = 0
        self.place: Place = (0, 0)
        self.pinned = False  # whether the pointer stays put under a passing mouse
        self.sparsity: float | None = None  # None is the run's own
        self._job, self._problem = LatestJob(worker), ""
        self._data: Prepared | Run | None = None
        self._album: Album | None = None

    def scene_of(self, data: Prepared | Run) -> Scene | str:
        """The present scene of this data; or, until `turned` is emitted, why there is none."""
        known = self._data
        if known is None or known.evaluation is not data.evaluation:
            if known is None or known.origin.fingerprint != data.origin.fingerprint:
                self.number = self.part = 0
            self._data, self._album, self.page, self._problem = data, None, None, ""
            self._load(Album(data))
        return self._problem or (self.page.scene if self.page else "Reading the picture…")

    def turn_to(self, number: int, part: int = 0) -> None:
        """Show another picture, or another part of this one."""
        if self._data:
            self.number, self.part = number, part
            # An album may hold a whole file in memory, so it is kept only for those who browse.
            self._album = self._album or Album(self._data)
            self._load(self._album)

    def point_at(self, place: Place, *, pinned: bool | None = None) -> None:
        """Move the pointer, within the scene."""
        if self.page:
            row, column = np.clip(place, 0, np.subtract(self.page.scene.places, 1)).tolist()
            pinned = self.pinned if pinned is None else pinned
            if ((row, column), pinned) != (self.place, self.pinned):
                self.place, self.pinned = (row, column), pinned
                self.pointed.emit()

    def tune(self, sparsity: float | None) -> None:
        """Encode under another λ than the run's. The run itself does not change."""
        if sparsity != self.sparsity:
            self.sparsity = sparsity
            self.tuned.emit()

    def _load(self, album: Album) -> None:
        wanted, wanted_part = self.number, self.part

        def work() -> tuple[Page, int, int, Place]:
            number = min(wanted, len(album) - 1)
            parts = album.parts(number)
            part = min(wanted_part, parts - 1)
            scene = album.scene(number, part)
            return Page(scene, len(album), parts), number, part, scene.busy_place

        self._job.submit(work, self._loaded, self._failed)

    def _loaded(self, result: tuple[Page, int, int, Place]) -> None:
        self.page, self.number, self.part, self.place = result
        self.pinned, self._problem = False, ""
        self.turned.emit()

    def _failed(self, error: UfldlError) -> None:
        self._problem = str(error)
        self.turned.emit()
