"""Choosing among items that are patches already."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from ufldl_core.data.limits import require_memory
from ufldl_core.data.sampling.cleaning import Damage
from ufldl_core.data.sampling.defects import (
    find_defects,
    find_huge,
    grid_of,
    is_suspect,
    usual_ranges,
)
from ufldl_core.data.sampling.drawn import Drawn, Levels, Patches
from ufldl_core.data.sampling.pixels import Conversion, not_finite
from ufldl_core.data.sampling.pool import run_all, worker_count
from ufldl_core.data.sampling.windows import contrast
from ufldl_core.data.stacks import Stack, spread
from ufldl_core.errors import DataError
from ufldl_core.settings import Settings

_BLOCK_VALUES = 1 << 18


class Picker:
    """Picks from `stacks`, whose items are numbered through and kept in that order.

    An item is one patch, or for movies `settings.frames` consecutive ones are.
    """

    def __init__(self, stacks: Sequence[Stack], conversion: Conversion, settings: Settings) -> None:
        self._stacks, self._conversion, self._settings = stacks, conversion, settings
        self._starts = np.cumsum([0, *(stack.count // settings.frames for stack in stacks)])
        self._count, self._cleans = int(self._starts[-1]), settings.cleaning == "auto"
        picture = (*stacks[0].size(conversion.downscale), conversion.channels)
        self._shape = picture if settings.frames == 1 else (settings.frames, *picture)
        self._failures: dict[int, str] = {}
        self._mask: Damage | None = None
        self._lively = self._find_lively() if settings.skip_flat else None

    def capacity(self) -> int:
        """How many items there are, spoiled ones included."""
        return self._count if self._lively is None else len(self._lively)

    def cut(self, wanted: int, spare: int) -> Drawn:
        """Up to `wanted` patches, and up to `spare` more. Earlier calls have no effect on them."""
        eligible, damage = self._lively, list[Damage]()
        self._failures = {}
        while True:
            known_failures = len(self._failures)
            inspection = _Inspection() if self._cleans else None
            training, others = (
                self._read(n, inspection) for n in self._choose(eligible, wanted, spare)
            )
            if inspection and not damage and len(inspection.spoiled()[0]) and self._spoiled[1]:
                unwanted, damage = self._spoiled  # Only now was it worth reading all the items.
            elif len(self._failures) > known_failures:
                unwanted = np.flatnonzero(self._failed(np.arange(self._count)))
            else:
                levels = (
                    inspection.levels if inspection and self._conversion.compares_depths else []
                )
                damage = [*damage, self._mask] if self._mask else damage
                return Drawn(training, others, self._reasons(), damage, levels)
            candidates = np.arange(self._count) if eligible is None else eligible
            eligible = np.setdiff1d(candidates, unwanted, assume_unique=True)

    def read_all(self) -> tuple[Drawn, np.ndarray]:
        """Every item in order, with NaN for those of a damaged file, and which are spoiled."""
        numbers, inspection = np.arange(self._count), _Inspection()
        patches = self._read(numbers, inspection if self._cleans else None)
        patches.values[self._failed(numbers)] = np.nan
        levels = inspection.levels if self._conversion.compares_depths else []
        drawn = Drawn(patches, patches.take(slice(0)), self._reasons(), levels=levels)
        return drawn, np.isin(numbers, inspection.spoiled()[0])

    def _reasons(self) -> list[str]:
        return [reason for _, reason in sorted(self._failures.items())]

    def _owners(self, numbers: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._starts, numbers, side="right") - 1

    def _failed(self, numbers: np.ndarray) -> np.ndarray:
        return np.isin(self._owners(numbers), list(self._failures))

    def _choose(self, eligible: np.ndarray | None, wanted: int, spare: int) -> list[np.ndarray]:
        rng = np.random.default_rng(self._settings.seed)
        count = self._count if eligible is None else len(eligible)
        wanted = min(wanted, count)
        self._require_memory(wanted)
        training = np.sort(rng.choice(count, wanted, replace=False, shuffle=False))
        others = np.sort(rng.choice(count - wanted, min(spare, count - wanted), replace=False))
        # From a rank among the items not taken, to a rank among all.
        others += np.searchsorted(training - np.arange(wanted), others, side="right")
        return [n if eligible is None else eligible[n] for n in (training, others)]

    def _require_memory(self, count: int) -> None:
        each = np.dtype(self._conversion.dtype).itemsize * math.prod(self._shape) + 64
        require_memory(count * each, f"{count:,} patches")

    def _read(self, numbers: np.ndarray, inspection: "_Inspection | None" = None) -> Patches:
        self._require_memory(len(numbers))
        patches = Patches.empty(len(numbers), self._shape, self._conversion.dtype, keep_raw=False)
        self._visit(numbers, patches.values.__setitem__, inspection)
        owners, places = self._owners(numbers), patches.places
        places[:, 0], places[:, 2:] = owners, 0
        places[:, 1] = (numbers - self._starts[owners]) * self._settings.frames
        return patches

    @cached_property
    def _spoiled(self) -> tuple[np.ndarray, list[Damage]]:
        """The numbers of all the items that hold a defect or are huge."""
        require_memory(128 * self._count, f"measuring {self._count:,} patches")
        inspection = _Inspection()
        self._visit(np.arange(self._count), lambda place, values: None, inspection)
        found, examples = inspection.spoiled()
        if not len(found):
            return found, []
        first = found.argmin()
        name = self._stacks[self._owners(found)[first]].name
        return np.sort(found), [Damage(name, examples[first], dropped=len(found))]

    def _find_lively(self) -> np.ndarray:
        """The items that are not flat. They come with no image, so the whole set stands in."""
        require_memory(40 * self._count, f"measuring {self._count:,} patches")
        contrasts, means = np.zeros(self._count), np.zeros(self._count)
        spoiled = np.zeros(self._count, bool)
        if self._cleans:
            spoiled[self._spoiled[0]] = True

        def measure(place: slice, values: np.ndarray) -> None:
            values = np.where(spoiled[place], 0, values.T).T
            contrasts[place] = contrast(values)
            means[place] = values.reshape(len(values), -1).mean(axis=1, dtype=np.float64)

        self._visit(np.arange(self._count), measure)
        if spoiled.all():
            return np.arange(self._count)
        overall = math.sqrt(np.mean(contrasts[~spoiled] ** 2) + means[~spoiled].var())
        lively = (contrasts > 0) & (contrasts >= self._settings.skip_flat * overall)
        return np.flatnonzero(lively | spoiled)  # `cut` leaves those out, and says so

    def _visit(
        self,
        numbers: np.ndarray,
        use: Callable[[slice, np.ndarray], None],
        inspection: "_Inspection | None" = None,
    ) -> None:
        """Hand `use` each block of these items, with its place among them."""
        edges, frames = np.searchsorted(numbers, self._starts), self._settings.frames
        size = max(1, _BLOCK_VALUES // (frames * math.prod(self._stacks[0].shape)))
        jobs = [
            (int(owner), slice(start, min(start + size, edges[owner + 1])))
            for owner in np.flatnonzero(np.diff(edges))
            for start in range(edges[owner], edges[owner + 1], size)
        ]

        def read(job: tuple[int, slice]) -> None:
            owner, place = job
            stack, first = self._stacks[owner], frames * (numbers[place] - self._starts[owner])
            try:
                items = stack.read((first[:, None] + np.arange(frames)).ravel())
                if self._cleans:
                    items, bad = self._screen(stack.name, np.ascontiguousarray(items))
                values = self._conversion.whole(stack, items).reshape(-1, *self._shape)
                if not self._cleans and not np.isfinite(values).all():
                    raise not_finite(stack.name)
                use(place, values)
                if inspection:
                    inspection.add(
                        owner, numbers[place], items, bad, self._conversion.gain(stack, items)
                    )
            except DataError as error:
                if stack.image_file is None:
                    raise
                self._failures[owner] = str(error)

        workers = worker_count(self._settings.threads, 16 * _BLOCK_VALUES)
        run_all(read, jobs, workers, "Reading patches")

    def _screen(self, name: str, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Stored items, and which patches of them hold a defect.

        Pixels that are missing from all are a mask, such as a round aperture. They become 0.
        """
        count = len(items) // self._settings.frames
        if not is_suspect(items, usual_ranges(grid_of(items[spread(len(items), 64)]))):
            return items, np.zeros(count, bool)
        bad = find_defects(items, usual_ranges(grid_of(items)))
        mask = np.asarray(bad.all(axis=0))
        if count > 1 and mask.any() and not mask.all():
            self._mask = Damage(name, float(items[0][mask][0]), avoided=int(mask.sum()))
            items, bad = np.where(mask, 0, items), bad & ~mask
        return items, np.asarray(bad.reshape(count, -1).any(axis=1))


