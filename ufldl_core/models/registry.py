"""The table of models, and how settings are fitted to a model and its data."""

from dataclasses import dataclass
from math import isqrt

from ufldl_core.settings import Settings, settings_in

CHANGEABLE = ("sparsity", "max_iterations", "max_seconds", "threads")  # once a run has started

_PACKAGE = "ufldl_core.solvers"
_GROUPED = ("features", "smoothing", "pool", "groups", "tolerance", "solver")


@dataclass(frozen=True)
class Model:
    title: str
    solvers: dict[str, str]  # by import path, so that this table loads without Numba
    uses: tuple[str, ...]  # those of the model and solver settings that not every model has
    orthonormal: bool = False  # then it has no more features than dimensions
    infers_codes: bool = False  # by optimisation; otherwise a code is W x


def _baseline(title: str, name: str) -> Model:
    solvers = {"fast": f"{_PACKAGE}.baselines:{name}"}
    return Model(title, solvers, ("features", "smoothing"), orthonormal=True)


MODELS = {
    "ica": Model(
        "ICA",
        {"fast": f"{_PACKAGE}.ica:OrthonormalICA", "textbook": f"{_PACKAGE}.ica:TextbookICA"},
        _GROUPED,
        orthonormal=True,
    ),
    "rica": Model(
        "reconstruction ICA",
        {"fast": f"{_PACKAGE}.rica:ReconstructionICA"},
        (*_GROUPED, "sparsity"),
    ),
    "sparse": Model(
        "sparse coding",
        {
            "fast": f"{_PACKAGE}.coding:SparseCoding",
            "textbook": f"{_PACKAGE}.textbook_coding:TextbookCoding",
        },
        (*_GROUPED, "sparsity"),
        infers_codes=True,
    ),
    "pca": _baseline("PCA", "Pca"),
    "dct": _baseline("DCT", "Dct"),
    "random": _baseline("random basis", "Random"),
}


def _is_textbook_coding(settings: Settings) -> bool:
    return MODELS[settings.model].infers_codes and settings.solver == "textbook"


def unused_settings(settings: Settings) -> set[str]:
    """The settings that have no effect on this model and solver."""
    optional = {*settings_in("model"), "solver", "batch_size", "tolerance"} - {"model"}
    used = set(MODELS[settings.model].uses)
    if _is_textbook_coding(settings):
        used = used - {"tolerance"} | {"weight_decay", "batch_size"}
    return optional - used


def resolve_settings(settings: Settings, dimensions: int, notes: list[str]) -> Settings:
    """Settings that work on whitened data of `dimensions`. What had to move goes into `notes`."""
    model = MODELS[settings.model]
    if settings.solver not in model.solvers:
        only = next(iter(model.solvers))
        settings = settings.adapted("solver", only, f"{settings.model} has no other", only, notes)
    if "pool" not in model.uses:
        settings = settings.adapted("pool", 1, f"{settings.model} has no groups", "1", notes)
    if settings.components and settings.components > dimensions:
        reason = f"the data has rank {dimensions}"
        settings = settings.adapted("components", dimensions, reason, f"1 to {dimensions}", notes)
    settings = _fitted_features(settings, dimensions if model.orthonormal else None, notes)

    true_zeros = model.infers_codes and settings.solver == "fast" and settings.pool == 1
    if settings.smoothing < 1e-12 and not (true_zeros and settings.smoothing == 0):
        usual, reason = 1e-5 if model.infers_codes else 0.02, "this solver needs a smooth penalty"
        settings = settings.adapted("smoothing", usual, reason, "1e-12 or more", notes)
    if settings.max_iterations is None:
        settings = settings.with_derived_values(
            max_iterations=200 if _is_textbook_coding(settings) else 10_000
        )
    return settings


def _fitted_features(settings: Settings, most: int | None, notes: list[str]) -> Settings:
    wanted, pool = settings.features, settings.pool
    count = min(wanted, most or wanted)
    reasons = [f"the whitened data has only {most} dimensions"] if count < wanted else []
    choices = f"1 to {count}"
    if pool > 1:
        torus = settings.groups == "torus"
        if pool > (widest := isqrt(count) if torus else count):
            reason = f"{count} features hold no larger group"
            settings = settings.adapted("pool", widest, reason, f"1 to {widest}", notes)
            return _fitted_features(settings, most, notes)
        below = widest**2 if torus else count // pool * pool
        above = (widest + 1) ** 2 if torus else below + pool
        if below < count:
            reasons.append(
                "a topographic grid is square" if torus else f"subspaces hold {pool} each"
            )
        count = below
        choices = f"{below} or {above}" if above <= (most or above) else f"{below}, for instance"
    return settings.adapted("features", count, " and ".join(reasons), choices, notes)
