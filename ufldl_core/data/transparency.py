"""Alpha: telling it from a measured channel, and what a viewer makes of it."""

from dataclasses import replace

import numpy as np

from ufldl_core.data.stacks import Stack, spread

_WHITES = (1, 255, 65535)
_PROBED_ITEMS, _PROBED_SIDE = 8, 256


def opaque_value(alpha: np.ndarray) -> int:
    """The alpha that hides nothing, which is also the value of white."""
    if alpha.dtype.kind == "u" and alpha.dtype.itemsize <= 2:
        return int(np.iinfo(alpha.dtype).max)
    peak = np.nan_to_num(alpha).max()
    return next((white for white in _WHITES if peak <= 1.001 * white), _WHITES[-1])


def ends_in_alpha(stack: Stack) -> bool:
    """Whether the last of four channels, which no format has named, behaves as alpha does.

    Alpha is opaque wherever it is not an edge or a hole, or else it is itself the drawing, in an
    ink of one colour. A measured channel saturates seldom, and the others vary beside it.
    """
    down, across = (length // _PROBED_SIDE + 1 for length in stack.shape[:2])
    chosen = spread(stack.count, _PROBED_ITEMS)
    pixels = np.concatenate([stack.read(one)[:, ::down, ::across] for one in chosen[:, None]])
    colours, last = pixels[..., :-1].reshape(-1, stack.shape[2] - 1), pixels[..., -1]
    if (last == last.flat[0]).all() or (colours == colours[0]).all():
        return True
    opaque, shown = opaque_value(last), last[last != 0]
    return bool(last.min() >= 0 and last.max() == opaque and np.mean(shown == opaque) > 0.25)


def without_alpha(stack: Stack, treatment: str) -> Stack:
    """The stack once its alpha, if it has one, has had the treatment of the setting `alpha`."""
    if not stack.alpha:
        return stack
    if treatment == "channel":
        return replace(stack, alpha="")

    def fetch(indices: np.ndarray) -> np.ndarray:
        items = stack.read(indices)
        if treatment == "ignore":
            return items[..., :-1]
        return blended(items, premultiplied=stack.alpha == "premultiplied")

    height, width, channels = stack.shape
    return replace(stack, shape=(height, width, channels - 1), fetch=fetch, alpha="")


def blended(items: np.ndarray, premultiplied: bool = False) -> np.ndarray:
    """(n, h, w, c + 1) items on white or, where that suits them better, on black."""
    white = opaque_value(items[..., -1])
    if (items[..., -1] == white).all():
        return items[..., :-1]
    exact = np.result_type(items.dtype, np.float32)
    cover = (items[..., -1:].astype(exact) / white).clip(0, 1)
    shown = np.where(cover > 0, items[..., :-1], exact.type(0))  # what is hidden may be NaN
    if not premultiplied:
        shown *= cover
    for item, covered in zip(shown, cover, strict=True):
        if not _belongs_on_black(item / white, covered):
            item += white * (1 - covered)
    return shown if items.dtype.kind == "f" else shown.round().clip(0, white).astype(items.dtype)


def _belongs_on_black(shown: np.ndarray, cover: np.ndarray) -> bool:
    """White ink would vanish on white, and a dark photograph would gain its strongest edges."""
    if cover.any() and (shown >= 0.98 * cover).all():
        return True
    solid = shown[cover[..., 0] == 1]
    fills = len(solid) > cover.size / 2
    return bool(fills and solid.mean() < 0.25 and solid.std(axis=0).max() > 0.02)
