"""How a matrix holds its items: in rows or columns, at what size, in what order.

Flattening an image leaves a mark. Values one image row apart are neighbours, so they are more
alike than values half a row apart. Nothing else in a matrix behaves so: not the axis that runs
over items, and not the rows of a matrix that is itself one picture.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from ufldl_core.data.arrays import StoredArray, normalised, window
from ufldl_core.data.stacks import Shape, spread
from ufldl_core.errors import SettingError
from ufldl_core.settings import Settings

_PROBE_VALUES = 1 << 18
_PROBE_LENGTH = 1 << 14
_PROBE_RUNS = 4
_PICTURE_ROUGHNESS = 0.7
_SMALLEST_PICTURE = 16
_LONGEST_PANORAMA = 20  # as a multiple of its height
_CLEAR_FOLD = 0.3  # more than the texture of a picture gives
_PIXELS = {"none": slice(None), "first": slice(1, None), "last": slice(None, -1)}


@dataclass(frozen=True)
class MatrixLayout:
    items: str
    shape: Shape
    label_column: str = "none"
    pixel_order: str = "row-major"
    colour_order: str = "planar"

    @property
    def reading(self) -> dict[str, str]:
        height, width, channels = self.shape
        found = {
            "layout": self.items,
            "item_shape": f"{height}x{width}" + "x3" * (channels == 3),
            "pixel_order": self.pixel_order,
        }
        if channels == 3:
            found["colour_order"] = self.colour_order
        if self.items == "rows":
            found["label_column"] = self.label_column
        return found

    def unflatten(self, vectors: np.ndarray) -> np.ndarray:
        """(n, p) vectors as (n, h, w, c) items."""
        pixels = "hw" if self.pixel_order == "row-major" else "wh"
        axes = "nc" + pixels if self.colour_order == "planar" else "n" + pixels + "c"
        length = dict(zip("nhwc", (len(vectors), *self.shape), strict=True))
        values = vectors[:, _PIXELS[self.label_column]].reshape([length[axis] for axis in axes])
        return values.transpose([axes.index(axis) for axis in "nhwc"])


def roughness(values: np.ndarray, axis: int) -> float:
    """One minus the correlation of neighbours along an axis: near 0 if smooth, 1 if unrelated."""
    variance = values.var(axis=axis, ddof=1).mean()
    return float(np.mean(np.diff(values, axis=axis) ** 2) / (2 * variance + 1e-30))


def matrix_layout(array: StoredArray, settings: Settings) -> MatrixLayout | None:
    """The layout of the items in a matrix, or None if the matrix is itself one image."""
    directions = ["rows", "columns"] if settings.layout == "auto" else [str(settings.layout)]
    if settings.label_column in ("first", "last"):
        if "rows" not in directions:
            raise SettingError(
                "A label column needs one item per row. Use --label-column none.", "label_column"
            )
        directions = ["rows"]
    candidates = [found for items in directions for found in _candidates(array, items, settings)]
    probes = {items: normalised(_some_items(array, items, _PROBE_LENGTH)) for items in directions}

    picture = len(directions) == 2 and not settings.item_shape and _is_picture(array)
    layout = _most_folded(candidates, probes, least=_CLEAR_FOLD if picture else 0)
    if layout is None and not settings.item_shape:
        if picture:
            return None
        _refuse_oblong_items(array, probes)
    # Whitened patches and learned filters have no correlation left but that of their magnitudes.
    layout = layout or _most_folded(candidates, {k: np.abs(v) for k, v in probes.items()})
    layout = layout or _by_shape(array, candidates, settings)

    if layout.shape[2] == 3 and min(layout.shape[:2]) < 4 and settings.colour_order == "auto":
        raise SettingError(
            f"The items in {array.name} are too small to show how their colours are stored. "
            "Use --colour-order interleaved or --colour-order planar.",
            "colour_order",
        )
    vectors = _some_items(array, layout.items)
    if layout.label_column == "auto":
        layout = replace(layout, label_column=_label_end(array, vectors))
    return _smoothest_order(layout, normalised(vectors), settings, array.matlab)


def _item_length(array: StoredArray, items: str) -> int:
    return array.shape[items == "rows"]


def _candidates(array: StoredArray, items: str, settings: Settings) -> list[MatrixLayout]:
    """The layouts whose items have the right number of values, unlabelled ones first."""
    labels = ["none", "auto"] if settings.label_column == "auto" else [settings.label_column]
    found = []
    for label in labels if items == "rows" else ["none"]:
        size = _item_length(array, items) - (label != "none")
        for shape in _shapes(size, settings.item_shape):
            if math.prod(shape) == size > 1:
                found.append(MatrixLayout(items, shape, label))
    return found


def _shapes(size: int, item_shape: str | None) -> list[Shape]:
    if item_shape is None:
        return [(side, side, c) for c in (1, 3) if (side := math.isqrt(size // c)) > 1]
    height, width, *channels = map(int, item_shape.split("x"))
    if channels and channels[0] not in (1, 3):
        raise SettingError("Items have 1 or 3 channels: --item-shape 8x8 or 8x8x3.", "item_shape")
    return [(height, width, c) for c in channels or (1, 3)]


def _some_items(array: StoredArray, items: str, longest: int | None = None) -> np.ndarray:
    """Items from across the matrix, one per row, cut to their central `longest` values."""
    full, count = _item_length(array, items), array.shape[items == "columns"]
    length = min(full, longest or full)
    values = slice((full - length) // 2, (full + length) // 2)
    run = max(1, _PROBE_VALUES // (length * _PROBE_RUNS))
    runs = [slice(i * run, (i + 1) * run) for i in spread(math.ceil(count / run), _PROBE_RUNS)]
    if items == "rows":
        return np.concatenate([array.read((rows, values)) for rows in runs])
    return np.concatenate([array.read((values, columns)).T for columns in runs])


def _fold(vectors: np.ndarray, line: int, step: int = 1) -> float:
    """Evidence, from 0 to 1, that vectors are lines of `line` pixels, each of `step` values."""
    inner = vectors[:, 1:-1]  # either end may be a label
    if line < 4 or line * step >= inner.shape[1]:
        return 0
    across, along = (
        np.mean((inner[:, lag:] - inner[:, :-lag]) ** 2) for lag in (line * step, line // 2 * step)
    )
    evidence = 1 - across / along if along else 0
    chance = 0.03 + 8 / math.sqrt(inner.size)
    return float(evidence) if evidence > chance else 0


def _most_folded(
    candidates: list[MatrixLayout], probes: dict[str, np.ndarray], least: float = 0
) -> MatrixLayout | None:
    """The candidate that the data bears out, if it does so clearly better than any other."""

    def evidence(layout: MatrixLayout) -> float:
        height, width, channels = layout.shape
        probe = probes[layout.items]
        return max(_fold(probe, line, step) for line in {height, width} for step in {1, channels})

    scores = {layout: evidence(layout) for layout in candidates}
    for layout, score in scores.items():
        rivals = [rival for other, rival in scores.items() if other != layout]
        if score > max(least, 1.5 * max(rivals, default=0)):
            return layout
    return None


def _is_picture(array: StoredArray) -> bool:
    if min(array.shape) < max(_SMALLEST_PICTURE, max(array.shape) / _LONGEST_PANORAMA):
        return False
    probe = window(array, 512, 512)
    return max(roughness(probe, 0), roughness(probe, 1)) < _PICTURE_ROUGHNESS


def _refuse_oblong_items(array: StoredArray, probes: dict[str, np.ndarray]) -> None:
    """Items that are not square could pass for square ones, and their colours cannot be told."""
    for items, probe in probes.items():
        size = _item_length(array, items)
        root = math.isqrt(size)
        lines = [line for line in range(root // 2 + 1, 2 * root + 1) if size % line == 0]
        square = [n for n in lines if size in (n * n, 3 * n * n) or 3 * size == n * n]
        line = max(square + lines, key=lambda n: _fold(probe, n), default=0)
        if line not in square and _fold(probe, line) > _CLEAR_FOLD:
            sides = (line, size // line) if array.matlab else (size // line, line)
            raise SettingError(
                f"The {items} of {array.name} seem to hold items that are not square, perhaps "
                f"{sides[0]}x{sides[1]}. Give their size with --item-shape.",
                "item_shape",
            )


def _by_shape(
    array: StoredArray, candidates: list[MatrixLayout], settings: Settings
) -> MatrixLayout:
    """The layout where the values are silent: items outnumber pixels, or lie the usual way."""
    rows, columns = array.shape
    described = f"{array.name} is {rows:,} x {columns:,}"
    if not candidates:
        wanted = f"{settings.item_shape} items" if settings.item_shape else "square patches"
        lines = "rows or columns" if settings.layout == "auto" else settings.layout
        raise SettingError(
            f"{described}, so its {lines} cannot be {wanted}. Give the items' size with "
            "--item-shape, or use --layout hw if it is one image.",
            "item_shape",
        )
    unlabelled = [layout for layout in candidates if layout.label_column == "none"]
    alone = len({layout.items for layout in unlabelled or candidates}) == 1
    for layout in unlabelled + candidates:
        surplus = rows / columns if layout.items == "rows" else columns / rows
        usual = layout.items == ("columns" if array.matlab else "rows")
        stated = settings.layout != "auto" or (alone and settings.item_shape)
        if stated or surplus >= 4 or sum((alone, usual, surplus > 1)) >= 2:
            return layout
    raise SettingError(
        f"{described}, and its values do not show whether its rows or its columns are the "
        "patches. Use --layout rows or --layout columns, or --layout hw if it is one image.",
        "layout",
    )


def _label_end(array: StoredArray, vectors: np.ndarray) -> str:
    """Which end column is the labels: whole numbers that ignore the pixel beside them."""
    with np.errstate(invalid="ignore"):
        whole = np.all(vectors[:, [0, -1]] % 1 == 0, axis=0) if vectors.dtype != bool else [1, 1]
    ends = normalised(vectors[:, [0, 1, -1, -2]])
    first, last = np.mean((ends[:, ::2] - ends[:, 1::2]) ** 2, axis=0) * whole
    if max(first, last) > 3 * min(first, last):
        return "first" if first > last else "last"
    raise SettingError(
        f"{array.name} has one column more than its items have pixels, and the values do not "
        "show which. Use --label-column first or --label-column last.",
        "label_column",
    )


def _smoothest_order(
    layout: MatrixLayout, vectors: np.ndarray, settings: Settings, matlab: bool
) -> MatrixLayout:
    """The format's own pixel and colour order, unless another gives clearly smoother items."""
    usual_first = -1 if matlab else 1
    pixel_orders = ["row-major", "column-major"][::usual_first]
    colour_orders = ["interleaved", "planar"][::usual_first]
    orders = [
        replace(layout, pixel_order=pixels, colour_order=colours)
        for pixels in pixel_orders
        for colours in colour_orders
        if settings.pixel_order in ("auto", pixels) and settings.colour_order in ("auto", colours)
    ]

    def largest_step(items: np.ndarray) -> float:
        axes = [axis for axis in (1, 2) if items.shape[axis] > 1]
        return max((float(np.mean(np.diff(items, axis=a) ** 2)) for a in axes), default=0)

    margin = 1.03 + 8 / math.sqrt(vectors.size)
    for values in (vectors, np.abs(vectors)):
        steps = [largest_step(order.unflatten(values)) for order in orders]
        if max(steps) > margin * min(steps):
            pairs = zip(orders, steps, strict=True)
            return next(order for order, step in pairs if step <= margin * min(steps))
    return orders[0]
