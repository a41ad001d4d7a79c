import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat

import ufldl_core
from ufldl_core.analysis.encoding import encode_patches, rebuild
from ufldl_core.scenes.album import Album
from ufldl_core.scenes.codes import rebuild_scene, response_map

SMALL = {"patches": 1500, "patch_size": 4, "normalise_contrast": True}


@pytest.fixture(scope="module")
def complete():
    return ufldl_core.train(preset="pca", features=47, **SMALL)


def test_the_model_sees_coates_normalisation_and_it_is_white(complete):
    patches = complete.evaluation.reshape(-1, 48).astype(float)
    centred = patches - patches.mean(axis=1, keepdims=True)
    level, floor, _ = complete.whitening.contrast
    assert floor == pytest.approx(0.1 * level**2)
    assert level**2 == pytest.approx(centred.var(), rel=0.2)
    normal = level * centred / np.sqrt(centred.var(axis=1, keepdims=True) + floor)
    expected = (normal - complete.whitening.mean) @ complete.filters.reshape(47, -1).T
    assert_allclose(encode_patches(complete, patches), expected, atol=5e-3)
    assert expected.var() == pytest.approx(1, rel=0.15)


def test_codes_do_not_depend_on_the_units_of_the_training_data():
    picture = np.random.default_rng(0).gamma(1, size=(60, 60)).cumsum(axis=1)
    one, other = (
        ufldl_core.encode(ufldl_core.train(each, "pca", features=9, layout="hw", **SMALL), each)
        for each in (picture, picture * 300)
    )
    assert_allclose(one, other, atol=2e-3)


def test_decoding_like_the_patches_gives_back_brightness_and_contrast(complete):
    patches = complete.evaluation[:50]
    codes = encode_patches(complete, patches)
    assert_allclose(ufldl_core.decode(complete, codes, like=patches), patches, atol=0.01)
    assert np.abs(ufldl_core.decode(complete, codes) - patches).max() > 10
    assert_allclose(rebuild(complete, 3).stages[-1], patches[3], atol=0.01)
    with pytest.raises(ufldl_core.UfldlError, match="stand for patches"):
        ufldl_core.decode(complete, codes, like=patches[:3])


@pytest.mark.slow
@pytest.mark.parametrize("remove_mean", [True, False])
def test_a_whole_picture_responds_and_is_rebuilt_as_its_patches_are(remove_mean):
    run = ufldl_core.train(preset="pca", colour="grey", remove_mean=remove_mean, **SMALL)
    scene = Album(run).scene(1)
    place = scene.busy_place
    code = encode_patches(run, scene.sample_at(scene.filtered, place)[None])[0]
    assert response_map(run, scene, 5)[place] == pytest.approx(code[5], abs=2e-3)
    rebuilt = rebuild_scene(run, scene)
    assert_allclose(rebuilt.values, scene.read, atol=0.02)
    assert rebuilt.explained == pytest.approx(1, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["sparse", "ica", "parts", "autoencoder"])
def test_any_model_resumes_exactly_and_its_export_encodes_alike(preset, tmp_path):
    settings = {"preset": preset, "features": 9, "colour": "grey", **SMALL}
    ufldl_core.train(max_iterations=2, **settings).save(tmp_path / "run.npz")
    run = ufldl_core.resume(tmp_path / "run.npz", max_iterations=4)
    assert_array_equal(run.weights, ufldl_core.train(max_iterations=4, **settings).weights)
    assert run.whitening.contrast.centred == (preset != "parts")

    ufldl_core.export_run(run, tmp_path / "run.mat")
    assert loadmat(tmp_path / "run.mat")["contrast"].size == 3
    back, patches = ufldl_core.import_basis(tmp_path / "run.mat"), run.evaluation[:40]
    assert_allclose(encode_patches(back, patches), encode_patches(run, patches), atol=0.02)
