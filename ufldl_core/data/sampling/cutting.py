"""Cutting patches from images at random positions, none twice.

Images are grouped in blocks, and each block has a share of the output's shuffled slots to fill
from its own shuffled positions. Blocks are independent, so threads cannot change the result.
What a block cannot fill, being flat or damaged, is shared among the others in a further round.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ufldl_core import progress
from ufldl_core.data.limits import require_memory
from ufldl_core.data.sampling.pixels import Conversion
from ufldl_core.data.sampling.pool import run_all, worker_count
from ufldl_core.data.sampling.windows import ImageFilter, Positions, Windows
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings

_BLOCK_PIXELS = 1 << 18
_CHUNK_VALUES = 1 << 18  # patches pass through in chunks that stay in cache
_NO_SLOTS = np.empty(0, np.int32)


@dataclass
class Drawn:
    """Patches for training, any spare ones with and without the filter, and unreadable files."""

    patches: np.ndarray
    spare: np.ndarray
    spare_raw: np.ndarray
    failures: list[str]


@dataclass
class _Block:
    """Images from one stack, and how far through their positions sampling has come."""

    number: int
    stack: Stack
    indices: np.ndarray
    rows: int
    columns: int
    used: int = 0
    training_slots: np.ndarray = field(default_factory=lambda: _NO_SLOTS)
    spare_slots: np.ndarray = field(default_factory=lambda: _NO_SLOTS)
    failure: str = ""

    @property
    def left(self) -> int:
        return len(self.indices) * self.rows * self.columns - self.used

    def positions(self, count: int, seed: int) -> Positions:
        """The next (image, y, x) in a shuffled order of all positions, which is never stored.

        Shifting each column of a grid by a random amount, then each row, permutes its cells.
        """
        rng = np.random.default_rng([seed, 0, self.number])
        height = len(self.indices) * self.rows
        y, x = np.divmod(np.arange(self.used, self.used + count, dtype=np.int32), self.columns)
        for _ in range(3):
            y += rng.integers(height, size=self.columns, dtype=np.int32).take(x)
            y -= np.int32(height) * (y >= height)
            x += rng.integers(self.columns, size=height, dtype=np.int32).take(y)
            x -= np.int32(self.columns) * (x >= self.columns)
        return y // self.rows, y % self.rows, x


@dataclass
class Cutter:
    """Cuts from `stacks`, all of which have room for a patch inside the border."""

    stacks: Sequence[Stack]
    conversion: Conversion
    settings: Settings
    image_filter: ImageFilter | None

    @property
    def border(self) -> int:
        return self.image_filter.border if self.image_filter else 0

    def capacity(self) -> int:
        """How many positions there are, flat ones included."""
        return sum(stack.count * math.prod(self._grid(stack)) for stack in self.stacks)

    def cut(self, wanted: int, spare: int) -> Drawn:
        """Up to `wanted` patches, and up to `spare` more."""
        shape = (self.settings.patch_size, self.settings.patch_size, self.conversion.channels)
        require_memory(4 * (wanted + 2 * spare) * (math.prod(shape) + 2), f"{wanted:,} patches")
        arrays = (np.empty((count, *shape), np.float32) for count in (wanted, spare, spare))
        drawn = Drawn(next(arrays), next(arrays), next(arrays), [])
        # Separate streams keep the training patches the same however many are held out.
        rng, spare_rng = (np.random.default_rng([self.settings.seed, n]) for n in (1, 2))
        free = rng.permutation(np.arange(wanted, dtype=np.int32))
        free_spare = spare_rng.permutation(spare)
        workers = worker_count(self.settings.threads, max(map(self._working_bytes, self.stacks)))

        for blocks in self._batches_of_blocks(wanted, rng):
            while (len(free) or len(free_spare)) and any(block.left for block in blocks):
                room = np.array([block.left for block in blocks])
                *shares, free = _share_out(free, room, rng)
                room -= [len(share) for share in shares]
                *spare_shares, free_spare = _share_out(free_spare, room, spare_rng)
                for block, share, spare_share in zip(blocks, shares, spare_shares, strict=True):
                    block.training_slots, block.spare_slots = share, spare_share
                busy = [b for b in blocks if len(b.training_slots) or len(b.spare_slots)]
                run_all(lambda block: self._fill(block, drawn), busy, workers, "Sampling patches")
                free = np.concatenate([free, *(block.training_slots for block in busy)])
                free_spare = np.concatenate([free_spare, *(block.spare_slots for block in busy)])
            drawn.failures += [block.failure for block in blocks if block.failure]
            if not len(free) and not len(free_spare):
                return drawn
        return _without_gaps(drawn, free, free_spare)

    def _grid(self, stack: Stack) -> tuple[int, int]:
        height, width = stack.size(self.settings.downscale)
        margin = self.settings.patch_size - 1 + 2 * self.border
        return height - margin, width - margin

    def _working_bytes(self, stack: Stack) -> int:
        """A generous guess at what one worker holds: decoding, float copies, a filter's FFT."""
        height, width, channels = stack.shape
        converted = 4 * channels * bool(self.image_filter or self.conversion.downscale > 1)
        filtered = 20 * self.conversion.channels * math.prod(stack.size(self.settings.downscale))
        return height * width * (4 + 2 * channels + converted) + filtered * bool(self.image_filter)

    def _batches_of_blocks(self, wanted: int, rng: np.random.Generator) -> Iterator[list[_Block]]:
        """The images in random batches of `wanted`, so that no more are read than patches cut."""
        starts = np.cumsum([0, *(stack.count for stack in self.stacks)])
        order = rng.permutation(starts[-1])
        number = 0
        for first in range(0, len(order), wanted):
            batch = np.sort(order[first : first + wanted])
            edges = np.searchsorted(batch, starts)
            blocks = []
            for owner in np.flatnonzero(np.diff(edges)).tolist():
                stack = self.stacks[owner]
                indices = batch[edges[owner] : edges[owner + 1]] - starts[owner]
                size = max(1, _BLOCK_PIXELS // (stack.shape[0] * stack.shape[1]))
                for start in range(0, len(indices), size):
                    number += 1
                    members = indices[start : start + size]
                    blocks.append(_Block(number, stack, members, *self._grid(stack)))
            yield blocks

    def _fill(self, block: _Block, drawn: Drawn) -> None:
        """Fill the block's slots as far as it can, and leave it holding the unfilled ones."""
        try:
            images = Windows(
                block.stack,
                block.indices,
                self.conversion,
                self.settings,
                self.image_filter,
                expected=len(block.training_slots),
            )
            for filled, patches, _ in self._take(block, images, block.training_slots):
                drawn.patches[filled] = patches
                block.training_slots = block.training_slots[len(filled) :]
            for filled, patches, raw in self._take(block, images, block.spare_slots):
                drawn.spare[filled], drawn.spare_raw[filled] = patches, raw
                block.spare_slots = block.spare_slots[len(filled) :]
        except DataError as error:
            if block.stack.image_file is None:
                raise
            block.failure = str(error)
            block.used += block.left

    def _take(
        self, block: _Block, images: Windows, slots: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Chunks of slots, with their patches after and before the filter."""
        most = _CHUNK_VALUES // (self.settings.patch_size**2 * self.conversion.channels)
        effort = 1
        while len(slots) and block.left:
            progress.report()
            count = min(effort * len(slots), most, block.left)
            image, y, x = block.positions(count, self.settings.seed)
            where = (image, y + self.border, x + self.border)
            raw = images.raw_patches(where)
            kept = np.flatnonzero(images.lively(raw, image))[: len(slots)]
            block.used += int(kept[-1]) + 1 if len(kept) == len(slots) else count
            if len(kept) < count:
                effort = min(2 * effort, most)
                raw, where = raw[kept], (where[0][kept], where[1][kept], where[2][kept])
            if len(kept):
                yield slots[: len(kept)], images.filtered_patches(where, raw), raw
                slots = slots[len(kept) :]
            elif count == most and images.all_constant:
                block.used += block.left


def _share_out(slots: np.ndarray, room: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Slots split in proportion to `room`, rounded at random, followed by those left over."""
    fraction = min(1, len(slots) / max(room.sum(), 1))
    edges = np.floor(np.cumsum(room) * fraction + rng.random()).astype(np.int64)
    return np.split(slots, np.cumsum(np.minimum(np.diff(edges, prepend=0), room)))


def _without_gaps(drawn: Drawn, free: np.ndarray, free_spare: np.ndarray) -> Drawn:
    """Close up the slots that the images could not fill. Training has first claim on patches."""
    spare, spare_raw = (np.delete(a, free_spare, axis=0) for a in (drawn.spare, drawn.spare_raw))
    moved = min(len(free), len(spare))
    drawn.patches[free[:moved]] = spare[:moved]
    gaps = free[moved:]
    count = len(drawn.patches) - len(gaps)
    tail = np.setdiff1d(np.arange(count, len(drawn.patches)), gaps)
    drawn.patches[gaps[gaps < count]] = drawn.patches[tail]
    return Drawn(drawn.patches[:count], spare[moved:], spare_raw[moved:], drawn.failures)
