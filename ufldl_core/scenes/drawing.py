"""A scene as one picture, and where its places lie in that picture."""

from typing import NamedTuple

import numpy as np

from ufldl_core.render.grid import make_grid, to_uint8
from ufldl_core.render.samples import as_pictures, tile_size
from ufldl_core.scenes.scene import Place, Scene, Sheet
from ufldl_core.whitening import Whitening

_CLIPPED = 0.1  # percent at each end, so that a few extreme pixels do not flatten the rest
_SIGNED_CLIPPED = 1.0
_LONE = 0.05  # of the places


class Lattice(NamedTuple):
    """Where samples lie in a scene's picture. Each pair is (down, across), in its pixels."""

    places: tuple[int, int]
    first: int  # the offset of the first sample
    pitch: tuple[int, int]
    size: tuple[int, int]

    def corner(self, place: Place) -> tuple[int, int]:
        """The upper left pixel of the sample at a place."""
        return self.first + place[0] * self.pitch[0], self.first + place[1] * self.pitch[1]

    def nearest(self, y: float, x: float) -> Place:
        """The place whose sample is centred nearest to a point."""
        steps = (np.array([y, x]) - self.first - np.divide(self.size, 2)) / self.pitch
        row, column = np.floor(steps + 0.5).clip(0, np.subtract(self.places, 1))
        return int(row), int(column)


def lattice(scene: Scene) -> Lattice:
    """The geometry of a scene's picture."""
    height, width = size = tile_size(scene.shape)
    if isinstance(scene, Sheet):
        return Lattice(scene.places, 1, (height + 1, width + 1), size)
    return Lattice(scene.places, 0, (1, 1), size)


def draw_read(scene: Scene) -> np.ndarray:
    """The scene as it was read, as a uint8 picture (H, W, 1 or 3)."""
    return _draw(scene, scene.read, _plain_limits(scene.read))


def draw_whitened(scene: Scene, whitening: Whitening) -> np.ndarray:
    """The scene as the model sees it, with zero at mid-grey."""
    white = scene.whiten(whitening)
    return _draw(scene, white, _signed_limits(white))


def draw_like_original(scene: Scene, values: np.ndarray) -> np.ndarray:
    """A rebuilt scene, on the scale of what it stands for."""
    return _draw(scene, values, _plain_limits(scene.original))


def draw_responses(scene: Scene, responses: np.ndarray) -> np.ndarray:
    """Responses as uint8 strengths, centred on their samples' pixels.

    Their signs alternate across an edge, and would cancel in a reduced picture. The lone codes
    of a map are enlarged, or they would be lost in one.
    """
    sizes, peak = np.abs(responses), _signed_limits(responses)[1]
    if 0 < np.count_nonzero(sizes) < _LONE * sizes.size:
        from scipy.ndimage import maximum_filter

        sizes, peak = maximum_filter(sizes, 3), np.median(sizes[sizes > 0])
    levels = to_uint8(sizes, np.array([0, peak]))
    down, across = lattice(scene).pitch
    return levels.repeat(down, axis=0).repeat(across, axis=1)


def _draw(scene: Scene, values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    levels = to_uint8(values, limits)
    if isinstance(scene, Sheet):
        return make_grid(as_pictures(scene.cut(levels)), scene.places[1])
    return levels


def _plain_limits(values: np.ndarray) -> np.ndarray:
    """The darkest and the brightest value, but for a few."""
    limits = np.percentile(_some(values), [_CLIPPED, 100 - _CLIPPED])
    return limits if limits[0] < limits[1] else np.array([values.min(), values.max()])


def _signed_limits(values: np.ndarray) -> np.ndarray:
    """Limits about zero, beyond which lie only a few of the values."""
    peak = np.percentile(np.abs(_some(values)), 100 - _SIGNED_CLIPPED) or np.abs(values).max() or 1
    return np.array([-peak, peak])


def _some(values: np.ndarray) -> np.ndarray:
    return values.ravel()[:: 7 if values.size > 100_000 else 1]
