"""Colouring and sorting a grid by what its features are like, in the window and in exports."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ufldl_core.analysis.gabor import Gabors, fit_gabors
from ufldl_core.analysis.stability import measure_stability
from ufldl_core.errors import SettingError
from ufldl_core.render.grid import Style, palette, tinted
from ufldl_core.runs.run import Run

NO_SEEDS = "Stability needs finished runs that differ from this one only in their seed."


class Quantity(NamedTuple):
    """What a grid can be coloured by, on a scale from 0 to `top`."""

    title: str
    top: float
    cyclic: bool = False

    @property
    def colours(self) -> np.ndarray:
        """(256, 3) uint8, from 0 to `top`."""
        if not self.cyclic:
            return palette("viridis")
        turns = np.linspace(0, 1, 256)[:, None] - np.arange(3) / 3
        return (140 + 110 * np.cos(2 * np.pi * turns)).astype(np.uint8)


QUANTITIES = {
    "orientation": Quantity("Orientation (°)", 180, cyclic=True),
    "frequency": Quantity("Cycles per pixel", 0.5),
    "phase": Quantity("Phase (°)", 360, cyclic=True),
    "fit": Quantity("Gabor fit (R²)", 1),
    "stability": Quantity("Stability (|cos|)", 1),
}


class Arrangement(NamedTuple):
    """How a grid is washed and sorted. The default leaves it alone."""

    tints: np.ndarray | None = None  # (k, 3): a colour for each feature
    order: np.ndarray | None = None  # the feature in each cell

    def apply(self, shades: np.ndarray) -> np.ndarray:
        """Shaded tiles, washed and in their cells' order."""
        shades = shades if self.tints is None else tinted(shades, self.tints)
        return shades if self.order is None else shades[self.order]


def gabor_values(fits: Gabors) -> dict[str, np.ndarray]:
    """The `QUANTITIES` that fits give. A poor fit says nothing of its feature, so those are NaN."""
    names = ("orientation", "frequency", "phase")
    values = {name: np.where(fits.good, getattr(fits, name), np.nan) for name in names}
    return values | {"fit": fits.r_squared}


def arrange(values: Mapping[str, np.ndarray], colour_by: str, sort_by: str) -> Arrangement:
    """By two of the `QUANTITIES`, or "none". A feature without a value is grey, and comes last."""
    tints = order = None
    if colour_by in values:
        quantity = QUANTITIES[colour_by]
        levels = values[colour_by] / quantity.top * 255
        tints = quantity.colours[np.nan_to_num(levels).clip(0, 255).astype(int)]
        tints[np.isnan(levels)] = 128
    if sort_by in values:
        order = np.argsort(values[sort_by], kind="stable")
    return Arrangement(tints, order)


def needs_fits(style: Style) -> bool:
    """Whether `arrange_run` fits Gabor functions, which launches kernels."""
    return bool({style.colour_by, style.sort_by} - {"none", "stability"})


def arrange_run(run: Run, style: Style, seeds: Iterable[Run] = ()) -> Arrangement:
    """As the style asks. `seeds` are the runs that stability is measured against."""
    if style.sort_by != "none" and run.groups.grouped:
        raise SettingError("A grid with groups is never sorted: its places mean something.")
    values = gabor_values(fit_gabors(run.tiles(style.view))) if needs_fits(style) else {}
    if "stability" in (style.colour_by, style.sort_by):
        values["stability"] = measure_stability(run, seeds, style.view)
        if np.isnan(values["stability"]).all():
            raise SettingError(NO_SEEDS)
    return arrange(values, style.colour_by, style.sort_by)
