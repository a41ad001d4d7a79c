import pickle

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import ufldl_core
from ufldl_core import pooled_features, progress
from ufldl_core.data import read_image, sample_photographs
from ufldl_core.estimators import PooledFeatures
from ufldl_core.tasks.recognition import features as module
from ufldl_core.whitening import frequency_filter

CAT = read_image(sample_photographs()[1])
CROPS = [CAT[100:131, 100:147], CAT[20:40, 200:222], CAT[150:240, 150:230]]


def trained(preset="recognition", data=None, **settings):
    small = {"patches": 3000, "features": 20, "max_iterations": 2}
    return ufldl_core.train(data, preset, **small | settings)


@pytest.fixture(scope="module")
def run():
    return trained()


def by_numpy(run, image, grid=3, threshold=0.4):
    """Every window, cut out and whitened one by one."""
    image = np.atleast_3d(image).astype(float)
    if run.shape.channels < image.shape[2]:
        image = image @ np.array([[0.299], [0.587], [0.114]])
    if run.whitening.method == "frequency":
        image = frequency_filter(image)[4:-4, 4:-4]
    windows = sliding_window_view(image, run.shape)[:, :, 0]
    x = windows.reshape(*windows.shape[:2], -1).astype(float)
    if run.whitening.contrast:
        level, floor, centred = run.whitening.contrast
        x = x - centred * x.mean(axis=2, keepdims=True)
        x = level * x / np.sqrt(np.mean(x**2, axis=2, keepdims=True) + floor)
    filters = run.filters.reshape(len(run.weights), -1)
    axes, values = run.whitening.axes, run.whitening.eigenvalues[: run.whitening.size]
    offset = run.whitening.mean_patch - run.whitening.mean
    covariance = axes.T * values @ axes - np.outer(offset, offset)
    z = (
        (x - run.whitening.mean_patch)
        @ filters.T
        / np.sqrt(np.diag(filters @ covariance @ filters.T))
    )
    split = np.stack([np.maximum(z - threshold, 0), np.maximum(-z - threshold, 0)], axis=2)

    def regions(length):
        cells = 3 * grid | 1
        places = (np.floor((np.arange(length) + 0.5) / length * cells) + 0.5) / cells * grid
        bells = np.exp(-((places - np.arange(grid)[:, None] - 0.5) ** 2) / (2 * 0.42**2))
        bells = bells if grid > 1 else np.ones_like(bells)
        return bells / bells.sum(axis=1, keepdims=True)

    rows, columns = map(regions, z.shape[:2])
    return np.einsum("ai,bj,ijsk->absk", rows, columns, split, optimize=True).ravel()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "settings", "grid"),
    [
        ("recognition", {"features": 150}, 3),
        ("recognition", {"patch_size": 6, "remove_mean": False}, 2),
        ("ica", {"patch_size": 4, "whitening": "pca"}, 1),
        ("sparse", {}, 4),
        ("convolutional", {"features": 6, "patches": 200}, 3),
        ("parts", {"patch_size": 5, "normalise_contrast": True}, 3),
    ],
)
def test_features_are_those_of_plain_numpy(preset, settings, grid):
    run = trained(preset, **settings)
    found = pooled_features(run, CROPS, grid=grid).features
    assert_allclose(found**2, [by_numpy(run, crop, grid) for crop in CROPS], rtol=2e-3, atol=2e-4)


def test_mirroring_averages_an_image_with_its_mirror_image(run):
    crop = CROPS[0]
    found = pooled_features(run, [crop, crop[:, ::-1]], mirror=True, threshold=0.1).features
    both = (by_numpy(run, crop, threshold=0.1) + by_numpy(run, crop[:, ::-1], threshold=0.1)) / 2
    assert_allclose(found**2, [both, both], atol=1e-4)


def test_a_large_offset_costs_no_precision():
    images = ufldl_core.sample_textures()[0][::20].astype(float)
    near, far = (
        pooled_features(trained("pca", each, patch_size=4, features=6), each).features
        for each in (images, images + 1e9)
    )
    assert_allclose(far, near, atol=2e-3)


@pytest.mark.slow
def test_a_large_image_is_covered_by_a_stride_that_changes_little(run, monkeypatch):
    every = pooled_features(run, CAT).features
    assert_array_equal(every, pooled_features(run, CAT, threads=1, stride=1).features)
    monkeypatch.setattr(module, "MOST_POSITIONS", 20_000)
    module._windows.cache_clear()
    some = pooled_features(run, CAT).features
    module._windows.cache_clear()
    assert_array_equal(some, pooled_features(run, CAT, stride=3).features)
    assert 0 < np.linalg.norm(some - every) < 0.05 * np.linalg.norm(every)


def test_a_damaged_or_tiny_image_keeps_its_row(run, tmp_path):
    for name, crop in {"1": CROPS[0], "3": CAT[:3, :3], "10": CROPS[1][..., 0]}.items():
        Image.fromarray(crop).save(tmp_path / f"{name}.png")
    (tmp_path / "2.png").write_bytes(b"no picture")
    with pytest.warns(UserWarning, match="2 of the 4 images"):
        features, places, _ = pooled_features(run, tmp_path)
    assert [name[-6:-4].strip("/\\") for name in places["file"]] == ["1", "2", "3", "10"]
    assert np.isnan(features).all(axis=1).tolist() == [False, True, True, False]
    assert_allclose(features[3] ** 2, by_numpy(run, CROPS[1][..., [0, 0, 0]]), atol=1e-4)


def test_other_units_are_refused_until_a_scale_is_given(run):
    with pytest.raises(ufldl_core.UfldlError, match="other units"):
        pooled_features(run, [CROPS[0] / 255])
    scaled = pooled_features(run, [CROPS[0] / 255], scale=255).features
    assert_allclose(scaled, pooled_features(run, CROPS[:1]).features, atol=1e-3)


@pytest.mark.parametrize("wrong", [{"grid": 0}, {"threshold": np.nan}, {"stride": 1.5}])
def test_pooling_that_cannot_work_is_refused(run, wrong):
    with pytest.raises(ufldl_core.UfldlError, match=next(iter(wrong))):
        pooled_features(run, CROPS, **wrong)


def test_it_can_be_cancelled(run):
    def watch(stage, fraction):
        if stage == "Pooling responses" and fraction:
            raise progress.Cancelled

    with progress.watching(watch), pytest.raises(progress.Cancelled):
        pooled_features(run, CROPS)


def test_the_transformer_gives_the_same_rows_for_any_form_of_the_images(run):
    images = np.array([CAT[top : top + 20, :24] for top in range(0, 100, 20)])
    expected = pooled_features(run, images).features
    fitted = pickle.loads(pickle.dumps(clone(PooledFeatures(run=run)).fit(images)))
    flat = PooledFeatures(run=run, image_shape=(20, 24, 3)).fit_transform(images.reshape(5, -1))
    for found in (fitted.transform(images), fitted.transform(list(images)), flat):
        assert_allclose(found, expected, atol=1e-5)
    assert len(fitted.get_feature_names_out()) == expected.shape[1]
    with pytest.raises(ValueError, match="image_shape"):
        fitted.transform(images.reshape(5, -1))


@pytest.mark.slow
def test_the_transformer_learns_inside_a_pipeline():
    images, labels = (each[::4] for each in ufldl_core.sample_textures())
    pipeline = make_pipeline(PooledFeatures(16, grid=1, random_state=0), RidgeClassifier(0.01))
    assert cross_val_score(pipeline, images, labels, cv=2).mean() > 0.6
