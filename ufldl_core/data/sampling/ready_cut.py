"""Choosing among items that are patches already."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ufldl_core.data.limits import require_memory
from ufldl_core.data.sampling.cutting import Drawn
from ufldl_core.data.sampling.pixels import Conversion, not_finite
from ufldl_core.data.sampling.pool import run_all, worker_count
from ufldl_core.data.sampling.windows import contrast
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings

_BLOCK_VALUES = 1 << 18


class Picker:
    """Picks from `stacks`, whose items are numbered through and kept in that order."""

    def __init__(self, stacks: Sequence[Stack], conversion: Conversion, settings: Settings) -> None:
        self._stacks, self._conversion, self._settings = stacks, conversion, settings
        self._starts = np.cumsum([0, *(stack.count for stack in stacks)])
        self._failures: dict[int, str] = {}
        self._eligible = self._lively() if settings.skip_flat else None

    def capacity(self) -> int:
        return int(self._starts[-1]) if self._eligible is None else len(self._eligible)

    def cut(self, wanted: int, spare: int) -> Drawn:
        """Up to `wanted` patches, and up to `spare` more."""
        while True:
            known_failures = len(self._failures)
            training, others = (self._read(n) for n in self._choose(wanted, spare))
            if len(self._failures) == known_failures:
                failures = [reason for _, reason in sorted(self._failures.items())]
                return Drawn(training, others, others.copy(), failures)
            numbers = np.arange(self._starts[-1]) if self._eligible is None else self._eligible
            owners = np.searchsorted(self._starts, numbers, side="right") - 1
            self._eligible = numbers[~np.isin(owners, list(self._failures))]

    def _choose(self, wanted: int, spare: int) -> list[np.ndarray]:
        rng = np.random.default_rng(self._settings.seed)
        count = self.capacity()
        wanted = min(wanted, count)
        require_memory(4 * wanted * (self._item_size + 6), f"{wanted:,} patches")
        training = np.sort(rng.choice(count, wanted, replace=False, shuffle=False))
        others = np.sort(rng.choice(count - wanted, min(spare, count - wanted), replace=False))
        # From a rank among the items not taken, to a rank among all.
        others += np.searchsorted(training - np.arange(wanted), others, side="right")
        return [n if self._eligible is None else self._eligible[n] for n in (training, others)]

    @property
    def _item_size(self) -> int:
        return self._settings.patch_size**2 * self._conversion.channels

    def _read(self, numbers: np.ndarray) -> np.ndarray:
        side = self._settings.patch_size
        patches = np.empty((len(numbers), side, side, self._conversion.channels), np.float32)
        self._visit(numbers, patches.__setitem__)
        return patches

    def _lively(self) -> np.ndarray:
        """The items that are not flat. They come with no image, so the whole set stands in."""
        count = int(self._starts[-1])
        require_memory(40 * count, f"measuring {count:,} patches")
        contrasts, means = np.zeros(count), np.zeros(count)

        def measure(place: slice, patches: np.ndarray) -> None:
            contrasts[place] = contrast(patches)
            means[place] = patches.mean(axis=(1, 2, 3), dtype=np.float64)

        self._visit(np.arange(count), measure)
        overall = math.sqrt(np.mean(contrasts**2) + means.var())
        return np.flatnonzero((contrasts > 0) & (contrasts >= self._settings.skip_flat * overall))

    def _visit(self, numbers: np.ndarray, use: Callable[[slice, np.ndarray], None]) -> None:
        """Hand `use` each block of these items, with its place among them."""
        edges = np.searchsorted(numbers, self._starts)
        size = max(1, _BLOCK_VALUES // math.prod(self._stacks[0].shape))
        jobs = [
            (int(owner), slice(start, min(start + size, edges[owner + 1])))
            for owner in np.flatnonzero(np.diff(edges))
            for start in range(edges[owner], edges[owner + 1], size)
        ]

        def read(job: tuple[int, slice]) -> None:
            owner, place = job
            stack = self._stacks[owner]
            try:
                items = stack.read(numbers[place] - self._starts[owner])
                patches = self._conversion.whole(stack, items)
                if not np.isfinite(patches).all():
                    raise not_finite(stack.name)
                use(place, patches)
            except DataError as error:
                if stack.image_file is None:
                    raise
                self._failures[owner] = str(error)

        workers = worker_count(self._settings.threads, 16 * _BLOCK_VALUES)
        run_all(read, jobs, workers, "Reading patches")
