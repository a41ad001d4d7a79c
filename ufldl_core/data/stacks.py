"""Items of one size: the form that every format is brought to."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ufldl_core import progress
from ufldl_core.data.files import File, reading
from ufldl_core.data.shape import SampleShape

Shape = tuple[int, int, int]

_FINGERPRINT_BYTES = 1 << 25
_FINGERPRINT_STACKS = 1024
_FINGERPRINT_BLOCKS = 16


@dataclass(frozen=True)
class Stack:
    """`count` items of one (h, w, c) `shape`, in their file's order: a clip's are in time order.

    `fetch` maps increasing indices to an (n, h, w, c) array, which may be a view of a mapped
    file. `image_file` is set where the items have to be decoded. `depth` is the type that
    gives the values their unit, and is None where the stored type says nothing about that.
    """

    name: str
    count: int
    shape: Shape
    fetch: Callable[[np.ndarray], np.ndarray]
    depth: str | None = None
    image_file: File | None = None
    file: str = ""  # the full path, through any zip; empty in memory
    first: int = 0  # the position of item 0 in its file or array
    vectors: bool = False  # whether the items, (1, n, 1), are plain vectors
    measured: bool = False  # whether three channels are other than red, green and blue
    alpha: str = ""  # straight or premultiplied, while the last channel is still alpha
    labels: Callable[[], np.ndarray] | None = None  # reads those that are stored with the items

    @property
    def sample_shape(self) -> SampleShape:
        """Of one item: (n,) or (h, w, c)."""
        return SampleShape(self.shape[1:2] if self.vectors else self.shape)

    @property
    def is_rgb(self) -> bool:
        """Whether the channels are red, green and blue."""
        return self.shape[2] == 3 and not self.measured

    def size(self, downscale: float) -> tuple[int, int]:
        """Height and width after downscaling."""
        return int(self.shape[0] / downscale), int(self.shape[1] / downscale)

    def read(self, indices: np.ndarray) -> np.ndarray:
        with reading(self.name):
            return self.fetch(indices).reshape(len(indices), *self.shape)


def spread(count: int, most: int) -> np.ndarray:
    """At most `most` increasing indices, evenly spaced over range(count)."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def fingerprint(stacks: Sequence[Stack]) -> str:
    """A hash of every size, and of the content: all of it when small, else evenly spaced parts."""
    sizes = [(s.count, s.shape, s.image_file.size if s.image_file else 0) for s in stacks]
    digest = hashlib.sha256(repr(sizes).encode())
    chosen = spread(len(stacks), _FINGERPRINT_STACKS)
    budget = _FINGERPRINT_BYTES // len(chosen)
    for stack in (stacks[index] for index in chosen):
        progress.report()
        if stack.image_file:
            digest.update(_some_bytes(stack.image_file, budget))
        else:
            digest.update(_some_values(stack, budget // 8))
    return digest.hexdigest()[:32]


def _some_bytes(file: File, budget: int) -> bytes:
    with reading(file.name), file.open_stored() as stream:
        # Seeking in a zip member means unpacking it, so those give their beginning.
        if file.size <= budget or not file.path:
            return stream.read(budget)
        length = budget // _FINGERPRINT_BLOCKS
        blocks = []
        for start in spread(file.size - length + 1, _FINGERPRINT_BLOCKS):
            stream.seek(int(start))
            blocks.append(stream.read(length))
        return b"".join(blocks)


def _some_values(stack: Stack, budget: int) -> bytes:
    size = math.prod(stack.shape)
    chosen = spread(stack.count, max(budget // size, _FINGERPRINT_BLOCKS))
    row_step = math.ceil(len(chosen) * size / budget)
    batches = np.array_split(chosen, min(row_step, len(chosen)))
    return b"".join(stack.read(batch)[:, ::row_step].astype("<f8").tobytes() for batch in batches)
