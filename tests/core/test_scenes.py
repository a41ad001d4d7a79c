from dataclasses import replace

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

import ufldl_core
from ufldl_core.data import SampleShape, read_image, sample_photographs
from ufldl_core.scenes import album
from ufldl_core.scenes.album import Album
from ufldl_core.scenes.codes import (
    decompose,
    encode_under,
    own_sparsity,
    rebuild_in_stages,
    rebuild_scene,
    response_map,
)
from ufldl_core.scenes.drawing import draw_read, draw_whitened, lattice
from ufldl_core.scenes.scene import Photograph, Sheet

SMALL = {"patch_size": 5, "patches": 3000, "max_iterations": 15}


@pytest.fixture(scope="module")
def cat(tmp_path_factory):
    path = tmp_path_factory.mktemp("cat") / "cat.png"
    Image.fromarray(read_image(sample_photographs()[1])[60:163, 120:242]).save(path)
    return path


@pytest.fixture(scope="module")
def sparse(cat):
    return ufldl_core.train(cat, "sparse", features=30, **SMALL)


@pytest.fixture(scope="module")
def ica(cat):
    return ufldl_core.train(cat, "ica", features=75, **SMALL)


def patches_of(picture):
    return sliding_window_view(picture, (5, 5), axis=(0, 1)).transpose(0, 1, 3, 4, 2)


def whitened(run, patches):
    flat = patches.reshape(*patches.shape[:-3], -1)
    return (flat - run.whitening.mean) @ run.whitening.matrix.T


@pytest.mark.parametrize(
    ("preset", "settings"),
    [("sparse", {}), ("pca", {}), ("sparse", {"intensity": "log", "downscale": 2})],
)
def test_a_scene_holds_the_very_patches_of_the_run(cat, preset, settings):
    run = ufldl_core.train(cat, preset, features=9, **SMALL | {"patches": 500} | settings)
    scene = Album(run).scene(0)
    read, filtered = patches_of(scene.read), patches_of(scene.filtered)
    for raw, seen in zip(run.unfiltered[:3], run.evaluation, strict=False):
        errors = np.abs(read - raw).max(axis=(2, 3, 4))
        place = np.unravel_index(errors.argmin(), errors.shape)
        assert errors[place] < 1e-3
        np.testing.assert_allclose(scene.sample_at(scene.filtered, place), seen, atol=1e-4)
    assert filtered.shape[:2] == scene.places


@pytest.mark.parametrize("name", ["sparse", "ica"])
def test_responses_and_whitening_against_every_patch(request, name):
    run = request.getfixturevalue(name)
    scene = Album(run).scene(0)
    white = whitened(run, patches_of(scene.filtered))
    np.testing.assert_allclose(response_map(run, scene, 3), white @ run.weights[3], atol=1e-6)
    centres = run.whitening.to_pixels(white).reshape(*scene.places, *run.shape)[:, :, 2, 2]
    np.testing.assert_allclose(scene.whiten(run.whitening)[2:-2, 2:-2], centres, atol=1e-6)


@pytest.mark.parametrize(("name", "sparsity"), [("sparse", None), ("sparse", 1.0), ("ica", 1.5)])
def test_codes_meet_the_lassos_conditions_under_any_lambda(request, name, sparsity):
    run = request.getfixturevalue(name)
    patches, half = run.evaluation[:200], (sparsity or run.settings.sparsity) / 2
    codes = encode_under(run, patches, sparsity)
    pull = (whitened(run, patches) - codes @ run.weights) @ run.weights.T
    assert 0 < np.count_nonzero(codes) < 0.6 * codes.size
    assert np.abs(pull).max() < 1.1 * half
    # Inference stops a little short of the exact minimum.
    assert np.mean(np.abs(pull - half * np.sign(codes))[codes != 0]) < 0.03 * half


def test_a_lambda_that_only_shapes_learning_still_thins_the_codes(cat, sparse):
    run = ufldl_core.train(cat, "rica", features=30, **SMALL)
    assert (own_sparsity(run), own_sparsity(sparse)) == (0, sparse.settings.sparsity)
    assert encode_under(run, run.evaluation).all()
    assert (encode_under(run, run.evaluation, 2.0) == 0).mean() > 0.5


def test_a_patch_is_the_sum_of_its_strongest_tiles(sparse):
    scene = Album(sparse).scene(0)
    patch = scene.sample_at(scene.filtered, scene.busy_place)
    whole, part = decompose(sparse, patch), decompose(sparse, patch, most=2)
    assert whole.used == np.count_nonzero(whole.codes) > 2
    strongest = np.argsort(-np.abs(whole.codes))[:2]
    total, white = whole.codes[strongest] @ sparse.weights[strongest], whitened(sparse, patch)
    np.testing.assert_allclose(part.total, total, atol=1e-5)
    assert part.explained == pytest.approx(1 - np.sum((white - total) ** 2) / np.sum(white**2))
    assert part.explained < whole.explained > 0.9


def test_a_complete_basis_gives_the_photograph_back_to_its_edges(ica, cat):
    rebuilt = rebuild_scene(ica, Album(ica).scene(0))
    np.testing.assert_allclose(rebuilt.values, read_image(cat), atol=0.02)
    assert rebuilt.explained == pytest.approx(1)


