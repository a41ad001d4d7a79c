"""Learn image features by ICA and sparse coding. docs/python.md describes these names."""

from importlib import import_module
from typing import Any

# Each name is imported on first use: NumPy and Numba take longer than `ufldl --help` may.
_HOMES = {
    "load_patches": "api",
    "train": "api",
    "start": "api",
    "resume": "api",
    "CustomModel": "models.custom",
    "held_out_cost": "analysis.evaluation",
    "Run": "runs.run",
    "open_run": "runs.runfile",
    "import_basis": "runs.imported",
    "export_run": "export",
    "analyze": "analysis.table",
    "compare": "analysis.matching",
    "encode": "analysis.encoding",
    "encode_with_places": "analysis.encoding",
    "encode_pictures": "analysis.picture_codes",
    "decode": "analysis.encoding",
    "denoise": "tasks.denoising",
    "inpaint": "tasks.inpainting",
    "pooled_features": "tasks.recognition.features",
    "classify": "tasks.recognition.classification",
    "study": "tasks.recognition.study",
    "sample_textures": "tasks.recognition.textures",
    "UfldlError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
