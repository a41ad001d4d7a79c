"""Every setting, once. The form, the flags, preset validation and the reference derive from it."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from ufldl_core.errors import setting_names

CHANGEABLE = ("sparsity", "max_iterations", "max_seconds", "threads")  # once a run has started
FIXED_BY_RUN = ("patch_size", "frames", "colour", "intensity")  # for any data that it encodes
CUSTOM, UNKNOWN = "custom:", "unknown"  # how a user's own model is named, and an imported basis's
IN_MEMORY = "(in memory)"  # in place of a file's path, for an array or a run given in Python


def _absolute(path: Any) -> Any:
    """A run is repeated from other folders, and so must know where its files are."""
    if isinstance(path, str | os.PathLike) and path not in ("", IN_MEMORY):
        return str(Path(path).expanduser().absolute())
    return path or None if isinstance(path, str) else path


_File = Annotated[str | None, BeforeValidator(_absolute), Field(json_schema_extra={"file": True})]


def _setting(default: Any, group: str, title: str, meaning: str, **limits: Any) -> Any:
    return Field(
        default, title=title, description=meaning, json_schema_extra={"group": group}, **limits
    )


class Fields(BaseModel):
    """The settings' names, types, limits and meanings. `Settings` adds what is done with them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    variable: str | None = _setting(
        None, "reading", "Array", "Which array to read, where a file holds several."
    )
    layout: Literal[
        "auto",
        "rows",
        "columns",
        "hw",
        "hwc",
        "chw",
        "nhw",
        "hwn",
        "nhwc",
        "nchw",
        "hwcn",
        "nthw",
        "nthwc",
    ] = _setting(
        "auto",
        "reading",
        "Layout",
        "What the array's axes are: a matrix with one item in each of its rows or columns, or "
        "axes in the order given (n items, t time, h height, w width, c channels).",
    )
    item_type: Literal["auto", "pictures", "vectors"] = _setting(
        "auto",
        "reading",
        "Item type",
        "Whether a matrix holds flattened pictures, or plain vectors such as spectra or windows "
        "of sound. auto takes pictures where the values show them, and otherwise asks.",
    )
    item_shape: str | None = _setting(
        None,
        "reading",
        "Item shape",
        "Height x width, or height x width x channels, of the items in a matrix: 28x28, 8x8x3.",
        pattern=r"^[1-9]\d*x[1-9]\d*(x[1-9]\d*)?$",
    )
    pixel_order: Literal["auto", "row-major", "column-major"] = _setting(
        "auto",
        "reading",
        "Pixel order",
        "How a matrix lists an item's pixels. MATLAB files are column-major, others row-major.",
    )
    colour_order: Literal["auto", "interleaved", "planar"] = _setting(
        "auto",
        "reading",
        "Colour order",
        "Whether a matrix holds colour pixel by pixel, or as whole planes.",
    )
    label_column: Literal["auto", "none", "first", "last"] = _setting(
        "auto", "reading", "Label column", "A column of a table that holds labels, not pixels."
    )
    decimal: Literal["auto", "point", "comma"] = _setting(
        "auto", "reading", "Decimal mark", "The decimal mark of the numbers in a text file."
    )
    alpha: Literal["auto", "blend", "channel", "ignore"] = _setting(
        "auto",
        "reading",
        "Alpha",
        "Blend transparent pictures as a viewer does, keep alpha as a channel, or ignore it. auto "
        "blends, and judges by its values whether an array's fourth channel is alpha.",
    )
    tiff_pages: Literal["auto", "images"] = _setting(
        "auto",
        "reading",
        "TIFF pages",
        "auto joins the pages that a TIFF names as channels. images takes each page as a picture "
        "of its own, in the colours that a viewer gives it.",
    )
    file_order: Literal["natural", "alphabetical"] = _setting(
        "natural",
        "reading",
        "File order",
        "The order of the files in a folder or zip. natural puts 2 before 10.",
    )

    patch_size: int = _setting(
        8,
        "sampling",
        "Patch size",
        "Side of a square patch, or of a sliding filter, in pixels.",
        ge=2,
        le=64,
    )
    frames: int = _setting(
        1,
        "sampling",
        "Frames",
        "How many consecutive frames of a clip a patch spans. 1 takes each as a still picture.",
        ge=1,
        le=64,
    )
    patches: int = _setting(
        20_000, "sampling", "Patches", "How many patches to take (m).", ge=2, le=100_000_000
    )
    colour: Literal["keep", "grey", "auto"] = _setting(
        "keep",
        "sampling",
        "Colour",
        "Keep the data's colour, or turn it grey. auto turns images grey, and leaves ready-cut "
        "patches as they are.",
    )
    intensity: Literal["plain", "log"] = _setting(
        "plain",
        "sampling",
        "Intensity",
        "The values as they are stored, or log(1 + value), which is usual for linear images "
        "such as van Hateren's.",
    )
    downscale: float = _setting(
        1.0,
        "sampling",
        "Downscale",
        "Shrink images by this factor before cutting patches.",
        ge=1,
        le=64,
    )
    skip_flat: float = _setting(
        0.0,
        "sampling",
        "Skip flat patches",
        "Skip patches whose standard deviation is below this share of their image's. "
        "Constant patches, such as letterbox bars, are never cut from images.",
        ge=0,
        le=1,
    )
    cleaning: Literal["auto", "none"] = _setting(
        "auto",
        "sampling",
        "Cleaning",
        "auto leaves out no-data values and hot pixels, and brings pictures of different bit "
        "depths to one unit. none takes every value as it is stored.",
    )
    phases: Literal["keep", "scramble"] = _setting(
        "keep",
        "sampling",
        "Phases",
        "scramble gives each picture random Fourier phases. Its correlations stay and its edges "
        "go, which makes a control in which there is nothing sparse to find.",
    )

    whitening: Literal["auto", "zca", "pca", "frequency", "none"] = _setting(
        "auto",
        "whitening",
        "Whitening",
        "How correlations between pixels are removed. auto measures the data and chooses.",
    )
    components: int | None = _setting(
        None,
        "whitening",
        "Components",
        "Keep only this many leading principal components (n). Empty keeps all.",
        ge=1,
    )
    regularisation: float = _setting(
        0.0,
        "whitening",
        "Regularisation",
        "Added to each eigenvalue before ZCA or PCA whitening, as a share of their mean, so "
        "that noise is not amplified (the whitening's ε).",
        ge=0,
        le=100,
    )
    remove_mean: bool = _setting(
        False, "whitening", "Remove patch mean", "Subtract each patch's own mean brightness."
    )
    normalise_contrast: bool = _setting(
        False,
        "whitening",
        "Normalise contrast",
        "Divide each patch by its own contrast, so that faint edges count as much as strong ones.",
    )
    contrast_floor: float = _setting(
        0.1,
        "whitening",
        "Contrast floor",
        "Added to a patch's variance before it is normalised, as a share of the mean patch's, so "
        "that flat patches stay flat.",
        ge=1e-6,
        le=100,
    )

    model: Literal[
        "ica",
        "rica",
        "sparse",
        "convolutional",
        "parts",
        "ksvd",
        "kmeans",
        "autoencoder",
        "linear-decoder",
        "pca",
        "dct",
        "random",
    ] = _setting(
        "sparse",
        "model",
        "Model",
        "Orthonormal ICA, reconstruction ICA, sparse coding of patches or with sliding "
        "filters, non-negative parts, K-SVD, "
        "spherical k-means, a sparse autoencoder with a sigmoid or a linear output, or a baseline "
        "that is not learned.",
    )
    features: int = _setting(
        121, "model", "Features", "How many features to learn (k).", ge=1, le=4096
    )
    sparsity: float = _setting(
        0.3,
        "model",
        "Sparsity",
        "Weight of the penalty (λ). Larger values explain each patch with fewer features. "
        "Only parts allow 0.",
        ge=0,
        le=100,
    )
    active: int | None = _setting(
        None,
        "model",
        "Active features",
        "How many features are active in the mean patch. Sparse coding and parts move λ until it "
        "is so. K-SVD gives each patch this many (T), or 5 if empty.",
        ge=1,
        le=4096,
    )
    penalty: Literal["sqrt", "cauchy", "logcosh"] = _setting(
        "sqrt",
        "model",
        "Penalty",
        "The function of a group's energy s²: its square root, Olshausen and Field's "
        "log(1 + s²), or log cosh s. The last two measure s in the data's standard deviations.",
    )
    smoothing: float = _setting(
        0.0,
        "model",
        "Smoothing",
        "Rounds the penalty's corner: sqrt(s² + ε). At 0, sparse coding gives true zeros.",
        ge=0,
        le=100,
    )
    pool: int = _setting(
        1,
        "model",
        "Pool",
        "Size of the groups that share a penalty (V): the side of a window on the torus, or "
        "the features in a subspace. 1 means no groups.",
        ge=1,
        le=64,
    )
    groups: Literal["torus", "subspaces"] = _setting(
        "torus",
        "model",
        "Groups",
        "Overlapping windows on a torus give a topographic map; subspaces are disjoint.",
    )
    group_matrix: _File = _setting(
        None,
        "model",
        "Group matrix",
        "A file with any non-negative V, groups x features. It takes the place of the pool.",
    )
    sources: Literal["sparse", "any"] = _setting(
        "sparse",
        "model",
        "Sources",
        "Whether ICA looks only for sources that are sparser than a Gaussian, as edges are, or "
        "for flatter ones too.",
    )
    activation: float = _setting(
        0.01,
        "model",
        "Target activation",
        "The mean activation that an autoencoder's units are held to (ρ). Sparsity is then the "
        "exercise's β.",
        ge=1e-4,
        le=0.5,
    )
    weight_decay: float = _setting(
        0.01,
        "model",
        "Weight decay",
        "Weight of ‖A‖² in textbook sparse coding, and of ½‖W‖² in an autoencoder (γ).",
        ge=1e-9,
        le=100,
    )

    solver: Literal["fast", "textbook"] = _setting(
        "fast", "solver", "Solver", "The tuned solver, or the exercise's own steps."
    )
    start: _File = _setting(
        None, "solver", "Start from", "A run or a basis to begin from, in place of random weights."
    )
    batch_size: int = _setting(
        2000,
        "solver",
        "Batch size",
        "Patches in each round of textbook sparse coding (b).",
        ge=1,
        le=100_000,
    )
    tolerance: float | None = _setting(
        None,
        "solver",
        "Tolerance",
        "A run has converged when its cost falls by less than this share over its latest steps. "
        "Empty stops fast ICA and RICA without groups once the cost on held-out patches stops "
        "falling, and is 1e-5 for the rest.",
        ge=0,
        le=1,
    )
    seed: int = _setting(
        0, "solver", "Seed", "The same seed gives the same result.", ge=0, le=2**31 - 1
    )
    max_iterations: int | None = _setting(
        None,
        "solver",
        "Iteration limit",
        "Stop at this iteration, counted from the start. Empty means 10,000, or 200 for "
        "textbook sparse coding, whose atoms die if it goes on.",
        ge=1,
        le=100_000_000,
    )
    max_seconds: float | None = _setting(
        None,
        "solver",
        "Time limit",
        "Stop after this many seconds of training. Empty sets no limit.",
        gt=0,
    )
    threads: int | None = _setting(
        None, "solver", "Threads", "How many cores to use. Empty uses all.", ge=1, le=4096
    )

    @field_validator("model", mode="wrap")
    @classmethod
    def _name_the_model(cls, value: Any, listed: ValidatorFunctionWrapHandler) -> str:
        """A model of the user's own is known by its name alone, so settings never hold code."""
        name = getattr(value, "name", value)
        unlisted = isinstance(name, str) and (name.startswith(CUSTOM) or name == UNKNOWN)
        return name if unlisted else listed(name)


setting_names.update(
    (name, (str(field.title), get_args(field.annotation)))
    for name, field in Fields.model_fields.items()
)
