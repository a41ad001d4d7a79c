"""Data laid out to be looked at and pointed into: a whole photograph, or a sheet of samples."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ufldl_core.data import SampleShape
from ufldl_core.whitening import FILTER_CUTOFF, Whitening

Place = tuple[int, int]  # a row and a column of `Scene.places`

_FAINTEST_GAIN = 0.05  # of the frequency filter's peak: what it damps further is not brought back


@dataclass(frozen=True, eq=False)
class Scene(ABC):
    """Samples of `shape` at places in a plane.

    `read` holds them as they were read, and `filtered` as the whitening takes them: after the
    frequency filter, or else the very same array.
    """

    title: str
    shape: SampleShape
    read: np.ndarray
    filtered: np.ndarray

    @property
    @abstractmethod
    def places(self) -> tuple[int, int]:
        """How many rows and columns of places hold a sample."""

    @abstractmethod
    def sample_at(self, values: np.ndarray, place: Place) -> np.ndarray:
        """The sample at one place of `read`, `filtered` or their like."""

    @abstractmethod
    def cut(self, values: np.ndarray) -> np.ndarray:
        """The fewest samples (m, *shape) that cover `values`."""

    @property
    @abstractmethod
    def cut_places(self) -> np.ndarray:
        """(m, 2): where `cut` takes its samples from."""

    @abstractmethod
    def assemble(self, samples: np.ndarray) -> np.ndarray:
        """The inverse of `cut`."""

    @abstractmethod
    def correlate(self, weights: np.ndarray) -> np.ndarray:
        """The dot product of `weights` with the filtered sample at each of the `places`."""

    @abstractmethod
    def whiten(self, whitening: Whitening) -> np.ndarray:
        """The scene as the model sees it."""

    def respond(self, rows: np.ndarray, whitening: Whitening) -> np.ndarray:
        """The dot products (*places, j) of `rows` (j, n) with each whitened sample."""
        filters = rows @ whitening.matrix
        responses = np.dstack([self.correlate(row) for row in filters])
        if contrast := whitening.contrast:
            box = np.full(self.shape.size, 1 / self.shape.size)
            values = self.filtered - (self.filtered.mean(dtype=float) if contrast.centred else 0)
            variances = replace(self, filtered=np.square(values, dtype=float)).correlate(box)
            if contrast.centred:  # Then the filters are blind to a patch's mean.
                variances -= replace(self, filtered=values).correlate(box) ** 2
            responses *= contrast.gains(variances.clip(0))[..., None]
        return responses - filters @ whitening.mean

    def unfilter(self, values: np.ndarray) -> np.ndarray:
        """Values like `filtered`, in the form of `original`."""
        return values

    @property
    def original(self) -> np.ndarray:
        """What `unfilter` leads back to."""
        return self.filtered

    @cached_property
    def busy_place(self) -> Place:
        """A place with much contrast, though short of the most, which may be a speck."""
        samples = self.cut(self.filtered)
        spreads = samples.reshape(len(samples), -1).std(axis=1, dtype=np.float64)
        row, column = self.cut_places[np.argsort(spreads)[int(0.98 * len(samples))]].tolist()
        return row, column


class Photograph(Scene):
    """An (H, W, c) picture. A place is any patch's upper left pixel."""

    @property
    def places(self) -> tuple[int, int]:
        height, width = self.read.shape[:2]
        return height - self.shape.height + 1, width - self.shape.width + 1

    def sample_at(self, values: np.ndarray, place: Place) -> np.ndarray:
        top, left = place
        return values[top : top + self.shape.height, left : left + self.shape.width]

    def cut(self, values: np.ndarray) -> np.ndarray:
        (height, width, channels), (rows, columns) = self.shape, self._covering
        tiled = _take(values, rows.ravel(), columns.ravel())
        cells = tiled.reshape(len(rows), height, len(columns), width, channels)
        return cells.swapaxes(1, 2).reshape(-1, *self.shape)

    def assemble(self, samples: np.ndarray) -> np.ndarray:
        rows, columns = self._covering
        cells = samples.reshape(len(rows), len(columns), *self.shape).swapaxes(1, 2)
        tiled = cells.reshape(rows.size, columns.size, -1)
        down, across = (np.unique(each, return_index=True)[1] for each in (rows, columns))
        return _take(tiled, down, across)

    def correlate(self, weights: np.ndarray) -> np.ndarray:
        from scipy import fft

        size, spectrum = self._spectrum
        kernel = fft.rfft2(weights.reshape(self.shape), size, axes=(0, 1))
        rows, columns = self.places
        return fft.irfft2((spectrum * kernel.conj()).sum(axis=2), size)[:rows, :columns]

    def whiten(self, whitening: Whitening) -> np.ndarray:
        """Each pixel is whitened as the centre of a patch, so that no seams show."""
        height, width, channels = self.shape
        top, left = height // 2, width // 2
        first = (top * width + left) * channels
        centres = self.respond(whitening.rotation[:, first : first + channels].T, whitening)
        return np.pad(centres, [(top, height - 1 - top), (left, width - 1 - left), (0, 0)])

    @property
    def original(self) -> np.ndarray:
        return self.read

    def unfilter(self, values: np.ndarray) -> np.ndarray:
        """Whitening all but removes shading coarser than a patch, so that comes from `read`."""
        if self.filtered is self.read:
            area = self.shape.height * self.shape.width
            missing = self.cut(self.read - values).reshape(-1, area, self.shape.channels)
            means = np.full((1, area), 1 / area, missing.dtype) @ missing
            return values + self.assemble(means.repeat(area, axis=1))
        from scipy import fft

        inverse, shading = self._unfiltering
        return fft.idctn(fft.dctn(values, axes=(0, 1)) * inverse + shading, axes=(0, 1))

    @property
    def cut_places(self) -> np.ndarray:
        rows, columns = self._covering
        corners = np.meshgrid(rows[:, 0], columns[:, 0], indexing="ij")
        return np.stack(corners, axis=-1).reshape(-1, 2)

    @cached_property
    def _covering(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the columns of patches side by side. The last lie flush with the edge."""
        rows, columns = (
            np.minimum(np.arange(0, length, side), length - side)[:, None] + np.arange(side)
            for length, side in zip(self.read.shape[:2], self.shape[:2], strict=True)
        )
        return rows, columns

    @cached_property
    def _spectrum(self) -> tuple[list[int], np.ndarray]:
        from scipy import fft

        size = [fft.next_fast_len(length, real=True) for length in self.read.shape[:2]]
        return size, fft.rfft2(self.filtered.astype(np.float64), size, axes=(0, 1))

    @cached_property
    def _unfiltering(self) -> tuple[np.ndarray, np.ndarray]:
        """A factor and an offset for cosine transforms, which do not wrap round."""
        from scipy import fft

        rows, columns = (np.arange(length) / (2 * length) for length in self.read.shape[:2])
        f = np.hypot(rows[:, None], columns)[..., None]
        read, filtered = (fft.dctn(each, axes=(0, 1)) for each in (self.read, self.filtered))
        gain = f * np.exp(-((f / FILTER_CUTOFF) ** 4))
        # The filter also divides by the whole picture's contrast, of which this may be a part.
        gain *= np.sum(gain * read * filtered) / (np.sum((gain * read) ** 2) or 1) or 1
        coarse = np.exp(-((2 * self.shape.width * f) ** 2))
        floor = _FAINTEST_GAIN * gain.max() * f / FILTER_CUTOFF
        inverse = (1 - coarse) * gain / np.maximum(gain**2 + floor**2, 1e-300)
        return inverse.astype(np.float32), (coarse * read).astype(np.float32)


class Sheet(Scene):
    """Separate samples of any shape, as (rows, columns, *shape). A place is one of them."""

    @property
    def places(self) -> tuple[int, int]:
        return self.read.shape[0], self.read.shape[1]

    def sample_at(self, values: np.ndarray, place: Place) -> np.ndarray:
        return values[place]

    def cut(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, *self.shape)

    def assemble(self, samples: np.ndarray) -> np.ndarray:
        return samples.reshape(self.read.shape)

    def correlate(self, weights: np.ndarray) -> np.ndarray:
        return self.filtered.reshape(*self.places, -1) @ weights.ravel()

    def whiten(self, whitening: Whitening) -> np.ndarray:
        return self.assemble(whitening.to_pixels(whitening.apply(self.cut(self.filtered))))

    @property
    def cut_places(self) -> np.ndarray:
        return np.indices(self.places).reshape(2, -1).T


def _take(picture: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Where patches fit a side exactly, its indices change nothing, and gathering is slow."""
    for axis, indices in enumerate((rows, columns)):
        if len(indices) != picture.shape[axis]:
            picture = picture.take(indices, axis=axis)
    return picture
