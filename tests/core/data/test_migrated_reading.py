"""A run of format version 1 reads its data as it did, where the default has changed since."""

import json

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

import ufldl_core
from tests.core.data.scenes import scene, scenes


def with_alpha(folder):
    Image.fromarray(scene(channels=4)).save(folder / "a.png")
    return folder / "a.png", {}


def hyperstack(folder):
    stains = np.moveaxis(scenes(2, 20, 20, 2), 3, 1)
    tifffile.imwrite(folder / "a.tif", stains, imagej=True, metadata={"axes": "TCYX"})
    return folder / "a.tif", {}


def two_planes(folder):
    np.save(folder / "a.npy", scene(channels=2))
    return folder / "a.npy", {"layout": "hwn"}


@pytest.mark.parametrize("write", [with_alpha, hyperstack, two_planes])
def test_it_resumes_on_the_patches_that_it_had(tmp_path, write):
    path, guessed = write(tmp_path)
    then = {"alpha": "ignore", "tiff_pages": "images", "cleaning": "none"}
    small = {"patch_size": 3, "patches": 300, "features": 4, "max_iterations": 2}
    run = ufldl_core.train(path, "ica", **small | then | guessed)
    run.save(tmp_path / "run.npz")
    with np.load(tmp_path / "run.npz") as file:
        arrays = dict(file)
    settings = json.loads(str(arrays["settings"])) | {"layout": "auto"}
    settings = {name: value for name, value in settings.items() if name not in then}
    arrays |= {"format_version": 1, "settings": json.dumps(settings)}
    np.savez(tmp_path / "old.npz", **arrays)
    old, new = (ufldl_core.resume(each, max_iterations=4) for each in (tmp_path / "old.npz", run))
    assert_array_equal(old.weights, new.weights)
