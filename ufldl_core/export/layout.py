"""What the user may choose of a figure: its panels, its width and its limits."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from ufldl_core.errors import SettingError
from ufldl_core.settings import flag

Limits = tuple[float | None, float | None]  # an end that is None follows the data

WIDTHS = (2.5, 20)  # inches


@dataclass(frozen=True)
class Layout:
    """Each figure has its own default for what is left out."""

    panels: Sequence[str] | None = None
    width: float | None = None  # inches
    x_limits: Limits = (None, None)  # of the curves
    cost_limits: Limits = (None, None)
    shape_limit: float | None = None  # of both axes of Ringach's plot

    def __post_init__(self) -> None:
        if self.width is not None and not _is_within(self.width, *WIDTHS):
            rule = f"use {WIDTHS[0]} to {WIDTHS[1]} inches"
            raise SettingError(f"Width cannot be {self.width}: {rule}.", "width")
        if self.shape_limit is not None and not _is_within(self.shape_limit, 1e-3, 1e3):
            rule = "use 0.001 to 1,000"
            raise SettingError(f"Shape limit cannot be {self.shape_limit}: {rule}.", "shape_limit")
        for name in ("x_limits", "cost_limits"):
            _check_limits(name, getattr(self, name))

    def choose_panels(self, known: Collection[str], usual: Collection[str]) -> list[str]:
        """The chosen panels or else the `usual` ones, in the order of those that are `known`."""
        panels = usual if self.panels is None else self.panels
        panels = [each.strip() for each in panels.split(",")] if isinstance(panels, str) else panels
        if not panels or set(panels) - set(known):
            given = ", ".join(map(str, panels)) or "empty"
            raise SettingError(
                f"Panels cannot be {given}: this figure has {', '.join(known)}.", "panels"
            )
        return [name for name in known if name in panels]


LAYOUT_OPTIONS = tuple(each.name for each in fields(Layout))


def _is_within(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high


def _check_limits(name: str, limits: Any) -> None:
    if isinstance(limits, Sequence) and len(limits) == 2:
        ends = [end for end in limits if end is not None]
        low, high = limits[0], limits[1]
        if all(_is_within(end, -1e15, 1e15) for end in ends) and (
            (-math.inf if low is None else low) < (math.inf if high is None else high)
        ):
            return
    raise SettingError(f"{flag(name)} takes two numbers, the lower one first.", name)