def test_the_rebuilt_photograph_worsens_as_lambda_thins_its_codes(sparse):
    scene = Album(sparse).scene(0)
    results = [rebuild_scene(sparse, scene, sparsity) for sparsity in (0.02, 0.5, 2, 100)]
    errors = [np.std(each.values - scene.read) / scene.read.std() for each in results]
    assert errors == sorted(errors)
    assert errors[0] < min(0.1, errors[-1] / 3)
    assert results[0].active > results[1].active > results[2].active > results[3].active == 0
    patches = scene.cut(scene.filtered)
    white, codes = whitened(sparse, patches), encode_under(sparse, patches, 0.5)
    lost = np.sum((white - codes @ sparse.weights) ** 2) / np.sum(white**2)
    assert results[1].explained == pytest.approx(1 - lost, abs=0.01)
    assert results[1].active == pytest.approx(np.count_nonzero(codes) / len(codes))


def test_stages_spread_from_the_pointer_to_the_same_result(sparse):
    scene = Album(sparse).scene(0)
    before, after = rebuild_scene(sparse, scene, 5.0), rebuild_scene(sparse, scene)
    first, *_, last = rebuild_in_stages(sparse, scene, seconds=0, near=(90, 105), before=before)
    assert (first.is_complete, last.is_complete) == (False, True)
    np.testing.assert_allclose(first.samples[-3:], after.samples[-3:], atol=1e-3)
    np.testing.assert_array_equal(first.samples[:100], before.samples[:100])
    np.testing.assert_allclose(last.values, after.values, atol=2)


@pytest.mark.parametrize("preset", ["sparse", "pca"])
def test_a_scene_is_cleaned_as_the_patches_were(cat, tmp_path, preset):
    clean = read_image(cat).mean(axis=2).astype(np.float32)
    spoiled = clean.copy()
    spoiled[:12], spoiled[50, 50], spoiled[70, 30] = -9999, 1e7, np.nan
    np.save(tmp_path / "spoiled.npy", spoiled)
    run = ufldl_core.train(tmp_path / "spoiled.npy", preset, features=25, **SMALL)
    scene = Album(run).scene(0)
    assert isinstance(scene, Photograph)
    assert clean.min() <= scene.read.min() < scene.read.max() <= clean.max()
    assert rebuild_scene(run, scene).explained > 0.8


def test_a_large_photograph_is_covered_by_parts_at_its_own_scale(monkeypatch):
    monkeypatch.setattr(album, "LARGEST_SCENE", 512 * 200)
    pictures = Album(ufldl_core.train(sample_photographs()[0], "pca", **SMALL))
    whole = read_image(sample_photographs()[0])
    assert pictures.parts(0) == 3
    for part, left in enumerate((156, 312, 0)):
        np.testing.assert_array_equal(pictures.scene(0, part).read, whole[:, left : left + 200])


@pytest.mark.parametrize(("fate", "words"), [("gone", "cannot be read"), ("other", "have changed")])
def test_without_its_files_a_run_shows_the_patches_that_it_keeps(cat, tmp_path, fate, words):
    path = tmp_path / "mine.png"
    path.write_bytes(cat.read_bytes())
    run = ufldl_core.train(path, features=9, **SMALL)
    path.unlink() if fate == "gone" else Image.fromarray(read_image(cat)[::-1]).save(path)
    scene = Album(run).scene(1)
    assert words in scene.title
    np.testing.assert_array_equal(scene.cut(scene.read), run.unfiltered[144:288])
    expected = whitened(run, run.evaluation[144:288]) @ run.weights[2]
    np.testing.assert_allclose(response_map(run, scene, 2).ravel(), expected, atol=1e-6)


def test_ready_cut_patches_are_not_read_again(ica, tmp_path, monkeypatch):
    np.save(tmp_path / "patches.npy", ica.evaluation)
    run = ufldl_core.train(tmp_path / "patches.npy", "pca")
    monkeypatch.delattr(album, "open_dataset")
    assert Album(run).scene(0).title == "144 patches of patches.npy"


@pytest.mark.parametrize("shape", [(75,), (3, 5, 5, 1), (5, 1, 15)])
def test_vectors_movies_and_many_channels_make_sheets(ica, shape):
    samples = ica.evaluation.reshape(-1, *shape)
    run = replace(ica, evaluation=samples, unfiltered=samples)
    scene = Album(run).scene(0)
    assert isinstance(scene, Sheet)
    np.testing.assert_allclose(rebuild_scene(run, scene).values, scene.read, atol=0.02)
    grid, picture = lattice(scene), draw_read(scene)
    assert picture.shape == draw_whitened(scene, run.whitening).shape
    assert picture.shape[:2] == grid.corner(scene.places)
    assert grid.nearest(*np.add(grid.corner((1, 2)), 0.2)) == (1, 2)


def test_a_flat_picture_draws_and_rebuilds(sparse):
    flat = np.zeros((9, 9, 1), np.float32)
    scene = Photograph("", SampleShape((5, 5, 1)), flat + 7, flat)
    np.testing.assert_allclose(rebuild_scene(sparse, scene).values, 7, atol=0.5)
    assert np.ptp(draw_read(scene)) == 0
