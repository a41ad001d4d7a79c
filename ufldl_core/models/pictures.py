"""What models share that code whole pictures: their crops, their whitening and their encoder."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from ufldl_core.data import Dataset, Sample
from ufldl_core.errors import DataError
from ufldl_core.models.base import Fit, Model
from ufldl_core.models.preprocessing import Choice, CodingPreprocessing
from ufldl_core.settings import Settings
from ufldl_core.whitening import FREQUENCY_FILTER, Whitening, fit_scaling, image_filter

NOT_ROWS = "This run's codes are maps of whole pictures. Decode those that encode_pictures gives."

_CROP = 5  # filters' sides
_FEWEST_CROPS = 0.8  # of a lone picture's side is the most that a crop takes
_PER_PATCH = {
    "components": None,
    "regularisation": 0.0,
    "remove_mean": False,
    "normalise_contrast": False,
    "frames": 1,
}


@dataclass(frozen=True)
class PicturePreprocessing(CodingPreprocessing):
    """The same at every pixel: the frequency filter or nothing, and then one zero and one gain."""

    def adapt(self, dataset: Dataset, settings: Settings, notes: list[str]) -> Settings:
        """Nothing that treats a patch as a whole, and filters that have room to move."""
        if dataset.stacks[0].vectors:
            raise DataError(
                f"Filters slide over pictures, and {dataset.name} holds plain vectors. "
                "Use --preset sparse."
            )
        reason = "filters slide over whole still pictures"
        if settings.whitening in ("zca", "pca"):
            choices = "auto, frequency or none"
            settings = settings.adapted("whitening", "auto", reason, notes, use=choices)
        for name, value in _PER_PATCH.items():
            settings = settings.adapted(name, value, reason, notes)
        room = _room(dataset, settings, settings.whitening)
        chosen = settings.is_user_set("patch_size") or settings.start
        most = max(2, room - 1 if chosen else room // 2)
        if settings.patch_size > most:
            reason = f"filters need room to slide, and the pictures give them {room} pixels"
            settings = settings.adapted("patch_size", most, reason, notes, use=f"at most {most}")
        return settings

    def choose(self, dataset: Dataset, probe: Sample, settings: Settings) -> Choice:
        """As for sparse coding, but what is too small to filter is left as it is."""
        choice = super().choose(dataset, probe, settings)
        cramped = _room(dataset, settings, choice.method) <= settings.patch_size
        if choice.method != "zca" and not cramped:
            return choice
        reason = "The items are too small to filter as a whole, so they are only scaled."
        return Choice("none", reason, settings)

    def crop_side(self, dataset: Dataset, settings: Settings, method: str) -> int:
        """Several filters' sides, or all of a small item."""
        room = _room(dataset, settings, method)
        if dataset.count == 1:
            room = max(int(_FEWEST_CROPS * room), settings.patch_size)
        return min(_CROP * settings.patch_size, room)

    def fit(self, patches: np.ndarray, choice: Choice) -> Whitening:
        """Zero is the median, which is the background of pictures that have one."""
        some = patches[:: len(patches) // 2000 + 1]
        zero = 0.0 if choice.method == "frequency" else np.median(some, axis=(0, 1, 2))
        zeros = np.broadcast_to(zero, patches.shape[1:]).astype(float).ravel()
        return fit_scaling(patches, zeros, choice.reason, self.variance, choice.method)


def _room(dataset: Dataset, settings: Settings, method: str) -> int:
    """The side of the largest crop that fits the pictures which hold most of the pixels."""
    sizes = np.array([stack.size(settings.downscale) for stack in dataset.stacks])
    pixels = sizes.prod(axis=1) * [stack.count for stack in dataset.stacks] + 1
    side = np.quantile(sizes.min(axis=1), 0.25, weights=pixels, method="inverted_cdf")
    return int(side) - (2 * FREQUENCY_FILTER.border if image_filter(method) else 0)


class PictureModel(Model):
    """Its features are filters that stand anywhere in a picture, so it has a map for each.

    It learns from crops (m, H, W, c), which `encode` and `cost_terms` take in place of rows. Costs
    are for a patch's worth of pixels. Codes are arrays of `kernels.code_maps.CODE`.
    """

    preprocessing = PicturePreprocessing()
    shift_invariant = True

    @abstractmethod
    def encode_picture(self, fit: Fit, white: np.ndarray) -> np.ndarray:
        """The codes of a whitened picture (H, W, c) of any size."""

    @abstractmethod
    def decode_picture(self, fit: Fit, codes: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """The whitened picture (H, W, c) of this `size` that `codes` stand for."""

    def decode(self, fit: Fit, codes: np.ndarray) -> np.ndarray:
        """Refused: a row of codes does not say where its filters stand."""
        raise DataError(NOT_ROWS)
