"""The shape of a sample, which is all that tells a picture from a spectrum or a movie."""

import re
from math import prod

from ufldl_core.settings import Settings


class SampleShape(tuple[int, ...]):
    """(n,) for a plain vector, (h, w, c) for a picture, or (frames, h, w, c) for a movie.

    Examples
    --------
    >>> shape = SampleShape((8, 8, 3))
    >>> shape.size, shape.is_picture, shape.describe()
    (192, True, '8 x 8, colour')
    """

    @property
    def size(self) -> int:
        """How many values a sample holds."""
        return prod(self)

    @property
    def is_vector(self) -> bool:
        """Whether the values have no places in a plane."""
        return len(self) == 1

    @property
    def is_picture(self) -> bool:
        """Whether a sample is one still picture, of any number of channels."""
        return len(self) == 3

    @property
    def frames(self) -> int:
        """1, unless the sample is a movie."""
        return self[0] if len(self) == 4 else 1

    @property
    def height(self) -> int:
        """1 for a vector."""
        return 1 if self.is_vector else self[-3]

    @property
    def width(self) -> int:
        """For a vector, its length."""
        return self[0] if self.is_vector else self[-2]

    @property
    def channels(self) -> int:
        """1 for a vector."""
        return 1 if self.is_vector else self[-1]

    @property
    def noun(self) -> str:
        """What several are called: patches, or samples if they are not cut from pictures."""
        return "samples" if self.is_vector else "patches"

    def reword(self, text: str) -> str:
        """A text on patches in the words for this shape. Names of settings stay as they are.

        Examples
        --------
        >>> SampleShape((20,)).reword("Each patch is like the other patches. Raise --patches.")
        'Each sample is like the other samples. Raise --patches.'
        """
        if not self.is_vector:
            return text
        return re.sub(r"(?<!-)\bpatch(?:e(s))?\b(?!=)", r"sample\1", text)

    @property
    def extent(self) -> str:
        """The size in words: 8 x 8, 5 frames of 8 x 8, or 20 values."""
        if self.is_vector:
            return f"{self.size:,} values"
        plane = f"{self.height} x {self.width}"
        return plane if self.is_picture else f"{self.frames} frames of {plane}"

    def describe(self) -> str:
        """The `extent`, with the colours."""
        colours = {1: "grey", 3: "colour"}.get(self.channels, f"{self.channels} channels")
        return self.extent if self.is_vector else f"{self.extent}, {colours}"


def unused_by_data(settings: Settings) -> set[str]:
    """The settings that mean nothing for the type of item that is read."""
    of_pictures = {"patch_size", "frames", "colour", "downscale", "item_shape"}
    return of_pictures if settings.item_type == "vectors" else set()
