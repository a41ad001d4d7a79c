"""TeX as outlines, which a window can fill in any colour and at any size."""

from functools import lru_cache

import numpy as np

_SIZE = 200  # large, as curves are flattened to about one unit


@lru_cache(maxsize=256)
def outline_tex(tex: str) -> tuple[np.ndarray, ...]:
    r"""Closed polygons (points, 2) in ems, with y up from the baseline. Call it from one thread.

    What Matplotlib's mathtext cannot parse is set as it was typed.

    Examples
    --------
    >>> len(outline_tex("x = 1"))
    4
    """
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextPath

    font = FontProperties(size=_SIZE, math_fontfamily="cm")
    try:
        path = TextPath((0, 0), f"${tex}$", prop=font)
    except ValueError:
        path = TextPath((0, 0), tex.replace("$", r"\$"), prop=font)
    return tuple(np.asarray(polygon) / _SIZE for polygon in path.to_polygons())
