"""How a matrix holds its items: in rows or columns, as vectors or pictures, in what order."""

import math
from dataclasses import replace

import numpy as np

from ufldl_core.data.arrays import StoredArray, normalised
from ufldl_core.data.layout.doubts import (
    CLEAR_FOLD,
    OR_VECTORS,
    is_smooth,
    refuse_oblong_items,
    require_picture_shape,
    require_pictures,
)
from ufldl_core.data.layout.evidence import (
    fold,
    is_writing_on_its_side,
    some_items,
)
from ufldl_core.data.layout.flattening import MatrixLayout
from ufldl_core.data.layout.labels import label_end, one_hot_labels
from ufldl_core.data.layout.vectors import vector_layout
from ufldl_core.data.stacks import Shape
from ufldl_core.errors import SettingError
from ufldl_core.settings import Settings

_PROBE_LENGTH = 1 << 14
_OF_PICTURES = ("item_shape", "patch_size")  # whoever sets these has pictures


def matrix_layout(array: StoredArray, settings: Settings) -> MatrixLayout | None:
    """The layout of the items in a matrix, or None if the matrix is itself one image."""
    directions = ["rows", "columns"] if settings.layout == "auto" else [str(settings.layout)]
    if settings.label_column in ("first", "last"):
        if "rows" not in directions:
            raise SettingError(
                "A label column needs one item per row. Use --label-column none.", "label_column"
            )
        directions = ["rows"]
    if settings.item_type == "vectors":
        return vector_layout(array, directions, settings)
    candidates = [found for items in directions for found in _candidates(array, items, settings)]
    probes = {items: normalised(some_items(array, items, _PROBE_LENGTH)) for items in directions}
    told = settings.item_type == "pictures" or any(map(settings.is_user_set, _OF_PICTURES))

    smooth = len(directions) == 2 and not settings.item_shape and is_smooth(array)
    layout = _most_folded(candidates, probes, least=CLEAR_FOLD if smooth else 0)
    if layout is None and not settings.item_shape:
        refuse_oblong_items(array, probes, smooth)
        if smooth:
            require_picture_shape(array, told)
            return None
    # Whitened patches and learned filters have no correlation left but that of their magnitudes.
    layout = layout or _most_folded(candidates, {k: np.abs(v) for k, v in probes.items()})
    folded = layout is not None
    layout = layout or _by_shape(array, candidates, settings)
    if not told:
        require_pictures(array, layout, probes[layout.items], folded)

    if layout.shape[2] > 1 and min(layout.shape[:2]) < 4 and settings.colour_order == "auto":
        raise SettingError(
            f"The items in {array.name} are too small to show how their colours are stored. "
            "Use --colour-order interleaved or --colour-order planar.",
            "colour_order",
        )
    vectors = some_items(array, layout.items)
    if layout.label_column == "auto":
        layout = replace(layout, label_column=label_end(array, vectors))
    return _smoothest_order(layout, normalised(vectors), settings, array.matlab)


def _candidates(array: StoredArray, items: str, settings: Settings) -> list[MatrixLayout]:
    """The layouts whose items have the right number of values, unlabelled ones first."""
    labels = [("none", 0)]
    if items == "rows" and settings.label_column != "none":
        labels = labels if settings.label_column == "auto" else []
        labels += [*one_hot_labels(array, settings), (settings.label_column, 1)]
    found = []
    for label, width in labels:
        size = array.shape[items == "rows"] - width
        for shape in _shapes(size, settings.item_shape):
            if math.prod(shape) == size > 1:
                found.append(MatrixLayout(items, shape, label, label_width=width))
    return found


def _shapes(size: int, item_shape: str | None) -> list[Shape]:
    if item_shape is None:
        return [(side, side, c) for c in (1, 3) if (side := math.isqrt(size // c)) > 1]
    height, width, *channels = map(int, item_shape.split("x"))
    return [(height, width, c) for c in channels or (1, 3)]


def _most_folded(
    candidates: list[MatrixLayout], probes: dict[str, np.ndarray], least: float = 0
) -> MatrixLayout | None:
    """The candidate that the data bears out, if it does so clearly better than any other."""

    def evidence(layout: MatrixLayout) -> float:
        height, width, channels = layout.shape
        probe = probes[layout.items]
        probe = layout.unlabelled(probe) if layout.label_width > 1 else probe
        return max(fold(probe, line, step) for line in {height, width} for step in {1, channels})

    scores = {layout: evidence(layout) for layout in candidates}
    for layout, score in scores.items():
        rivals = [rival for other, rival in scores.items() if other != layout]
        if score > max(least, 1.5 * max(rivals, default=0)):
            return layout
    return None


def _by_shape(
    array: StoredArray, candidates: list[MatrixLayout], settings: Settings
) -> MatrixLayout:
    """The layout where the values are silent: the only one, or items far outnumber pixels."""
    rows, columns = array.shape
    if not candidates:
        wanted = f"{settings.item_shape} items" if settings.item_shape else "square patches"
        lines = "rows or columns" if settings.layout == "auto" else settings.layout
        raise SettingError(
            f"{array.description}, so its {lines} cannot be {wanted}. Use {OR_VECTORS}, give "
            "their size with --item-shape if they are, or use --layout hw if it is one image.",
            "item_shape",
        )
    unlabelled = [layout for layout in candidates if layout.label_column == "none"]
    alone = len({layout.items for layout in unlabelled or candidates}) == 1
    for layout in unlabelled + candidates:
        surplus = rows / columns if layout.items == "rows" else columns / rows
        usual = layout.items == ("columns" if array.matlab else "rows")
        stated = settings.layout != "auto" or (alone and settings.item_shape)
        if stated or surplus >= 4 or (alone and (usual or surplus > 1)):
            return layout
    raise SettingError(
        f"{array.description}, and its values do not show whether its rows or its columns are "
        "the patches. Use --layout rows or --layout columns, --layout hw if it is one image, or "
        f"{OR_VECTORS}.",
        "layout",
    )


def _smoothest_order(
    layout: MatrixLayout, vectors: np.ndarray, settings: Settings, matlab: bool
) -> MatrixLayout:
    """The format's own pixel and colour order, unless another gives clearly smoother items."""
    usual_first = -1 if matlab else 1
    pixel_orders = ["row-major", "column-major"][::usual_first]
    if layout.shape[0] == layout.shape[1] and layout.shape[2] == 1:
        usual = replace(layout, pixel_order=pixel_orders[0])
        if is_writing_on_its_side(usual.unflatten(vectors)[..., 0]):
            pixel_orders.reverse()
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
