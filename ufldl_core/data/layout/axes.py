"""Which axis of an array is which, judged from its shape and from how neighbours correlate."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ufldl_core.data.arrays import LAYOUTS, StoredArray, window
from ufldl_core.data.layout.evidence import roughness
from ufldl_core.data.layout.flattening import MatrixLayout
from ufldl_core.data.layout.matrix import matrix_layout
from ufldl_core.data.layout.vectors import without_scales
from ufldl_core.data.limits import MAX_CHANNELS, MOST_LIKELY_CHANNELS, require_pixels
from ufldl_core.data.stacks import Stack
from ufldl_core.data.transparency import ends_in_alpha
from ufldl_core.errors import SettingError
from ufldl_core.settings import Settings

_USUAL_CHANNELS = (1, 3, 4)
_PROBE_SIDE = 96
_UNRELATED = 0.7  # roughness above which neighbours along an axis count as unrelated


def arrange(array: StoredArray, settings: Settings) -> tuple[list[Stack], dict[str, str]]:
    """The array as stacks of items, one for each clip, and the reading settings that it came to."""
    open_choices = {k: v for k, v in array.known.items() if getattr(settings, k) in ("auto", None)}
    settings = settings.with_user_values(**open_choices)
    axes: str = settings.layout
    possible = LAYOUTS[len(array.shape)]
    if axes != "auto" and axes not in possible:
        raise _refusal(array, f"the layout {axes} does not fit it", possible)
    if len(array.shape) == 2 and axes != "hw":
        if settings.item_type == "vectors":
            array = without_scales(array, settings)
        if matrix := matrix_layout(array, settings):
            return [_matrix_stack(array, matrix)], matrix.reading
        axes = "hw"
    elif settings.item_type == "vectors":
        raise SettingError(
            f"{array.description}, and is not read as a matrix with a vector in each row or "
            "column. Reshape it, or use --item-type pictures.",
            "item_type",
        )
    elif len(array.shape) == 5:
        if axes == "auto" and (
            array.matlab or array.shape[4] > min(*array.shape[2:4], MOST_LIKELY_CHANNELS)
        ):
            raise _refusal(
                array, "five axes must be clips, time, height, width, channels", possible
            )
        axes = "nthwc"
    elif axes == "auto":
        axes = _three_axes(array) if len(array.shape) == 3 else _four_axes(array)
    return _axes_stacks(array, axes, settings.alpha), {"layout": axes}


def _refusal(array: StoredArray, cause: str, layouts: tuple[str, ...]) -> SettingError:
    time = "t time, " if any("t" in layout for layout in layouts) else ""
    return SettingError(
        f"{array.description}, and {cause}. Use --layout {' or '.join(layouts)} "
        f"(n items, {time}h height, w width, c channels).",
        "layout",
    )


def _three_axes(array: StoredArray) -> str:
    first, middle, last = array.shape
    if first == 1 or last == 1:
        return "nhw" if first == 1 else "hwn"
    if last == 3 and (middle > 3 or first <= 3 or array.matlab):
        return "hwc"
    probe = window(array, *[_PROBE_SIDE] * 3)
    if last == 4 and middle > 4:
        in_colour = _one_scene(np.moveaxis(probe, 2, 0)[:3])
        if in_colour or (not array.matlab and _axes_stacks(array, "hwc", "auto")[0].alpha):
            return "hwc"
    # MATLAB's last axis runs over images, however alike they are.
    few = last <= MOST_LIKELY_CHANNELS and min(first, middle) > 4 * last and not array.matlab
    if few and (last == 2 or _related(np.moveaxis(window(array, 512, 512, last), 2, 0))):
        return "hwc"
    if first == 3 and middle > 3 and _one_scene(probe):
        return "chw"
    return _item_axis(array, probe)


def _item_axis(array: StoredArray, probe: np.ndarray) -> str:
    """The middle axis is spatial either way, so the question is which end runs over items."""
    first, middle, last = array.shape
    along_first, along_last = roughness(probe, 0), roughness(probe, 2)
    if max(along_first, along_last) > _UNRELATED > 1.25 * min(along_first, along_last):
        return "nhw" if along_first > along_last else "hwn"
    if (first == middle) != (middle == last):
        return "hwn" if first == middle else "nhw"

    # Frames of a film are related too, but only the two spatial axes are alike.
    rises = [_rise(probe, axis) for axis in range(3)]
    chance = 6 * probe.var() / math.sqrt(probe.size)
    if rises[1] > chance:
        unlike_first, unlike_last = (
            abs(math.log(max(rises[axis], chance / 6) / rises[1])) for axis in (0, 2)
        )
        if abs(unlike_first - unlike_last) > 1:
            return "nhw" if unlike_first > unlike_last else "hwn"
        # Motion makes time as rough as space, but comes in fits and cuts.
        uneven_first, spatial, uneven_last = (_unevenness(probe, axis) for axis in range(3))
        if max(uneven_first, uneven_last) > 2 * max(spatial, min(uneven_first, uneven_last), 0.2):
            return "nhw" if uneven_first > uneven_last else "hwn"
    else:  # Noise. The format's convention holds unless it would leave slivers.
        oblong = {"nhw": abs(math.log(middle / last)), "hwn": abs(math.log(first / middle))}
        usual, other = ("hwn", "nhw") if array.matlab else ("nhw", "hwn")
        if oblong[usual] <= max(oblong[other], math.log(2)):
            return usual
    raise _refusal(array, "its values do not show which axis runs over the images", ("nhw", "hwn"))


def _rise(values: np.ndarray, axis: int) -> float:
    """How much more values differ a few steps apart than one step apart. Noise adds nothing."""
    lines = np.moveaxis(values, axis, 0)
    if len(lines) < 3:
        return 0
    near, far = (np.mean((lines[lag:] - lines[:-lag]) ** 2) for lag in (1, min(3, len(lines) - 1)))
    return float(far - near)


def _unevenness(values: np.ndarray, axis: int) -> float:
    """How much the size of the step from one slice to the next varies, as a logarithm."""
    steps = np.mean(np.diff(np.moveaxis(values, axis, 0), axis=0) ** 2, axis=(1, 2))
    return float(np.log(steps + 1e-3 * steps.mean() + 1e-30).std())


def _agree(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(np.sum(one * other) >= 0.5 * math.sqrt(np.sum(one**2) * np.sum(other**2)))


def _one_scene(planes: np.ndarray) -> bool:
    """Whether three planes have their edges in the same places, as colours do."""
    red, green, blue = np.diff(planes, axis=1)
    return _agree(green, red) and _agree(green, blue)


def _related(planes: np.ndarray) -> bool:
    """Whether each plane is light where the next is, as stains and bands of colour are."""
    centred = planes - planes.mean(axis=(1, 2), keepdims=True)
    return all(map(_agree, centred, centred[1:]))


def _four_axes(array: StoredArray) -> str:
    def plausibility(axes: str) -> tuple[bool, bool, bool, int]:
        height, width, channels = (array.shape[axes.index(axis)] for axis in "hwc")
        short, long = sorted((height, width))
        usual = channels in _USUAL_CHANNELS
        shapely = long <= 8 * short and (usual or channels <= MOST_LIKELY_CHANNELS)
        return shapely, shapely and height == width > 1, usual, short

    layouts = LAYOUTS[4][:3]
    score = max(map(plausibility, layouts))
    best = tuple(axes for axes in layouts if plausibility(axes) == score)
    if not (score[0] or score[2]):
        raise _refusal(array, "its shape does not show which axis holds the channels", LAYOUTS[4])
    if len(best) > 1:
        raise _refusal(array, "more than one of its axes could be the channels", best)
    if best == ("nchw",) and array.shape[1] > 4:
        raise _refusal(array, "its second axis could be channels or time", ("nchw", "nthw"))
    return best[0]


def _as_key(indices: np.ndarray) -> slice | np.ndarray:
    """A run of indices as a slice, which reads nothing from a mapped file until it is used."""
    first, last = int(indices[0]), int(indices[-1])
    return slice(first, last + 1) if last - first + 1 == len(indices) else indices


def _depth(array: StoredArray) -> str | None:
    # MATLAB stores whole-numbered doubles in the smallest integer type that holds them.
    return None if array.matlab else array.dtype


def _axes_stacks(array: StoredArray, axes: str, alpha: str) -> list[Stack]:
    length = {"n": 1, "c": 1} | dict(zip(axes, array.shape, strict=True))
    shape = (length["h"], length["w"], length["c"])
    if shape[2] > MAX_CHANNELS:
        others = tuple(other for other in LAYOUTS[len(axes)] if other != axes)
        cause = f"as {axes} it would have over {MAX_CHANNELS} channels"
        raise _refusal(array, cause, others or (axes,))
    require_pixels(length["h"], length["w"], array.name)
    complete = axes + "".join(axis for axis in "nc" if axis not in axes)

    def fetch(indices: np.ndarray) -> np.ndarray:
        values = array.read(tuple(_as_key(indices) if a == "n" else slice(None) for a in axes))
        values = np.expand_dims(values, tuple(range(len(axes), 4)))
        return values.transpose([complete.index(axis) for axis in "nhwc"])

    def fetch_frames(clip: int, indices: np.ndarray) -> np.ndarray:
        pixels = [slice(None)] * (len(axes) - 2)
        return array.read((slice(clip, clip + 1), _as_key(indices), *pixels))[0]

    stack = Stack(
        array.name, length["n"], shape, fetch, _depth(array), file=array.file, labels=array.labels
    )
    if frames := length.get("t"):
        return [
            replace(stack, count=frames, fetch=partial(fetch_frames, clip), first=clip * frames)
            for clip in range(stack.count)
        ]
    declared = alpha in ("blend", "ignore") and shape[2] in (2, 4)
    if declared or (alpha == "auto" and shape[2] == 4 and ends_in_alpha(stack)):
        stack = replace(stack, alpha="straight")
    return [stack]


def _matrix_stack(array: StoredArray, layout: MatrixLayout) -> Stack:
    def fetch(indices: np.ndarray) -> np.ndarray:
        if layout.items == "rows":
            return layout.unflatten(array.read((_as_key(indices), slice(None))))
        return layout.unflatten(array.read((slice(None), _as_key(indices))).T)

    def labels() -> np.ndarray:
        width = layout.label_width
        ends = slice(width) if layout.label_column == "first" else slice(-width, None)
        return array.read((slice(None), ends))

    count = array.shape[layout.items == "columns"]
    return Stack(
        array.name,
        count,
        layout.shape,
        fetch,
        _depth(array),
        file=array.file,
        vectors=layout.vectors,
        labels=None if layout.label_column == "none" else array.labels or labels,
    )
