"""One picture from a file: as a viewer shows it, or with all that is needed to write it back."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ufldl_core.data.files import reading
from ufldl_core.data.layout.axes import arrange
from ufldl_core.data.limits import require_memory
from ufldl_core.data.readers.metadata import Metadata, read_metadata
from ufldl_core.data.sources import absolute, choose, survey
from ufldl_core.data.stacks import Stack
from ufldl_core.data.transparency import opaque_value, without_alpha
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings


@dataclass(frozen=True, eq=False, kw_only=True)
class Picture(Metadata):
    """A file's upright `pixels`, (h, w, c) in its own type, with its `Metadata`.

    `alpha` is (h, w), or None if nothing is transparent. The pixels are not multiplied by it.
    """

    pixels: np.ndarray
    alpha: np.ndarray | None = None


def read_picture(path: str | Path) -> Picture:
    """The one picture in a file, with its alpha apart and its metadata. It may hold NaN.

    Examples
    --------
    >>> from ufldl_core.data import sample_photographs
    >>> picture = read_picture(sample_photographs()[0])
    >>> picture.pixels.shape, picture.alpha
    ((512, 512, 3), None)
    """
    frames = _unblended(_only_image(path))
    alpha = None if frames.alpha is None else frames.alpha[0]
    return replace(frames, pixels=frames.pixels[0], alpha=alpha)


def read_frames(path: str | Path) -> Picture:
    """As `read_picture`, for a file of any number of pictures: `pixels` is (n, h, w, c).

    Examples
    --------
    >>> from ufldl_core.data import sample_photographs
    >>> read_frames(sample_photographs()[0]).pixels.shape
    (1, 512, 512, 3)
    """
    stacks = _stacks(path)
    if len({(stack.shape, stack.depth, stack.alpha) for stack in stacks}) > 1:
        raise DataError(f"The images in {Path(path).name} differ in size or type. Save them apart.")
    return _unblended(stacks)


def _unblended(stacks: list[Stack]) -> Picture:
    stack, pixels, alpha = stacks[0], _values(stacks), None
    if stack.alpha:
        pixels, alpha = np.ascontiguousarray(pixels[..., :-1]), pixels[..., -1].copy()
        opaque = opaque_value(alpha)
        if stack.alpha == "premultiplied":
            straight = pixels * (opaque / np.where(alpha > 0, alpha, opaque)[..., None])
            whole = pixels.dtype.kind != "f"
            pixels = (straight.round().clip(0, opaque) if whole else straight).astype(pixels.dtype)
        if (alpha == opaque).all():
            alpha = None  # many programs add one that hides nothing
    metadata = read_metadata(stack.image_file) if stack.image_file else Metadata()
    return Picture(pixels=pixels, alpha=alpha, **vars(metadata))


def read_image(path: str | Path) -> np.ndarray:
    """The one picture in a file as a viewer shows it: (h, w, c) in the file's own type.

    Examples
    --------
    >>> from ufldl_core.data import sample_photographs
    >>> read_image(sample_photographs()[0]).shape
    (512, 512, 3)
    """
    image = _values([without_alpha(_only_image(path)[0], "blend")])[0]
    if not np.isfinite(image).all():
        raise DataError(
            f"{Path(path).name} holds NaN or Inf. Replace them, for example with numpy.nan_to_num."
        )
    return image


def _stacks(path: str | Path) -> list[Stack]:
    contents = survey(absolute(path), Settings())
    stacks, arrays = choose(contents, None)
    for array in (part for whole in arrays for part in whole.parts or (whole,)):
        layout = "hw" if len(array.shape) == 2 else "auto"
        with reading(contents.name):
            stacks += arrange(array, Settings().with_user_values(layout=layout))[0]
    return stacks


def _only_image(path: str | Path) -> list[Stack]:
    stacks = _stacks(path)
    if (count := sum(stack.count for stack in stacks)) > 1:
        raise DataError(
            f"{Path(path).name} holds {count:,} images. Save the one you want by itself."
        )
    return stacks


def _values(stacks: list[Stack]) -> np.ndarray:
    count = sum(stack.count for stack in stacks)
    require_memory(8 * count * math.prod(stacks[0].shape), stacks[0].name)
    parts = [stack.read(np.arange(stack.count)) for stack in stacks]
    values = np.empty((count, *stacks[0].shape), parts[0].dtype.newbyteorder("="))
    return np.concatenate(parts, out=values)
