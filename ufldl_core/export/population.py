"""All features' Gabor fits as plots: their tuning, their places and their shapes."""

from typing import TYPE_CHECKING

import numpy as np

from ufldl_core.analysis.gabor import Gabors
from ufldl_core.analysis.outliers import robust_top
from ufldl_core.export.page import COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLOTS = {"tuning": ("orientation", "frequency"), "centres": ("x", "y"), "shapes": ("nx", "ny")}


def draw_fits(
    axes: "Axes", plot: str, fits: Gabors, tints: np.ndarray | None, shape_limit: float | None
) -> bool:
    """One of the `PLOTS`, in the grid's colours. Returns whether a fit is off the scale."""
    from matplotlib.colors import to_rgb

    points, top = np.array([getattr(fits, name) for name in PLOTS[plot]]), np.inf
    if plot == "tuning":
        axes.set(xlabel="orientation (°)", xlim=(0, 180), xticks=range(0, 181, 45))
        axes.set(ylabel="cycles per pixel")
    elif plot == "centres":
        height, width = fits.size
        axes.set(xlabel="x (pixels)", ylabel="y (pixels)", xlim=(-1, width), ylim=(height, -1))
    else:
        top = shape_limit or 1.05 * robust_top(points.max(axis=0)[fits.good & ~fits.at_limit])
        axes.set(xlabel="nx (width, cycles)", ylabel="ny (length, cycles)")
        axes.set(xlim=(0, top), ylim=(0, top))
        axes.axline((0, 0), slope=1, color="0.6", linestyle="--", linewidth=0.6, zorder=0)
    axes.set_box_aspect(1)

    colours = np.tile(to_rgb(COLOURS[0]), (len(fits.x), 1)) if tints is None else tints / 255
    beyond = (points > top).any(axis=0)
    for held in (False, True):
        for marker, where in (("o", ~beyond), ("^", beyond)):
            shown = fits.good & (fits.at_limit == held) & where
            if not shown.any():
                continue
            face = "none" if held else colours[shown]
            x, y = np.minimum(points[:, shown], top)
            dots = axes.scatter(x, y, 9, marker=marker, facecolors=face, edgecolors=colours[shown])
            dots.set(linewidth=0.6, clip_on=False, in_layout=False)
    if plot == "tuning":
        axes.set_ylim(bottom=0)
    return bool((beyond & fits.good).any())
