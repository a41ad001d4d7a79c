"""Which axis of an array is which, judged from its shape and from how neighbours correlate."""

import math

import numpy as np

from ufldl_core.data.arrays import StoredArray, window
from ufldl_core.data.layout.matrix import MatrixLayout, matrix_layout, roughness
from ufldl_core.data.limits import require_pixels
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import SettingError
from ufldl_core.settings import Settings

_LAYOUTS = {
    2: ("rows", "columns", "hw"),
    3: ("nhw", "hwn", "hwc", "chw"),
    4: ("nhwc", "nchw", "hwcn"),
}
_CHANNELS = (1, 3, 4)  # a fourth is alpha, and is dropped
_PROBE_SIDE = 96
_UNRELATED = 0.7  # roughness above which neighbours along an axis count as unrelated


def arrange(array: StoredArray, settings: Settings) -> tuple[Stack, dict[str, str]]:
    """The array as a stack of items, and the reading settings that this came to."""
    open_choices = {k: v for k, v in array.known.items() if getattr(settings, k) in ("auto", None)}
    settings = settings.with_user_values(**open_choices)
    axes: str = settings.layout
    possible = _LAYOUTS[len(array.shape)]
    if axes != "auto" and axes not in possible:
        raise _refusal(array, f"the layout {axes} does not fit it", possible)
    if len(array.shape) == 2 and axes != "hw":
        if matrix := matrix_layout(array, settings):
            return _matrix_stack(array, matrix), matrix.reading
        axes = "hw"
    elif axes == "auto":
        axes = _three_axes(array) if len(array.shape) == 3 else _four_axes(array)
    return _axes_stack(array, axes), {"layout": axes}


def _refusal(array: StoredArray, cause: str, layouts: tuple[str, ...]) -> SettingError:
    return SettingError(
        f"{array.name} is {' x '.join(map(str, array.shape))}, and {cause}. "
        f"Use --layout {' or '.join(layouts)} (n items, h height, w width, c colour).",
        "layout",
    )


def _three_axes(array: StoredArray) -> str:
    first, middle, last = array.shape
    if first == 1 or last == 1:
        return "nhw" if first == 1 else "hwn"
    if last == 3 and (middle > 3 or first <= 3 or array.matlab):
        return "hwc"
    probe = window(array, *[_PROBE_SIDE] * 3)
    if last == 4 and middle > 4 and _one_scene(np.moveaxis(probe, 2, 0)):
        return "hwc"
    if first == 3 and middle > 3 and _one_scene(probe):
        return "chw"

    # The middle axis is spatial either way, so the question is which end runs over items.
    along_first, along_last = roughness(probe, 0), roughness(probe, 2)
    if max(along_first, along_last) > _UNRELATED > 1.25 * min(along_first, along_last):
        return "nhw" if along_first > along_last else "hwn"
    if (first == middle) != (middle == last):
        return "hwn" if first == middle else "nhw"
    if min(along_first, along_last) > _UNRELATED or not probe.std():
        return "hwn" if array.matlab else "nhw"

    # Frames of a film are related too, but only the two spatial axes are alike.
    steps = [np.mean(np.diff(probe, axis=axis) ** 2) + 1e-30 for axis in (0, 2)]
    spatial = np.mean(np.diff(probe, axis=1) ** 2) + 1e-30 if middle > 1 else 1
    unlike_first, unlike_last = (abs(math.log(step / spatial)) for step in steps)
    if abs(unlike_first - unlike_last) > 1:
        return "nhw" if unlike_first > unlike_last else "hwn"
    raise _refusal(array, "its values do not show which axis runs over the images", ("nhw", "hwn"))


def _one_scene(planes: np.ndarray) -> bool:
    """Whether the first three planes have their edges in the same places, as colours do."""
    red, green, blue = np.diff(planes[:3], axis=1)
    return all(
        np.sum(green * other) >= 0.5 * math.sqrt(np.sum(green**2) * np.sum(other**2))
        for other in (red, blue)
    )


def _four_axes(array: StoredArray) -> str:
    fitting = [axes for axes in _LAYOUTS[4] if array.shape[axes.index("c")] in _CHANNELS]
    if not fitting:
        raise SettingError(
            f"{array.name} is {' x '.join(map(str, array.shape))}, which has no axis of 1, 3 or 4 "
            "colours where a --layout could put it. Reshape it to (n, h, w) or (n, h, w, 3).",
            "layout",
        )

    def plausibility(axes: str) -> tuple[bool, int]:
        height, width = (array.shape[axes.index(axis)] for axis in "hw")
        return height == width > 1, min(height, width)

    best = tuple(axes for axes in fitting if plausibility(axes) == max(map(plausibility, fitting)))
    if len(best) > 1:
        raise _refusal(array, "more than one of its axes could be colour", best)
    return best[0]


def _as_key(indices: np.ndarray) -> slice | np.ndarray:
    """A run of indices as a slice, which reads nothing from a mapped file until it is used."""
    first, last = int(indices[0]), int(indices[-1])
    return slice(first, last + 1) if last - first + 1 == len(indices) else indices


def _depth(array: StoredArray) -> str | None:
    # MATLAB stores whole-numbered doubles in the smallest integer type that holds them.
    return None if array.matlab else array.dtype


def _axes_stack(array: StoredArray, axes: str) -> Stack:
    length = {"n": 1, "c": 1} | dict(zip(axes, array.shape, strict=True))
    if length["c"] not in _CHANNELS:
        others = tuple(other for other in _LAYOUTS[len(axes)] if other != axes)
        raise _refusal(array, f"as {axes} it would have {length['c']} colours", others)
    require_pixels(length["h"], length["w"], array.name)
    complete = axes + "".join(axis for axis in "nc" if axis not in axes)

    def fetch(indices: np.ndarray) -> np.ndarray:
        values = array.read(tuple(_as_key(indices) if a == "n" else slice(None) for a in axes))
        values = np.expand_dims(values, tuple(range(len(axes), 4)))
        return values.transpose([complete.index(axis) for axis in "nhwc"])[..., :3]

    shape = (length["h"], length["w"], min(length["c"], 3))
    return Stack(array.name, length["n"], shape, fetch, _depth(array))


def _matrix_stack(array: StoredArray, layout: MatrixLayout) -> Stack:
    def fetch(indices: np.ndarray) -> np.ndarray:
        if layout.items == "rows":
            return layout.unflatten(array.read((_as_key(indices), slice(None))))
        return layout.unflatten(array.read((slice(None), _as_key(indices))).T)

    count = array.shape[layout.items == "columns"]
    return Stack(array.name, count, layout.shape, fetch, _depth(array))
