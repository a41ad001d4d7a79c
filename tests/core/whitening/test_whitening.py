import numpy as np
import pytest
from scipy.io import savemat

import ufldl_core
from tests import corpus, reference
from tests.paths import SHARED
from ufldl_core.analysis.whiteness import before_and_after
from ufldl_core.data import read_image, sample_photographs
from ufldl_core.errors import DataError, SettingError
from ufldl_core.runs.preparation import prepare
from ufldl_core.settings import make_settings
from ufldl_core.whitening import frequency_filter


@pytest.fixture(scope="module")
def patches():
    return ufldl_core.load_patches(patch_size=4, patches=3000)


@pytest.fixture(scope="module")
def scenes():
    return np.array([read_image(path)[:256, :256].mean(axis=2) for path in sample_photographs()])


def prepared(data, preset="ica", **settings):
    return prepare(data, make_settings(preset, **settings))


def covariance(rows):
    return np.cov(rows.T.astype(float), bias=True)


def test_zca_is_the_formula(patches):
    data, rows = prepared(patches, patches=3000), patches.reshape(3000, -1).astype(float)
    values, vectors = np.linalg.eigh(covariance(rows))
    matrix = vectors / np.sqrt(values) @ vectors.T
    np.testing.assert_allclose(data.whitening.matrix, matrix, atol=1e-7)
    np.testing.assert_allclose(data.patches, (rows - rows.mean(axis=0)) @ matrix, atol=2e-3)
    np.testing.assert_allclose(data.whitening.inverse @ matrix, np.eye(48), atol=1e-7)


def test_pca_keeps_the_leading_components(patches):
    data = prepared(patches, patches=3000, whitening="pca", components=10)
    values, vectors = np.linalg.eigh(covariance(patches.reshape(3000, -1)))
    np.testing.assert_allclose(covariance(data.patches), np.eye(10), atol=1e-4)
    assert reference.best_matches(data.whitening.matrix, vectors.T[-10:]).min() > 0.9999
    assert data.whitening.variance_kept == pytest.approx(values[-10:].sum() / values.sum())


def _constant_border(patches):
    patches = patches.copy()
    patches[:, 0] = 7
    return patches


@pytest.mark.parametrize(
    ("spoil", "rank"),
    [
        (lambda each: np.repeat(each[..., :1], 3, axis=3), 16),
        (lambda each: each[:20], 19),
        (_constant_border, 36),
        (lambda each: each / 255 - np.mean(each / 255, axis=(1, 2, 3), keepdims=True), 47),
    ],
    ids=["grey as RGB", "fewer patches than pixels", "constant pixels", "means removed"],
)
def test_empty_directions_are_dropped(patches, spoil, rank):
    data = spoil(patches)
    run = ufldl_core.train(data, "ica", layout="nhwc", patches=len(data), max_iterations=3)
    assert run.whitening.rank == run.settings.features == rank
    np.testing.assert_allclose(covariance(run.whitening.apply(data)), np.eye(rank), atol=1e-4)
    assert any(f"Features: {rank} instead of 121" in note for note in run.notes)


def test_patches_that_are_all_alike_are_refused():
    with pytest.raises(DataError, match="nothing to learn"):
        prepared(np.tile(np.arange(16.0).reshape(1, 4, 4, 1), (50, 1, 1, 1)), layout="nhwc")


@pytest.mark.parametrize("preset", ["ica", "sparse", "topographic"])
@pytest.mark.parametrize("ready_cut", [False, True])
def test_units_do_not_matter(scenes, patches, preset, ready_cut):
    data = (patches if ready_cut else scenes).astype(np.uint8)
    versions = data / 255, data, data.astype(np.uint16) * 257
    first, *others = (prepared(each, preset, patches=2000).patches for each in versions)
    for other in others:
        np.testing.assert_allclose(other, first, atol=5e-3)


def test_the_frequency_filter_is_the_formula(scenes):
    image = scenes[0, :100, :77]
    f = np.hypot(np.fft.fftfreq(100)[:, None], np.fft.fftfreq(77))
    spectrum = np.fft.fft2((image - image.mean()) / image.std()) * f * np.exp(-((f / 0.4) ** 4))
    found = frequency_filter(image[..., None].astype(np.float32))[..., 0]
    np.testing.assert_allclose(found, np.fft.ifft2(spectrum).real, atol=1e-5)
    assert not frequency_filter(np.full((9, 9, 1), 3, np.float32)).any()


def test_auto_whitens_once(scenes, patches, tmp_path):
    white = np.array(
        [frequency_filter(scene[..., None].astype(np.float32))[..., 0] for scene in scenes]
    )
    savemat(tmp_path / "IMAGES.mat", {"IMAGES": white.transpose(1, 2, 0)})
    without_means = patches - patches.mean(axis=(1, 2, 3), keepdims=True)
    sources = [
        (scenes, "frequency"),
        ([tmp_path / "IMAGES.mat"], "none"),
        (patches, "zca"),
        (without_means, "zca"),
    ]
    for source, method in sources:
        data = prepared(source, "sparse", patches=3000)
        assert data.whitening.method == method
        assert data.patches.var() == pytest.approx(0.1, rel=1e-3)


def test_ready_cut_patches_cannot_be_frequency_whitened(patches):
    with pytest.raises(SettingError, match="Use auto, zca, pca or none"):
        prepared(patches, whitening="frequency")


def test_the_users_array_is_left_alone(patches):
    mine = patches.copy()
    prepared(mine)
    np.testing.assert_array_equal(mine, patches)


@pytest.mark.parametrize("method", ["none", "zca", "pca"])
def test_the_covariance_that_is_shown_is_between_pixels(method):
    patches = ufldl_core.load_patches(patch_size=4, patches=3000, colour="grey")
    run = ufldl_core.start(
        patches, patches=3000, whitening=method, remove_mean=True, features=9
    ).run
    seen = run.whitening.to_pixels(run.whitening.apply(patches))
    np.testing.assert_allclose(before_and_after(run)[1].covariance, seen.T @ seen / 3000, atol=1e-5)


@pytest.mark.parametrize("kind", corpus.KINDS)
@pytest.mark.parametrize("patch_size", [4, 8])
def test_raw_pictures_are_not_taken_for_white_and_filtered_ones_are(kind, patch_size):
    def method(data):
        size = {} if kind in corpus.SMALL else {"patch_size": patch_size}
        return prepared(data, "sparse", patches=500, **size).whitening.method

    raw = corpus.pictures(kind)
    assert (method(raw) == "none") == (kind == "noise")
    assert (method((raw - raw.mean()) / raw.std()) == "none") == (kind == "noise")
    if kind not in corpus.SMALL:
        assert method(np.array([frequency_filter(np.atleast_3d(each)) for each in raw])) == "none"


@pytest.mark.parametrize("name", ["field/usps.mat", "formats/mnist/t10k-images-idx3-ubyte.gz"])
def test_handwritten_digits_are_not_white(name):
    if not (path := SHARED / "data" / name).exists():
        pytest.skip("The digits are not here.")
    assert prepared([path], "sparse", patches=2000).whitening.method == "zca"
