"""What an export shows: a run, at one moment of its timeline, in one style."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from ufldl_core.analysis.arrangement import QUANTITIES, Arrangement, arrange_run
from ufldl_core.errors import SettingError
from ufldl_core.export.layout import LAYOUT_OPTIONS, Layout
from ufldl_core.render.grid import COLOUR_MAPS, CONTRASTS, MOVIES, Style, make_grid, normalise_tiles
from ufldl_core.render.samples import tile_size
from ufldl_core.runs.run import Run
from ufldl_core.whitening import VIEWS

MOST_PIXELS = 64_000_000  # many programs refuse to open a larger picture

_CHOICES = {
    "view": VIEWS,
    "contrast": CONTRASTS,
    "colour_map": COLOUR_MAPS,
    "movies": MOVIES,
    "colour_by": ("none", *QUANTITIES),
    "sort_by": ("none", *QUANTITIES),
}
_RANGES = {"scale": range(1, 257), "gap": range(257)}


def checked_style(values: dict[str, Any]) -> Style:
    """The `Style` with these fields, or a refusal that names the one that is wrong."""
    for name, value in values.items():
        title = name.replace("_", " ").capitalize()
        if name in _RANGES:
            _check_within(name, value, _RANGES[name])
        elif name not in _CHOICES:
            known = ", ".join(_CHOICES | _RANGES)
            raise SettingError(f"There is no style option {name!r}. Use {known}.", name)
        elif value not in list(_CHOICES[name]):
            raise SettingError(f"{title} cannot be {value}: use {', '.join(_CHOICES[name])}.", name)
    values = values | {name: int(values[name]) for name in _RANGES if name in values}
    return Style(**values)


def _check_within(name: str, value: Any, allowed: range) -> None:
    if not isinstance(value, Integral) or int(value) not in allowed:
        rule = f"use a whole number from {allowed[0]} to {allowed[-1]:,}"
        raise SettingError(f"{name.capitalize()} cannot be {value}: {rule}.", name)


@dataclass(frozen=True, eq=False)
class RunRendering:
    """All that a format is written from."""

    run: Run
    style: Style
    iteration: int
    weights: np.ndarray
    arrangement: Arrangement = field(default_factory=Arrangement)
    layout: Layout = field(default_factory=Layout)  # of a figure
    tile: np.ndarray | None = None  # one shaded tile, to be shown in place of the grid

    @classmethod
    def of(
        cls, run: Run, style: Style, iteration: int | None = None, seeds: Iterable[Run] = ()
    ) -> Self:
        """The run as it is, or its last snapshot up to `iteration`."""
        if iteration is not None:
            _check_within("iteration", iteration, range(run.iteration + 1))
        then = run.at(iteration)
        return cls(run, style, then.iteration, then.weights, arrange_run(then, style, seeds))

    @classmethod
    def choose(
        cls, run: Run, iteration: int | None = None, seeds: Iterable[Run] = (), **options: Any
    ) -> Self:
        """The same, from the fields of `Style` and `Layout` as a user gives them."""
        layout = Layout(**{name: options.pop(name) for name in LAYOUT_OPTIONS if name in options})
        return replace(cls.of(run, checked_style(options), iteration, seeds), layout=layout)

    @property
    def caveat(self) -> str:
        """Why this is not the run's result, if it is not."""
        if self.iteration < self.run.iteration:
            return f"snapshot of iteration {self.iteration:,} of {self.run.iteration:,}"
        if self.run.diverged:
            return f"diverged after iteration {self.iteration:,}"
        return "" if self.run.stop_reason else f"unfinished at iteration {self.iteration:,}"

    @property
    def title(self) -> str:
        """The run's. A caveat comes first, where a long heading cannot cut it off."""
        return f"{self.caveat.capitalize()}: {self.run.title}" if self.caveat else self.run.title

    def tiles(self) -> np.ndarray:
        """(k, h, w, c) float64, in the style's view."""
        return self.run.tiles(self.style.view, self.weights.astype(np.float64))

    def each_tile(self) -> Iterator[Self]:
        """A rendering of each tile. They are shaded together, as a shared contrast needs."""
        unsorted = replace(self, arrangement=self.arrangement._replace(order=None))
        return (replace(self, tile=tile) for tile in unsorted._shades())

    @property
    def plays(self) -> bool:
        """Whether the tiles are movies, to be played where a format allows."""
        return self.run.shape.frames > 1 and self.style.movies == "loops"

    def picture(self, frame: int | None = None) -> np.ndarray:
        """uint8, (H, W) grey or (H, W, 3). Movies lie as strips, or show one `frame`."""
        height, width = self.size()
        if height * width > MOST_PIXELS:
            raise SettingError(
                f"The picture would be {width:,} x {height:,} pixels, past the limit of "
                f"{MOST_PIXELS:,} in all. Use a smaller scale or gap.",
                "scale",
            )
        if self.tile is None:
            shades = self._shades() if frame is None else self._shades()[:, frame]
            picture = make_grid(shades, self.run.groups.columns, self.style.scale, self.style.gap)
        else:
            picture = make_grid(self.tile[None], 1, self.style.scale, gap=0)
        return picture[..., 0] if picture.shape[2] == 1 else picture

    def size(self) -> tuple[int, int]:
        """The picture's height and width."""
        scale, gap, columns = self.style.scale, self.style.gap, self.run.groups.columns
        rows, (height, width) = -(-len(self.weights) // columns), tile_size(self.run.shape)
        if self.tile is not None:
            return height * scale, width * scale
        return rows * (height * scale + gap) + gap, columns * (width * scale + gap) + gap

    def caption(self) -> str:
        """What tells this basis from others of its title."""
        run, settings = self.run, self.run.settings
        parts = [f"{settings.features:,} features of {run.shape.extent.replace(' x ', ' × ')}"]
        if run.uses("sparsity"):
            parts.append(f"λ = {run.at(self.iteration).settings.sparsity:g}")
        if settings.active and (run.is_steered or not run.uses("sparsity")):
            parts.append(
                f"aiming at {settings.active:,} active"
                if run.is_steered
                else f"{settings.active:,} active"
            )
        if run.groups.grouped:
            parts.append(run.groups.description)
        if settings.intensity == "log":
            parts.append("log intensity")
        if run.uses("solver"):
            parts.append(f"seed {settings.seed}")
        if self.style.sort_by != "none":
            parts.append(f"sorted by {self.style.sort_by}")
        return ", ".join(parts)

    def description(self) -> str:
        """The metadata of a picture: JSON in ASCII. It names the data, but not where it is kept."""
        run = self.run
        about = {"data": run.origin.name, "iteration": self.iteration, "style": asdict(self.style)}
        about["settings"] = run.settings.without_paths()
        about["changes"] = [change._asdict() for change in run.changes]
        about |= {"shape": run.shape, "whitening": run.whitening.method}
        about["finished"] = not self.caveat
        return json.dumps(about)

    def _shades(self) -> np.ndarray:
        style = self.style
        shades = normalise_tiles(self.tiles(), style.contrast, style.colour_map, play=True)
        return self.arrangement.apply(shades)
