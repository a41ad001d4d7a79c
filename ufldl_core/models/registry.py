"""The table of models."""

from ufldl_core.models import (
    autoencoder,
    baselines,
    convolutional,
    custom,
    ica,
    ksvd,
    parts,
    rica,
    sparse,
    sparse_textbook,
    unknown,
)
from ufldl_core.models.base import Model
from ufldl_core.settings import CUSTOM, Settings

MODELS: list[Model] = [
    ica.ICAModel(),
    ica.TextbookICAModel(),
    rica.ReconstructionICAModel(),
    sparse.SparseModel(),
    sparse_textbook.TextbookSparseModel(),
    convolutional.ConvolutionalModel(),
    parts.PartsModel(),
    ksvd.KSVDModel(),
    ksvd.KMeansModel(),
    autoencoder.AutoencoderModel(),
    autoencoder.LinearDecoderModel(),
    *baselines.BASELINES,
    unknown.UnknownModel(),
]


def model_for(settings: Settings) -> Model:
    """The model that the settings name, with their solver if it has that one."""
    if settings.model.startswith(CUSTOM):
        return custom.defined.get(settings.model) or custom.AbsentModel(settings.model)
    variants = [model for model in MODELS if model.name == settings.model]
    return next((each for each in variants if each.variant == settings.solver), variants[0])


def resolve_settings(settings: Settings, dimensions: int, notes: list[str]) -> Settings:
    """Settings that work on whitened data of `dimensions`. What had to move goes into `notes`."""
    model = model_for(settings)
    reason = f"{model.name} has no other"
    settings = settings.adapted("solver", model.variant, reason, notes)
    if settings.item_type == "vectors" and not settings.is_user_set("features"):
        settings = _fit_features_to_vectors(settings, dimensions, notes)
    return model.resolve_settings(settings, dimensions, notes)


def _fit_features_to_vectors(settings: Settings, dimensions: int, notes: list[str]) -> Settings:
    """A preset's number is chosen for its patches, and is at most twice their dimensions."""
    if settings.start or model_for(settings).orthonormal:
        return settings
    most, reason = 2 * dimensions, f"the vectors have only {dimensions} dimensions"
    return settings.adapted("features", min(settings.features, most), reason, notes)
