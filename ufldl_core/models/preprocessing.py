"""How a model wants its data whitened. Models that agree share their prepared patches."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ufldl_core import whitening as white
from ufldl_core.data import Dataset, Sample, sample_patches
from ufldl_core.errors import UfldlError
from ufldl_core.settings import Settings

_SPECTRUM_SIDE = 8  # in smaller patches, filtered photographs look raw
_MOST_RAISED_VALUES = 1 << 28  # a gigabyte


class Choice(NamedTuple):
    """A method of whitening, why it was chosen, and the settings that go with it."""

    method: str
    reason: str
    settings: Settings


@dataclass(frozen=True)
class Preprocessing:
    """Exactly white data of unit variance, as ICA needs."""

    variance: float = 1.0
    patches_per_dimension: int = 0  # to which a preset's number is raised

    def adapt(self, dataset: Dataset, settings: Settings, notes: list[str]) -> Settings:
        """The settings of sampling and whitening, as the model needs them for this data."""
        return settings

    def choose(self, dataset: Dataset, probe: Sample, settings: Settings) -> Choice:
        """What `auto` means for this data, of which `probe` is a few thousand patches."""
        reason = "ICA needs exactly white data, and its baselines get the same."
        return Choice("zca", reason, settings)

    def count_patches(self, values: int, settings: Settings) -> int:
        """How many to draw, where each has so many `values`."""
        wanted = self.patches_per_dimension * min(settings.components or values, values)
        wanted = min(wanted, _MOST_RAISED_VALUES // values) // 1000 * 1000
        return (
            settings.patches if settings.is_user_set("patches") else max(settings.patches, wanted)
        )

    def crop_side(self, dataset: Dataset, settings: Settings, method: str) -> int | None:
        """The side of the crops that the model learns from, if lone patches will not do."""
        return None

    def fit(self, patches: np.ndarray, choice: Choice) -> white.Whitening:
        """The map from `patches` to what the model sees."""
        return white.fit_whitening(patches, *choice, self.variance)


@dataclass(frozen=True)
class CodingPreprocessing(Preprocessing):
    """Olshausen and Field's: roughly white, without amplifying noise, at a variance of 0.1."""

    variance: float = 0.1
    regularisation: float = 0.02  # of the ZCA for what cannot be filtered

    def choose(self, dataset: Dataset, probe: Sample, settings: Settings) -> Choice:
        if probe.patches.ndim != 4:
            return self._regularised("The frequency filter is for still pictures only.", settings)
        room = min(dataset.item_shape[:2]) / settings.downscale if dataset.item_shape else np.inf
        side, patches = probe.settings.patch_size, probe.patches
        filterable = not probe.ready_cut and room >= side + 8 * white.FREQUENCY_FILTER.border
        if filterable and side < _SPECTRUM_SIDE:
            patches = _larger_patches(dataset, probe)
        slope = white.spectral_slope(patches) if len(patches) > 1 else np.inf
        measured = f"Low-frequency power falls {slope:.2g} times per octave"
        if white.is_white(patches):
            reason = f"{measured}: the data is white already, and is only scaled."
            return Choice("none", reason, settings)
        if slope < white.WHITE_SLOPE:
            measured = "Neighbouring pixels are correlated"
        if filterable:
            reason = f"{measured}, so the images are filtered as a whole."
            return Choice("frequency", reason, settings)
        return self._regularised(
            f"{measured}, and the items are too small to filter as a whole.", settings
        )

    def _regularised(self, reason: str, settings: Settings) -> Choice:
        if not settings.is_user_set("regularisation") and not settings.regularisation:
            settings = settings.with_derived_values(regularisation=self.regularisation)
        return Choice("zca", reason, settings)


def _larger_patches(dataset: Dataset, probe: Sample) -> np.ndarray:
    larger = probe.settings.with_derived_values(patch_size=_SPECTRUM_SIDE)
    try:
        return sample_patches(dataset, larger, max_images=8).patches
    except UfldlError:  # The images are tiny, or full of holes.
        return probe.patches
