"""Cutting patches from images at random positions, none twice.

Images are grouped in blocks, and each block has a share of the output's shuffled slots to fill
from its own shuffled positions. Blocks are independent, so threads cannot change the result.
What a block cannot fill, being flat or damaged, is shared among the others in a further round.
In a movie, each frame at which a patch can begin counts as an image.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ufldl_core import progress
from ufldl_core.data.limits import require_memory
from ufldl_core.data.sampling.cleaning import Damage
from ufldl_core.data.sampling.drawn import Drawn, Levels, Patches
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
class _Block:
    """Images from one stack, and how far through their positions sampling has come."""

    number: int
    owner: int  # the stack's place among all
    stack: Stack
    indices: np.ndarray
    rows: int
    columns: int
    used: int = 0
    training_slots: np.ndarray = field(default_factory=lambda: _NO_SLOTS)
    spare_slots: np.ndarray = field(default_factory=lambda: _NO_SLOTS)
    failure: str = ""
    damage: Damage | None = None
    levels: Levels | None = None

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
        return sum(self._count(stack) * math.prod(self._grid(stack)) for stack in self.stacks)

    def cut(self, wanted: int, spare: int) -> Drawn:
        """Up to `wanted` patches, and up to `spare` more."""
        shape, dtype = self._shape, self.conversion.dtype
        each = np.dtype(dtype).itemsize * math.prod(shape) + 24
        require_memory((wanted + 2 * spare) * each, f"{wanted:,} patches")
        drawn = Drawn(
            Patches.empty(wanted, shape, dtype, keep_raw=False),
            Patches.empty(spare, shape, dtype, keep_raw=True),
        )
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
            drawn.damage += [block.damage for block in blocks if block.damage]
            drawn.levels += [block.levels for block in blocks if block.levels]
            if not len(free) and not len(free_spare):
                return drawn
        return _without_gaps(drawn, free, free_spare)

    @property
    def _shape(self) -> tuple[int, ...]:
        side, frames = self.settings.patch_size, self.settings.frames
        picture = side, side, self.conversion.channels
        return picture if frames == 1 else (frames, *picture)

    def _count(self, stack: Stack) -> int:
        return stack.count - self.settings.frames + 1

    def _block_size(self, stack: Stack) -> int:
        """In a movie, enough images that the frames shared with the next block are a minority."""
        pixels = stack.shape[0] * stack.shape[1]
        return max(1, _BLOCK_PIXELS // pixels, 2 * (self.settings.frames - 1))

    def _grid(self, stack: Stack) -> tuple[int, int]:
        height, width = stack.size(self.settings.downscale)
        margin = self.settings.patch_size - 1 + 2 * self.border
        return height - margin, width - margin

    def _working_bytes(self, stack: Stack) -> int:
        """A generous guess at what one worker holds: decoding, float copies, a filter's FFT."""
        height, width, channels = stack.shape
        converted = 4 * channels if self.image_filter or self.conversion.downscale > 1 else 0
        filtered = 20 * self.conversion.channels * math.prod(stack.size(self.settings.downscale))
        frames = 3 * self.settings.frames - 2
        decoded = frames * height * width * (4 + 2 * channels + converted)
        return decoded + (filtered if self.image_filter else 0)

    def _batches_of_blocks(self, wanted: int, rng: np.random.Generator) -> Iterator[list[_Block]]:
        """The images in random batches of `wanted`, so that no more are read than patches cut."""
        starts = np.cumsum([0, *map(self._count, self.stacks)])
        order = rng.permutation(starts[-1])
        number = 0
        for first in range(0, len(order), wanted):
            batch = np.sort(order[first : first + wanted])
            edges = np.searchsorted(batch, starts)
            blocks = []
            for owner in np.flatnonzero(np.diff(edges)).tolist():
                stack = self.stacks[owner]
                indices = batch[edges[owner] : edges[owner + 1]] - starts[owner]
                size = self._block_size(stack)
                for start in range(0, len(indices), size):
                    number += 1
                    members = indices[start : start + size]
                    blocks.append(_Block(number, owner, stack, members, *self._grid(stack)))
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
            for filled, patches in self._take(block, images, block.training_slots):
                drawn.training.put(filled, patches)
                block.training_slots = block.training_slots[len(filled) :]
            for filled, patches in self._take(block, images, block.spare_slots):
                drawn.spare.put(filled, patches)
                block.spare_slots = block.spare_slots[len(filled) :]
            block.damage = images.damage or block.damage
            if self.conversion.compares_depths:
                owner, gain = (np.full(len(block.indices), x) for x in (block.owner, images.gain))
                low, high, level = images.levels
                block.levels = Levels(owner, block.indices, low, high, level, gain)
        except DataError as error:
            if block.stack.image_file is None:
                raise
            block.failure = str(error)
            block.used += block.left

    def _take(
        self, block: _Block, images: Windows, slots: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Patches]]:
        """Chunks of slots, with their patches."""
        most = max(1, _CHUNK_VALUES // math.prod(self._shape))
        effort = 1
        while len(slots) and block.left:
            progress.report()
            count = min(effort * len(slots), most, block.left)
            image, y, x = block.positions(count, self.settings.seed)
            where = (image, y + self.border, x + self.border)
            raw = images.raw_patches(where)
            kept = np.flatnonzero(images.usable(raw, image))[: len(slots)]
            block.used += int(kept[-1]) + 1 if len(kept) == len(slots) else count
            if len(kept) < count:
                effort = min(2 * effort, most)
                raw, where = raw[kept], (where[0][kept], where[1][kept], where[2][kept])
            if len(kept):
                places = np.full((len(kept), 4), block.owner, np.int32)
                places[:, 1], places[:, 2], places[:, 3] = block.indices[where[0]], *where[1:]
                yield slots[: len(kept)], Patches(images.filtered_patches(where, raw), raw, places)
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
    training, total = drawn.training, len(drawn.training.values)
    spare = drawn.spare.take(np.delete(np.arange(len(drawn.spare.values)), free_spare))
    moved = min(len(free), len(spare.values))
    training.put(free[:moved], spare.take(slice(moved)))
    gaps = free[moved:]
    count = total - len(gaps)
    training.put(gaps[gaps < count], training.take(np.setdiff1d(np.arange(count, total), gaps)))
    return replace(
        drawn, training=training.take(slice(count)), spare=spare.take(slice(moved, None))
    )