class _Inspection:
    """The levels of the items read, and which hold a defect. Threads add to it in any order."""

    def __init__(self) -> None:
        self.levels: list[Levels] = []
        self._blocks: list[tuple[np.ndarray, ...]] = []

    def add(
        self, owner: int, numbers: np.ndarray, stored: np.ndarray, bad: np.ndarray, gain: float
    ) -> None:
        rows = stored.reshape(len(numbers), -1)
        exact = np.result_type(stored, np.float32)
        low, high = rows.min(axis=1).astype(exact), rows.max(axis=1).astype(exact)
        if not bad.all():
            ends = low[~bad].min(), high[~bad].max(), high[~bad].mean(dtype=float), gain
            self.levels.append(Levels(np.array([owner]), numbers[:1], *np.array(ends)[:, None]))
        with np.errstate(over="ignore"):
            self._blocks.append((numbers, low * gain, high * gain, bad))

    def spoiled(self) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the items that hold a defect or are huge, and each one's oddest value."""
        if not self._blocks:
            return np.empty(0, int), np.empty(0)
        numbers, low, high, bad = map(np.concatenate, zip(*self._blocks, strict=True))
        bad[~bad] = find_huge(low[~bad], high[~bad])
        return numbers[bad], np.where(-low[bad] > high[bad], low[bad], high[bad])
