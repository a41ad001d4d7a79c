"""A photograph under a model whose filters slide: its code maps, and those near one patch."""

from functools import lru_cache

import numpy as np

from ufldl_core import kernels
from ufldl_core.analysis.picture_codes import CodeMaps, decode_picture
from ufldl_core.errors import UfldlError
from ufldl_core.kernels.code_maps import overhang
from ufldl_core.models.pictures import PictureModel
from ufldl_core.runs.run import Run
from ufldl_core.scenes.scene import Photograph, Place, Scene

_REACH = 3  # filters' sides: what lies further from a patch hardly changes its codes


def code_map(run: Run, scene: Scene, feature: int, sparsity: float | None) -> np.ndarray:
    """One feature's codes, at the places of the patches that its filter then covers."""
    codes = _scene_codes(run, scene, sparsity)
    codes, values = codes[codes["feature"] == feature], np.zeros(scene.read.shape[:2], np.float32)
    values[codes["y"], codes["x"]] = codes["value"]
    skipped, (rows, columns) = overhang(run.shape.width), scene.places
    return values[skipped:, skipped:][:rows, :columns]


def rebuild_photograph(run: Run, scene: Scene, sparsity: float | None) -> tuple[np.ndarray, float]:
    """Values like `scene.filtered`, and the codes that they take for a patch's worth of pixels."""
    codes, (height, width) = _scene_codes(run, scene, sparsity), scene.read.shape[:2]
    values = decode_picture(run, CodeMaps(codes, (height, width, len(run.weights)), {}))
    return values, len(codes) * run.shape.size / values.size


def filters_over(
    run: Run, scene: Scene, place: Place, sparsity: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """The codes whose filters reach the patch at `place`, and what (j, n) of each lies on it."""
    side = run.shape.width
    top, left = (max(0, each - _REACH * side) for each in place)
    bottom, right = (each + (_REACH + 1) * side for each in place)
    codes = _encode(run, scene, np.s_[top:bottom, left:right], sparsity)
    down = place[0] - (top + codes["y"] - overhang(side))
    across = place[1] - (left + codes["x"] - overhang(side))
    near = np.maximum(np.abs(down), np.abs(across)) < side
    framed = np.pad(run.weight_tiles, [(0, 0), (side, side), (side, side), (0, 0)])
    parts = [
        framed[feature, side + y : 2 * side + y, side + x : 2 * side + x]
        for feature, y, x in zip(codes["feature"][near], down[near], across[near], strict=True)
    ]
    return codes[near], np.reshape(parts, (-1, run.shape.size))


@lru_cache(maxsize=1)  # The rebuilt picture and every feature's map share them.
def _scene_codes(run: Run, scene: Scene, sparsity: float | None) -> np.ndarray:
    return _encode(run, scene, np.s_[:, :], sparsity)


def _encode(run: Run, scene: Scene, part: tuple[slice, ...], sparsity: float | None) -> np.ndarray:
    assert isinstance(run.model, PictureModel)
    if not isinstance(scene, Photograph):
        raise UfldlError(
            "Code maps are drawn on grey or colour pictures only. For these, use ufldl encode."
        )
    white = run.whitening.scale_pictures(scene.filtered[part])
    with kernels.threads.cores(run.settings.threads):
        return run.model.encode_picture(run.under(sparsity), white)
