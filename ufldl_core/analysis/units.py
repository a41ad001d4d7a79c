"""Whether new data is in a run's units, and converting it if it is not."""

import math

import numpy as np

from ufldl_core import whitening as white
from ufldl_core.data import Dataset
from ufldl_core.errors import DataError, SettingError
from ufldl_core.runs.run import Run
from ufldl_core.settings import Settings

_OTHER_UNITS = 30  # a ratio of sizes: beyond any change of scene, well short of 255
_ENOUGH_FOR_UNITS = 20  # fewer patches may all be dark by chance
_ENOUGH_FOR_A_SPECTRUM = 200
_OVERRIDE = "A scale of 1 encodes it as it is."


def check_scale(scale: float | None) -> None:
    """Refuse a factor that converts no units."""
    if scale is not None and not 0 < scale < np.inf:
        raise SettingError(f"Scale cannot be {scale}: it must be a positive number.", "scale")


def rescaled(values: np.ndarray, scale: float, settings: Settings) -> np.ndarray:
    """Values as they would be had the data been `scale` times as large."""
    if settings.intensity == "log":
        return np.log1p(np.expm1(values) * float(scale))
    return values * float(scale)


def require_like_run(run: Run, some: np.ndarray, dataset: Dataset) -> None:
    """Refuse data of which `some` patches are plainly in other units, or not whitened alike."""
    _require_same_units(run, some, dataset, holds_whole_numbers(dataset))
    _require_same_spectrum(run, some)


def holds_whole_numbers(dataset: Dataset) -> bool:
    """Whether the values are counts, which have no other unit to be in than a bit depth."""
    stack = dataset.stacks[0]
    if "int" in (stack.depth or "") or stack.image_file:
        return "int" in (stack.depth or "")
    some = stack.read(np.arange(min(stack.count, 2**16 // math.prod(stack.shape) + 1)))[:, :256]
    some = some[np.isfinite(some)].astype(float)
    return bool((some == np.round(some)).all() and some.max(initial=0) > 1)


def typical_size(run: Run) -> float:
    """The root mean square of the values that the run learned from."""
    return float(np.sqrt(np.mean(run.whitening.mean**2 + run.whitening.eigenvalues)))


def _sizes(patches: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean(np.square(patches.reshape(len(patches), -1), dtype=np.float64), axis=1))


def _require_same_units(run: Run, some: np.ndarray, dataset: Dataset, whole_numbers: bool) -> None:
    """Refuse values that are far larger than the run's, or far smaller and not merely dark."""
    size, usual = float(np.sqrt(np.mean(_sizes(some) ** 2))), typical_size(run)
    if not size or 1 / _OTHER_UNITS < size / usual < _OTHER_UNITS:
        return
    if size < usual:
        if whole_numbers:
            dark = usual < 255 or any(stack.depth != "uint8" for stack in dataset.stacks)
        elif np.abs(some).max() <= 1 and usual > _OTHER_UNITS / 3:
            dark = False  # 0..1, for a run on 0..255 or more
        else:
            seen = len(run.evaluation) and np.quantile(_sizes(run.evaluation), 0.01) < 3 * size
            dark = bool(seen) or len(some) < _ENOUGH_FOR_UNITS or _on_a_grid_of_255(some)
        if dark:
            return
    raise DataError(
        f"The data seems to be in other units than the run's: its values are about {size:.3g} "
        f"in size, and the run's about {usual:.3g}. Give the scale that converts them, such "
        f"as 255 from 0..1 to 0..255, or 0.003922 the other way. {_OVERRIDE}"
    )


def _on_a_grid_of_255(values: np.ndarray) -> bool:
    """Whether these are 8-bit levels in 0..1, and so were not divided once too often."""
    return bool(np.abs(values * 255 - np.round(values * 255)).max() < 1e-4)


def _require_same_spectrum(run: Run, some: np.ndarray) -> None:
    enough = min(len(some), len(run.evaluation)) >= _ENOUGH_FOR_A_SPECTRUM
    whitened = run.whitening.method == "none" and enough and white.is_white(run.evaluation)
    if whitened and white.spectral_slope(some) > 2 * white.WHITE_SLOPE:
        raise DataError(
            "The run learned from data that was whitened beforehand, and this data is not. "
            f"Whiten it in the same way, or train on raw images. {_OVERRIDE}"
        )
