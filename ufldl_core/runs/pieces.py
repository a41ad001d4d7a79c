"""The user's own pieces of a run: a group matrix, and a basis to start from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ufldl_core.data import SampleShape, list_arrays, read_items
from ufldl_core.errors import DataError, SettingError
from ufldl_core.features import is_dead
from ufldl_core.runs.basis_file import read_basis
from ufldl_core.runs.run import Run
from ufldl_core.runs.runfile import open_run
from ufldl_core.runs.saving import is_run_file
from ufldl_core.settings import IN_MEMORY, Settings, described
from ufldl_core.solvers.groups import Groups, recognise_groups
from ufldl_core.whitening import Whitening

MOST_GROUPS = 16_384


def open_basis(path: str | Path, **reading: Any) -> Run:
    """A run file, or else a basis that is read with these settings."""
    return open_run(path) if is_run_file(path) else read_basis(path, **reading)


def set_aside_pieces(values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Python's keywords as settings, and the arrays or runs that stood in place of files."""
    given = {
        name: values[name]
        for name in ("group_matrix", "start")
        if not isinstance(values.get(name), str | Path | None)
    }
    return values | dict.fromkeys(given, IN_MEMORY), given


@dataclass(frozen=True, eq=False)
class Pieces:
    """What the settings `group_matrix` and `start` name, in memory."""

    groups: Groups | None = None
    start: np.ndarray | None = None  # (k, ...): the weights at their pixel positions
    earlier: Run | None = None  # whose they are, if it has other parameters too

    @classmethod
    def load(cls, settings: Settings, given: dict[str, Any]) -> Self:
        """From their files, unless they are `given`."""
        found: dict[str, Any] = {}
        for name, path in settings.files.items():
            try:
                if path == IN_MEMORY and name not in given:
                    raise DataError("It was given in Python. Save it, and name the file.")
                found[name] = _READERS[name](given.get(name, Path(path)))
            except (DataError, SettingError) as error:
                raise SettingError(f"{described()[name].title}: {error}", name) from error
        return cls(found.get("group_matrix"), *found.get("start", ()))

    def fit_sampling(self, settings: Settings, notes: list[str]) -> Settings:
        """Settings that cut patches like those of the start."""
        if self.start is None or (shape := SampleShape(self.start.shape[1:])).is_vector:
            return settings
        reason = f"the features to start from are {shape.describe()}"
        settings = settings.adapted("patch_size", shape.width, reason, notes)
        settings = settings.adapted("frames", shape.frames, reason, notes)
        if settings.is_user_set("colour"):
            return settings
        return settings.with_derived_values(colour="grey" if shape.channels == 1 else "keep")

    def fit_features(self, settings: Settings, notes: list[str]) -> Settings:
        """Settings with as many features as the pieces have."""
        if self.groups:
            count = self.groups.features
            reason = f"the group matrix has {count:,} columns, one for each feature"
            settings = settings.adapted("features", count, reason, notes)
            return settings.with_user_values(features=count)  # so that nothing else moves it
        if self.start is None or settings.is_user_set("features"):
            return settings
        return settings.adapted("features", len(self.start), "the start has that many", notes)

    def start_parameters(self, run: Run) -> dict[str, np.ndarray]:
        """The start's other parameters, if they are of this run's model and size."""
        earlier = self.earlier
        if not earlier or earlier.model is not run.model or earlier.shape.size != run.shape.size:
            return {}
        return earlier.parameters if len(earlier.weights) == run.settings.features else {}

    def start_rows(
        self, shape: SampleShape, whitening: Whitening, view: str = "weights"
    ) -> np.ndarray:
        """The start (k, n) in the whitened space of samples of this `shape`."""
        assert self.start is not None
        tiles, own = self.start, SampleShape(self.start.shape[1:])
        if own.size != shape.size or not (own.is_vector or shape.is_vector):
            convertible = own.channels == shape.channels or 1 in (own.channels, shape.channels)
            if own.extent != shape.extent or not convertible:
                raise SettingError(
                    f"The basis has features of {own.describe()}, and the data's samples are "
                    f"{shape.describe()}. Use a basis and data that match.",
                    "start",
                )
            if own.channels != shape.channels:
                tiles = tiles.mean(axis=-1, keepdims=True).repeat(shape.channels, axis=-1)
        return whitening.from_pixels(tiles.reshape(len(tiles), -1), view)


def overlay_start(start: np.ndarray, random: np.ndarray) -> np.ndarray:
    """The rows of `start`, with `random` ones in place of those that are dead or lacking.

    Of too many, those are kept that differ most from one another.
    """
    if len(start) > len(random):
        from scipy.linalg import qr

        start = start[np.sort(qr(start.T, mode="r", pivoting=True)[1][: len(random)])]
    rows, alive = random.astype(float), np.flatnonzero(~is_dead(start))
    if len(alive):
        rows *= np.linalg.norm(start[alive]) / np.linalg.norm(rows[alive])
    rows[alive] = start[alive]
    return rows


def _read_start(source: Any) -> tuple[np.ndarray, Run | None]:
    source = open_basis(source) if isinstance(source, Path) else source
    tiles = source.weight_tiles if isinstance(source, Run) else _numbers(source)
    if not 2 <= tiles.ndim <= 5:
        raise DataError(f"Features are (k, h, w, c) or (k, values), not {tiles.shape}.")
    earlier = source if isinstance(source, Run) and source.parameters else None
    return tiles[..., None] if tiles.ndim == 3 else tiles, earlier


def _read_groups(source: Any) -> Groups:
    if isinstance(source, Path):
        named = any(array.name == "groupMatrix" for array in list_arrays(source))
        reading = Settings(layout="hw", variable="groupMatrix" if named else None, cleaning="none")
        source = read_items(source, reading)[0, :, :, 0]
    matrix = _numbers(source)
    if matrix.ndim != 2 or len(matrix) > MOST_GROUPS:
        raise DataError(
            f"V is groups x features, with at most {MOST_GROUPS:,} groups. This is {matrix.shape}."
        )
    if matrix.min() < 0 or not matrix.any():
        raise DataError("V needs some positive weights, and can have no negative ones.")
    return recognise_groups(matrix)


def _numbers(source: Any) -> np.ndarray:
    values = np.asarray(source.toarray() if hasattr(source, "toarray") else source)
    if values.dtype.kind not in "buif" or not values.size or not np.isfinite(values).all():
        raise DataError("It must be a file, or an array of finite numbers.")
    return values.astype(float)


_READERS = {"group_matrix": _read_groups, "start": _read_start}
